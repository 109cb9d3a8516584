core_sources += files(
  'atomic-file.c',
  'slice-folder.c',
)
