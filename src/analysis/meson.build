core_sources += files(
  'field.c',
  'fit.c',
  'gauge.c',
  'pose.c',
  'profile.c',
  'section.c',
  'threshold.c',
  'worksheet-file.c',
  'worksheet.c',
)
