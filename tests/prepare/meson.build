core_tests += ['prepare/axis', 'prepare/corrections', 'prepare/diagnosis', 'prepare/feed', 'prepare/framing',
               'prepare/irregular-scans', 'prepare/normalise', 'prepare/odd-scans', 'prepare/rings']
