/* The data of a sample wider than the detector leave one thing open: how far it goes on. An image that
 * assumes too little is too bright, and brighter still toward its rim; with too much, both are the other way.
 * So the width is the one at which the commonest material is even, and iterations keep what they start with.
 */
#include "solvers/outside-wide.h"

#include "base/quantile.h"
#include "base/rounding.h"
#include "solvers/fdk-weights.h"
#include "solvers/fdk.h"
#include "solvers/outside-grid.h"
#include "solvers/scanner/evenness.h"
#include "solvers/small-scan.h"

enum { COLUMNS = 48, VIEWS = 72, MOST_SLICES = 24, HALVINGS = 7 };

/* In radii of the field of view: the body's range, the part that is judged, and the outer rays. */
static const double NARROWEST = 1.05, WIDEST = 3.5, JUDGED = 0.85, OUTER = 0.8;
/* A sample is seldom round. */
static const double ROOM = 1.25;
/* Of the shadow's mean line integral. */
static const double LEAST_AT_SIDES = 0.25;

typedef struct {
  ConiferSmallScan scan;
  double field_mm;
  float *distance_mm, *slant, *mean; /* for each pixel: its ray's, and the data's over the views */
  ConiferEngine *engine;
  ConiferArray *rest, *image;
} Search;

static void search_clear (Search *self) {
  conifer_array_free (self->rest);
  conifer_array_free (self->image);
  conifer_engine_free (self->engine);
  conifer_small_scan_clear (&self->scan);
  g_free (self->distance_mm);
  g_free (self->slant);
  g_free (self->mean);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Search, search_clear)

static gboolean sample_scan (Search *self, const ConiferModel *model, GError **error) {
  const ConiferGeometry *whole = model->plan->geometry;
  int bin = CONIFER_DIVIDE_UP (whole->columns, COLUMNS), stride = CONIFER_DIVIDE_UP (whole->n_views, VIEWS);
  if (!conifer_small_scan_init (&self->scan, whole, bin, stride, error))
    return FALSE;
  const ConiferGeometry *geometry = self->scan.geometry;
  ConiferSample samples[VIEWS];
  for (int v = 0; v < geometry->n_views; v++)
    samples[v] = (ConiferSample){
      .first = { 0, 0, v * stride },
      .count = { geometry->columns * bin, MIN (geometry->rows * bin, whole->rows), 1 },
      .factor = bin,
      .unit = 1,
      .values = conifer_small_scan_view (&self->scan, v),
    };
  if (!conifer_array_sample (model->data, samples, geometry->n_views, error))
    return FALSE;
  int area = geometry->columns * geometry->rows;
  self->field_mm = conifer_field_radius_mm (geometry, 1);
  self->distance_mm = g_new0 (float, area);
  self->slant = g_new0 (float, area);
  self->mean = g_new0 (float, area);
  for (int i = 0; i < area; i++) {
    int column = i % geometry->columns, row = i / geometry->columns;
    double slant = 1;
    self->distance_mm[i] = (float) conifer_ray_distance_mm (geometry, 0, column, row, &slant);
    self->slant[i] = (float) slant;
    for (int v = 0; v < geometry->n_views; v++)
      self->mean[i] += conifer_small_scan_view (&self->scan, v)[i] / (float) geometry->n_views;
  }
  return TRUE;
}

static double chord_mm (const Search *self, int pixel, double radius_mm) {
  double distance_mm = self->distance_mm[pixel];
  return 2 * self->slant[pixel] * sqrt (MAX (radius_mm * radius_mm - distance_mm * distance_mm, 0));
}

/* An offset detector's short side cuts through the sample, and does not count. */
static double attenuation_in_row (const Search *self, int row, double radius_mm) {
  int columns = self->scan.geometry->columns;
  double seen = 0, chords_mm = 0;
  for (int side = 0; side < 2; side++) {
    int pixel = row * columns + side * (columns - 1);
    if (self->distance_mm[pixel] > OUTER * self->field_mm) {
      seen += self->mean[pixel];
      chords_mm += chord_mm (self, pixel, radius_mm);
    }
  }
  return chords_mm > 0 ? MAX (seen, 0) / chords_mm : 0;
}

