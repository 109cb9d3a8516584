toolkit_versions = [
  '-DGDK_VERSION_MIN_REQUIRED=GDK_VERSION_4_8', '-DGDK_VERSION_MAX_ALLOWED=GDK_VERSION_4_8',
  '-DADW_VERSION_MIN_REQUIRED=ADW_VERSION_1_2', '-DADW_VERSION_MAX_ALLOWED=ADW_VERSION_1_2',
]

subdir('viewer')

app_sources = files(
  'application.c',
  'model/autosave.c',
  'model/document.c',
  'model/frames.c',
  'model/history.c',
  'model/keeper.c',
  'model/opening.c',
  'model/outlook.c',
  'model/pins.c',
  'model/preferences.c',
  'model/presets.c',
  'model/reconstruction.c',
  'model/rescue.c',
  'model/run-news.c',
  'model/saver.c',
  'model/scan-queue.c',
  'model/setting-text.c',
  'model/slicer.c',
  'model/timeline.c',
  'model/trial.c',
  'model/video.c',
  'model/whole-volume.c',
  'pages/convergence.c',
  'pages/figure-form.c',
  'pages/pin-list.c',
  'pages/plot.c',
  'pages/projection-page.c',
  'pages/queue-page.c',
  'pages/recorder.c',
  'pages/region-bar.c',
  'pages/presentation-panel.c',
  'pages/start-page.c',
  'pages/sweep-sheet.c',
  'pages/trial-page.c',
  'pages/volume-page.c',
  'preferences-window.c',
  'sidebar/diagnosis-list.c',
  'sidebar/geometry-drawing.c',
  'sidebar/preset-menu.c',
  'sidebar/run-bar.c',
  'sidebar/section.c',
  'sidebar/setting-menu.c',
  'sidebar/setting-row.c',
  'sidebar/setting-slider.c',
  'sidebar/sidebar.c',
  'support/build-tree.c',
  'support/drawing.c',
  'support/file-dialog.c',
  'support/lost-focus.c',
  'support/display-setup.c',
  'support/question.c',
  'support/stall-monitor.c',
  'support/toast.c',
  'support/widgets.c',
  'timings.c',
  'window-actions.c',
  'window-losses.c',
  'window-opening.c',
  'window-recovery.c',
  'window-saving.c',
  'window-worksheet.c',
  'window.c',
)

app_resources = gnome.compile_resources('app-resources', meson.project_source_root() / 'resources' / 'conifer.gresource.xml',
  source_dir: meson.project_source_root() / 'resources',
  c_name: 'conifer_app',
)

app_deps = [core_dep, viewer_dep, gtk_dep, adwaita_dep, dependency('json-glib-1.0')]
app_library = static_library('conifer-app', app_sources, app_resources, dependencies: app_deps, c_args: toolkit_versions,
                             c_pch: gtk_pch)
# Whole, because nothing refers to the resources by name.
app_dep = declare_dependency(link_whole: app_library, dependencies: app_deps)

conifer_window = executable('conifer', 'main.c', dependencies: app_dep, install: true)
