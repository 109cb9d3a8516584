core_tests += ['analysis/measuring']
