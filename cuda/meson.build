nvcc = find_program('nvcc', '/usr/local/cuda/bin/nvcc', required: get_option('cuda'))
cuda_module = []
if not nvcc.found()
  message('nvcc was not found, so Conifer will compute on the CPU only')
  subdir_done()
endif

# The headers and libraries must be this nvcc's own; Meson's dependency('cuda') may find another toolkit's, or none.
toolkit = import('fs').parent(import('fs').parent(run_command('realpath', nvcc.full_path(), check: true).stdout().strip()))
nvcc_arguments = ['-O3', '-lineinfo', '-std=c++17', '-Xcompiler=-fPIC,-fvisibility=hidden,-Wall',
                  '-I' + meson.project_source_root() / 'src', '-I' + meson.current_build_dir()]

known = run_command(nvcc, '--list-gpu-code', check: false).stdout().split()
ptx = ''
targets = []
foreach architecture : get_option('architectures')
  if 'sm_' + architecture in known
    # No kernel uses anything newer than 9.0, so later cards' code is assembled from that PTX, with no pass of its own.
    ptx = architecture.version_compare('> 90') ? '90' : architecture
    targets += '-gencode=arch=compute_@0@,code=sm_@1@'.format(ptx, architecture)
  else
    message('This nvcc does not know compute capability ' + architecture)
  endif
endforeach
targets += '-gencode=arch=compute_@0@,code=compute_@0@'.format(ptx)

# The tensor kernel also uses instructions that Hopper has, and no card after it.
tensor_targets = []
foreach target : targets
  has_own = target.endswith('=sm_90') and run_command(nvcc, '--help', check: false).stdout().contains('sm_90a')
  tensor_targets += has_own ? '-gencode=arch=compute_90a,code=sm_90a' : target
endforeach

# An nvcc may be too old for the kernels, or refuse the system's compiler or C library as too new.
probe = run_command(nvcc, '-std=c++17', '-arch=compute_' + ptx, '-c', files('probe.cu'),
                    '-o', meson.current_build_dir() / 'probe.o', check: false)
cuda_libraries = []
obstacle = ''
if probe.returncode() != 0 or not add_languages('cpp', native: false, required: false)
  obstacle = '@0@ cannot compile: @1@'.format(nvcc.full_path(), ' '.join(probe.stderr().split()))
else
  foreach name : ['cudart', 'cufft']
    cuda_libraries += cc.find_library(name, dirs: [toolkit / 'lib64', toolkit / 'lib'], required: false)
    obstacle += cuda_libraries[-1].found() ? '' : 'nvcc has no lib@0@ beside it. '.format(name)
  endforeach
endif
if obstacle != ''
  assert(not get_option('cuda').enabled(), obstacle)
  warning('Conifer will compute on the CPU only, because ' + obstacle)
  subdir_done()
endif
cuda_dep = declare_dependency(dependencies: cuda_libraries,
  compile_args: toolkit == '/usr' ? [] : ['-isystem', toolkit / 'include'])

configure_file(output: 'step-sources.h', command: ['printf', '#include "%s"\n', step_sources], capture: true)
if get_option('werror')
  nvcc_arguments += '-Werror=all-warnings'
endif

# A generator, because Meson's own CUDA language lags behind the toolkit's flags.
compile_kernels = generator(nvcc,
  output: '@BASENAME@.o',
  depfile: '@BASENAME@.d',
  arguments: nvcc_arguments + ['@EXTRA_ARGS@', '-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@'],
)

cuda_sources = files('back-end.c', 'copy.c', 'correct-phase.c', 'filter.c', 'module.c', 'throttle.c', 'pinned.c', 'ray.c',
  'shear.c', 'shear-forms.c', 'shear-tiling.c', 'table.c', 'wait.c', have_window ? 'interop.c' : 'interop-absent.c')
kernel_sources = files('correct-kernels.cu', 'filter-kernels.cu', 'ray-kernels.cu', 'sample.cu', 'shear-float.cu',
  'shear-inputs.cu', 'shear-row.cu', 'shear-slice.cu', 'shear-warp.cu', 'steps.cu')
kernels = [compile_kernels.process(kernel_sources, extra_args: targets),
           compile_kernels.process('shear-tensor.cu', extra_args: tensor_targets)]

cuda_module = shared_module('conifer-cuda', cuda_sources, kernels,
  dependencies: [core_dep, cuda_dep, cc.find_library('stdc++'), have_window ? epoxy_dep : []],
  gnu_symbol_visibility: 'hidden',
  link_args: get_option('b_sanitize') == 'none' ? '-Wl,--no-undefined' : [],
  install: true,
  install_dir: module_dir,
  install_rpath: toolkit == '/usr' ? '' : '@0@/lib64:@0@/lib'.format(toolkit), # which ldconfig may not know
)
