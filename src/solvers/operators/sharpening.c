/* S. H takes voxels as uniform boxes and averages them over cells of their size, which blurs by a variance of
 * a sixth of a voxel squared. Fitting H x would undo that with overshooting edges, so a statistical model is
 * H S x, where S sharpens by as much, and x stays the voxels' means. */
#include "engine/step.h"
#include "solvers/stencils.h"

CONIFER_STENCIL (sharpen, 1, (x, y), "nw", 0, ConiferSharpening s) {
  v->y = conifer_sharpened (p, &v->x, a->s);
}

#ifndef CONIFER_STEPS_ONLY
#include "solvers/operator.h"

void conifer_sharpen (ConiferArray *output, ConiferArray *input, ConiferSharpening amounts) {
  CONIFER_APPLY (sharpen, .x = input, .y = output, .s = amounts);
}

/* Level parallel rays do not mix slices, and a convolution takes voxels as they are. */
ConiferSharpening conifer_sharpening_for (const ConiferPlan *plan) {
  const float half_variance = plan->needs.only_convolves ? 0 : 1 / 12.0f;
  return (ConiferSharpening){ half_variance, plan->geometry->beam == CONIFER_BEAM_CONE ? half_variance : 0 };
}

static void apply (const ConiferOperator *self, const ConiferOperands *operands) {
  const ConiferPlan *plan = conifer_engine_get_plan (conifer_array_get_engine (operands->input));
  conifer_sharpen (operands->output, operands->input, conifer_sharpening_for (plan));
}

const ConiferOperator conifer_sharpening_operator = {
  CONIFER_SPACE_VOLUME,
  apply,
  apply,
  .applies = conifer_solver_options_are_statistical,
};
#endif
