/* Takes from the data the share of the sample that lies outside the volume.
 *
 * What lies beside the volume is modelled on a coarse grid. That will not do above and below it, where whole
 * rays run along a face and every error of the model falls on the end slices. So each end at which the sample
 * runs on has an end slab: the band of rows that sees the face is reconstructed at full resolution, with all
 * the slices that it crosses, and the projections of those beyond the face are taken away. Where that is a
 * deep slab, FDK alone makes it. */
#include "engine/region.h"
#include "solvers/fdk-weights.h"
#include "solvers/fdk.h"
#include "solvers/outside-coarse.h"
#include "solvers/outside-grid.h"
#include "solvers/solver-private.h"
#include "solvers/subscan.h"

/* An end slab may always have so many slices, and else as many as the volume. */
enum { THIN_SLAB_SLICES = 96 };

/* So many slices beyond a face, or more, would take many iterations to gain anything on FDK. */
enum { DEEP_END_SLICES = 20 };

/* Only the models' projections are used, and those settle long before their images do. */
typedef struct {
  int end_slab, coarse;
  gboolean may_be_direct; /* FDK alone would make a good end slab */
} Iterations;

static Iterations iterations_for (const ConiferProblem *problem, gboolean truncated) {
  const ConiferModel *model = &problem->model;
  const ConiferGeometry *geometry = model->plan->geometry;
  gboolean sparse = 4 * geometry->n_views < geometry->columns / model->survey.voxel_pixels;
  gboolean starts_well =
      !truncated && !sparse && conifer_course_is_circle (geometry) && conifer_fdk_caveat (geometry) == NULL;
  return starts_well ? (Iterations){ 3, 6, !problem->options.searches_as_0_1 } : (Iterations){ 5, 10 };
}

