/* A region at full resolution. The whole sample is first reconstructed on a coarse grid, and the share of
 * what lies outside the volume is taken from the data (after Ziegler, Nielsen and Grass, 2008).
 *
 * A coarse grid cannot end sharply at the volume's faces, and the mismatch would show as a rim. So the coarse
 * image reaches a little way into the volume, fading out, and that fringe is given back on the fine grid. */
#include "engine/step.h"

/* In columns, rows and planes. */
typedef struct {
  float low[3], high[3];
} Corners;

/* x fades to 0 between one and three voxels inside the box. */
CONIFER_STEP (hollow_out, (x), "u", 0, Corners box) {
  const float at[3] = { (float) p->column, (float) p->row, (float) p->plane };
  float outward = -3;
  for (int axis = 0; axis < 3; axis++)
    outward = conifer_at_least (outward,
                                conifer_at_least (a->box.low[axis] - at[axis], at[axis] - a->box.high[axis]));
  v->x *= outward < -1 ? (outward + 3) / 2 : 1;
}

#ifndef CONIFER_STEPS_ONLY
#include "solvers/outside-coarse.h"

#include "base/error.h"
#include "base/parallel.h"
#include "solvers/solver-private.h"

ConiferSolverOptions conifer_outside_options (void) {
  ConiferSolverOptions options = conifer_solver_options_default (CONIFER_METHOD_MBIR);
  options.outside = CONIFER_OUTSIDE_NONE;
  options.strength = 0.5;
  return options;
}

ConiferSolver *conifer_outside_solve (ConiferModel *model, ConiferArray *projections,
                                      const ConiferWideBody *body, int most_iterations, GError **error) {
  ConiferSolverOptions options = conifer_outside_options ();
  g_autoptr (ConiferSolver) solver =
      conifer_solver_new (conifer_array_get_engine (projections), projections, &options, error);
  if (solver == NULL
      || (body != NULL
          && !conifer_wide_body_reconstruct (body, conifer_solver_image (solver), projections, error)))
    return NULL;
  if (body != NULL)
    conifer_solver_image_changed (solver);
  if (!conifer_solver_start (solver, error))
    return NULL;
  /* Or the outside would take up the detector's pattern. The counts that a robust loss needs are gone. */
  solver->problem.model.scanner = model->scanner;
  solver->problem.model.scanner.robust = FALSE;
  ConiferProgress progress = { 0 };
  while (!progress.converged && progress.iteration < most_iterations)
    if (!conifer_solver_step (solver, &progress, error))
      return NULL;
  double share = (double) conifer_grid_voxels (&solver->problem.model.plan->grid)
                 / (double) conifer_grid_voxels (&model->plan->grid);
  model->passes += (progress.passes + 0.5) * MIN (share, 1);
  return g_steal_pointer (&solver);
}

static void set_triple (double triple[3], ConiferVec3 vector) {
  triple[0] = vector.x;
  triple[1] = vector.y;
  triple[2] = vector.z;
}

/* Where a point given in a fine grid's indices lies in the coarse one's. */
static void coarse_index (const ConiferFringe *fringe, const ConiferGrid *fine, ConiferVec3 at,
                          double index[3]) {
  set_triple (index, conifer_grid_index (&fringe->coarse, conifer_grid_voxel_mm (fine, at.x, at.y, at.z)));
}

/* Empties the volume's inside in the coarse image, takes what is left from the data, and keeps its fringe. */
static gboolean hollow_out (ConiferProblem *coarse, const ConiferGrid *fine, ConiferRange slices,
                            const gboolean open[2], ConiferFringe *fringe, GError **error) {
  ConiferArray *coarse_image = conifer_model_sharpen (&coarse->model, coarse->image), *spare = coarse->image;
  const int *size = fine->size;
  double low[3], high[3];
  coarse_index (fringe, fine, (ConiferVec3){ -0.5, -0.5, slices.first - 0.5 }, low);
  coarse_index (fringe, fine,
                (ConiferVec3){ size[0] - 0.5, size[1] - 0.5, slices.first + slices.count - 0.5 }, high);
  Corners box;
  size_t count = 1;
  for (int axis = 0; axis < 3; axis++) {
    /* A face with no coarse voxel beyond it needs no fringe. */
    int last = fringe->coarse.size[axis] - 1;
    box.low[axis] = low[axis] > 0 && !(axis == 2 && open[0]) ? (float) low[axis] : -INFINITY;
    box.high[axis] = high[axis] < last && !(axis == 2 && open[1]) ? (float) high[axis] : INFINITY;
    fringe->sample.first[axis] = CLAMP ((int) floor (low[axis]), 0, last);
    fringe->sample.count[axis] = CLAMP ((int) ceil (high[axis]), 0, last) - fringe->sample.first[axis] + 1;
    count *= (size_t) fringe->sample.count[axis];
  }
  CONIFER_APPLY (hollow_out, .x = coarse_image, .box = box);
  /* Interpolating the copy blurs it more than projecting blurs the original. */
  const float excess = 0.1f;
  conifer_sharpen (spare, coarse_image, (ConiferSharpening){ excess, excess });
  conifer_project (coarse->model.measured, coarse_image, CONIFER_ALL_VIEWS, -1, 1);
  fringe->sample.unit = 1;
  fringe->sample.values = conifer_allocate (count, sizeof (float), error);
  return fringe->sample.values != NULL && conifer_array_sample (spare, &fringe->sample, 1, error);
}

