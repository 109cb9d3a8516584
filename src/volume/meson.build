core_sources += files(
  'output.c',
  'picture.c',
  'result-file.c',
  'result.c',
  'snapshot.c',
)
