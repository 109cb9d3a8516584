core_sources += files('course.c', 'cylinder.c', 'geometry.c', 'shear-plan.c')
