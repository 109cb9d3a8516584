core_sources += files(
  'frames.c',
  'image-file.c',
  'imagej.c',
  'page.c',
  'samples.c',
  'tiff-reader.c',
)
core_deps += dependency('libtiff-4', version: '>= 4.5', include_type: 'system')
