cold_sources += files(
  'hdf5-data.c',
  'hdf5-file.c',
  'hdf5-frames.c',
)
core_deps += dependency('hdf5', language: 'c', version: '>= 1.10.7', include_type: 'system')
