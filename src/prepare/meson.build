core_sources += files('band.c', 'fill.c', 'framing.c', 'lane.c', 'passes.c', 'preparation.c', 'statistics.c')
core_sources += files('beam-hardening.c', 'central-slice.c', 'dead-pixels.c', 'drift.c', 'flats.c', 'rings.c',
                      'faint-stripes.c', 'local-means.c', 'lone-stripes.c', 'tile-survey.c')
core_sources += files('axis.c', 'axis-fit.c', 'opposite-rays.c', 'row-sums.c', 'view-stack.c')
core_sources += files('check-coverage.c', 'check-movement.c', 'check-saturation.c', 'check-sequence.c',
                      'check-turn.c', 'diagnosis.c', 'thumbnails.c')
