/* Takes from the data the share of the sample that lies outside the volume.
 *
 * What lies beside the volume is modelled on a coarse grid. That will not do above and below it, where whole
 * rays run along a face and every error of the model falls on the end slices. So each end at which the sample
 * runs on has an end slab: the band of rows that sees the face is reconstructed at full resolution, with all
 * the slices that it crosses, and the projections of those beyond the face are taken away. */
#include "engine/region.h"
#include "solvers/fdk-weights.h"
#include "solvers/outside-coarse.h"
#include "solvers/outside-grid.h"
#include "solvers/scanner/scanner.h"
#include "solvers/solver-private.h"
#include "solvers/subscan.h"

/* An end slab may always have so many slices, and else as many as the volume. */
enum { THIN_SLAB_SLICES = 96 };

/* As a share of the attenuation: where a voxel is this uncertain, the noise hides what iterations would add
 * to FDK's end slabs. */
static const double NOISE_THAT_HIDES = 0.25;

/* Only the models' projections are used, and those settle long before their images do. */
typedef struct {
  int end_slab, coarse;
} Iterations;

static Iterations iterations_for (const ConiferProblem *problem, gboolean truncated) {
  const ConiferModel *model = &problem->model;
  const ConiferGeometry *geometry = model->plan->geometry;
  gboolean sparse = 4 * geometry->n_views < geometry->columns / model->survey.voxel_pixels;
  gboolean starts_well = !truncated && !sparse && conifer_fdk_obstacle (geometry) == NULL
                         && conifer_fdk_caveat (geometry) == NULL;
  gboolean noisy = conifer_survey_relative_uncertainty (&model->survey) > NOISE_THAT_HIDES
                   && !conifer_scanner_has_unknowns (&model->scanner) && problem->options.stops_in_noise;
  return starts_well ? (Iterations){ noisy ? 0 : 3, 6 } : (Iterations){ 5, 10 };
}

typedef struct {
  ConiferSubscan subscan;
  ConiferEngine *engine;
} EndSlab;

typedef struct {
  EndSlab slabs[2];
  int n_slabs;
  gboolean open[2]; /* the coarse grid need not model what is beyond this end */
  ConiferFringe fringe;
  Iterations iterations;
} Outside;

static void outside_clear (Outside *outside) {
  for (int i = 0; i < outside->n_slabs; i++)
    conifer_engine_free (outside->slabs[i].engine);
  g_free (outside->fringe.sample.values);
  g_free (outside->fringe.body);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Outside, outside_clear)

/* The rows that these slices and the two next to them on each side reach, were the detector taller. */
static ConiferRange rows_near (const ConiferPlan *plan, int first_slice, int n_slices) {
  int more = plan->geometry->rows + THIN_SLAB_SLICES;
  g_autoptr (ConiferGeometry) tall =
      conifer_subscan_geometry_new (plan->geometry, (ConiferRange){ -more, plan->geometry->rows + 2 * more });
  ConiferProjectorInfo info = { .geometry = tall, .grid = plan->grid, .kind = CONIFER_PROJECTOR_RAY };
  ConiferRange rows =
      conifer_projector_rows_of_slices (&info, (ConiferRange){ first_slice - 2, n_slices + 4 });
  return (ConiferRange){ rows.first - more, rows.count };
}

/* FALSE where it would cost too much time or memory. */
static gboolean add_end_slab (Outside *outside, const ConiferModel *model, ConiferRange rows) {
  const ConiferPlan *plan = model->plan;
  ConiferSubscan subscan = conifer_subscan_of_rows (plan, rows);
  double host_bytes =
      (double) sizeof (float) * plan->geometry->columns * rows.count * plan->geometry->n_views;
  if (rows.count == 0 || subscan.slices.count == 0
      || subscan.slices.count > MAX (plan->grid.size[2], THIN_SLAB_SLICES)
      || host_bytes > (double) plan->host_cap_bytes - (double) plan->host_array_bytes)
    return FALSE;
  ConiferSolverOptions options = conifer_outside_options ();
  ConiferArraysNeeded arrays = outside->iterations.end_slab > 0 ? conifer_solver_arrays_needed (&options)
                                                                : (ConiferArraysNeeded){ 2, 1 };
  ConiferEngine *engine = conifer_subscan_engine_new (model->engine, subscan, arrays, NULL);
  if (engine != NULL)
    outside->slabs[outside->n_slabs++] = (EndSlab){ subscan, engine };
  return engine != NULL;
}

/* Only a circular scan has a narrow band of rows that sees a face. */
static void plan_slabs (Outside *outside, const ConiferModel *model, const ConiferEnd ends[2]) {
  const ConiferPlan *plan = model->plan;
  ConiferRange rows[2] = { rows_near (plan, 0, 0), rows_near (plan, plan->grid.size[2], 0) };
  gboolean circular = conifer_fdk_obstacle (plan->geometry) == NULL;
  gboolean shared = circular && ends[0] == CONIFER_END_CROSSED && ends[1] == CONIFER_END_CROSSED
                    && conifer_range_overlap (rows[0], rows[1]).count > 0;
  if (shared) {
    outside->open[0] = outside->open[1] =
        add_end_slab (outside, model, conifer_range_hull (rows[0], rows[1]));
    return;
  }
  for (int end = 0; end < 2; end++)
    outside->open[end] =
        ends[end] == CONIFER_END_ALIGNED
        || (ends[end] == CONIFER_END_CROSSED && circular && add_end_slab (outside, model, rows[end]));
}

