/* The blur of a focal spot or a scintillator: each view is convolved with a Gaussian. Nothing is known beyond
 * the detector, so a pixel near its edge stands in for the neighbours that it lacks, and even views stay
 * even. */
#include "engine/step.h"

CONIFER_STEP (add_own_share, (y, x, share), "urb", 0, ) {
  v->y += v->share * v->x;
}

#ifndef CONIFER_STEPS_ONLY
#include "solvers/blur/kernel.h"
#include "solvers/operator.h"

/* For each place along an axis, the share of the Gaussian that falls within it; to be freed. */
static float *shares_within_new (const ConiferKernel *gaussian, int count) {
  int side = gaussian->size[0];
  g_autofree double *profile = g_new0 (double, side);
  for (int i = 0; i < side * side; i++)
    profile[i % side] += gaussian->taps[i];
  float *shares = g_new (float, count);
  for (int at = 0; at < count; at++) {
    double beyond = 0;
    for (int i = 0; i < side; i++)
      beyond += at + i - side / 2 < 0 || at + i - side / 2 >= count ? profile[i] : 0;
    shares[at] = (float) (1 - beyond);
  }
  return shares;
}

/* It is its own adjoint. */
static void apply (const ConiferOperator *self, const ConiferOperands *operands) {
  g_autofree ConiferKernel *kernel = conifer_kernel_new_gaussian (operands->options->detector_blur);
  conifer_convolve (operands->output, operands->input, kernel, operands->views);

  const int *size = conifer_array_get_size (operands->input);
  g_autofree float *across = shares_within_new (kernel, size[0]), *down = shares_within_new (kernel, size[1]);
  float *missing = conifer_array_small_values (operands->own[0]);
  for (int row = 0; row < size[1]; row++)
    for (int column = 0; column < size[0]; column++)
      *missing++ = 1 - across[column] * down[row];
  CONIFER_APPLY (add_own_share, .y = operands->output, .x = operands->input, .share = operands->own[0],
                 .views = operands->views);
}

static gboolean applies (const ConiferSolverOptions *options) {
  return options->detector_blur > 0;
}

static double *row_spectrum_new (const ConiferSolverOptions *options, int length) {
  g_autofree ConiferKernel *kernel = conifer_kernel_new_gaussian (options->detector_blur);
  return conifer_kernel_row_spectrum_new (kernel, length);
}

const ConiferOperator conifer_detector_blur_operator = {
  CONIFER_SPACE_PROJECTIONS,
  apply,
  apply,
  .applies = applies,
  .row_spectrum_new = row_spectrum_new,
  .arrays = { { "share-missing", CONIFER_SPACE_PIXELS } },
};
#endif
