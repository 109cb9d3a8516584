# Linking a hundred programs takes the usual linker half a minute.
quick_linker_dep = declare_dependency(link_args: cc.get_supported_link_arguments('-fuse-ld=mold'))

test_support_sources = []
subdir('support')
test_support_dep = declare_dependency(
  link_with: static_library('test-support', test_support_sources, dependencies: core_dep, c_pch: gio_pch),
  include_directories: include_directories('.'),
  dependencies: [core_dep, quick_linker_dep],
)

# AddressSanitizer makes the CPU's kernels eight times slower. The tests of the kernels and of the code that hands them
# their blocks pay that. Those that only repeat the same kernels many times link this copy, which is not instrumented.
quick_kernels_dep = declare_dependency()
quick_cli = conifer_cli
quick_library_dep = library_dep
if get_option('b_sanitize').contains('address')
  cpu_sources = []
  foreach source : core_sources
    path = '@0@'.format(source)
    is_arithmetic = path.split('/')[-1] in ['opposite-rays.c', 'recurrence.c', 'shading-fit.c', 'statistics.c']
    cpu_sources += path.contains('src/cpu/') or is_arithmetic ? source : []
  endforeach
  # Steps stand beside their solvers, which stay instrumented.
  quick_kernels_dep = declare_dependency(link_whole: [
    static_library('quick-kernels', cpu_sources, dependencies: core_dep, c_args: '-fno-sanitize=all', c_pch: gio_pch,
                   gnu_symbol_visibility: 'hidden'),
    static_library('quick-steps', step_sources, dependencies: core_dep, c_pch: gio_pch, gnu_symbol_visibility: 'hidden',
                   # GCC 12 crashes on a scope's marks in a function that is not instrumented.
                   c_args: ['-DCONIFER_QUICK_KERNELS', '-fno-sanitize-address-use-after-scope']),
  ])
  quick_cli = executable('conifer-cli-quick', objects: conifer_cli.extract_all_objects(recursive: false),
                         dependencies: [core_dep, quick_kernels_dep])
  quick_library_dep = declare_dependency(
    link_with: shared_library('conifer-quick', objects: conifer_library.extract_all_objects(recursive: false),
                              dependencies: [core_dep, quick_kernels_dep], link_args: '-Wl,-z,nodelete'),
    dependencies: library_dep.partial_dependency(includes: true),
  )
endif
repeats_kernels = [
  'solvers/detector-blur', 'run/deconvolution',
  'solvers/ends', 'solvers/mbir', 'solvers/measured', 'solvers/methods', 'solvers/outside', 'solvers/stability',
  'solvers/scanner', 'run/scanner-model', 'prepare/axis', 'run/replay', 'cli/outputs', 'cli/bad-input',
  'solvers/strength', 'prepare/diagnosis', 'prepare/odd-scans', 'prepare/rings', 'io/vendor-scans', 'run/checkpoint',
  'run/released', 'solvers/steering',
  'setup/dataset', 'run/steering', 'cli/checkpoint', 'cli/placement', 'cli/scans', 'solvers/search', 'run/assessment',
]

test_variables = {
  'G_TEST_SRCDIR': meson.current_source_dir(),
  'G_TEST_BUILDDIR': meson.current_build_dir(),
  'G_DEBUG': 'fatal-warnings',
}
if get_option('b_sanitize') != 'none' # OpenCL's drivers are not instrumented
  test_variables += {'CONIFER_OPENCL_MODULE': '/nonexistent'}
endif
test_environment = environment(test_variables)

# The same random cases every time. A program run without this draws others, and prints their seed.
test_seed = '--seed=R02S00000001000000020000000300000004'

# Each folder adds 'folder/name' for its tests/folder/test-name.c.
core_tests = []
foreach suite : ['geometry', 'phantom', 'device', 'projector', 'engine', 'solvers', 'prepare', 'io', 'settings',
                 'setup', 'run', 'analysis', 'cli']
  subdir(suite)
endforeach

# In one target, they share a precompiled header. Each program takes its own object.
core_test_files = {}
core_test_sources = []
foreach entry : core_tests
  core_test_files += {entry: files(entry.replace('/', '/test-') + '.c')}
  core_test_sources += core_test_files[entry]
endforeach
core_cases = static_library('core-cases', core_test_sources, dependencies: test_support_dep, c_pch: gio_pch,
                            override_options: cold_code, build_by_default: false)

core_programs = {}
foreach entry : core_tests
  suite = entry.split('/')[0]
  name = entry.split('/')[1]
  repeats = entry in repeats_kernels
  cli = repeats ? quick_cli : conifer_cli
  program = executable('test-@0@-@1@'.format(suite, name), objects: core_cases.extract_objects(core_test_files[entry]),
                       dependencies: [test_support_dep, repeats ? quick_kernels_dep : []])
  test(name, program, args: test_seed, suite: suite, protocol: 'tap', depends: [cuda_module, cli], timeout: 900,
       env: test_variables + {'CONIFER_CLI': cli.full_path()})
  core_programs += {entry: program}
endforeach

subdir('simulated-cards')
subdir('opencl')

if have_window
  subdir('view')
  subdir('app')
endif

subdir('bench')
subdir('library')
subdir('python')
subdir('tree')
subdir('fuzz')
