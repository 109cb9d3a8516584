# Each program, and the kinds of display that it runs on.
displays = {
  'gl': [],
  'gles': ['GDK_DEBUG=gl-egl,gl-gles'],
  'no-gl': ['GDK_DEBUG=gl-disable', 'GDK_DISABLE=gl,vulkan'],
  'hidpi': ['GDK_SCALE=2'],
}
display_tests = {
  'renderer': ['gl', 'gles'],
  'interop': ['gl'],
  'pictures': ['gl', 'gles', 'no-gl', 'hidpi'],
  'exploring': ['gl'],
  'tools': ['gl'],
  'monkey': ['gl'],
}

view_support = files('beads.c', 'canvas.c', 'card.c', 'keep-libraries.c', 'screen.c')
view_mains = {'time-renderer': 'time-renderer.c', 'time-viewer': 'time-viewer.c'}
foreach name : display_tests.keys() + 'slices'
  view_mains += {'test-view-' + name: 'test-@0@.c'.format(name)}
endforeach
view_test_sources = []
foreach program, main : view_mains
  view_test_sources += main
endforeach
view_cases = static_library('view-cases', view_support, view_test_sources, dependencies: viewer_dep, c_pch: gtk_pch,
                            override_options: cold_code, build_by_default: false)
view_programs = {}
foreach program, main : view_mains
  view_programs += {program: executable(program, objects: view_cases.extract_objects(view_support, main),
                                        dependencies: [viewer_dep, quick_linker_dep])}
endforeach

test('slices', view_programs['test-view-slices'], suite: 'view', protocol: 'tap', env: test_environment)

view_xvfb = find_program('xvfb-run', required: false)
foreach name, kinds : display_tests
  foreach kind : view_xvfb.found() ? kinds : []
    test('@0@-@1@'.format(name, kind), view_xvfb,
      args: ['-a', '-s', '-screen 0 1920x1280x24', 'env', displays[kind], 'GDK_BACKEND=x11', 'GTK_A11Y=none',
             'GSETTINGS_BACKEND=memory', 'LSAN_OPTIONS=suppressions=' + meson.current_source_dir() / 'leaks.supp',
             view_programs['test-view-' + name]],
      suite: 'view', protocol: 'tap', env: test_environment, depends: cuda_module, timeout: 600, is_parallel: false,
      priority: 1, # while CI's builds can still use the core that they leave
    )
  endforeach
endforeach
