core_sources += files(
  'fields.c',
  'number-table.c',
  'text.c',
  'view-lists.c',
)
