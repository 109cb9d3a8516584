#include "support/raw-scans.h"

#include "engine/array.h"
#include "io/scan.h"
#include "solvers/fdk.h"
#include "support/devices.h"
#include "support/shared-data.h"

static gboolean read_frames (void *source, ConiferRawKind kind, const int *indices, int count,
                             ConiferRange rows, float *pixels, GCancellable *cancellable, GError **error) {
  const TestRawScan *self = source;
  size_t columns = (size_t) self->raw.columns;
  g_assert_true (conifer_range_lies_within (rows, self->raw.rows));
  for (int i = 0; i < count; i++)
    memcpy (pixels + i * columns * rows.count,
            self->frames[kind] + indices[i] * self->pixels + rows.first * columns,
            columns * rows.count * sizeof (float));
  return TRUE;
}

static TestRawScan *allocate_scan (int columns, int rows, int n_views) {
  TestRawScan *self = g_new0 (TestRawScan, 1);
  self->raw = (ConiferRawScan){ columns, rows, n_views, .read = read_frames, .source = self };
  self->pixels = (size_t) columns * rows;
  self->frames[CONIFER_RAW_VIEW] = g_new (float, self->pixels *n_views);
  return self;
}

TestRawScan *test_raw_scan_new (const ConiferPhantom *phantom, const ConiferGeometry *geometry,
                                double photons, guint64 seed) {
  TestRawScan *self = allocate_scan (geometry->columns, geometry->rows, geometry->n_views);
  size_t count = self->pixels * geometry->n_views;
  float *counts = self->frames[CONIFER_RAW_VIEW];
  conifer_phantom_project (phantom, geometry, 2, counts);
  self->line_integrals = g_memdup2 (counts, count * sizeof (float));
  self->geometry = conifer_geometry_ref (geometry);
  if (seed != 0)
    conifer_noise_count_photons (&(ConiferPhotonNoise){ photons, seed }, counts, count);
  for (size_t i = 0; seed == 0 && i < count; i++)
    counts[i] = (float) photons * expf (-counts[i]);
  return self;
}

TestRawScan *test_raw_scan_load (const char *name, gboolean sinograms) {
  g_autofree char *relative = g_build_filename ("scans", name, NULL);
  g_autofree char *path = test_shared_path (relative);
  if (path == NULL)
    return NULL;
  g_autoptr (GError) error = NULL;
  g_autoptr (ConiferScan) scan = conifer_scan_open (path, &(ConiferScanOptions){ sinograms }, NULL, &error);
  g_assert_no_error (error);
  TestRawScan *self = allocate_scan (scan->columns, scan->rows, scan->n_views);
  test_raw_scan_add (self, CONIFER_RAW_FLAT, scan->n_flats, 0);
  test_raw_scan_add (self, CONIFER_RAW_DARK, scan->n_darks, 0);
  const int counts[] = { scan->n_views, scan->n_flats, scan->n_darks };
  for (int kind = 0; kind < 3; kind++) {
    g_autofree int *indices = g_new (int, counts[kind]);
    for (int i = 0; i < counts[kind]; i++)
      indices[i] = i;
    if (counts[kind] > 0)
      conifer_scan_read_many (scan, kind, indices, counts[kind], (ConiferRange){ 0, scan->rows },
                              self->frames[kind], NULL, &error);
    g_assert_no_error (error);
  }
  return self;
}

void test_raw_scan_free (TestRawScan *self) {
  for (int kind = 0; kind < 3; kind++)
    g_free (self->frames[kind]);
  g_free (self->line_integrals);
  g_clear_pointer (&self->geometry, conifer_geometry_unref);
  g_free (self);
}

void test_raw_scan_add (TestRawScan *self, ConiferRawKind kind, int count, float value) {
  int *total = kind == CONIFER_RAW_FLAT ? &self->raw.n_flats : &self->raw.n_darks;
  self->frames[kind] = g_renew (float, self->frames[kind], (*total + count) * self->pixels);
  for (size_t i = *total * self->pixels; i < (*total + count) * self->pixels; i++)
    self->frames[kind][i] = value;
  *total += count;
}

float *test_raw_scan_pixel (const TestRawScan *self, int view, int column, int row) {
  return self->frames[CONIFER_RAW_VIEW] + view * self->pixels + (size_t) row * self->raw.columns + column;
}

ConiferPreparation *test_raw_scan_prepare (const TestRawScan *self, ConiferPrepareOptions options) {
  g_autoptr (GError) error = NULL;
  ConiferPreparation *preparation =
      conifer_preparation_new (&self->raw, &options, self->geometry, NULL, &error);
  g_assert_no_error (error);
  return preparation;
}

