/* Runs a projector on arrays that live on the host. */
#pragma once

#include "device/device.h"

typedef struct {
  ConiferDevice *device;
  ConiferProjector *projector;
  ConiferProjectorInfo info;
} TestProjector;

TestProjector *test_projector_new (const char *device, const ConiferProjectorInfo *info);
void test_projector_free (TestProjector *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (TestProjector, test_projector_free)

/* A sub-matrix. Zero counts stand for everything. */
typedef struct {
  ConiferRange slices, rows;
  int first_view, view_step;
  float gain, keep;
  float half_unit[2]; /* where not 0, the volume and the projections are stored as halves of these units */
  gboolean same_volume;
} TestPart;

/* Both arrays are whole; only the part's share of the output changes. */
void test_projector_apply_part (TestProjector *self, ConiferDirection direction, TestPart part, float *volume,
                                float *projections);
/* Returns the output of the whole operator. */
float *test_projector_apply (TestProjector *self, ConiferDirection direction, float *input);

size_t test_pixel_count (const ConiferGeometry *geometry);
/* Uniform, of zero mean. */
float *test_noise_new (size_t count, guint32 seed);
double test_dot (const float *a, const float *b, size_t count);
/* |a - truth| / |truth| */
double test_relative_error (const float *a, const float *truth, size_t count);
