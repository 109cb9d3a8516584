test_support_sources += files(
  'cli.c',
  'devices.c',
  'fine-samples.c',
  'flawed-scans.c',
  'jobs.c',
  'layouts.c',
  'raw-scans.c',
  'scan-files.c',
  'shared-data.c',
  'solver-rig.c',
  'workout.c',
)
