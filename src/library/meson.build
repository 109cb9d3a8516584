conifer_library = shared_library('conifer', 'conifer.c', 'projecting.c', 'running.c',
  dependencies: core_dep,
  gnu_symbol_visibility: 'hidden',
  # Its worker threads outlive any call, so it must never be unloaded.
  link_args: '-Wl,-z,nodelete',
  version: '0.2.0', # the interface's, not the release's: its first number never changes
  install: true,
)
install_headers('conifer.h')
library_dep = declare_dependency(link_with: conifer_library, include_directories: '.')

import('pkgconfig').generate(
  name: 'conifer',
  description: 'Cone-beam CT reconstruction',
  libraries: ['-L${libdir}', '-lconifer'],
)