static double height_of_row_mm (const ConiferGeometry *geometry, double row) {
  double camera[3][4];
  conifer_geometry_camera (geometry, 0, camera);
  return -(camera[1][3] - row * camera[2][3]) / (camera[1][2] - row * camera[2][2]);
}

static ConiferWideBody *body_new (const Search *self, double radius_mm) {
  const ConiferGeometry *geometry = self->scan.geometry;
  ConiferWideBody *body = g_malloc (sizeof *body + (size_t) geometry->rows * sizeof (float));
  double top_mm = height_of_row_mm (geometry, 0);
  *body = (ConiferWideBody){ radius_mm, ROOM * radius_mm / self->field_mm, top_mm,
                             top_mm - height_of_row_mm (geometry, 1), geometry->rows };
  for (int row = 0; row < geometry->rows; row++)
    body->attenuation_per_mm[row] = (float) attenuation_in_row (self, row, radius_mm);
  return body;
}

static float attenuation_at (const ConiferWideBody *body, double z_mm) {
  double slice = CLAMP ((body->top_mm - z_mm) / body->slice_mm, 0, body->n_slices - 1);
  const float *above = body->attenuation_per_mm + (int) slice;
  return (float) (*above + (slice - floor (slice)) * (above[slice < body->n_slices - 1] - *above));
}

static gboolean make_engine (Search *self, const ConiferModel *model, GError **error) {
  const ConiferGeometry *geometry = self->scan.geometry;
  ConiferGrid grid = conifer_field_grid (geometry, 1, conifer_small_scan_voxel_mm (&self->scan));
  grid.size[2] = CLAMP (geometry->rows * 2 / 3, 1, MOST_SLICES);
  self->engine = conifer_engine_new_like (model->engine, geometry, &grid, (ConiferNeeds){ 1, 1 }, error);
  self->rest =
      self->engine != NULL ? conifer_array_new (self->engine, CONIFER_SPACE_PROJECTIONS, error) : NULL;
  self->image = self->rest != NULL ? conifer_array_new (self->engine, CONIFER_SPACE_VOLUME, error) : NULL;
  return self->image != NULL;
}

/* FDK's image of what the body leaves. To be freed. */
static float *reconstruct_rest (const Search *self, const ConiferWideBody *body, GError **error) {
  const ConiferPlan *plan = conifer_engine_get_plan (self->engine);
  int columns = plan->geometry->columns, area = columns * plan->geometry->rows;
  g_autofree float *rest = g_new (float, (size_t) area *(size_t) plan->geometry->n_views);
  for (int i = 0; i < area; i++) {
    float shadow = (float) (body->attenuation_per_mm[i / columns] * chord_mm (self, i, body->radius_mm));
    for (size_t at = (size_t) i, v = 0; v < (size_t) plan->geometry->n_views; v++, at += (size_t) area)
      rest[at] = self->scan.values[at] - shadow;
  }
  g_autofree float *voxels = g_new (float, conifer_grid_voxels (&plan->grid));
  return conifer_array_set_values (self->rest, rest, error)
                 && conifer_fdk (&(ConiferFilteredBackprojection){ self->image, self->rest },
                                 CONIFER_WINDOW_HANN, error)
                 && conifer_array_get_values (self->image, voxels, error)
             ? g_steal_pointer (&voxels)
             : NULL;
}

/* Positive where the commonest material is brighter toward the rim. Each slice is taken at its own level. */
static double cupping (const Search *self, const ConiferWideBody *body, float *voxels) {
  const ConiferGrid *grid = &conifer_engine_get_plan (self->engine)->grid;
  int area = grid->size[0] * grid->size[1];
  g_autofree float *squares = g_new (float, conifer_grid_voxels (grid)), *scratch = g_new (float, area);
  size_t count = 0;
  for (int slice = 0; slice < grid->size[2]; slice++) {
    size_t first = count;
    for (int i = 0; i < area; i++) {
      int column = i % grid->size[0], row = i / grid->size[0];
      ConiferVec3 at = conifer_grid_voxel_mm (grid, column, row, slice);
      double out = hypot (at.x, at.y) / (JUDGED * self->field_mm);
      if (out >= 1)
        continue;
      squares[count] = (float) (out * out - 0.5);
      voxels[count] = scratch[count - first] = voxels[slice * area + i] + attenuation_at (body, at.z);
      count++;
    }
    float level = conifer_quantile (scratch, count - first, 0.5);
    for (size_t i = first; i < count; i++)
      voxels[i] /= level;
    count = level > 0.1 * attenuation_at (body, grid->centre_mm.z) && level > 0 ? count : first;
  }
  double amount = 0;
  conifer_make_even (&(ConiferEvening){ count, voxels, 1, { squares } }, &amount);
  return -amount;
}

