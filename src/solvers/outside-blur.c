/* The outside's shadow ends sharply where the volume begins, and a detector would have blurred that edge as
 * it does the volume's own. So the share that was taken from the data is put back, and taken again blurred.
 */
#include "solvers/solver-private.h"

gboolean conifer_solver_model_blurred_outside (ConiferSolver *solver, GError **error) {
  ConiferModel *model = &solver->problem.model;
  const ConiferSolverOptions *options = &solver->problem.options;
  if (options->detector_blur == 0 || options->outside == CONIFER_OUTSIDE_NONE)
    return conifer_solver_model_outside (solver, error);

  g_autoptr (ConiferArray) share = conifer_array_new (model->engine, CONIFER_SPACE_PROJECTIONS, error);
  if (share == NULL)
    return FALSE;
  conifer_array_copy (share, model->data);
  if (!conifer_solver_model_outside (solver, error))
    return FALSE;
  if (solver->state.no_outside)
    return TRUE;
  g_autoptr (ConiferArray) blurred = conifer_array_new (model->engine, CONIFER_SPACE_PROJECTIONS, error);
  g_autoptr (ConiferArray) pixels =
      blurred != NULL ? conifer_array_new (model->engine, CONIFER_SPACE_PIXELS, error) : NULL;
  if (pixels == NULL)
    return FALSE;
  const ConiferOperator *blur = &conifer_detector_blur_operator;
  conifer_array_add (share, -1, model->data, CONIFER_ALL_VIEWS);
  blur->forward (blur, &(ConiferOperands){ blurred, share, CONIFER_ALL_VIEWS, options, &pixels });
  conifer_array_add (share, -1, blurred, CONIFER_ALL_VIEWS);
  conifer_array_add (model->data, 1, share, CONIFER_ALL_VIEWS);
  return conifer_engine_check (model->engine, error);
}
