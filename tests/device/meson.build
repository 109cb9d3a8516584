core_tests += ['device/peers', 'device/table']
