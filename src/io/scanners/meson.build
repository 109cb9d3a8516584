cold_sources += files(
  'bruker.c',
  'flexray.c',
  'hdf5-scan.c',
  'helsinki.c',
  'nexus.c',
  'nikon.c',
  'rtk.c',
  'rx-solutions.c',
  'scanner.c',
  'waygate.c',
  'xml.c',
  'zeiss.c',
)
core_deps += dependency('libgsf-1', include_type: 'system')
