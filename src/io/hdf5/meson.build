core_sources += files(
  'hdf5-file.c',
)
core_deps += dependency('hdf5', language: 'c', version: '>= 1.10.7', include_type: 'system')
