core_sources += files(
  'cache.c',
  'dataset-changes.c',
  'dataset.c',
  'field-of-view.c',
  'frames.c',
  'simulation.c',
  'trajectory-lists.c',
  'trajectory-vectors.c',
  'trajectory.c',
)
