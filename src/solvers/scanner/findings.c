/* What the model has found of the scanner, and what it leaves. */
#include "solvers/scanner/scanner.h"
#include "solvers/solver-private.h"

ConiferFlaws conifer_solver_flaws (const ConiferSolver *solver) {
  const ConiferModel *model = &solver->problem.model;
  if (!conifer_solver_has_started (solver))
    return (ConiferFlaws){ 0 };
  ConiferFlaws flaws = { model->scanner.robust, model->scanner.wild_share, model->scanner.hardening };
  if (solver->state.initialised && model->fitted == &conifer_scanner_unknowns) {
    flaws.gains = model->scanner.gains ? conifer_array_small_values (model->unknowns[CONIFER_GAINS]) : NULL;
    flaws.levels =
        model->scanner.levels ? conifer_array_small_values (model->unknowns[CONIFER_LEVELS]) : NULL;
  }
  return flaws;
}

void conifer_solver_residual (const ConiferSolver *solver, ConiferArray *residual, ConiferViews views) {
  ConiferModel model = solver->problem.model;
  model.scanner.robust = FALSE; /* a ray that it sets aside is not explained */
  if (solver->state.initialised) {
    conifer_model_forward (&model, residual, solver->problem.image, views);
    conifer_model_explain (&model, residual, views);
  } else {
    conifer_project (residual, solver->problem.image, views, 1, 0);
  }
  conifer_array_axpby (residual, 1, conifer_solver_has_started (solver) ? model.data : model.measured, -1);
}
