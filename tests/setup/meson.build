core_tests += ['setup/dataset']

foreach name : ['self-check', 'arcs', 'cameras-and-stages', 'look-alikes', 'plain-samples', 'trajectories']
  test(name, python, args: ['-B', files('test-' + name + '.py'), quick_cli],
    suite: 'setup', protocol: 'tap', env: {'PYTHONPATH': meson.project_source_root() / 'tests' / 'io'}, timeout: 900,
  )
endforeach