/* Two neighbours along one axis of the sample, and the share of the second. */
typedef struct {
  size_t first, second;
  float share;
} Between;

static Between between (const ConiferFringe *fringe, int axis, double index) {
  int last = fringe->sample.count[axis] - 1;
  double at = CLAMP (index - fringe->sample.first[axis], 0, last);
  return (Between){ (size_t) at, (size_t) MIN ((int) at + 1, last), (float) (at - floor (at)) };
}

static float blend (float first, float second, float share) {
  return first + share * (second - first);
}

typedef struct {
  const ConiferFringe *fringe;
  const ConiferGrid *fine;
  ConiferBox box;
  float *values;
} Refinement;

static void refine_plane (size_t plane, void *context) {
  const Refinement *job = context;
  const ConiferFringe *fringe = job->fringe;
  const float *coarse = fringe->sample.values;
  size_t width = (size_t) fringe->sample.count[0], area = width * (size_t) fringe->sample.count[1];
  int columns = job->fine->size[0];
  double index[3], pitch = job->fine->voxel_mm / fringe->coarse.voxel_mm;
  coarse_index (fringe, job->fine,
                (ConiferVec3){ 0, job->box.rows.first, job->box.planes.first + (double) plane }, index);
  Between z = between (fringe, 2, index[2]);
  const float *upper = coarse + z.first * area, *lower = coarse + z.second * area;
  g_autofree float *line = g_new0 (float, width);
  float *out = job->values + plane * (size_t) job->box.rows.count * (size_t) columns;
  for (int row = 0; row < job->box.rows.count; row++) {
    Between y = between (fringe, 1, index[1] + row * pitch);
    for (size_t i = 0; i < width; i++)
      line[i] = blend (blend (upper[y.first * width + i], upper[y.second * width + i], y.share),
                       blend (lower[y.first * width + i], lower[y.second * width + i], y.share), z.share);
    for (int column = 0; column < columns; column++) {
      Between x = between (fringe, 0, index[0] + column * pitch);
      *out++ = blend (line[x.first], line[x.second], x.share);
    }
  }
}

static gboolean read_fringe (ConiferBox box, float *values, void *data, GError **error) {
  const Refinement *whole = data;
  conifer_parallel_for ((size_t) box.planes.count, refine_plane,
                        &(Refinement){ whole->fringe, whole->fine, box, values });
  return TRUE;
}

ConiferArray *conifer_fringe_refine (const ConiferFringe *fringe, ConiferEngine *engine, GError **error) {
  g_autoptr (ConiferArray) refined = conifer_array_new (engine, CONIFER_SPACE_VOLUME, error);
  ConiferSource source = { .read = read_fringe,
                           .data = &(Refinement){ fringe, &conifer_engine_get_plan (engine)->grid } };
  return refined != NULL && conifer_array_load (refined, &source, error) ? g_steal_pointer (&refined) : NULL;
}

gboolean conifer_coarse_subtract (ConiferModel *model, ConiferRange slices, const gboolean open[2],
                                  int iterations, ConiferFringe *fringe, GError **error) {
  ConiferSolverOptions options = conifer_outside_options ();
  ConiferArraysNeeded arrays = conifer_solver_arrays_needed (&options);
  g_autoptr (ConiferEngine) engine =
      conifer_engine_new_like (model->engine, model->plan->geometry, &fringe->coarse,
                               (ConiferNeeds){ arrays.volumes, arrays.projections }, error);
  g_autoptr (ConiferArray) rest =
      engine != NULL ? conifer_array_new (engine, CONIFER_SPACE_PROJECTIONS, error) : NULL;
  if (rest == NULL)
    return FALSE;
  conifer_array_copy (rest, model->data);
  g_autoptr (ConiferSolver) coarse = conifer_outside_solve (model, rest, fringe->body, iterations, error);
  if (coarse == NULL || !hollow_out (&coarse->problem, &model->plan->grid, slices, open, fringe, error))
    return FALSE;
  conifer_solver_drop_work (coarse);
  if (!conifer_model_own_data (model, error))
    return FALSE;
  conifer_array_copy (model->data, rest);
  return conifer_engine_check (model->engine, error);
}
#endif