typedef struct {
  ConiferSubscan subscan;
  int iterations;
  ConiferRange partly_seen; /* slices of the volume for which it makes a better start than FDK did */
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
static gboolean add_slab (Outside *outside, const ConiferModel *model, EndSlab slab) {
  const ConiferPlan *plan = model->plan;
  ConiferRange rows = slab.subscan.rows, slices = slab.subscan.slices;
  double host_bytes =
      (double) sizeof (float) * plan->geometry->columns * rows.count * plan->geometry->n_views;
  if (rows.count == 0 || slices.count == 0 || slices.count > MAX (plan->grid.size[2], THIN_SLAB_SLICES)
      || host_bytes > (double) plan->host_cap_bytes - (double) plan->host_array_bytes)
    return FALSE;
  ConiferSolverOptions options = conifer_outside_options ();
  ConiferArraysNeeded arrays = slab.iterations > 0 ? conifer_solver_arrays_needed (&options)
                                                   : (ConiferArraysNeeded){ 2, 1 }; /* one is the fringe */
  slab.engine = conifer_subscan_engine_new (model->engine, slab.subscan, arrays, NULL);
  if (slab.engine != NULL)
    outside->slabs[outside->n_slabs++] = slab;
  return slab.engine != NULL;
}

static gboolean add_iterated_slab (Outside *outside, const ConiferModel *model, ConiferRange rows) {
  return add_slab (outside, model,
                   (EndSlab){ conifer_subscan_of_rows (model->plan, rows), outside->iterations.end_slab });
}

/* FDK leaves the corners empty, so only a square whose own corners sweep the field of view counts. */
static ConiferGrid within_field (const ConiferPlan *plan) {
  ConiferGrid grid = plan->grid;
  int side = (int) ceil (G_SQRT2 * conifer_field_radius_mm (plan->geometry, 1) / grid.voxel_mm) + 2;
  if (side < MIN (grid.size[0], grid.size[1]))
    grid = (ConiferGrid){ { side, side, grid.size[2] }, grid.voxel_mm, { 0, 0, grid.centre_mm.z } };
  return grid;
}

/* It holds the slices beyond the face that measured rays cross, and those within that some views miss. FDK of
 * the scan left those too faint, and the error would spread inward in waves that only the prior damps. */
static gboolean add_direct_slab (Outside *outside, const ConiferModel *model, int face) {
  ConiferPlan field = { .geometry = model->plan->geometry, .grid = within_field (model->plan) };
  ConiferRange detector = { 0, field.geometry->rows }, volume = { 0, field.grid.size[2] };
  ConiferRange rows = conifer_range_overlap (rows_near (&field, face, 0), detector);
  ConiferRange crossed = conifer_subscan_of_rows (&field, rows).slices;
  ConiferRange slices = face == 0 ? (ConiferRange){ crossed.first, -crossed.first }
                                  : (ConiferRange){ face, conifer_range_end (crossed) - face };
  if (!outside->iterations.may_be_direct || rows.count == 0 || slices.count < DEEP_END_SLICES)
    return FALSE;
  EndSlab slab = { 0 };
  if (rows.first == 0 || conifer_range_end (rows) == detector.count) {
    ConiferRange end_row = { rows.first == 0 ? 0 : detector.count - 1, 1 };
    slab.partly_seen = conifer_range_overlap (conifer_subscan_of_rows (&field, end_row).slices, volume);
    slices = conifer_range_hull (slices, slab.partly_seen);
  }
  slab.subscan = (ConiferSubscan){ rows_near (&field, slices.first, slices.count), slices };
  return add_slab (outside, model, slab);
}

/* Only a circular scan has a narrow band of rows that sees a face. */
static void plan_slabs (Outside *outside, const ConiferModel *model, const ConiferEnd ends[2]) {
  const ConiferPlan *plan = model->plan;
  ConiferRange rows[2] = { rows_near (plan, 0, 0), rows_near (plan, plan->grid.size[2], 0) };
  gboolean circular = conifer_course_is_circle (plan->geometry);
  gboolean shared = circular && ends[0] == CONIFER_END_CROSSED && ends[1] == CONIFER_END_CROSSED
                    && conifer_range_overlap (rows[0], rows[1]).count > 0;
  if (shared) {
    outside->open[0] = outside->open[1] =
        add_iterated_slab (outside, model, conifer_range_hull (rows[0], rows[1]));
    return;
  }
  for (int end = 0; end < 2; end++)
    outside->open[end] = ends[end] == CONIFER_END_ALIGNED
                         || (ends[end] == CONIFER_END_CROSSED && circular
                             && (add_direct_slab (outside, model, end * plan->grid.size[2])
                                 || add_iterated_slab (outside, model, rows[end])));
}

static gboolean give_fringe_back (const ConiferFringe *fringe, ConiferArray *data, GError **error) {
  ConiferEngine *engine = conifer_array_get_engine (data);
  g_autoptr (ConiferArray) refined = conifer_fringe_refine (fringe, engine, error);
  if (refined == NULL)
    return FALSE;
  conifer_project (data, refined, CONIFER_ALL_VIEWS, 1, 1);
  return conifer_engine_check (engine, error);
}

/* These two make an image whose plain projections are the slab's data. */

static ConiferArray *iterate_slab (ConiferModel *model, const EndSlab *slab, ConiferArray *data,
                                   GError **error) {
  g_autoptr (ConiferSolver) solver = conifer_outside_solve (model, data, NULL, slab->iterations, error);
  if (solver == NULL)
    return NULL;
  ConiferArray *image = conifer_solver_image (solver);
  conifer_array_copy (image, conifer_model_sharpen (&solver->problem.model, image));
  return g_steal_pointer (&solver->problem.image);
}

static ConiferArray *filter_slab (ConiferSolver *whole, const EndSlab *slab, ConiferArray *data,
                                  GError **error) {
  ConiferProblem *problem = &whole->problem;
  const ConiferPlan *plan = problem->model.plan;
  g_autoptr (ConiferArray) image = conifer_array_new (slab->engine, CONIFER_SPACE_VOLUME, error);
  if (image == NULL || !conifer_subscan_lengthen_rays (data, slab->subscan, plan->geometry->rows, error)
      || !conifer_fdk (&(ConiferFilteredBackprojection){ image, data }, CONIFER_WINDOW_RAM_LAK, error))
    return NULL;
  problem->model.passes += (double) slab->subscan.slices.count / plan->grid.size[2];
  if (slab->partly_seen.count == 0 || problem->origin != CONIFER_IMAGE_FDK)
    return g_steal_pointer (&image);
  whole->state.start_has_ends = TRUE;
  return conifer_subscan_give_slices (problem->image, slab->subscan, image, slab->partly_seen, error)
             ? g_steal_pointer (&image)
             : NULL;
}

/* Replaces the slab's data with what is to be added to the volume's. */
static gboolean solve_end_slab (ConiferSolver *whole, const EndSlab *slab, ConiferArray *data,
                                const Outside *outside, GError **error) {
  ConiferModel *model = &whole->problem.model;
  const ConiferFringe *fringe = &outside->fringe;
  gboolean has_fringe = fringe->sample.values != NULL;
  if (has_fringe && !give_fringe_back (fringe, data, error))
    return FALSE;
  g_autoptr (ConiferArray) beyond =
      slab->iterations > 0 ? iterate_slab (model, slab, data, error) : filter_slab (whole, slab, data, error);
  if (beyond == NULL)
    return FALSE;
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

/* The data still lack the fringe. The slabs take turns with the memory. */
static gboolean subtract_end_slabs (ConiferSolver *whole, Outside *outside, GError **error) {
  const ConiferModel *model = &whole->problem.model;
  ConiferArray *data = model->data;
  for (EndSlab *slab = outside->slabs; slab < outside->slabs + outside->n_slabs; slab++) {
    g_autoptr (ConiferArray) part = conifer_subscan_extract (slab->engine, slab->subscan, data, error);
    if (part == NULL || !solve_end_slab (whole, slab, part, outside, error)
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
      || !subtract_end_slabs (solver, &outside, error)
      || (coarse && !give_fringe_back (&outside.fringe, model->data, error)))
    return FALSE;
  solver->state.no_outside = FALSE;
  solver->state.ends_only = !coarse;
  return TRUE;
}
