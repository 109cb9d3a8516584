core_tests += ['geometry/conventions']
