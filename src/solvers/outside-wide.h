/* A sample that is wider than the detector. Private to this folder; uses the engine's thread. */
#pragma once

#include "solvers/model.h"

/* A cylinder about the axis that casts the same shadow on the detector's sides as the sample does, on average
 * over the views. */
typedef struct {
  double radius_mm;
  double widening; /* of the field of view, for a grid that holds the sample */
  double top_mm, slice_mm;
  int n_slices;
  float attenuation_per_mm[]; /* at each height, from the top */
} ConiferWideBody;

/* *body, which is to be freed, stays NULL where little of the sample reaches the sides, or FDK does not
 * apply. */
gboolean conifer_wide_body_find (const ConiferModel *model, ConiferWideBody **body, GError **error);

/* The body, plus FDK's image of what it leaves unexplained. Takes a spare volume and projection set. */
gboolean conifer_wide_body_reconstruct (const ConiferWideBody *body, ConiferArray *image,
                                        ConiferArray *projections, GError **error);
