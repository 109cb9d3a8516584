/* What the mass in a miniature's views and slices says. */
#pragma once

#include "prepare/survey/miniature.h"

/* How much the mean of a view jumps from one to the next, as it does under flicker and not as a sample turns.
 */
double conifer_miniature_mass_unrest (const ConiferMiniature *self);

typedef enum { CONIFER_UPRIGHT, CONIFER_SIDEWAYS, CONIFER_SINOGRAMS } ConiferOrientation;

/* Turning keeps the mass of each slice. How much it would change, from 0 to 1, were the stack laid out so.
 * What changes alike in all slices is flicker, unless the slices are in truth the angles. */
double conifer_miniature_imbalance (const ConiferMiniature *self, ConiferOrientation orientation,
                                    gboolean allows_flicker);

/* A pore takes mass from its rows in every view. How much more plainly the rows differ so than the views: far
 * above 1 in projections, and far below in sinograms. It takes air beside the sample, but sees through noise.
 */
double conifer_miniature_layering (const ConiferMiniature *self);

typedef struct {
  double pivot;  /* the prepared column about which it swings */
  double misfit; /* the sum of the squares by which it leaves a sinusoid, in cells */
} ConiferSwing;

/* Of the centre of mass, for these angles of its views. */
ConiferSwing conifer_miniature_swing (const ConiferMiniature *self, const double *angles_deg);

/* The prepared column about which the mean of all rows is most nearly a mirror image, as it is about the axis
 * of a whole turn. It compares values, where conifer_find_mirror () compares slopes and finds a tube's wall.
 */
double conifer_miniature_mirror_column (const ConiferMiniature *self);
