cold_sources += files('dicom-module.c', 'dicom-pixels.c', 'dicom-reader.c', 'dicom-scan.c', 'dicom-writer.c')

# dcmtk.pc would link all of DCMTK's 27 libraries.
dicom_module = []
dicom_deps = [dependency('charls', version: '>= 2.1', required: get_option('dicom'))]
if add_languages('cpp', native: false, required: get_option('dicom'))
  foreach name : ['dcmjpeg', 'dcmdata', 'oflog', 'ofstd']
    dicom_deps += meson.get_compiler('cpp').find_library(name, required: get_option('dicom'))
  endforeach
endif
have_dicom = dicom_deps.length() > 1
foreach dep : dicom_deps
  have_dicom = have_dicom and dep.found()
endforeach
if have_dicom
  dicom_module = shared_module('conifer-dicom', 'compressed-frame.c', 'dcmtk-module.cc',
    include_directories: includes,
    dependencies: [glib_dep, dicom_deps],
    override_options: ['cpp_std=gnu++17'],
    gnu_symbol_visibility: 'hidden',
    install: true,
    install_dir: module_dir,
  )
endif
