core_tests += ['run/checkpoint', 'run/released', 'run/replay', 'run/run', 'run/snapshot-pool', 'run/steering']
