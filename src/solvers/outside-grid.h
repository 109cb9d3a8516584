/* Whether the sample goes on outside the volume, and the coarse grid that holds all of it. */
#pragma once

#include "solvers/survey.h"

typedef enum {
  CONIFER_END_CLEAR,   /* the sample stops short of this face, or the rays do */
  CONIFER_END_ALIGNED, /* it runs on, but each row lies wholly on one side */
  CONIFER_END_CROSSED, /* it runs on, and some rays meet it on both sides */
} ConiferEnd;

typedef struct {
  gboolean beside;    /* the scan shows matter beside the volume */
  gboolean truncated; /* some of it is beyond the detector's sides */
  ConiferEnd ends[2]; /* the top and the bottom */
} ConiferOverhang;

/* Looks at a few views, reduced. Uses the engine's thread. */
gboolean conifer_find_overhang (ConiferArray *measured, const ConiferSurvey *survey,
                                ConiferOverhang *overhang, GError **error);

/* How much wider than the field of view a sample that reaches past it is taken to be, for want of better. */
#define CONIFER_USUAL_WIDENING 1.6

/* How far the ray to a pixel passes from the axis, and its length for each millimetre seen from above. */
double conifer_ray_distance_mm (const ConiferGeometry *geometry, int view, double column, double row,
                                double *slant);

/* Of the cylinder about the axis that the rays span, widened so many times as far as the source allows. */
double conifer_field_radius_mm (const ConiferGeometry *geometry, double widening);
/* Holds that cylinder, as high as the rays reach in it. */
ConiferGrid conifer_field_grid (const ConiferGeometry *geometry, double widening, double voxel_mm);

/* Holds the plan's grid and that cylinder. FALSE where those lie too far apart for one grid.
 */
gboolean conifer_outside_grid (const ConiferPlan *plan, const ConiferSurvey *survey, double widening,
                               ConiferGrid *coarse);
