project('conifer', 'c',
  version: '0.1.0',
  meson_version: '>= 0.64',
  default_options: ['c_std=gnu11', 'warning_level=2', 'optimization=2', 'debug=false', 'b_ndebug=false'],
)

cc = meson.get_compiler('c')
gnome = import('gnome')
i18n = import('i18n')
python = find_program('/usr/bin/python3', 'python3') # the system's first: apt's NumPy is there
app_id = 'org.conifer_ct.Conifer'
module_dir = get_option('prefix') / get_option('libdir') / 'conifer'
schema_dir = get_option('prefix') / get_option('datadir') / 'glib-2.0' / 'schemas'

add_project_arguments(
  '-D_GNU_SOURCE',
  '-DGETTEXT_PACKAGE="conifer"',
  '-DG_LOG_DOMAIN="conifer"',
  '-DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_74',
  '-DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_74',
  cc.get_supported_arguments(
    '-fno-math-errno', '-fno-trapping-math', # or no loop with a root or a choice would vectorise
    '-Wno-unused-parameter', '-Wshadow', '-Wstrict-prototypes', '-Wmissing-prototypes',
    '-Wformat=2', '-Wvla', '-Wundef', '-Wpointer-arith', '-Wwrite-strings', '-Wfloat-conversion',
    '-Wimplicit-fallthrough', '-Wlogical-op', '-Wduplicated-cond', '-Wno-missing-field-initializers',
  ),
  language: 'c',
)

config = configuration_data()
config.set_quoted('CONIFER_VERSION', meson.project_version())
config.set_quoted('CONIFER_APP_ID', app_id)
config.set_quoted('CONIFER_LOCALE_DIR', get_option('prefix') / get_option('localedir'))
config.set_quoted('CONIFER_MODULE_DIR', module_dir)
config.set_quoted('CONIFER_SCHEMA_DIR', schema_dir)

glib_dep = dependency('glib-2.0', version: '>= 2.74')
gio_dep = dependency('gio-2.0')
math_dep = cc.find_library('m', required: false)
precompiled_dir = meson.project_source_root() / 'build-aux' / 'precompiled'
gio_pch = get_option('precompile') == 'all' ? precompiled_dir / 'gio-headers.h' : []
gtk_pch = get_option('precompile') != 'none' ? precompiled_dir / 'gtk-headers.h' : []
# Instrumented, the code that only hands work on takes longer to optimise than its tests take to run it.
cold_code = get_option('b_sanitize') == 'none' ? [] : ['optimization=0']
includes = include_directories('.', 'src')

subdir('src')
subdir('cuda')
subdir('src/opencl')
subdir('src/python')
subdir('data')
subdir('data/shell')
subdir('po')
if get_option('tests')
  subdir('tests')
endif

configure_file(output: 'config.h', configuration: config)
