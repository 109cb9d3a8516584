core_tests += ['io/drafts', 'io/volume-formats']
core_tests += ['io/folders', 'io/real-files', 'io/scanners', 'io/text', 'io/tiff', 'io/vendor-scans', 'io/writing']

copy_frames = executable('copy-frames', 'copy-frames.c', dependencies: core_dep)
test('other-programs', python,
  args: ['-B', files('test-other-programs.py'), copy_frames],
  suite: 'io', protocol: 'tap', timeout: 300,
)
test('whole-way', python, args: ['-B', files('test-whole-way.py'), quick_cli],
  suite: 'io', protocol: 'tap', env: test_environment, timeout: 600,
)
dump_images = executable('dump-images', 'dump-images.c', dependencies: core_dep)
test('image-formats', python, args: ['-B', files('test-image-formats.py'), dump_images, quick_cli],
  suite: 'io', protocol: 'tap', env: test_environment, timeout: 300,
)
if have_dicom
  test('dicom', python,
    args: ['-B', files('test-dicom.py'), dump_images, copy_frames, quick_cli],
    suite: 'io', protocol: 'tap', env: test_environment, depends: dicom_module, timeout: 300,
  )
endif
test('scanner-geometry', python, args: ['-B', files('test-scanner-geometry.py'), quick_cli],
  suite: 'io', protocol: 'tap', env: test_environment, timeout: 300,
)
