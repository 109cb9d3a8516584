/* How the values of a picture are distributed, from a bounded sample. Any thread. */
#pragma once

#include "view/image.h"
#include "view/levels.h"
#include "volume/snapshot.h"

enum { CONIFER_HISTOGRAM_BINS = 128 };

typedef struct {
  ConiferLevels suggested; /* for automatic contrast */
  ConiferLevels range;     /* of the bins: a little wider */
  int counts[CONIFER_HISTOGRAM_BINS];
} ConiferHistogram;

/* Of the whole volume. Attenuation is positive, so the suggestion leaves negative noise black. */
ConiferHistogram conifer_histogram_of_volume (const ConiferSnapshot *snapshot);

/* Of signed values, with a suggestion centred on zero. Any image may be NULL. */
ConiferHistogram conifer_histogram_of_differences (ConiferImage *const images[3]);
