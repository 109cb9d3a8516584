shader_resources = gnome.compile_resources('shader-resources',
  meson.project_source_root() / 'shaders' / 'shaders.gresource.xml',
  source_dir: meson.project_source_root() / 'shaders',
  c_name: 'conifer_shaders',
)

view_sources = files(
  'camera.c',
  'colour-map.c',
  'gl-program.c',
  'gl-timer.c',
  'histogram.c',
  'image.c',
  'levels.c',
  'measure-csv.c',
  'overlay.c',
  'raster.c',
  'ray-caster.c',
  'slice.c',
  'space.c',
  'transfer-choice.c',
  'transfer.c',
  'viewport.c',
  'volume-renderer.c',
  'volume-texture.c',
)

view_dep = declare_dependency(
  link_with: static_library('conifer-view', view_sources, shader_resources, dependencies: [core_dep, epoxy_dep],
                            c_pch: gio_pch),
  dependencies: [core_dep, epoxy_dep],
)
