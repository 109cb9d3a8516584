/* Filtering detector rows by FFT. Compiled for every device. */
#pragma once

#include "device/block.h"
#include "device/ray-weights.h"

/* Each row is weighted, padded as conifer_filter_source () says, and multiplied by the response. */
typedef struct {
  int length;                                    /* of the FFT; see conifer_row_filter_length () */
  CONIFER_GLOBAL const float *response;          /* length / 2 + 1 gains; all ones changes nothing */
  CONIFER_GLOBAL const ConiferRayWeights *views; /* one for each view of the scan, or NULL for no weighting */
  int taper;                                     /* 0 pads with zeros */
  int before, after; /* columns that the filtered row keeps beyond the detector's */
} ConiferRowFilter;

/* The least quick FFT length that is no less than this. */
int conifer_row_filter_length (int least);

/* The output is before + after wider than the input; if they are 0, the two may be the same memory. */
typedef struct {
  ConiferRowFilter filter; /* its tables are on the host */
  ConiferBlock input, output;
  size_t scratch_bytes; /* the most that the device may take and keep; see below */
} ConiferFilterCall;

/* What one row needs. At the rare lengths where cuFFT wants room too, fewer rows go at once. */
CONIFER_PORTABLE size_t conifer_row_filter_bytes (int length) {
  return sizeof (float) * (size_t) length;
}
