core_sources += files('course.c', 'cylinder.c', 'geometry.c', 'memo.c', 'shear-plan.c')
