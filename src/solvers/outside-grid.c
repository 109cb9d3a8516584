#include "solvers/outside-grid.h"

#include "device/sample.h"
#include "geometry/ray.h"

enum { VIEWS_LOOKED_AT = 12, CELLS_ACROSS = 96, LONGEST_COARSE_SIDE = 1 << 16 };

/* From its point nearest the axis, by 1 mm seen from above. */
typedef struct {
  ConiferVec3 nearest_mm, step;
} Ray;

static Ray ray_to (const ConiferGeometry *geometry, int view, double column, double row) {
  ConiferVec3 pixel = conifer_geometry_pixel_mm (geometry, view, column, row);
  ConiferVec3 step = conifer_vec3_unit (conifer_geometry_ray (geometry, view, pixel));
  double horizontal = MAX (hypot (step.x, step.y), 1e-3);
  step = conifer_vec3_scale (step, 1 / horizontal);
  return (Ray){ conifer_vec3_step (pixel, -(pixel.x * step.x + pixel.y * step.y), step), step };
}

static double distance_from_axis (Ray ray) {
  return hypot (ray.nearest_mm.x, ray.nearest_mm.y);
}

/* The cylinder about the axis that the detector's corner rays span. */
typedef struct {
  double radius_mm, bottom_mm, top_mm;
} Field;

static Field field_of (const ConiferGeometry *geometry, double widening) {
  Field field = { 0, INFINITY, -INFINITY };
  double source_mm = INFINITY;
  for (int round = 0; round < 2; round++) { /* the first finds the radius, which the heights need */
    for (int i = 0; i < 4 * geometry->n_views; i++) {
      Ray ray = ray_to (geometry, i / 4, i & 1 ? geometry->columns - 0.5 : -0.5,
                        i & 2 ? geometry->rows - 0.5 : -0.5);
      double rise = field.radius_mm * MIN (fabs (ray.step.z), 1);
      if (round == 0) {
        field.radius_mm = MAX (field.radius_mm, widening * distance_from_axis (ray));
        source_mm = MIN (source_mm, conifer_vec3_length (geometry->views[i / 4].source_mm));
      } else {
        field.bottom_mm = MIN (field.bottom_mm, ray.nearest_mm.z - rise);
        field.top_mm = MAX (field.top_mm, ray.nearest_mm.z + rise);
      }
    }
    if (geometry->beam == CONIFER_BEAM_CONE) /* the grid's corners must stay clear of the source */
      field.radius_mm = MIN (field.radius_mm, 0.6 * source_mm);
  }
  return field;
}

double conifer_ray_distance_mm (const ConiferGeometry *geometry, int view, double column, double row,
                                double *slant) {
  Ray ray = ray_to (geometry, view, column, row);
  *slant = conifer_vec3_length (ray.step);
  return distance_from_axis (ray);
}

double conifer_field_radius_mm (const ConiferGeometry *geometry, double widening) {
  return field_of (geometry, widening).radius_mm;
}

ConiferGrid conifer_field_grid (const ConiferGeometry *geometry, double widening, double voxel_mm) {
  Field field = field_of (geometry, widening);
  int width = (int) CLAMP (ceil (2 * field.radius_mm / voxel_mm), 1, LONGEST_COARSE_SIDE);
  int height = (int) CLAMP (ceil ((field.top_mm - field.bottom_mm) / voxel_mm) + 2, 1, LONGEST_COARSE_SIDE);
  return (ConiferGrid){ { width, width, geometry->rows > 1 ? height : 1 },
                        voxel_mm,
                        { 0, 0, (field.top_mm + field.bottom_mm) / 2 } };
}

static gboolean passes_beside (Ray ray, const ConiferGrid *grid, double margin_mm) {
  ConiferVec3 offset = conifer_vec3_sub (ray.nearest_mm, grid->centre_mm);
  const double from[2] = { offset.x, offset.y }, step[2] = { ray.step.x, ray.step.y };
  double enter = -INFINITY, leave = INFINITY;
  for (int axis = 0; axis < 2; axis++) {
    double half = grid->size[axis] * grid->voxel_mm / 2 + margin_mm;
    double speed = fabs (step[axis]) > 1e-12 ? step[axis] : 1e-12;
    double first = (-half - from[axis]) / speed, second = (half - from[axis]) / speed;
    enter = MAX (enter, MIN (first, second));
    leave = MIN (leave, MAX (first, second));
  }
  return enter > leave;
}

