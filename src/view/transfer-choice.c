#include "view/transfer-choice.h"

#include <math.h>

enum { BINS = CONIFER_HISTOGRAM_BINS };

/* A wire may be too small a share of the voxels to count towards the grey range. */
static const double headroom = 0.6;

static void smooth (const ConiferHistogram *histogram, double counts[BINS]) {
  for (int bin = 0; bin < BINS; bin++) {
    counts[bin] = 0;
    for (int near = MAX (bin - 2, 0); near <= MIN (bin + 2, BINS - 1); near++)
      counts[bin] += histogram->counts[near] * (3 - abs (near - bin)) / 9.0;
  }
}

/* Of a peak's upper flank at half height, in bins. */
static int flank_width (const double counts[BINS], int peak) {
  int end = peak;
  while (end < BINS - 1 && counts[end] > counts[peak] / 2)
    end++;
  return end - peak;
}

static int tallest (const double counts[BINS], int end) {
  int best = 0;
  for (int bin = 0; bin < end; bin++)
    best = counts[bin] > counts[best] ? bin : best;
  return best;
}

/* The first peak that stands clear of the valley before it, and of the counting noise; else -1. */
static int next_peak (const double counts[BINS], int after) {
  double valley = counts[after];
  int best = -1;
  for (int bin = after + 1; bin < BINS; bin++) {
    if (best >= 0 && counts[bin] < 0.7 * counts[best])
      break;
    valley = best < 0 ? fmin (valley, counts[bin]) : valley;
    if (counts[bin] > (best < 0 ? 1.15 * valley + 3 * sqrt (valley) + 5 : counts[best]))
      best = bin;
  }
  return best;
}

static int quantile_from (const double counts[BINS], int first, double share) {
  double left = 0;
  for (int bin = first; bin < BINS; bin++)
    left += counts[bin] * share;
  while (first < BINS - 1 && (left -= counts[first]) > 0)
    first++;
  return first;
}

/* In bins. */
typedef struct {
  double surface, material, dense;
} Stages;

/* Thin parts give no peak, since most of their voxels are partly air. The surface then settles midway between
 * air and the median of what lies above it, and only the densest voxels are solid. */
static Stages stages_without_peak (const double counts[BINS], int air) {
  int surface = BINS / 2, material = surface;
  for (int round = 0; round < 8; round++) {
    material = quantile_from (counts, surface, 0.5);
    surface = MAX ((air + material) / 2, air + BINS / 5);
  }
  return (Stages){ surface, material, quantile_from (counts, surface, 0.92) };
}

static Stages find_stages (const double counts[BINS], int air) {
  int peak = next_peak (counts, air);
  if (peak < 0)
    return stages_without_peak (counts, air);
  double clear_of_peak = fmax (2.5 * flank_width (counts, peak), 0.3 * (peak - air));
  return (Stages){ (air + peak) / 2.0, peak,
                   fmin (peak + clear_of_peak, fmax (0.9 * BINS, peak + 0.3 * (peak - air))) };
}

static double value_of (const ConiferHistogram *histogram, double bin) {
  return conifer_levels_value (histogram->range, (bin + 0.5) / BINS);
}

ConiferTransfer conifer_transfer_choose (const ConiferHistogram *histogram, ConiferLevels grey) {
  double counts[BINS];
  smooth (histogram, counts);
  int air = tallest (counts, BINS / 4);
  Stages found = find_stages (counts, air);

  const double bins[] = { found.surface, (found.surface + found.material) / 2, found.dense,
                          found.dense + 0.15 * (found.dense - air) };
  ConiferTransfer transfer = { 5,
                               { { 0, 0, 0xa9cdec },
                                 { 0, 0.12, 0xa9cdec },
                                 { 0, 0.12, 0xa9cdec },
                                 { 0, 0.9, 0xe0913c },
                                 { 1, 1, 0xffe9c0 } },
                               headroom,
                               TRUE };
  ConiferLevels levels = conifer_transfer_levels (&transfer, grey);
  for (size_t i = 0; i < G_N_ELEMENTS (bins); i++) {
    double position = conifer_levels_fraction (levels, value_of (histogram, bins[i]));
    transfer.points[i].position = fmin (fmax (position, i > 0 ? transfer.points[i - 1].position : 0), 1);
  }
  return transfer;
}
