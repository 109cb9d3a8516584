/* The kinds of work. Each appends to an array of ConiferBenchResult. */
#pragma once

#include "cli/bench/timer.h"

/* operators.c */
gboolean conifer_bench_operators (const ConiferBenchScene *scene, GArray *results, GError **error);

/* methods.c */
gboolean conifer_bench_fdk (const ConiferBenchScene *scene, GArray *results, GError **error);
gboolean conifer_bench_gradient (const ConiferBenchScene *scene, GArray *results, GError **error);
gboolean conifer_bench_sirt (const ConiferBenchScene *scene, GArray *results, GError **error);
gboolean conifer_bench_mbir (const ConiferBenchScene *scene, GArray *results, GError **error);

/* jobs.c: these start from files, in a temporary folder. */
gboolean conifer_bench_files (const ConiferBenchScene *scene, GArray *results, GError **error);
gboolean conifer_bench_foam (const ConiferBenchScene *scene, GArray *results, GError **error);
gboolean conifer_bench_live (const ConiferBenchScene *scene, GArray *results, GError **error);
gboolean conifer_bench_recentre (const ConiferBenchScene *scene, GArray *results, GError **error);

/* analysis.c */
gboolean conifer_bench_analysis (const ConiferBenchScene *scene, GArray *results, GError **error);
