core_tests += ['cli/bad-input', 'cli/checkpoint', 'cli/commands', 'cli/outputs', 'cli/placement', 'cli/scans']

# The gains take thousands of iterations, which show a sanitizer nothing new.
test('deconvolve', python, args: ['-B', files('test-deconvolve.py'), conifer_cli],
  suite: 'cli', protocol: 'tap', timeout: 600,
  env: {'PYTHONPATH': meson.project_source_root() / 'tests' / 'io'}
       + (get_option('b_sanitize') == 'none' ? {} : {'CONIFER_TEST_ONLY': 'test_files'}),
)
test('nothing-lost', python, args: ['-B', files('test-nothing-lost.py'), quick_cli],
  suite: 'cli', protocol: 'tap', env: {'PYTHONPATH': meson.project_source_root() / 'tests' / 'io'}, timeout: 300,
)