static gboolean give_fringe_back (const ConiferFringe *fringe, ConiferArray *data, GError **error) {
  ConiferEngine *engine = conifer_array_get_engine (data);
  g_autoptr (ConiferArray) refined = conifer_fringe_refine (fringe, engine, error);
  if (refined == NULL)
    return FALSE;
  conifer_project (data, refined, CONIFER_ALL_VIEWS, 1, 1);
  return conifer_engine_check (engine, error);
}

/* Replaces the slab's data with what is to be added to the volume's. */
static gboolean solve_end_slab (ConiferModel *model, const EndSlab *slab, ConiferArray *data,
                                const Outside *outside, GError **error) {
  const ConiferFringe *fringe = &outside->fringe;
  gboolean has_fringe = fringe->sample.values != NULL;
  if (has_fringe && !give_fringe_back (fringe, data, error))
    return FALSE;
  g_autoptr (ConiferSolver) solver =
      conifer_outside_solve (model, data, NULL, outside->iterations.end_slab, error);
  if (solver == NULL)
    return FALSE;
  ConiferArray *beyond = conifer_solver_image (solver);
  if (outside->iterations.end_slab > 0)
    conifer_array_copy (beyond, conifer_model_sharpen (&solver->problem.model, beyond));
  conifer_solver_drop_work (solver);
  if (has_fringe) { /* which the coarse grid has taken away already */
    g_autoptr (ConiferArray) refined = conifer_fringe_refine (fringe, slab->engine, error);
    if (refined == NULL)
      return FALSE;
    conifer_array_axpby (beyond, -1, refined, 1);
  }
  conifer_subscan_mask (beyond, (ConiferRange){ -slab->subscan.slices.first, model->plan->grid.size[2] }, 0);
  conifer_project (data, beyond, CONIFER_ALL_VIEWS, -1, 0);
  return conifer_engine_check (slab->engine, error);
}

/* `data` still lacks the fringe. The slabs take turns with the memory. */
static gboolean subtract_end_slabs (ConiferModel *model, Outside *outside, ConiferArray *data,
                                    GError **error) {
  for (EndSlab *slab = outside->slabs; slab < outside->slabs + outside->n_slabs; slab++) {
    g_autoptr (ConiferArray) part = conifer_subscan_extract (slab->engine, slab->subscan, data, error);
    if (part == NULL || !solve_end_slab (model, slab, part, outside, error)
        || !conifer_subscan_add (data, slab->subscan, part, error))
      return FALSE;
  }
  /* Rows that miss the volume would add a constant to the objective, and upset the rules for stopping. */
  if (outside->n_slabs > 0)
    conifer_subscan_mask (data, rows_near (model->plan, 0, model->plan->grid.size[2]), 1);
  return conifer_engine_check (model->engine, error);
}

static gboolean subtract_coarse (ConiferModel *model, Outside *outside, GError **error) {
  ConiferRange slices = { 0, model->plan->grid.size[2] };
  for (int i = 0; i < outside->n_slabs; i++)
    slices = conifer_range_hull (slices, outside->slabs[i].subscan.slices);
  model->passes += 0.5; /* for giving the fringe back */
  return conifer_coarse_subtract (model, slices, outside->open, outside->iterations.coarse, &outside->fringe,
                                  error);
}

static gboolean wants_coarse_grid (ConiferOutside asked, const ConiferOverhang *overhang,
                                   const gboolean open[2]) {
  gboolean needed = overhang->beside;
  for (int end = 0; end < 2; end++)
    needed |= overhang->ends[end] == CONIFER_END_CROSSED && !open[end];
  return asked == CONIFER_OUTSIDE_COARSE || (asked == CONIFER_OUTSIDE_AUTO && needed);
}

gboolean conifer_solver_model_outside (ConiferSolver *solver, GError **error) {
  ConiferModel *model = &solver->problem.model;
  ConiferOutside asked = solver->problem.options.outside;
  solver->state.no_outside = TRUE;
  if (asked == CONIFER_OUTSIDE_NONE)
    return TRUE;
  ConiferOverhang overhang = { 0 };
  if (!conifer_find_overhang (model->data, &model->survey, &overhang, error))
    return FALSE;
  g_auto (Outside) outside = { .iterations = iterations_for (&solver->problem, overhang.truncated) };
  plan_slabs (&outside, model, overhang.ends);
  gboolean coarse = wants_coarse_grid (asked, &overhang, outside.open);
  if (coarse && overhang.truncated && solver->problem.options.scanner != CONIFER_SCANNER_OFF
      && !conifer_wide_body_find (model, &outside.fringe.body, error))
    return FALSE;
  double widening = MAX (overhang.truncated ? CONIFER_USUAL_WIDENING : 1,
                         outside.fringe.body != NULL ? outside.fringe.body->widening : 0);
  coarse = coarse && conifer_outside_grid (model->plan, &model->survey, widening, &outside.fringe.coarse);
  if (!coarse && outside.n_slabs == 0)
    return TRUE;

  if (!(coarse ? subtract_coarse (model, &outside, error) : conifer_model_own_data (model, error))
      || !subtract_end_slabs (model, &outside, model->data, error)
      || (coarse && !give_fringe_back (&outside.fringe, model->data, error)))
    return FALSE;
  solver->state.no_outside = FALSE;
  solver->state.ends_only = !coarse;
  return TRUE;
}
