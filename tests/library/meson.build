test('library',
  executable('test-library', 'test-library.c', '../support/shared-data.c',
             include_directories: '..', dependencies: [quick_library_dep, glib_dep, math_dep]),
  suite: 'library', protocol: 'tap', timeout: 300, depends: simulated_cards,
  env: test_variables + {'CONIFER_CUDA_MODULE': simulated_cards.full_path()})

# So that the warnings and the linter reach it; tests/tree builds it against an installed library.
executable('example-ball', '../../examples/ball.c', dependencies: library_dep)
