# The tests start an X server of their own, and need GDK's X11 back end to aim at its windows.
gtk_x11_dep = dependency('gtk4-x11', required: false)
if not gtk_x11_dep.found()
  test('window-needs-gtk4-x11', find_program('sh'), args: ['-c', 'exit 77'], suite: 'app')
  subdir_done()
endif

app_test_deps = [app_dep, test_support_dep, gtk_x11_dep]
app_tests = ['running', 'exploring', 'browsing', 'recording', 'sidebar', 'desktop', 'recovery', 'files', 'keeping',
             'measuring', 'recipes', 'file-chooser', 'odd-names', 'random-use', 'setting-text', 'pores', 'learning', 'quality']
driver_sources = files('driver.c', 'steps.c', '../view/keep-libraries.c')
app_test_sources = []
foreach name : app_tests
  app_test_sources += 'test-@0@.c'.format(name)
endforeach
app_cases = static_library('app-cases', driver_sources, app_test_sources, dependencies: app_test_deps, c_pch: gtk_pch,
                           override_options: cold_code, build_by_default: false)

# With the tests' own kernels, so that its volumes equal theirs bit for bit.
twin_window = executable('conifer-twin', objects: conifer_window.extract_all_objects(recursive: false),
                         dependencies: [app_dep, quick_kernels_dep])

app_test_environment = environment(test_variables + {
  'LSAN_OPTIONS': 'suppressions=' + meson.project_source_root() / 'tests' / 'view' / 'leaks.supp',
})

foreach name : app_tests
  program = executable('test-app-' + name, objects: app_cases.extract_objects(driver_sources, 'test-@0@.c'.format(name)),
                       dependencies: [app_test_deps, quick_kernels_dep])
  # GTK 4.8's file chooser leaks tree paths and small objects. Their stacks end at g_malloc, since GLib keeps no frame
  # pointers, so a suppression would hide our own leaks too.
  leaks = name == 'file-chooser' ? ['ASAN_OPTIONS=detect_leaks=0'] : []
  test(name, find_program('env'), args: [leaks, program, name == 'pores' ? ['-s', '/pores/export'] : []],
       suite: name == 'desktop' ? ['app', 'shipped'] : 'app', protocol: 'tap',
       env: app_test_environment, depends: [conifer_window, twin_window, dicom_module], timeout: 1800)
  if name == 'pores' # this case opens the file chooser
    test('pores-export', find_program('env'), args: ['ASAN_OPTIONS=detect_leaks=0', program, '-p', '/pores/export'],
         suite: 'app', protocol: 'tap', env: app_test_environment, depends: report_module, timeout: 1800)
  endif
endforeach
