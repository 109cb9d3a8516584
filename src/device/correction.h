/* From stored counts to line integrals, one pixel at a time, for every device.
 *
 * The first pass turns each stored pixel into its signal: the transmission, or minus the line integral where
 * the frames hold those, so that brighter is always more. The second mends, bins and takes the logarithm. */
#pragma once

#include "device/block.h"
#include "device/flattening.h"
#include "device/frame-map.h"
#include "device/interpolation.h"

#include <math.h>

enum { CONIFER_MEND_REACH = 2 }; /* in stored pixels */

/* What differs from view to view. */
typedef struct {
  int flat_before, flat_after;
  float share_after;
  float drift; /* the line integral that this view's air has, and should not */
} ConiferExposure;

/* Every pointer is to the device's memory. Stored images hold just the band of stored rows. */
typedef struct {
  ConiferFrameMap map;
  int stored_columns, first_stored_row, stored_rows;
  CONIFER_GLOBAL float *frames; /* one for each plane of the output; overwritten */
  CONIFER_GLOBAL const ConiferExposure *exposures;
  CONIFER_GLOBAL const float *dark;  /* or NULL; NaN marks a dead pixel */
  CONIFER_GLOBAL const float *flats; /* less the dark; or NULL, and open_beam stands in */
  float open_beam;
  int attenuation;
  float zinger_threshold;            /* 0: off */
  CONIFER_GLOBAL const float *rings; /* prepared rows from first_ring_row on, or NULL */
  int first_ring_row;
  float beam_hardening;
  ConiferFlattening flattening;
  ConiferBlock output;                   /* floats */
  CONIFER_GLOBAL unsigned int *repaired; /* added to, for each row of each plane of the output */
} ConiferCorrection;

CONIFER_PORTABLE size_t conifer_correction_frame_pixels (const ConiferCorrection *call) {
  return (size_t) call->stored_columns * (size_t) call->stored_rows;
}

CONIFER_PORTABLE float conifer_correction_open_beam (const ConiferCorrection *call, int plane, size_t pixel) {
  if (!call->flats)
    return call->open_beam;
  ConiferExposure exposure = call->exposures[plane];
  size_t frame = conifer_correction_frame_pixels (call);
  float before = call->flats[(size_t) exposure.flat_before * frame + pixel];
  return before + exposure.share_after * (call->flats[(size_t) exposure.flat_after * frame + pixel] - before);
}

/* The first pass. NaN stands for whatever says nothing about the sample. */
CONIFER_PORTABLE void conifer_correction_normalise (const ConiferCorrection *call, int plane, size_t pixel) {
  CONIFER_GLOBAL float *value =
      call->frames + (size_t) plane * conifer_correction_frame_pixels (call) + pixel;
  float open_beam = conifer_correction_open_beam (call, plane, pixel);
  float counts = *value - (call->dark ? call->dark[pixel] : 0);
  float signal = call->attenuation ? -counts : counts / open_beam;
  *value = open_beam > 0 && fabsf (signal) < 1e30f ? signal : NAN;
}

CONIFER_PORTABLE int conifer_reflect_index (int index, int count) {
  int reflected = index < 0 ? -index : index < count ? index : 2 * count - 2 - index;
  return reflected >= 0 && reflected < count ? reflected : 0;
}

/* Of the pixels around (x, y) that are not NaN; NaN if there is none. */
CONIFER_PORTABLE float conifer_median_around (CONIFER_GLOBAL const float *image, int columns, int rows, int x,
                                              int y, int reach) {
  float sorted[(2 * CONIFER_MEND_REACH + 1) * (2 * CONIFER_MEND_REACH + 1)];
  int count = 0;
  for (int j = y - reach; j <= y + reach; j++)
    for (int i = x - reach; i <= x + reach; i++) {
      if (i < 0 || i >= columns || j < 0 || j >= rows || (i == x && j == y))
        continue;
      float value = image[(size_t) j * (size_t) columns + (size_t) i];
      if (isnan (value))
        continue;
      int place = count++;
      for (; place > 0 && sorted[place - 1] > value; place--)
        sorted[place] = sorted[place - 1];
      sorted[place] = value;
    }
  return count > 0 ? 0.5f * (sorted[(count - 1) / 2] + sorted[count / 2]) : NAN;
}

/* How many of the eight neighbours of (x, y) lie on one side of a level: -1 for below, 1 for above. */
CONIFER_PORTABLE int conifer_neighbours_beyond (CONIFER_GLOBAL const float *image, int columns, int rows,
                                                int x, int y, float level, float side) {
  int left = conifer_reflect_index (x - 1, columns), right = conifer_reflect_index (x + 1, columns);
  int count = 0;
  for (int j = -1; j <= 1; j++) {
    CONIFER_GLOBAL const float *row = image + (size_t) conifer_reflect_index (y + j, rows) * (size_t) columns;
    count += (side * (row[left] - level) > 0) + (side * (row[right] - level) > 0)
             + (j != 0 && side * (row[x] - level) > 0);
  }
  return count;
}

