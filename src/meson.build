# Each layer adds its files and libraries; docs/architecture.md says which may include which.
core_sources = []
cold_sources = [] # these do little arithmetic
step_sources = [] # these also hold steps, which each back end compiles (device/point.h)
core_deps = [glib_dep, gio_dep, math_dep, dependency('threads')]

foreach layer : ['base', 'geometry', 'phantom', 'device', 'cpu', 'engine', 'solvers', 'prepare', 'io',
                 'settings', 'scan', 'volume', 'analysis', 'setup', 'preview', 'run']
  subdir(layer)
endforeach

core_arguments = {
  'include_directories': includes,
  'dependencies': core_deps,
  'gnu_symbol_visibility': 'hidden',
  'pic': true,
  'c_pch': gio_pch,
}
core_library = static_library('conifer-core', core_sources, step_sources, kwargs: core_arguments,
  link_whole: static_library('conifer-cold', cold_sources, override_options: cold_code, kwargs: core_arguments),
)
core_dep = declare_dependency(link_with: core_library, include_directories: includes, dependencies: core_deps)

subdir('cli')
subdir('library')

gtk_dep = dependency('gtk4', version: '>= 4.8', required: get_option('window'))
adwaita_dep = dependency('libadwaita-1', version: '>= 1.2', required: get_option('window'))
epoxy_dep = dependency('epoxy', required: get_option('window'))
have_window = gtk_dep.found() and adwaita_dep.found() and epoxy_dep.found()
if have_window
  subdir('view')
  subdir('app')
endif
