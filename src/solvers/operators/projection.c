/* H: the plan's projector. */
#include "solvers/operator.h"

static void forward (const ConiferOperator *self, const ConiferOperands *operands) {
  conifer_project (operands->output, operands->input, operands->views, 1, 0);
}

static void adjoint (const ConiferOperator *self, const ConiferOperands *operands) {
  conifer_backproject (operands->output, operands->input, operands->views, 1, 0);
}

static gboolean applies (const ConiferSolverOptions *options) {
  return options->kernel == NULL;
}

static gboolean is_unmatched (const ConiferPlan *plan) {
  return plan->projector == CONIFER_PROJECTOR_RAY;
}

const ConiferOperator conifer_projection_operator = {
  CONIFER_SPACE_PROJECTIONS,    forward,       adjoint, .applies = applies,
  .is_unmatched = is_unmatched, .passes = 0.5,
};
