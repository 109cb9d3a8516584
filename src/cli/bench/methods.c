/* The solvers, on projections that are already in place. */
#include "base/error.h"
#include "cli/bench/work.h"
#include "solvers/fdk.h"
#include "solvers/solver.h"

#include <glib/gi18n-lib.h>

enum { SIRT_ITERATIONS = 50, LEAST_MBIR_ITERATIONS = 10, MOST_MBIR_ITERATIONS = 300, MBIR_PHOTONS = 10000 };
static const double NEAR_ENOUGH = 0.01, SETTLED = 0.002;

typedef struct {
  const ConiferBenchScene *scene;
  ConiferSolverOptions options;
  ConiferEngine *engine;
  ConiferArray *measured, *volume; /* the second is FDK's */
  ConiferSolver *solver;
  ConiferProgress progress;
  int iterations; /* of one run */
} Problem;

static void clear_problem (Problem *problem) {
  g_clear_pointer (&problem->solver, conifer_solver_free);
  g_clear_pointer (&problem->volume, conifer_array_free);
  g_clear_pointer (&problem->measured, conifer_array_free);
  g_clear_pointer (&problem->engine, conifer_engine_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Problem, clear_problem)

static gboolean pose (Problem *problem, ConiferMethod method, double photons, GError **error) {
  problem->options = conifer_solver_options_default (method);
  problem->options.outside = CONIFER_OUTSIDE_NONE;
  if (method == CONIFER_METHOD_SIRT)
    problem->options.start = CONIFER_START_ZERO; /* as in the published figure */
  ConiferArraysNeeded arrays = conifer_solver_arrays_needed (&problem->options);
  ConiferNeeds needs = { .volumes = arrays.volumes, .projections = arrays.projections };
  problem->engine = conifer_bench_scene_engine (problem->scene, needs, error);
  if (problem->engine != NULL)
    problem->measured = conifer_bench_scene_projections (problem->scene, problem->engine, photons, error);
  return problem->measured != NULL;
}

static gboolean renew_solver (void *data, GError **error) {
  Problem *problem = data;
  g_clear_pointer (&problem->solver, conifer_solver_free);
  problem->solver = conifer_solver_new (problem->engine, problem->measured, &problem->options, error);
  return problem->solver != NULL && conifer_engine_check (problem->engine, error);
}

static gboolean iterate (void *data, GError **error) {
  Problem *problem = data;
  for (int i = 0; i < problem->iterations; i++)
    if (!conifer_solver_step (problem->solver, &problem->progress, error))
      return FALSE;
  return conifer_engine_check (problem->engine, error);
}

static gboolean check_image (void *data, ConiferBenchCheck *check, GError **error) {
  Problem *problem = data;
  return conifer_bench_check_reconstruction (
      problem->scene, problem->volume != NULL ? problem->volume : conifer_solver_image (problem->solver),
      check, error);
}

static gboolean time_task (const Problem *problem, ConiferBenchTask task, GArray *results, GError **error) {
  ConiferBenchResult result = { .work = conifer_method_names[problem->options.method] };
  if (!conifer_bench_time (problem->scene, &task, &result, error))
    return FALSE;
  result.updates = 2 * problem->progress.passes * conifer_bench_scan_updates (&problem->scene->scan);
  g_array_append_val (results, result);
  return TRUE;
}

static gboolean run_fdk (void *data, GError **error) {
  const Problem *problem = data;
  return conifer_fdk (&(ConiferFilteredBackprojection){ problem->volume, problem->measured },
                      problem->options.filter, error);
}

gboolean conifer_bench_fdk (const ConiferBenchScene *scene, GArray *results, GError **error) {
  g_auto (Problem) problem = { .scene = scene, .progress.passes = 0.5 };
  if (pose (&problem, CONIFER_METHOD_FDK, 0, error))
    problem.volume = conifer_array_new (problem.engine, CONIFER_SPACE_VOLUME, error);
  return problem.volume != NULL
         && time_task (&problem, (ConiferBenchTask){ NULL, run_fdk, check_image, &problem, problem.engine },
                       results, error);
}

gboolean conifer_bench_sirt (const ConiferBenchScene *scene, GArray *results, GError **error) {
  g_auto (Problem) problem = { .scene = scene, .iterations = SIRT_ITERATIONS };
  return pose (&problem, CONIFER_METHOD_SIRT, 0, error)
         && time_task (&problem,
                       (ConiferBenchTask){ renew_solver, iterate, check_image, &problem, problem.engine },
                       results, error);
}

gboolean conifer_bench_gradient (const ConiferBenchScene *scene, GArray *results, GError **error) {
  g_auto (Problem) problem = { .scene = scene, .iterations = 1 };
  /* The first iteration also makes the starting image and its residual. */
  if (!pose (&problem, CONIFER_METHOD_GRADIENT, 0, error) || !renew_solver (&problem, error)
      || !iterate (&problem, error))
    return FALSE;
  double first_objective = problem.progress.objective;
  ConiferBenchTask task = {
    .run = iterate, .check = check_image, .data = &problem, .engine = problem.engine
  };
  ConiferBenchResult result = { .work = "iteration",
                                .updates = 2 * conifer_bench_scan_updates (&scene->scan) };
  if (!conifer_bench_time (scene, &task, &result, error))
    return FALSE;
  /* FDK's image would pass the check by itself. */
  if (!(problem.progress.objective < first_objective)) {
    g_set_error_literal (error, CONIFER_ERROR, CONIFER_ERROR_DEVICE,
                         _ ("The iterations did not lower the objective"));
    return FALSE;
  }
  g_array_append_val (results, result);
  return TRUE;
}

/* What mbir had after each iteration, on three slices: near the top, at the checked height and low down. */
typedef struct {
  float *slices[3];
  double seconds, passes;
} Milestone;

typedef struct {
  Problem *problem;
  GArray *milestones;
} History;

static void clear_milestone (void *data) {
  Milestone *milestone = data;
  for (size_t i = 0; i < G_N_ELEMENTS (milestone->slices); i++)
    g_free (milestone->slices[i]);
}

static double distance_from_latest (const History *history, guint iteration) {
  const int *size = history->problem->scene->scan.grid.size;
  const Milestone *then = &g_array_index (history->milestones, Milestone, iteration - 1);
  const Milestone *now = &g_array_index (history->milestones, Milestone, history->milestones->len - 1);
  double difference = 0, total = 0;
  for (size_t i = 0; i < G_N_ELEMENTS (now->slices); i++)
    for (size_t at = 0; at < (size_t) size[0] * (size_t) size[1]; at++) {
      double value = now->slices[i][at], gap = then->slices[i][at] - value;
      difference += gap * gap;
      total += value * value;
    }
  return sqrt (difference / total);
}

/* How many iterations it took to come near the latest image for good. */
static guint iterations_to_arrive (const History *history) {
  guint arrived = history->milestones->len;
  while (arrived > 1 && distance_from_latest (history, arrived - 1) <= NEAR_ENOUGH)
    arrived--;
  return arrived;
}

/* Judged here, not by the method: the whole second half of the run has hardly moved the image. */
static gboolean has_converged (const History *history) {
  guint count = history->milestones->len;
  return count >= LEAST_MBIR_ITERATIONS && distance_from_latest (history, count / 2) <= SETTLED;
}

static gboolean add_milestone (History *history, double seconds, GError **error) {
  const Problem *problem = history->problem;
  int height = problem->scene->scan.grid.size[2];
  const int slices[] = { height / 6, conifer_bench_checked_slice (problem->scene), height * 3 / 4 };
  Milestone milestone = { .seconds = seconds, .passes = problem->progress.passes };
  gboolean read = TRUE;
  for (size_t i = 0; i < G_N_ELEMENTS (slices) && read; i++) {
    milestone.slices[i] = conifer_bench_read_plane (conifer_solver_image (problem->solver), slices[i], error);
    read = milestone.slices[i] != NULL;
  }
  g_array_append_val (history->milestones, milestone);
  return read;
}

static gboolean follow_to_convergence (void *data, GError **error) {
  History *history = data;
  double seconds = 0;
  while (history->milestones->len < MOST_MBIR_ITERATIONS) {
    double started = conifer_bench_now_seconds ();
    if (!iterate (history->problem, error))
      return FALSE;
    seconds += conifer_bench_now_seconds () - started;
    if (!add_milestone (history, seconds, error))
      return FALSE;
    if (has_converged (history))
      return TRUE;
  }
  g_set_error (error, CONIFER_ERROR, CONIFER_ERROR_DEVICE, _ ("mbir did not converge in %d iterations"),
               MOST_MBIR_ITERATIONS);
  return FALSE;
}

static gboolean check_history (void *data, ConiferBenchCheck *check, GError **error) {
  return check_image (((History *) data)->problem, check, error);
}

gboolean conifer_bench_mbir (const ConiferBenchScene *scene, GArray *results, GError **error) {
  g_auto (Problem) problem = { .scene = scene, .iterations = 1 };
  if (!pose (&problem, CONIFER_METHOD_MBIR, MBIR_PHOTONS, error) || !renew_solver (&problem, error))
    return FALSE;
  g_autoptr (GArray) milestones = g_array_new (FALSE, FALSE, sizeof (Milestone));
  g_array_set_clear_func (milestones, clear_milestone);
  History history = { &problem, milestones };
  ConiferBenchTask task = {
    NULL, follow_to_convergence, check_history, &history, problem.engine, .once = TRUE
  };
  ConiferBenchResult result = { .work = "mbir" };
  if (!conifer_bench_time (scene, &task, &result, error))
    return FALSE;
  guint iterations = iterations_to_arrive (&history);
  const Milestone *arrival = &g_array_index (milestones, Milestone, iterations - 1);
  result.seconds = arrival->seconds;
  result.updates = 2 * arrival->passes * conifer_bench_scan_updates (&scene->scan);
  result.joules = result.exchanged_bytes = result.streamed_bytes = NAN; /* metered over the whole run only */
  conifer_bench_result_add (&result, "iterations", iterations);
  conifer_bench_result_add (&result, "passes", arrival->passes);
  conifer_bench_result_add (&result, "reference-iterations", milestones->len);
  g_array_append_val (results, result);
  return TRUE;
}
