# A sanitized library cannot be loaded by an ordinary program.
if get_option('b_sanitize') != 'none'
  subdir_done()
endif

python_environment = environment({
  'PYTHONPATH': ':'.join([meson.project_source_root() / 'src' / 'python', meson.project_source_root() / 'tests' / 'io']),
  'LD_LIBRARY_PATH': meson.project_build_root() / 'src' / 'library',
  'PYTHONDONTWRITEBYTECODE': '1',
  'TEST_SIMULATED_CARDS': simulated_cards.full_path(),
})
foreach name : ['package', 'torch', 'learning', 'gpu']
  test(name, python, args: files('test-@0@.py'.format(name)), suite: 'python', protocol: 'tap', env: python_environment,
       depends: [conifer_library, cuda_module, simulated_cards], timeout: 600)
endforeach
