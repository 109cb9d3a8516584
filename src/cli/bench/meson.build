bench_check_sources = files('cases.c', 'foam.c', 'meters.c', 'scene.c', 'timer.c', 'truth.c')
bench_sources = bench_check_sources + files('analysis.c', 'jobs.c', 'methods.c', 'operators.c', 'report.c', 'scan-folder.c')
