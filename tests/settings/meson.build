core_tests += ['settings/project', 'settings/reference', 'settings/settings']
