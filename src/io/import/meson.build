cold_sources += files(
  'image-list.c',
  'image-role.c',
  'import-choice.c',
  'import-folder.c',
  'import-references.c',
  'import-series.c',
  'import-vectors.c',
  'import-names.c',
  'import.c',
  'neighbours.c',
  'series.c',
)