typedef struct {
  const ConiferPlan *plan;
  const ConiferSurvey *survey;
  double field_radius_mm;
  int factor, columns, rows; /* of the cells */
  int shadowed, beside, truncated;
  int at_end[2][CONIFER_END_CROSSED + 1];
} Tally;

/* Of a ray that meets matter, against one face: `inside_mm` is how far within it the ray passes the axis. */
static ConiferEnd meet_end (const Tally *tally, Ray ray, double inside_mm, gboolean end_row) {
  const ConiferPlan *plan = tally->plan;
  const ConiferView *view = &plan->geometry->views[0];
  double voxel_mm = plan->grid.voxel_mm;
  double row_mm = voxel_mm / tally->survey->voxel_pixels * conifer_vec3_length (view->row_step_mm)
                  / conifer_vec3_length (view->column_step_mm);
  /* What reaches the detector's end is taken to go on, as far as the ray and the projector's footprint do. */
  double rise_mm = MIN (tally->field_radius_mm, tally->survey->width_mm / 2) * fabs (ray.step.z);
  if (inside_mm > (end_row ? rise_mm + row_mm / 2 + 1.5 * voxel_mm : voxel_mm / 2))
    return CONIFER_END_CLEAR;
  gboolean centred = fabs (remainder (inside_mm / voxel_mm - 0.5, 1)) < 1e-3;
  gboolean flat = plan->geometry->rows == 1 && plan->grid.size[2] == 1;
  if (flat && (centred || plan->projector == CONIFER_PROJECTOR_SHEAR))
    return CONIFER_END_ALIGNED;
  return centred && fabs (ray.step.z) < 1e-9 && fabs (row_mm / voxel_mm - 1) < 1e-4 ? CONIFER_END_ALIGNED
                                                                                    : CONIFER_END_CROSSED;
}

static void tally_shadowed_cell (Tally *tally, int view, int column, int row) {
  const ConiferGeometry *geometry = tally->plan->geometry;
  const ConiferGrid *grid = &tally->plan->grid;
  gboolean end_row = row == 0 || row == tally->rows - 1;
  int pixel_row = row == 0 ? 0 : row * tally->factor + tally->factor / 2;
  Ray ray = ray_to (geometry, view, MIN ((column + 0.5) * tally->factor - 0.5, geometry->columns - 1),
                    end_row && row > 0 ? geometry->rows - 1 : pixel_row);
  double half_height_mm = grid->size[2] * grid->voxel_mm / 2,
         height_mm = ray.nearest_mm.z - grid->centre_mm.z;
  tally->at_end[0][meet_end (tally, ray, half_height_mm - height_mm, end_row)]++;
  tally->at_end[1][meet_end (tally, ray, half_height_mm + height_mm, end_row)]++;

  double cell_mm = tally->factor * grid->voxel_mm / tally->survey->voxel_pixels;
  if (fabs (height_mm) > half_height_mm + cell_mm + tally->field_radius_mm * fabs (ray.step.z))
    return; /* it passes above or below the volume */
  /* An offset detector's short side cuts through the sample, and that is no truncation. */
  gboolean at_side = (column == 0 || column == tally->columns - 1)
                     && distance_from_axis (ray) > 0.8 * tally->field_radius_mm;
  tally->shadowed++;
  tally->truncated += at_side;
  tally->beside += at_side || passes_beside (ray, grid, cell_mm / 2);
}

