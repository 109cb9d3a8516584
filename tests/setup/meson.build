core_tests += ['setup/dataset']
