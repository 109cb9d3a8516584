#include "base/error.h"
#include "base/parallel.h"
#include "cpu/correct.h"

#include <glib/gi18n-lib.h>
#include <kiss_fftr.h>

typedef struct {
  const ConiferPhaseRetrieval *call;
  int failed;
} Work;

/* Row transforms, then column transforms one at a time: KissFFT's own 2D form takes several more images. */
typedef struct {
  kiss_fftr_cfg rows_forward, rows_inverse;
  kiss_fft_cfg columns_forward, columns_inverse;
  float *image;
  kiss_fft_cpx *spectrum, *column, *filtered_column;
} Transforms;

static void filter_columns (const ConiferPhaseRetrieval *call, const Transforms *t) {
  int width = call->padded_columns / 2 + 1;
  for (int u = 0; u < width; u++) {
    kiss_fft_stride (t->columns_forward, t->spectrum + u, t->column, width);
    for (int v = 0; v < call->padded_rows; v++) {
      float gain = conifer_phase_gain (call, u, v);
      t->column[v] = (kiss_fft_cpx){ gain * t->column[v].r, gain * t->column[v].i };
    }
    kiss_fft (t->columns_inverse, t->column, t->filtered_column);
    for (int v = 0; v < call->padded_rows; v++)
      t->spectrum[(size_t) v * width + u] = t->filtered_column[v];
  }
}

static void filter_plane (const ConiferPhaseRetrieval *call, const Transforms *t, int plane) {
  size_t columns = (size_t) call->padded_columns, width = columns / 2 + 1;
  for (int row = 0; row < call->padded_rows; row++) {
    for (int column = 0; column < call->padded_columns; column++)
      t->image[column] = conifer_phase_load (call, column, row, plane);
    kiss_fftr (t->rows_forward, t->image, t->spectrum + row * width);
  }
  filter_columns (call, t);
  for (int row = 0; row < call->output.rows; row++) {
    size_t padded_row = (size_t) row + (size_t) (call->output.first_row - call->input.first_row);
    kiss_fftri (t->rows_inverse, t->spectrum + padded_row * width, t->image + padded_row * columns);
    for (int column = 0; column < call->output.width; column++)
      conifer_phase_store (call, t->image[conifer_phase_padded_offset (call, column, row)], column, row,
                           plane);
  }
}

static void retrieve_plane (size_t plane, void *context) {
  Work *work = context;
  const ConiferPhaseRetrieval *call = work->call;
  Transforms t = {
    kiss_fftr_alloc (call->padded_columns, FALSE, NULL, NULL),
    kiss_fftr_alloc (call->padded_columns, TRUE, NULL, NULL),
    kiss_fft_alloc (call->padded_rows, FALSE, NULL, NULL),
    kiss_fft_alloc (call->padded_rows, TRUE, NULL, NULL),
    g_try_new (float, conifer_phase_padded_pixels (call)),
    g_try_new (kiss_fft_cpx, conifer_phase_frequencies (call)),
    g_new (kiss_fft_cpx, call->padded_rows),
    g_new (kiss_fft_cpx, call->padded_rows),
  };
  if (t.rows_forward && t.rows_inverse && t.columns_forward && t.columns_inverse && t.image && t.spectrum)
    filter_plane (call, &t, (int) plane);
  else
    g_atomic_int_set (&work->failed, TRUE);
  kiss_fftr_free (t.rows_forward);
  kiss_fftr_free (t.rows_inverse);
  kiss_fft_free (t.columns_forward);
  kiss_fft_free (t.columns_inverse);
  g_free (t.image);
  g_free (t.spectrum);
  g_free (t.column);
  g_free (t.filtered_column);
}

gboolean conifer_cpu_retrieve_phase (const ConiferPhaseRetrieval *call, GError **error) {
  Work work = { call };
  conifer_parallel_for ((size_t) call->output.planes, retrieve_plane, &work);
  if (work.failed)
    g_set_error_literal (error, CONIFER_ERROR, CONIFER_ERROR_MEMORY,
                         _ ("There is not enough memory for phase retrieval"));
  return !work.failed;
}
