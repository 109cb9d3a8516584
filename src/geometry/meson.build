core_sources += files('geometry.c', 'shear-plan.c')
