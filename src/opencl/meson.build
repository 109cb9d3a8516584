opencl_module = []
opencl_loader_dep = dependency('OpenCL', required: get_option('opencl'))
vkfft_dirs = []
foreach folder : ['/usr/include/VkFFT', '/usr/include/vkFFT'] # where a header in parts may lie
  vkfft_dirs += import('fs').is_dir(folder) ? ['-isystem', folder] : []
endforeach
have_opencl = get_option('opencl').require(cc.sizeof('void *') == 8).allowed() and opencl_loader_dep.found() and cc.has_header(
  'vkFFT.h', args: vkfft_dirs + '-DVKFFT_BACKEND=3', dependencies: opencl_loader_dep, required: get_option('opencl'))
if not have_opencl
  message('Conifer will not compute through OpenCL, which needs its headers and those of VkFFT')
  subdir_done()
endif
opencl_dep = declare_dependency(dependencies: opencl_loader_dep, compile_args: '-DCL_TARGET_OPENCL_VERSION=120')

# The driver compiles the kernels at run time, each from one text that holds the shared headers and steps.
configure_file(output: 'step-sources.h', command: ['printf', '#include "%s"\n', step_sources], capture: true)
kernel_dir = meson.current_source_dir() / 'kernels'
kernel_texts = []
foreach name : ['pixels', 'ray', 'shear', 'steps', 'warp']
  kernel_texts += custom_target(name + '.i',
    input: 'kernels' / name + '.cl',
    output: name + '.i',
    depfile: name + '.d',
    command: [cc.cmd_array(), '-E', '-P', '-x', 'c', '-undef', '-nostdinc', '-D__OPENCL_VERSION__=120',
              '-include', kernel_dir / 'prelude.cl', '-I' + kernel_dir / 'include',
              '-I' + meson.project_source_root() / 'src', '-I' + meson.current_build_dir(),
              '-MD', '-MF', '@DEPFILE@', '-MT', '@OUTPUT@', '@INPUT@', '-o', '@OUTPUT@'],
  )
endforeach
kernel_resources = gnome.compile_resources('kernels', 'kernels.gresource.xml', dependencies: kernel_texts,
                                           c_name: 'conifer_opencl')

# VkFFT only writes kernels, and optimising or instrumenting it would only slow the build.
opencl_fft = static_library('opencl-fft', 'fft.c',
  c_args: vkfft_dirs + '-fno-sanitize=all',
  dependencies: [core_dep, opencl_dep],
  gnu_symbol_visibility: 'hidden',
  override_options: ['optimization=0'],
  pic: true,
)

opencl_module = shared_module('conifer-opencl', kernel_resources,
  'back-end.c', 'buffers.c', 'card.c', 'copy.c', 'filters.c', 'launch.c', 'module.c', 'pixels.c', 'ray.c', 'shear.c',
  'steps.c',
  dependencies: [core_dep, opencl_dep],
  link_with: opencl_fft,
  c_pch: gio_pch,
  override_options: cold_code,
  gnu_symbol_visibility: 'hidden',
  link_args: get_option('b_sanitize') == 'none' ? '-Wl,--no-undefined' : [],
  install: true,
  install_dir: module_dir,
)
