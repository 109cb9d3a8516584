/* How badly rays that should be the same line, measured from opposite sides, disagree for a supposed axis.
 *
 * The ray at fan angle g in the view at angle b is met again at -g in the view at b + 180 + 2 g: exactly in
 * the source's plane, and nearly beside it. Slopes along the row are compared rather than values, so uneven
 * lighting and drift do not count. On a helix the two rays are those that pass the axis at one height.
 * Private to this folder. */
#pragma once

#include "prepare/alignment/view-stack.h"

typedef struct {
  double centre_column, tilt_deg; /* in prepared pixels */
} ConiferTrialAxis;

/* Patches of rays with noise of their own are dealt out to groups, whose scatter gives the error. */
enum { CONIFER_RAY_GROUPS = 64 };

typedef struct {
  double costs[CONIFER_RAY_GROUPS]; /* sums of log (1 + (difference / scale)^2) */
  double squares[CONIFER_RAY_GROUPS];
  double cost, square;
  double energy; /* what `square` would be for unrelated rays */
  double pairs;
} ConiferMismatch;

typedef struct {
  const ConiferViewStack *stack;
  const ConiferStackLevel *level;
  int direction;  /* 1, or -1 to take the angles the other way */
  int most_pairs; /* roughly */
  double scale;   /* differences beyond it count for little; 0 leaves the costs out */
  /* Chooses the rays, so that trials near it are judged on the same ones. With NULL each chooses its own. */
  const ConiferTrialAxis *reference;
  /* Only rays much nearer the source's plane than the axis. A wrong direction displaces a feature in
   * proportion to its distance from the axis, and the cone does so in proportion to its height. */
  gboolean near_plane;
} ConiferComparison;

void conifer_compare_opposite_rays (const ConiferComparison *comparison, const ConiferTrialAxis *trials,
                                    int n_trials, ConiferMismatch *mismatches);