/* A signal for a pixel that has none: its neighbours', or half a count where they too are starved. */
CONIFER_PORTABLE float conifer_correction_mend (const ConiferCorrection *call,
                                                CONIFER_GLOBAL const float *frame, int plane, int x, int y) {
  float median = NAN;
  for (int reach = 1; reach <= CONIFER_MEND_REACH && isnan (median); reach++)
    median = conifer_median_around (frame, call->stored_columns, call->stored_rows, x, y, reach);
  if (call->attenuation)
    return isnan (median) ? 0 : median;
  size_t pixel = (size_t) y * (size_t) call->stored_columns + (size_t) x;
  float open_beam = conifer_correction_open_beam (call, plane, pixel);
  float half_count = open_beam >= 64 ? 0.5f / open_beam : 1e-5f; /* fewer than 64 are not counts */
  if (!isnan (frame[pixel]) && !(median > 16 * half_count))
    return half_count;
  return isnan (median) ? 1 : fmaxf (median, half_count);
}

CONIFER_PORTABLE float conifer_correction_signal (const ConiferCorrection *call, int plane, int x, int y,
                                                  unsigned int *repaired) {
  CONIFER_GLOBAL const float *frame = call->frames + (size_t) plane * conifer_correction_frame_pixels (call);
  float signal = frame[(size_t) y * (size_t) call->stored_columns + (size_t) x];
  int lost = call->attenuation ? isnan (signal) : !(signal > 0);
  int zinger = call->zinger_threshold > 0
               && conifer_neighbours_beyond (frame, call->stored_columns, call->stored_rows, x, y,
                                             signal - call->zinger_threshold, -1)
                      > 4;
  *repaired += lost != 0;
  return lost || zinger ? conifer_correction_mend (call, frame, plane, x, y) : signal;
}

/* Binning averages transmission, as a larger pixel would. The row counts in the whole image. */
CONIFER_PORTABLE float conifer_correction_line_integral (const ConiferCorrection *call, int column, int row,
                                                         int plane, unsigned int *repaired) {
  const ConiferFrameMap *map = &call->map;
  int left = column * map->bin, top = row * map->bin;
  float sum = 0;
  for (int j = top; j < top + map->bin; j++)
    for (int i = left; i < left + map->bin; i++)
      sum += conifer_correction_signal (call, plane, conifer_frame_map_stored (map, 0, i, j),
                                        conifer_frame_map_stored (map, 1, i, j) - call->first_stored_row,
                                        repaired);
  float mean = sum / (float) (map->bin * map->bin);
  float p = -(call->attenuation ? mean : logf (mean > 1e-30f ? mean : 1e-30f)) - call->exposures[plane].drift;
  if (call->rings)
    p -= call->rings[conifer_block_offset (&call->output, column, row - call->first_ring_row, 0)];
  return p + call->beam_hardening * p * p;
}

/* Last, because a detector's faults belong to its own pixels. */
CONIFER_PORTABLE float conifer_correction_flattened (const ConiferCorrection *call, int column, int row,
                                                     int plane) {
  ConiferCurvedPlace at = conifer_flattening_source (call->flattening, column, row);
  ConiferTaps rows = conifer_taps_at (CONIFER_CUBIC, at.row);
  unsigned int uncounted = 0;
  float sum = 0, weights = 0;
  CONIFER_ROLLED for (int tap = 0; tap < 6; tap++) {
    int i = (int) floorf (at.column) - 2 + tap;
    float weight = conifer_kernel_lanczos (at.column - (float) i);
    weights += weight;
    CONIFER_ROLLED for (int j = 0; j < 4; j++) sum +=
        weight * rows.weights[j]
        * conifer_correction_line_integral (call, conifer_index_within (i, call->map.columns),
                                            conifer_index_within (rows.first + j, call->map.rows), plane,
                                            &uncounted);
  }
  return sum / weights;
}

/* The second pass. Returns how many stored pixels it repaired. */
CONIFER_PORTABLE unsigned int conifer_correction_finish (const ConiferCorrection *call, int column, int row,
                                                         int plane) {
  unsigned int repaired = 0;
  float p = conifer_correction_line_integral (call, column, call->output.first_row + row, plane, &repaired);
  if (call->flattening.radius_columns > 0)
    p = conifer_correction_flattened (call, column, call->output.first_row + row, plane);
  ((CONIFER_GLOBAL float *) call->output.data)[conifer_block_offset (&call->output, column, row, plane)] = p;
  return repaired;
}
