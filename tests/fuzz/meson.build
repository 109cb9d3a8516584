fuzz_target_dep = declare_dependency(
  sources: files('fuzz-containers.c', 'fuzz-job-files.c', 'fuzz-readers.c'),
  compile_args: '-DFUZZ_SAMPLES="@0@"'.format(meson.project_source_root() / 'tests/samples'),
  dependencies: core_dep,
)

test('seeds', executable('test-fuzz-seeds', 'test-seeds.c', dependencies: fuzz_target_dep),
  suite: 'fuzz', protocol: 'tap', env: test_environment, timeout: 300,
)

if '-fsanitize=fuzzer-no-link' in get_option('c_args')
  executable('fuzz-readers', dependencies: fuzz_target_dep, link_args: '-fsanitize=fuzzer')
endif
