test('bench',
  executable('test-bench', 'test-bench.c', bench_check_sources, dependencies: test_support_dep),
  suite: 'bench', protocol: 'tap', env: test_variables + {'CONIFER_CLI': quick_cli.full_path()},
  depends: [quick_cli, cuda_module], timeout: 900)
