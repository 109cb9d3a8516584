core_tests += ['cli/bad-input', 'cli/checkpoint', 'cli/commands', 'cli/outputs', 'cli/placement', 'cli/scans']

test('deconvolve', python, args: ['-B', files('test-deconvolve.py'), quick_cli],
  suite: 'cli', protocol: 'tap', env: {'PYTHONPATH': meson.project_source_root() / 'tests' / 'io'}, timeout: 600,
)
test('nothing-lost', python, args: ['-B', files('test-nothing-lost.py'), conifer_cli],
  suite: 'cli', protocol: 'tap', env: {'PYTHONPATH': meson.project_source_root() / 'tests' / 'io'}, timeout: 300,
)
