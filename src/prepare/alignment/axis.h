/* Measuring a scan's axis from its projections. Reads frames: not for the main thread. */
#pragma once

#include "prepare/preparation.h"

typedef struct {
  ConiferOrbit orbit;       /* as stored; a centre or tilt that is not sought is taken as true */
  const double *angles_deg; /* of every stored view */
  const double *shifts;     /* NULL, or how far each stored view's picture has moved: columns, rows */
  gboolean find_centre, find_tilt, find_direction;
  gboolean is_near; /* the orbit's centre is known to a 50th of the width, so no far one is a rival */
} ConiferAxisSearch;

/* Where the data do not settle it, `found` is FALSE and the value is the one that was given. */
typedef struct {
  gboolean found;
  double value;
  double confidence;       /* 0 to 1; found from 0.5 */
  double likeliest, error; /* whether found or not; its standard error, which may be infinite */
} ConiferEstimate;

typedef struct {
  ConiferEstimate centre, tilt; /* in stored pixels; in degrees */
  ConiferEstimate direction;    /* 1: the angles are right. -1: the sample turned the other way */
} ConiferAxis;

/* Fails only where frames cannot be read. */
gboolean conifer_find_axis (const ConiferPreparation *preparation, const ConiferAxisSearch *search,
                            ConiferAxis *axis, GCancellable *cancellable, GError **error);
