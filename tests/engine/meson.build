core_tests += ['engine/failures', 'engine/large', 'engine/methods', 'engine/operations', 'engine/placements', 'engine/plan',
               'engine/convolution', 'engine/ranks', 'engine/shares']
