/* Checks a piece of work, then times it. For the main thread. */
#pragma once

#include "cli/bench/truth.h"

#define CONIFER_BENCH_EXTRAS 3

/* Amounts are for one run. NAN and NULL stand for what was not measured. */
typedef struct {
  const char *work; /* as stored in JSON: "forward", "back" ... */
  double updates;
  ConiferBenchCheck check;
  int runs;
  double seconds;                   /* the best run's */
  double joules;                    /* the mean */
  double peak_bytes, planned_bytes; /* summed over the devices */
  double host_peak_bytes, exchanged_bytes, streamed_bytes;
  const char *form, *placement, *precision; /* the last where the planner may have chosen it */
  struct {
    const char *name;
    double value;
  } extras[CONIFER_BENCH_EXTRAS];
  int n_extras;
} ConiferBenchResult;

/* A figure that only this kind of work has. The name is static, and as stored in JSON. */
void conifer_bench_result_add (ConiferBenchResult *result, const char *name, double value);
void conifer_bench_result_take_plan (ConiferBenchResult *result, const ConiferPlan *plan);

typedef struct {
  gboolean (*prepare) (void *data, GError **error); /* may be NULL; before each run, and not timed */
  gboolean (*run) (void *data, GError **error);     /* returns when the devices have finished */
  gboolean (*check) (void *data, ConiferBenchCheck *check, GError **error);
  void *data;
  ConiferEngine *engine; /* may be NULL; read for memory and traffic */
  gboolean once;         /* the checked run is the timed one */
} ConiferBenchTask;

/* A result that fails its check is an error, and gets no time. Leaves `work`, `updates` and `extras` alone.
 */
gboolean conifer_bench_time (const ConiferBenchScene *scene, const ConiferBenchTask *task,
                             ConiferBenchResult *result, GError **error);

double conifer_bench_now_seconds (void);
