# pip builds this, through pyproject.toml. The package has no compiled part of its own.
if not get_option('wheel')
  subdir_done()
endif

install_subdir('conifer',
  install_dir: import('python').find_installation().get_install_dir(pure: true),
  exclude_directories: ['__pycache__', 'learn/__pycache__'],
  install_tag: 'wheel',
)

custom_target('bundle',
  input: [conifer_library, cuda_module, opencl_module, dicom_module],
  output: 'bundle',
  command: [python, files('../../build-aux/bundle-libraries.py'), find_program('patchelf'), '@OUTPUT@', '@INPUT@'],
  install: true,
  install_dir: get_option('libdir'),
  install_tag: 'wheel',
)
