core_tests += ['io/folders', 'io/real-files', 'io/scanners', 'io/text', 'io/tiff', 'io/vendor-scans', 'io/writing']

test('other-programs', python,
  args: ['-B', files('test-other-programs.py'), executable('copy-frames', 'copy-frames.c', dependencies: core_dep)],
  suite: 'io', protocol: 'tap', timeout: 300,
)
test('whole-way', python, args: ['-B', files('test-whole-way.py'), conifer_cli],
  suite: 'io', protocol: 'tap', env: test_environment, timeout: 600,
)
