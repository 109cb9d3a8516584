core_tests += ['run/deconvolution']
core_tests += ['run/assessment', 'run/checkpoint', 'run/released', 'run/replay', 'run/run', 'run/scanner-model',
               'run/snapshot-pool', 'run/steering']
