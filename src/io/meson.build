cold_sources += files('file-error.c', 'files.c', 'parallel-try.c', 'scan.c')

foreach folder : ['text', 'writing', 'images', 'hdf5', 'dicom', 'import', 'scanners', 'volumes']
  subdir(folder)
endforeach
