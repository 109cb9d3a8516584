cold_sources += files(
  'fields.c',
  'number-table.c',
  'text.c',
  'view-lists.c',
)
cold_sources += files('json-text.c')
core_deps += dependency('json-glib-1.0')
