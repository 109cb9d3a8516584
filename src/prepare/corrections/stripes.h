/* Telling the detector's pattern from the sample. Private to this folder. These use all cores. */
#pragma once

#include "prepare/statistics.h"
#include "prepare/survey/round-detail.h"

enum { CONIFER_MOST_SECTORS = 12 };

/* The mean picture of each of a few runs of views. The detector's pattern is the same in all of them. */
typedef struct {
  int columns, rows, count;
  float *means;
  const guint8 *roundness, *round_columns; /* ConiferRoundness: of each pixel, and of most in each column */
} ConiferSectors;

static inline size_t conifer_sectors_pixels (const ConiferSectors *sectors) {
  return (size_t) sectors->columns * (size_t) sectors->rows;
}

/* Fills a picture with the mean of all the sectors, and returns it. */
static inline float *conifer_sectors_average (const ConiferSectors *sectors, float *mean) {
  size_t pixels = conifer_sectors_pixels (sectors);
  memset (mean, 0, pixels * sizeof (float));
  for (int sector = 0; sector < sectors->count; sector++)
    conifer_add_scaled (mean, sectors->means + sector * pixels, 1 / (float) sectors->count, pixels);
  return mean;
}

/* Each adds what it finds to `stripes`, a picture. */

/* The few pixels and columns that are far out. It also takes them out of the sectors. */
gboolean conifer_find_lone_stripes (const ConiferSectors *sectors, int widest, float *stripes,
                                    GError **error);

/* Likewise the pixels that lie too close together for that. */
gboolean conifer_find_crowded_specks (const ConiferSectors *sectors, float *stripes, GError **error);

/* The small errors that every pixel and column has. It leaves the sectors blurred. */
gboolean conifer_find_faint_stripes (const ConiferSectors *sectors, double widest, float *stripes,
                                     GError **error);
