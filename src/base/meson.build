core_sources += files(
  'background.c',
  'error.c',
  'module-file.c',
  'parallel.c',
  'quantile.c',
  'setting-error.c',
)
