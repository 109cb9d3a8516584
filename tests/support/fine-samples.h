/* Long rods with structure about as fine as the voxels, which is where priors differ. */
#pragma once

#include "support/solver-rig.h"

typedef enum {
  TEST_FOAM,       /* pores and grains of 1.5 to 7 voxels' radius; projected exactly */
  TEST_ROCK,       /* three phases, cracks and a faint texture; projected from a grid twice as fine */
  TEST_FIBRES,     /* 1 to 3 voxels thick, running every way through a light body; projected exactly */
  TEST_ELLIPSOIDS, /* test_inclusions_new () */
  TEST_CLOUD,      /* smooth, with no edge at all; projected as the rock is */
  TEST_N_SAMPLES
} TestSample;

extern const char *const test_sample_names[TEST_N_SAMPLES];

/* An even cone-beam scan, with the truth. */
TestRig *test_sample_rig_new (TestSample sample, const char *device, int width, int slices, int n_views,
                              double photons);

/* The relative RMS error of the image, inside the rod and away from its ends. */
double test_sample_error (const TestRig *rig, ConiferArray *image);