float *test_preparation_values (const ConiferPreparation *preparation) {
  int size[3];
  conifer_preparation_get_size (preparation, size);
  float *values = g_new (float, (size_t) size[0] * size[1] * size[2]);
  g_autoptr (GError) error = NULL;
  conifer_preparation_read (preparation, CONIFER_STAGE_CORRECTED, (ConiferRange){ 0, size[2] },
                            (ConiferRange){ 0, size[1] }, values, NULL, &error);
  g_assert_no_error (error);
  return values;
}

float *test_raw_scan_correct (const TestRawScan *self, ConiferPrepareOptions options) {
  g_autoptr (ConiferPreparation) preparation = test_raw_scan_prepare (self, options);
  return test_preparation_values (preparation);
}

float *test_raw_scan_fdk (const TestRawScan *self, ConiferPrepareOptions options, const ConiferGrid *grid) {
  g_autofree float *line_integrals = test_raw_scan_correct (self, options);
  g_autoptr (ConiferGeometry) geometry = conifer_framing_apply_to_geometry (&options.framing, self->geometry);
  g_autoptr (ConiferEngine) engine =
      test_engine_new ("cpu", (ConiferPlanRequest){ geometry, *grid, .needs = { 2, 2 } });
  g_autoptr (GError) error = NULL;
  g_autoptr (ConiferArray) measured = conifer_array_new (engine, CONIFER_SPACE_PROJECTIONS, &error);
  g_assert_true (conifer_array_set_values (measured, line_integrals, &error));
  g_autoptr (ConiferArray) image = conifer_array_new (engine, CONIFER_SPACE_VOLUME, &error);
  float *volume = g_new (float, conifer_grid_voxels (grid));
  g_assert_true (
      conifer_fdk (&(ConiferFilteredBackprojection){ image, measured }, CONIFER_WINDOW_RAM_LAK, &error)
      && conifer_array_get_values (image, volume, &error));
  return volume;
}

ConiferOrbit test_raw_orbit (ConiferBeam beam, int columns, int rows) {
  return (ConiferOrbit){
    beam, columns, rows, 2.0 * columns, 4.0 * columns, 1, 1, (columns - 1) / 2.0, (rows - 1) / 2.0
  };
}

ConiferPhantom *test_raw_sample_new (double radius_mm) {
  static const struct {
    ConiferVec3 centre;
    double radius, contrast;
  } inclusions[] = {
    { { 0.55, 0.1, 0.02 }, 0.16, 1.5 },  { { -0.2, 0.45, -0.35 }, 0.12, 2 },
    { { -0.45, -0.3, 0.05 }, 0.14, -1 }, { { 0.1, -0.4, 0.45 }, 0.1, 2 },
    { { 0.2, 0.2, -0.6 }, 0.13, -1 },    { { -0.15, 0.1, 0.65 }, 0.08, 3 },
  };
  ConiferPhantom *phantom = conifer_phantom_new ();
  conifer_phantom_add_ellipsoid (phantom, conifer_vec3_scale ((ConiferVec3){ 0.05, -0.03, 0 }, radius_mm),
                                 conifer_vec3_scale ((ConiferVec3){ 0.93, 0.75, 0.95 }, radius_mm), 25,
                                 0.5 / radius_mm);
  for (size_t i = 0; i < G_N_ELEMENTS (inclusions); i++)
    conifer_phantom_add_ball (phantom, conifer_vec3_scale (inclusions[i].centre, radius_mm),
                              inclusions[i].radius * radius_mm, inclusions[i].contrast * 0.5 / radius_mm);
  return phantom;
}

TestRawScan *test_raw_sample_scan (ConiferOrbit orbit, int n_views, double photons, guint64 seed) {
  g_autoptr (ConiferGeometry) geometry = conifer_geometry_new_orbit (&orbit, NULL, n_views);
  g_autoptr (ConiferPhantom) sample =
      test_raw_sample_new (orbit.columns * (orbit.beam == CONIFER_BEAM_CONE ? 0.2 : 0.4));
  return test_raw_scan_new (sample, geometry, photons, seed);
}

double test_rms_difference (const float *a, const float *b, size_t count) {
  double sum = 0;
  for (size_t i = 0; i < count; i++)
    sum += (double) (a[i] - b[i]) * (a[i] - b[i]);
  return sqrt (sum / (double) count);
}

double test_largest_difference (const float *a, const float *b, size_t count) {
  double largest = 0;
  for (size_t i = 0; i < count; i++) {
    g_assert_true (isfinite (a[i] - b[i]));
    largest = MAX (largest, fabsf (a[i] - b[i]));
  }
  return largest;
}

double *test_even_angles (int n_views, double start_deg, double step_deg) {
  double *angles_deg = g_new (double, n_views);
  for (int view = 0; view < n_views; view++)
    angles_deg[view] = start_deg + view * step_deg;
  return angles_deg;
}
