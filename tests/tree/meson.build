test('layers', python, args: files('test-layers.py'), suite: 'tree', protocol: 'tap')

# A sanitized library cannot be loaded by an ordinary program, and configuring is the same in every build.
if get_option('b_sanitize') == 'none'
  test('configure', python, args: ['-B', files('test-configure.py')], suite: 'tree', protocol: 'tap',
       env: {'PYTHONPATH': meson.project_source_root() / 'tests' / 'io'}, timeout: 600)
  test('manual', python, args: ['-B', files('test-manual.py'), conifer_cli, conifer_library],
       suite: 'tree', protocol: 'tap', env: {'PYTHONPATH': meson.project_source_root() / 'tests' / 'io'},
       depends: [dicom_module, report_module], timeout: 600)
  test('install', python,
    args: [files('test-install.py'), meson.project_build_root(), get_option('prefix')],
    depends: [conifer_cli, conifer_library, man_pages, cuda_module, opencl_module, mpi_module, dicom_module, report_module],
    suite: 'tree',
    protocol: 'tap',
    timeout: 300,
  )
endif
