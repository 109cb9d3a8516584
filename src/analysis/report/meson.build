cold_sources += files('plates.c', 'report.c')

report_module = []
report_deps = [
  dependency('pangocairo', version: '>= 1.44', required: get_option('report')),
  dependency('cairo-pdf', version: '>= 1.16', required: get_option('report')),
]
have_report = report_deps[0].found() and report_deps[1].found()
if have_report
  report_module = shared_module('conifer-report', 'typesetter.c',
    include_directories: includes,
    dependencies: [glib_dep, math_dep, report_deps],
    gnu_symbol_visibility: 'hidden',
    install: true,
    install_dir: module_dir,
  )
endif
