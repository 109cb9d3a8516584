view_test_dep = declare_dependency(
  link_with: static_library('view-test-support', 'beads.c', 'canvas.c', 'card.c', 'screen.c', dependencies: viewer_dep),
  sources: files('keep-libraries.c'),
  dependencies: viewer_dep,
)

foreach name : ['slices']
  test(name, executable('test-view-' + name, 'test-@0@.c'.format(name), dependencies: view_test_dep),
       suite: 'view', protocol: 'tap', env: test_environment)
endforeach

executable('time-renderer', 'time-renderer.c', dependencies: view_test_dep)
executable('time-viewer', 'time-viewer.c', dependencies: view_test_dep)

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

view_xvfb = find_program('xvfb-run', required: false)
foreach name, kinds : display_tests
  program = executable('test-view-' + name, 'test-@0@.c'.format(name), dependencies: view_test_dep)
  foreach kind : view_xvfb.found() ? kinds : []
    test('@0@-@1@'.format(name, kind), view_xvfb,
      args: ['-a', '-s', '-screen 0 1920x1280x24', 'env', displays[kind], 'GDK_BACKEND=x11', 'GTK_A11Y=none',
             'GSETTINGS_BACKEND=memory', 'LSAN_OPTIONS=suppressions=' + meson.current_source_dir() / 'leaks.supp',
             program],
      suite: 'view', protocol: 'tap', env: test_environment, depends: cuda_module, timeout: 600, is_parallel: false,
    )
  endforeach
endforeach
