core_tests += ['analysis/measuring']

test('analyse', python, args: ['-B', files('test-analyse.py'), quick_cli],
  suite: 'analysis', protocol: 'tap', depends: report_module, timeout: 600,
  env: {
    'PYTHONPATH': meson.project_source_root() / 'tests' / 'io',
    'LSAN_OPTIONS': 'suppressions=' + meson.project_source_root() / 'tests' / 'view' / 'leaks.supp',
  },
)
