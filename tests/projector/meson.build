operator_test = executable('test-projector-operator', 'test-operator.c', 'cases.c', 'harness.c',
                           dependencies: test_support_dep)
test('operator', operator_test,
  suite: 'projector', protocol: 'tap', env: test_environment, depends: cuda_module, timeout: 900,
)
