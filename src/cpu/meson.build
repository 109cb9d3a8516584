core_sources += files(
  'back-end.c',
  'correct-phase.c',
  'correct.c',
  'filter.c',
  'ray.c',
  'resampling.c',
  'row-storage.c',
  'sample.c',
  'shear-kernel.c',
  'shear.c',
  'step.c',
)
core_deps += dependency('kissfft-float')
