test_support_sources = []
subdir('support')
test_support_dep = declare_dependency(
  link_with: static_library('test-support', test_support_sources, dependencies: core_dep),
  include_directories: include_directories('.'),
  dependencies: core_dep,
)

test_environment = environment({
  'G_TEST_SRCDIR': meson.current_source_dir(),
  'G_TEST_BUILDDIR': meson.current_build_dir(),
  'G_DEBUG': 'fatal-warnings',
})

# The same random cases every time. A program run without this draws others, and prints their seed.
test_seed = '--seed=R02S00000001000000020000000300000004'

# Each folder adds 'folder/name' for its tests/folder/test-name.c.
core_tests = []
foreach suite : ['geometry', 'phantom', 'device', 'projector', 'engine', 'solvers', 'prepare', 'io', 'job', 'cli']
  subdir(suite)
endforeach

core_programs = {}
foreach entry : core_tests
  suite = entry.split('/')[0]
  name = entry.split('/')[1]
  program = executable('test-@0@-@1@'.format(suite, name), suite / 'test-@0@.c'.format(name),
                       dependencies: test_support_dep)
  test(name, program, args: test_seed, suite: suite, protocol: 'tap', env: test_environment,
       depends: [cuda_module, conifer_cli], timeout: 900)
  core_programs += {entry: program}
endforeach

subdir('simulated-cards')

if have_window
  subdir('view')
  subdir('app')
endif

subdir('bench')
subdir('library')
subdir('tree')
subdir('fuzz')
