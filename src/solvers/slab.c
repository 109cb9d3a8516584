#include "solvers/slab.h"

#include "base/error.h"
#include "device/sample.h"
#include "solvers/subscan.h"

enum { SEEN_SLICES = 16, LEAST_VOXELS = 1 << 20, VIEWS_LOOKED_AT = 4 };

static ConiferRange rows_of (const ConiferPlan *plan, ConiferRange slices) {
  ConiferProjectorInfo info = { .geometry = plan->geometry, .grid = plan->grid, .kind = plan->projector };
  return conifer_projector_rows_of_slices (&info, slices);
}

/* The mean line integral in bands of `factor` rows, over a few views; to be freed. */
static float *band_levels_new (const ConiferModel *model, int factor, GError **error) {
  const ConiferGeometry *geometry = model->plan->geometry;
  int columns = conifer_sample_count (geometry->columns, factor),
      bands = conifer_sample_count (geometry->rows, factor);
  size_t n_cells = (size_t) columns * (size_t) bands;
  g_autofree float *cells = conifer_allocate (n_cells, VIEWS_LOOKED_AT * sizeof (float), error);
  if (cells == NULL)
    return NULL;
  ConiferSample samples[VIEWS_LOOKED_AT];
  for (int i = 0; i < VIEWS_LOOKED_AT; i++)
    samples[i] = (ConiferSample){ .first = { 0, 0, i * geometry->n_views / VIEWS_LOOKED_AT },
                                  .count = { geometry->columns, geometry->rows, 1 },
                                  .factor = factor,
                                  .unit = 1,
                                  .values = cells + (size_t) i * n_cells };
  if (!conifer_array_sample (model->data, samples, VIEWS_LOOKED_AT, error))
    return NULL;
  float *levels = g_new0 (float, bands);
  for (size_t i = 0; i < VIEWS_LOOKED_AT * n_cells; i++)
    levels[i % n_cells / (size_t) columns] += cells[i] / (float) (VIEWS_LOOKED_AT * columns);
  return levels;
}

/* Of the bands that show much of the sample, the one whose rays cross the fewest slices; among equals the one
 * nearest the middle. The count stays 0 if there is none. */
static gboolean choose_subscan (const ConiferModel *model, ConiferSubscan *chosen, GError **error) {
  const ConiferPlan *plan = model->plan;
  int factor = (int) lround (CLAMP (SEEN_SLICES * model->survey.voxel_pixels, 4, plan->geometry->rows + 4));
  g_autofree float *levels = band_levels_new (model, factor, error);
  if (levels == NULL)
    return FALSE;
  ConiferRange seen = rows_of (plan, (ConiferRange){ 0, plan->grid.size[2] });
  int first = conifer_sample_count (seen.first, factor), end = (seen.first + seen.count) / factor;
  float fullest = 0;
  for (int band = first; band < end; band++)
    fullest = MAX (fullest, levels[band]);
  double least_cost = plan->grid.size[2] / 2.0;
  for (int band = first; band < end; band++) {
    ConiferSubscan candidate = conifer_subscan_of_rows (plan, (ConiferRange){ band * factor, factor });
    ConiferRange slices = candidate.slices;
    gboolean cut = slices.first <= 0 || slices.first + slices.count >= plan->grid.size[2];
    double cost = slices.count + fabs (2.0 * band + 1 - first - end) / (end - first);
    if (levels[band] >= 0.5 * fullest && !cut && cost < least_cost) {
      least_cost = cost;
      *chosen = candidate;
    }
  }
  return TRUE;
}

gboolean conifer_slab_init (ConiferSlab *slab, const ConiferProblem *problem, GError **error) {
  const ConiferModel *model = &problem->model;
  *slab = (ConiferSlab){ 0 };
  ConiferSubscan subscan = { 0 };
  if (conifer_grid_voxels (&model->plan->grid) > LEAST_VOXELS && !choose_subscan (model, &subscan, error))
    return FALSE;
  if (subscan.rows.count == 0)
    return TRUE;
  slab->core = (ConiferRange){ subscan.rows.count / 4, subscan.rows.count - subscan.rows.count / 4 * 2 };
  slab->engine = conifer_subscan_engine_new (model->engine, subscan,
                                             conifer_solver_arrays_needed (&problem->options), error);
  slab->measured =
      slab->engine != NULL ? conifer_subscan_extract (slab->engine, subscan, model->measured, error) : NULL;
  if (slab->measured == NULL)
    return FALSE;
  if (model->data != model->measured) {
    slab->data = conifer_subscan_extract (slab->engine, subscan, model->data, error);
    if (slab->data == NULL)
      return FALSE;
  }
  slab->image = conifer_array_new (slab->engine, CONIFER_SPACE_VOLUME, error);
  return slab->image != NULL;
}

void conifer_slab_clear (ConiferSlab *slab) {
  g_clear_pointer (&slab->image, conifer_array_free);
  g_clear_pointer (&slab->data, conifer_array_free);
  g_clear_pointer (&slab->measured, conifer_array_free);
  g_clear_pointer (&slab->engine, conifer_engine_free);
}

double conifer_slab_share (const ConiferGrid *grid) {
  double share = 1.5 * SEEN_SLICES / grid->size[2];
  return conifer_grid_voxels (grid) > LEAST_VOXELS && share < 0.5 ? share : 1;
}
