core_tests += ['job/capture', 'job/checkpoint', 'job/project', 'job/reference', 'job/released', 'job/run', 'job/session', 'job/settings', 'job/steering']
