core_sources += files(
  'bmp-reader.c',
  'frames.c',
  'image-file.c',
  'imagej.c',
  'inflater.c',
  'jpeg-reader.c',
  'metaimage-reader.c',
  'mrc-reader.c',
  'npy-reader.c',
  'page.c',
  'picture.c',
  'png-reader.c',
  'samples.c',
  'tiff-reader.c',
)
core_deps += dependency('libtiff-4', version: '>= 4.5', include_type: 'system')
foreach library : ['libjpeg', 'libpng', 'zlib']
  core_deps += dependency(library, include_type: 'system')
endforeach