gboolean conifer_wide_body_find (const ConiferModel *model, ConiferWideBody **body, GError **error) {
  g_auto (Search) self = { 0 };
  if (!conifer_course_is_circle (model->plan->geometry))
    return TRUE;
  if (!sample_scan (&self, model, error))
    return FALSE;
  const ConiferGeometry *geometry = self.scan.geometry;
  double low_mm = NARROWEST * self.field_mm,
         high_mm = conifer_field_radius_mm (geometry, WIDEST * ROOM) / ROOM;
  double at_sides =
      attenuation_in_row (&self, geometry->rows / 2, 2 * self.field_mm) * 2 * sqrt (3) * self.field_mm;
  if (at_sides < LEAST_AT_SIDES * model->survey.level || high_mm <= low_mm
      || !conifer_course_is_circle (geometry) || conifer_fdk_caveat (model->plan->geometry) != NULL)
    return TRUE;
  if (!make_engine (&self, model, error))
    return FALSE;
  for (int i = 0; i < HALVINGS; i++) {
    g_autofree ConiferWideBody *trial = body_new (&self, sqrt (low_mm * high_mm));
    g_autofree float *voxels = reconstruct_rest (&self, trial, error);
    if (voxels == NULL)
      return FALSE;
    *(cupping (&self, trial, voxels) > 0 ? &low_mm : &high_mm) = trial->radius_mm;
  }
  *body = body_new (&self, sqrt (low_mm * high_mm));
  return TRUE;
}

typedef struct {
  const ConiferWideBody *body;
  const ConiferGrid *grid;
} Drawing;

static gboolean draw_body (ConiferBox box, float *values, void *data, GError **error) {
  const Drawing *job = data;
  for (int slice = box.planes.first; slice < box.planes.first + box.planes.count; slice++) {
    float attenuation = attenuation_at (job->body, conifer_grid_voxel_mm (job->grid, 0, 0, slice).z);
    for (int row = box.rows.first; row < box.rows.first + box.rows.count; row++)
      for (int column = 0; column < job->grid->size[0]; column++) {
        ConiferVec3 at = conifer_grid_voxel_mm (job->grid, column, row, slice);
        double depth = (job->body->radius_mm - sqrt (at.x * at.x + at.y * at.y)) / job->grid->voxel_mm;
        *values++ = attenuation * (float) CLAMP (depth + 0.5, 0, 1);
      }
  }
  return TRUE;
}

gboolean conifer_wide_body_reconstruct (const ConiferWideBody *body, ConiferArray *image,
                                        ConiferArray *projections, GError **error) {
  ConiferEngine *engine = conifer_array_get_engine (image);
  ConiferSource source = { .read = draw_body,
                           .data = &(Drawing){ body, &conifer_engine_get_plan (engine)->grid } };
  g_autoptr (ConiferArray) rest = conifer_array_new (engine, CONIFER_SPACE_PROJECTIONS, error);
  g_autoptr (ConiferArray) detail =
      rest != NULL ? conifer_array_new (engine, CONIFER_SPACE_VOLUME, error) : NULL;
  if (detail == NULL || !conifer_array_load (image, &source, error))
    return FALSE;
  conifer_array_copy (rest, projections);
  conifer_project (rest, image, CONIFER_ALL_VIEWS, -1, 1);
  if (!conifer_fdk (&(ConiferFilteredBackprojection){ detail, rest }, CONIFER_WINDOW_RAM_LAK, error))
    return FALSE;
  conifer_array_axpby (image, 1, detail, 1);
  return conifer_engine_check (engine, error);
}
