core_sources += files(
  'fourier-shells.c',
  'output.c',
  'picture.c',
  'result-file.c',
  'result.c',
  'snapshot.c',
)
