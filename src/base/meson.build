core_sources += files(
  'background.c',
  'error.c',
  'least-squares.c',
  'module-file.c',
  'parallel.c',
  'quantile.c',
  'setting-error.c',
)
