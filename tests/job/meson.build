core_tests += ['job/capture', 'job/checkpoint', 'job/project', 'job/reference', 'job/released', 'job/replay', 'job/run', 'job/session', 'job/settings', 'job/steering']
