/* Paganin's phase retrieval: the transmission is divided by 1 + L^2 k^2 in Fourier space.
 *
 * k^2 is that of the discrete Laplacian, so the kernel falls off as exp (-r / L) with no ringing, and a band
 * of rows with a margin gives what the whole frame would. */
#pragma once

#include "device/block.h"

#include <math.h>

/* Blocks of floats on the device, with the same planes. The input's rows include the output's. */
typedef struct {
  ConiferBlock input, output;
  float length_columns, length_rows; /* L */
  int padded_columns, padded_rows;   /* even, and quick to transform */
} ConiferPhaseRetrieval;

CONIFER_PORTABLE size_t conifer_phase_padded_pixels (const ConiferPhaseRetrieval *call) {
  return (size_t) call->padded_columns * (size_t) call->padded_rows;
}

CONIFER_PORTABLE size_t conifer_phase_frequencies (const ConiferPhaseRetrieval *call) {
  return (size_t) (call->padded_columns / 2 + 1) * (size_t) call->padded_rows;
}

/* The most that a device takes for each plane: the image, its spectrum and the transform's own work. */
CONIFER_PORTABLE size_t conifer_phase_plane_bytes (const ConiferPhaseRetrieval *call) {
  return 4 * conifer_phase_frequencies (call) * 2 * sizeof (float);
}

/* The padding repeats the nearer edge, counting round the wrap. */
CONIFER_PORTABLE int conifer_phase_unpad (int index, int count, int padded) {
  return index < count ? index : index < (count + padded) / 2 ? count - 1 : 0;
}

CONIFER_PORTABLE float conifer_phase_load (const ConiferPhaseRetrieval *call, int column, int row,
                                           int plane) {
  size_t offset = conifer_block_offset (
      &call->input, conifer_phase_unpad (column, call->input.width, call->padded_columns),
      conifer_phase_unpad (row, call->input.rows, call->padded_rows), plane);
  return expf (fminf (-((CONIFER_GLOBAL const float *) call->input.data)[offset], 20));
}

/* Includes the inverse transform's scale. */
CONIFER_PORTABLE float conifer_phase_gain (const ConiferPhaseRetrieval *call, int column, int row) {
  const float pi = 3.14159265f;
  int folded_row = 2 * row < call->padded_rows ? row : call->padded_rows - row;
  float u = 2 * call->length_columns * sinf (pi * (float) column / (float) call->padded_columns);
  float v = 2 * call->length_rows * sinf (pi * (float) folded_row / (float) call->padded_rows);
  return 1 / ((1 + u * u + v * v) * (float) conifer_phase_padded_pixels (call));
}

/* Where a pixel of the output lies in its plane's padded image. */
CONIFER_PORTABLE size_t conifer_phase_padded_offset (const ConiferPhaseRetrieval *call, int column, int row) {
  size_t padded_row = (size_t) row + (size_t) (call->output.first_row - call->input.first_row);
  return padded_row * (size_t) call->padded_columns + (size_t) column;
}

CONIFER_PORTABLE void conifer_phase_store (const ConiferPhaseRetrieval *call, float transmission, int column,
                                           int row, int plane) {
  ((CONIFER_GLOBAL float *) call->output.data)[conifer_block_offset (&call->output, column, row, plane)] =
      -logf (fmaxf (transmission, 1e-6f));
}
