core_tests += ['setup/dataset']

test('self-check', python, args: ['-B', files('test-self-check.py'), quick_cli],
  suite: 'setup', protocol: 'tap', env: {'PYTHONPATH': meson.project_source_root() / 'tests' / 'io'}, timeout: 900,
)

test('trajectories', python, args: ['-B', files('test-trajectories.py'), quick_cli],
  suite: 'setup', protocol: 'tap', env: {'PYTHONPATH': meson.project_source_root() / 'tests' / 'io'}, timeout: 900,
)
