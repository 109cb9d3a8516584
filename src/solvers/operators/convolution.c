/* In place of the projector: the data are the volume convolved with the options' kernel. The volume is larger
 * by the kernel's reach, so nothing is assumed of what lay beyond the data's edges (Almeida and Figueiredo,
 * 2013). */
#include "solvers/blur/kernel.h"
#include "solvers/operator.h"

static void forward (const ConiferOperator *self, const ConiferOperands *operands) {
  conifer_convolve (operands->output, operands->input, operands->options->kernel, operands->views);
}

static void adjoint (const ConiferOperator *self, const ConiferOperands *operands) {
  conifer_convolve_transposed (operands->output, operands->input, operands->options->kernel, operands->views);
}

static gboolean applies (const ConiferSolverOptions *options) {
  return options->kernel != NULL;
}

static double *row_spectrum_new (const ConiferSolverOptions *options, int length) {
  return conifer_kernel_row_spectrum_new (options->kernel, length);
}

const ConiferOperator conifer_convolution_operator = {
  CONIFER_SPACE_PROJECTIONS, forward,       adjoint,
  .applies = applies,        .passes = 0.5, .row_spectrum_new = row_spectrum_new,
};
