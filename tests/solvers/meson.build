core_tests += [
  'solvers/dense',
  'solvers/detector-blur',
  'solvers/ends',
  'solvers/fdk',
  'solvers/mbir',
  'solvers/measured',
  'solvers/methods',
  'solvers/outside',
  'solvers/parts',
  'solvers/priors',
  'solvers/scanner',
  'solvers/search',
  'solvers/stability',
  'solvers/steering',
  'solvers/strength',
]

executable('compare-algorithms', 'compare-algorithms.c', dependencies: test_support_dep)
