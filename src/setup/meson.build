core_sources += files(
  'alignment.c',
  'cautions.c',
  'check-angles.c',
  'check-axis.c',
  'measure-axis.c',
  'measure-shifts.c',
  'measure.c',
  'planning.c',
  'record.c',
  'resolve.c',
  'setup.c',
  'shift-signs.c',
)
