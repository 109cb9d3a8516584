#include "projector/harness.h"

#include "base/half.h"

TestProjector *test_projector_new (const char *device, const ConiferProjectorInfo *info) {
  g_autoptr (GError) error = NULL;
  TestProjector *self = g_new0 (TestProjector, 1);
  g_autoptr (GArray) chosen = conifer_devices_parse (device, &error);
  g_assert_no_error (error);
  self->info = *info;
  self->device = conifer_device_open (&g_array_index (chosen, ConiferDeviceInfo, 0), G_MAXSIZE, &error);
  g_assert_no_error (error);
  self->projector = conifer_device_projector_new (self->device, info, &error);
  g_assert_no_error (error);
  return self;
}

void test_projector_free (TestProjector *self) {
  conifer_device_projector_free (self->device, self->projector);
  conifer_device_unref (self->device);
  g_free (self);
}

/* Copies a whole array to the device, or back. */
static void transfer (TestProjector *self, const ConiferBlock *on_device, float *values, gboolean upload) {
  g_autoptr (GError) error = NULL;
  size_t count = on_device->plane_stride * (size_t) on_device->planes;
  gboolean half = on_device->element == CONIFER_ELEMENT_HALF;
  g_autofree uint16_t *halves = g_new (uint16_t, count);
  ConiferBlock on_host = *on_device;
  on_host.data = half ? (void *) halves : values;
  for (size_t k = 0; half && upload && k < count; k++)
    halves[k] = conifer_float_to_half (values[k] / on_device->unit);
  ConiferCopy copy = upload ? (ConiferCopy){ .to = *on_device, .to_device = self->device, .from = on_host }
                            : (ConiferCopy){ .to = on_host, .from = *on_device, .from_device = self->device };
  conifer_device_copy (self->device, CONIFER_QUEUE_COMPUTE, &copy, &error);
  g_assert_no_error (error);
  conifer_device_finish (self->device, &error);
  g_assert_no_error (error);
  for (size_t k = 0; half && !upload && k < count; k++)
    values[k] = conifer_half_to_float (halves[k]) * on_device->unit;
}

static ConiferBlock upload (TestProjector *self, float *values, int width, int rows, int planes,
                            float half_unit) {
  g_autoptr (GError) error = NULL;
  ConiferBlock block = { .element = half_unit != 0 ? CONIFER_ELEMENT_HALF : CONIFER_ELEMENT_FLOAT,
                         .unit = half_unit != 0 ? half_unit : 1,
                         .width = width,
                         .rows = rows,
                         .planes = planes,
                         .plane_stride = (size_t) width * (size_t) rows,
                         .plane_step = 1 };
  block.data = conifer_device_allocate (
      self->device, block.plane_stride * (size_t) planes * conifer_element_bytes (block.element), &error);
  g_assert_no_error (error);
  transfer (self, &block, values, TRUE);
  return block;
}

static ConiferBlock part_of (ConiferBlock block, ConiferRange rows, ConiferRange planes, int step) {
  block.data =
      (char *) block.data
      + conifer_block_offset (&block, 0, rows.first, planes.first) * conifer_element_bytes (block.element);
  block.first_row = rows.first;
  block.rows = rows.count > 0 ? rows.count : block.rows;
  block.first_plane = planes.first;
  block.planes = planes.count > 0 ? planes.count : (block.planes - planes.first + step - 1) / step;
  block.plane_step = step;
  block.plane_stride *= (size_t) step;
  return block;
}

void test_projector_apply_part (TestProjector *self, ConiferDirection direction, TestPart part, float *volume,
                                float *projections) {
  g_autoptr (GError) error = NULL;
  const ConiferGeometry *geometry = self->info.geometry;
  const int *size = self->info.grid.size;
  ConiferBlock voxels = upload (self, volume, size[0], size[1], size[2], part.half_unit[0]);
  ConiferBlock pixels =
      upload (self, projections, geometry->columns, geometry->rows, geometry->n_views, part.half_unit[1]);
  ConiferProjection call = {
    .direction = direction,
    .volume = part_of (voxels, (ConiferRange){ 0 }, part.slices, 1),
    .projections = part_of (pixels, part.rows, (ConiferRange){ part.first_view, 0 }, MAX (part.view_step, 1)),
    .gain = part.gain,
    .keep = part.keep,
    .same_volume = part.same_volume,
  };
  conifer_device_project (self->device, self->projector, &call, &error);
  g_assert_no_error (error);
  if (direction == CONIFER_PROJECT)
    transfer (self, &pixels, projections, FALSE);
  else
    transfer (self, &voxels, volume, FALSE);
  conifer_device_release (self->device, voxels.data);
  conifer_device_release (self->device, pixels.data);
}

float *test_projector_apply (TestProjector *self, ConiferDirection direction, float *input) {
  gboolean forward = direction == CONIFER_PROJECT;
  size_t count = forward ? test_pixel_count (self->info.geometry) : conifer_grid_voxels (&self->info.grid);
  float *output = g_new (float, count);
  for (size_t k = 0; k < count; k++)
    output[k] = NAN; /* shows an element that is read, or left unwritten */
  test_projector_apply_part (self, direction, (TestPart){ .gain = 1 }, forward ? input : output,
                             forward ? output : input);
  return output;
}

size_t test_pixel_count (const ConiferGeometry *geometry) {
  return (size_t) geometry->columns * (size_t) geometry->rows * (size_t) geometry->n_views;
}

float *test_noise_new (size_t count, guint32 seed) {
  g_autoptr (GRand) random = g_rand_new_with_seed (seed);
  float *values = g_new (float, count);
  for (size_t k = 0; k < count; k++)
    values[k] = (float) g_rand_double_range (random, -1, 1);
  return values;
}

double test_dot (const float *a, const float *b, size_t count) {
  double sum = 0;
  for (size_t k = 0; k < count; k++)
    sum += (double) a[k] * b[k];
  return sum;
}

double test_relative_error (const float *a, const float *truth, size_t count) {
  double wrong = 0;
  for (size_t k = 0; k < count; k++)
    wrong += ((double) a[k] - truth[k]) * ((double) a[k] - truth[k]);
  return sqrt (wrong / test_dot (truth, truth, count));
}
