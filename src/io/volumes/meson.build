core_sources += files(
  'hdf5-volume.c',
  'nrrd-volume.c',
  'tiff-volume.c',
  'volume-format.c',
  'volume-reader.c',
  'volume-writer.c',
)
