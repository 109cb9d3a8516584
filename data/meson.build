if not have_window
  subdir_done()
endif

datadir = get_option('datadir')
po_dir = meson.project_source_root() / 'po'

i18n.merge_file(input: app_id + '.desktop.in', output: app_id + '.desktop', type: 'desktop',
                po_dir: po_dir, install: true, install_dir: datadir / 'applications')
i18n.merge_file(input: app_id + '.metainfo.xml.in', output: app_id + '.metainfo.xml',
                po_dir: po_dir, install: true, install_dir: datadir / 'metainfo')

install_data(app_id + '.gschema.xml', install_dir: schema_dir)
install_data(app_id + '.mime.xml', rename: app_id + '.xml', install_dir: datadir / 'mime' / 'packages')
install_data('icons' / app_id + '.svg', install_dir: datadir / 'icons' / 'hicolor' / 'scalable' / 'apps')
install_data('icons' / app_id + '-symbolic.svg', install_dir: datadir / 'icons' / 'hicolor' / 'symbolic' / 'apps')
gnome.compile_schemas(build_by_default: true)
gnome.post_install(
  glib_compile_schemas: true,
  update_desktop_database: find_program('update-desktop-database', required: false).found(),
  update_mime_database: find_program('update-mime-database', required: false).found(),
)