gboolean conifer_find_overhang (ConiferArray *measured, const ConiferSurvey *survey,
                                ConiferOverhang *overhang, GError **error) {
  const ConiferPlan *plan = conifer_engine_get_plan (conifer_array_get_engine (measured));
  const ConiferGeometry *geometry = plan->geometry;
  Tally tally = { .plan = plan, .survey = survey, .field_radius_mm = field_of (geometry, 1).radius_mm };
  tally.factor = conifer_sample_count (MAX (geometry->columns, geometry->rows), CELLS_ACROSS);
  tally.columns = conifer_sample_count (geometry->columns, tally.factor);
  tally.rows = conifer_sample_count (geometry->rows, tally.factor);

  int n_views = MIN (geometry->n_views, VIEWS_LOOKED_AT), n_cells = tally.columns * tally.rows;
  g_autofree float *cells = g_malloc0_n ((size_t) n_views, (size_t) n_cells * sizeof (float));
  ConiferSample samples[VIEWS_LOOKED_AT] = { 0 };
  for (int i = 0; i < n_views; i++)
    samples[i] = (ConiferSample){ .first = { 0, 0, (int) ((i + 0.5) * geometry->n_views / n_views) },
                                  .count = { geometry->columns, geometry->rows, 1 },
                                  .factor = tally.factor,
                                  .unit = 1,
                                  .values = cells + (size_t) i * (size_t) n_cells };
  if (!conifer_array_sample (measured, samples, n_views, error))
    return FALSE;

  double threshold = 0.15 * survey->level + 4 * survey->noise / tally.factor;
  for (int i = 0; i < n_views * n_cells; i++)
    if (cells[i] > threshold)
      tally_shadowed_cell (&tally, samples[i / n_cells].first[2], i % tally.columns,
                           i % n_cells / tally.columns);
  double stray = 0.001 * tally.shadowed;
  *overhang = (ConiferOverhang){ .beside = tally.beside > stray, .truncated = tally.truncated > stray };
  for (int end = 0; end < 2; end++)
    for (ConiferEnd kind = CONIFER_END_ALIGNED; kind <= CONIFER_END_CROSSED; kind++)
      overhang->ends[end] = tally.at_end[end][kind] > stray ? kind : overhang->ends[end];
  return TRUE;
}

/* Coarse enough to cost about what the volume does, and no coarser than the fast projector takes. */
static double coarse_voxel_mm (const ConiferGrid *fine, const ConiferSurvey *survey, double volume_mm3) {
  double voxels = MAX ((double) conifer_grid_voxels (fine) / 8, 64 * 64 * 64);
  double pixel_mm = fine->voxel_mm / survey->voxel_pixels;
  return MIN (MAX (cbrt (volume_mm3 / voxels), 2 * MAX (fine->voxel_mm, pixel_mm)),
              MAX (3.9 * pixel_mm, fine->voxel_mm));
}

gboolean conifer_outside_grid (const ConiferPlan *plan, const ConiferSurvey *survey, double widening,
                               ConiferGrid *coarse) {
  const ConiferGrid *fine = &plan->grid;
  Field field = field_of (plan->geometry, widening);
  const double centre[3] = { fine->centre_mm.x, fine->centre_mm.y, fine->centre_mm.z };
  double low[3] = { -field.radius_mm, -field.radius_mm, field.bottom_mm };
  double high[3] = { field.radius_mm, field.radius_mm, field.top_mm }, volume_mm3 = 1;
  for (int axis = 0; axis < 3; axis++) {
    low[axis] = MIN (low[axis], centre[axis] - fine->size[axis] * fine->voxel_mm / 2);
    high[axis] = MAX (high[axis], centre[axis] + fine->size[axis] * fine->voxel_mm / 2);
    volume_mm3 *= high[axis] - low[axis];
  }
  *coarse = (ConiferGrid){ .voxel_mm = coarse_voxel_mm (fine, survey, volume_mm3),
                           .centre_mm = { (low[0] + high[0]) / 2, (low[1] + high[1]) / 2,
                                          (low[2] + high[2]) / 2 } };
  for (int axis = 0; axis < 3; axis++) {
    double side = ceil ((high[axis] - low[axis]) / coarse->voxel_mm - 0.01);
    if (!(side <= LONGEST_COARSE_SIDE))
      return FALSE;
    coarse->size[axis] = MAX ((int) side, 1);
  }
  /* The projector blurs a face over a voxel, which the outermost rows must not see. */
  coarse->size[2] += plan->geometry->rows > 1 ? 2 : 0;
  return TRUE;
}
