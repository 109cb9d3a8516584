test('bench',
  executable('test-bench', 'test-bench.c', bench_check_sources, dependencies: test_support_dep),
  suite: 'bench', protocol: 'tap', env: test_environment, depends: [conifer_cli, cuda_module], timeout: 900)
