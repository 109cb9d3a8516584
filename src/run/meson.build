core_sources += files(
  'checkpoint-file.c',
  'checkpoint-resume.c',
  'checkpoint.c',
  'fingerprint.c',
  'operators.c',
  'report.c',
  'run-loop-edits.c',
  'run-loop.c',
  'run-thread.c',
  'run.c',
  'snapshot-pool.c',
  'workspace.c',
)
