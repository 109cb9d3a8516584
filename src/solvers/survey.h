/* The scales of a scan, from which weights and steps are derived. They depend on the geometry and the data,
 * never on an image, so every start leads to the same objective. Uses the engine's thread. */
#pragma once

#include "engine/array.h"

typedef struct {
  double voxel_mm;
  double voxel_pixels;    /* a voxel's edge in detector columns */
  double rays_per_voxel;  /* in one view */
  double views_per_voxel; /* all of them in a circular scan, fewer in a helix */

  double level;              /* the mean line integral in the sample's shadow */
  double hardness;           /* a ray's statistical weight is exp (-hardness g) */
  double mean_weight;        /* in the shadow */
  double noise;              /* the standard deviation of a line integral of weight 1 */
  double width_mm;           /* of the sample, roughly */
  double attenuation_per_mm; /* of the sample, roughly */

  /* Where the data are a blurred array; all 0 for a scan. */
  double kernel_squares; /* their sum */
  double longer_steps;   /* mbir's are longer by this share */
  double graver_change;  /* and a change of the image counts for more by this one */
} ConiferSurvey;

/* Errors are left in the engine. */
ConiferSurvey conifer_survey (ConiferArray *measured);

/* About the diagonal of H'H. */
double conifer_survey_curvature (const ConiferSurvey *survey);

/* The error in 1/mm that noise and too few views leave in a voxel: what a prior is there to remove. */
double conifer_survey_uncertainty (const ConiferSurvey *survey);
/* That as a share of the sample's attenuation. */
double conifer_survey_relative_uncertainty (const ConiferSurvey *survey);
