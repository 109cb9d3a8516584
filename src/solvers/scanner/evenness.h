/* A sample's commonest material should come out even. What makes it so measures a flaw that the data alone
 * leave open. On the host; any thread. */
#pragma once

#include "base/least-squares.h"

#include <glib.h>

/* Of the same voxels: an image, and patterns that may be added to it. */
typedef struct {
  size_t count;
  const float *image;
  int n_patterns;
  const float *patterns[CONIFER_MOST_TERMS - 1];
} ConiferEvening;

/* Sets the amounts of the patterns that make the voxels most alike, but for those of other materials. Returns
 * their typical distance from the level then, as a share of it. */
double conifer_make_even (const ConiferEvening *job, double *amounts);
