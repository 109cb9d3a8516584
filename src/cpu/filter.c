/* A real, even response filters the real and imaginary parts apart, so one complex FFT takes two rows. */
#include "base/error.h"
#include "base/parallel.h"
#include "base/rounding.h"
#include "cpu/operations.h"
#include "cpu/row-storage.h"

#include <glib/gi18n-lib.h>
#include <kiss_fft.h>

enum { LINES_A_TASK = 32 }; /* even */

typedef struct {
  const ConiferFilterCall *call;
  size_t n_lines;
  kiss_fft_cfg forward, inverse;
  int *sources; /* for each position of a padded row */
  float *factors;
  int failed;
} Work;

/* `padded` is one part of complex numbers, so its stride is 2. */
CONIFER_VECTORISED static void pad_line (const Work *work, size_t line, float *buffer, float *padded) {
  const ConiferBlock *input = &work->call->input;
  const ConiferRowFilter *filter = &work->call->filter;
  int row = (int) (line % (size_t) input->rows), plane = (int) (line / (size_t) input->rows);
  const float *values =
      conifer_row_load (input, conifer_block_offset (input, 0, row, plane), input->width, buffer);
  if (filter->views != NULL) {
    const ConiferRayWeights view = filter->views[input->first_plane + plane * input->plane_step];
    for (int column = 0, width = input->width, down = input->first_row + row; column < width; column++)
      buffer[column] = values[column] * conifer_ray_weight (&view, column, down);
    values = buffer;
  }
  for (ptrdiff_t position = 0; position < filter->length; position++)
    padded[2 * position] = work->factors[position] * values[work->sources[position]];
}

static void crop_line (const Work *work, size_t line, float *buffer, const float *padded) {
  const ConiferBlock *output = &work->call->output;
  const ConiferRowFilter *filter = &work->call->filter;
  for (int column = 0; column < output->width; column++) {
    ptrdiff_t position = column - filter->before + (column < filter->before ? filter->length : 0);
    buffer[column] = padded[2 * position];
  }
  int row = (int) (line % (size_t) output->rows), plane = (int) (line / (size_t) output->rows);
  conifer_row_store (output, conifer_block_offset (output, 0, row, plane), output->width, buffer);
}

static void filter_pairs (size_t task, void *data) {
  Work *work = data;
  int length = work->call->filter.length;
  g_autofree kiss_fft_cpx *padded = g_try_new0 (kiss_fft_cpx, 3 * (size_t) length);
  if (padded == NULL) {
    g_atomic_int_set (&work->failed, TRUE);
    return;
  }
  kiss_fft_cpx *spectrum = padded + length;
  float *buffer = (float *) (spectrum + length);

  size_t end = MIN ((task + 1) * LINES_A_TASK, work->n_lines);
  for (size_t line = task * LINES_A_TASK; line < end; line += 2) {
    size_t second = MIN (line + 1, end - 1);
    pad_line (work, line, buffer, (float *) padded);
    pad_line (work, second, buffer, (float *) padded + 1);
    kiss_fft (work->forward, padded, spectrum);
    for (int k = 0; k < length; k++) {
      float gain = work->call->filter.response[MIN (k, length - k)] / (float) length;
      spectrum[k] = (kiss_fft_cpx){ spectrum[k].r * gain, spectrum[k].i * gain };
    }
    kiss_fft (work->inverse, spectrum, padded);
    crop_line (work, second, buffer, (float *) padded + 1);
    crop_line (work, line, buffer, (float *) padded);
  }
}

gboolean conifer_cpu_filter (ConiferDevice *device, const ConiferFilterCall *call, GError **error) {
  int length = call->filter.length;
  g_autofree int *sources = g_new (int, length);
  g_autofree float *factors = g_new (float, length);
  for (int position = 0; position < length; position++)
    sources[position] =
        conifer_filter_source (position, call->input.width, length, call->filter.taper, &factors[position]);

  Work work = {
    .call = call,
    .n_lines = (size_t) call->input.rows * (size_t) call->input.planes,
    .forward = kiss_fft_alloc (length, FALSE, NULL, NULL),
    .inverse = kiss_fft_alloc (length, TRUE, NULL, NULL),
    .sources = sources,
    .factors = factors,
  };
  work.failed = work.forward == NULL || work.inverse == NULL;
  if (!work.failed)
    conifer_parallel_for (CONIFER_DIVIDE_UP (work.n_lines, LINES_A_TASK), filter_pairs, &work);
  kiss_fft_free (work.forward);
  kiss_fft_free (work.inverse);
  if (work.failed)
    g_set_error_literal (error, CONIFER_ERROR, CONIFER_ERROR_MEMORY,
                         _ ("Not enough memory to filter the rows"));
  return !work.failed;
}
