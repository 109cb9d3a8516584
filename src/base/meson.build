core_sources += files('error.c', 'module-file.c', 'parallel.c', 'quantile.c', 'setting-error.c')
