core_tests += ['device/peers', 'device/table', 'device/transforms']
