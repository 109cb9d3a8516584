/* How unevenly the beam lights the picture, from the air around the sample. Pure functions. */
#pragma once

enum { CONIFER_SHADING_TERMS = 6 };

/* Line integrals, from a quadratic surface. All zeros where the air is even, or too scarce to tell. */
typedef struct {
  double terms[CONIFER_SHADING_TERMS];
  double power; /* of the transmission that is quadratic; 0 for its logarithm */
  double depth; /* from its highest to its lowest, in the air */
} ConiferBeamShading;

/* `means` has each cell's line integral, or NAN where the sample passes through it now and then. */
ConiferBeamShading conifer_fit_shading (const float *means, int columns, int rows, double sample_depth);

/* The picture's edges are at 0 and 1. */
double conifer_shading_at (const ConiferBeamShading *self, double across, double down);
