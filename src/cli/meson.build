subdir('bench')
conifer_cli = executable('conifer-cli',
  files('batch.c', 'bench.c', 'console.c', 'devices.c', 'help.c', 'info.c', 'main.c', 'operators.c', 'reconstruct.c'),
  files('analyse.c', 'deconvolve.c'),
  bench_sources,
  dependencies: core_dep,
  c_pch: gio_pch,
  install: true,
)
