/* A solver's state between steps, for checkpoints: a dictionary whose keys are part of the file format. A key
 * never changes its meaning or type. A later release adds keys, and a file that lacks one gives it zero.
 * Arrays are found by name, so one whose meaning changes takes a new name. */
#include "base/error.h"
#include "solvers/solver-private.h"

#include <glib/gi18n-lib.h>

static const char *const ORIGIN_NAMES[] = { "zero", "fdk", "other", NULL };

typedef struct {
  const char *key, *type; /* of GVariant: b, i or d */
  size_t offset;          /* in a solver */
} Field;

#define FIELD(key, type, member)                                                                             \
  { key, type, offsetof (ConiferSolver, member) }

static const Field FIELDS[] = {
  FIELD ("iteration", "i", state.iteration),
  FIELD ("passes", "d", problem.model.passes),
  FIELD ("surveyed", "b", state.surveyed),
  FIELD ("started", "b", state.started),
  FIELD ("initialised", "b", state.initialised),
  FIELD ("outside-known", "b", state.outside_known),
  FIELD ("outside-ends-only", "b", state.ends_only),
  FIELD ("outside-not-needed", "b", state.no_outside),
  FIELD ("mended-start", "b", problem.mended_start),
  FIELD ("scanner.gains", "b", problem.model.scanner.gains),
  FIELD ("scanner.gain-spread", "d", problem.model.scanner.gain_spread),
  FIELD ("scanner.row-spread", "d", problem.model.scanner.row_spread),
  FIELD ("scanner.levels", "b", problem.model.scanner.levels),
  FIELD ("scanner.robust", "b", problem.model.scanner.robust),
  FIELD ("scanner.saturation", "d", problem.model.scanner.saturation),
  FIELD ("scanner.starvation", "d", problem.model.scanner.starvation),
  FIELD ("scanner.misfit", "d", problem.model.scanner.misfit),
  FIELD ("scanner.wild-share", "d", problem.model.scanner.wild_share),
  FIELD ("scanner.hardening", "d", problem.model.scanner.hardening),
  FIELD ("strength-found", "d", state.strength_found),
  FIELD ("survey.voxel-mm", "d", problem.model.survey.voxel_mm),
  FIELD ("survey.voxel-pixels", "d", problem.model.survey.voxel_pixels),
  FIELD ("survey.rays-per-voxel", "d", problem.model.survey.rays_per_voxel),
  FIELD ("survey.views-per-voxel", "d", problem.model.survey.views_per_voxel),
  FIELD ("survey.level", "d", problem.model.survey.level),
  FIELD ("survey.hardness", "d", problem.model.survey.hardness),
  FIELD ("survey.mean-weight", "d", problem.model.survey.mean_weight),
  FIELD ("survey.noise", "d", problem.model.survey.noise),
  FIELD ("survey.width-mm", "d", problem.model.survey.width_mm),
  FIELD ("survey.attenuation-per-mm", "d", problem.model.survey.attenuation_per_mm),
  FIELD ("method.steps", "i", problem.memory.steps),
  FIELD ("method.calm-steps", "i", problem.memory.calm_steps),
  FIELD ("method.last-objective", "d", problem.memory.last_objective),
  FIELD ("method.descent-squared", "d", problem.memory.descent_squared),
  FIELD ("method.drift", "d", problem.memory.drift),
  FIELD ("method.least-change", "d", problem.memory.least_change),
  FIELD ("method.steps-since-least", "i", problem.memory.steps_since_least),
  FIELD ("method.least-objective", "d", problem.memory.least_objective),
  FIELD ("method.image-squared", "d", problem.memory.image_squared),
  FIELD ("method.leak", "d", problem.memory.leak),
  FIELD ("method.setbacks", "i", problem.memory.setbacks),
};

static GVariant *field_value (const Field *field, const ConiferSolver *solver) {
  const void *member = (const char *) solver + field->offset;
  if (*field->type == 'd')
    return g_variant_new_double (*(const double *) member);
  return g_variant_new (field->type, *(const int *) member);
}

GVariant *conifer_solver_save (const ConiferSolver *solver) {
  const ConiferProblem *problem = &solver->problem;
  GVariantBuilder saved = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE_VARDICT);
  for (size_t i = 0; i < G_N_ELEMENTS (FIELDS); i++)
    g_variant_builder_add (&saved, "{sv}", FIELDS[i].key, field_value (&FIELDS[i], solver));
  GVariantBuilder trials = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("a(ddd)"));
  for (const ConiferHeldOut *trial = solver->state.trials;
       trial < solver->state.trials + solver->state.n_trials; trial++)
    g_variant_builder_add (&trials, "(ddd)", trial->lambda, trial->strength, trial->error);
  g_variant_builder_add (&saved, "{sv}", "trials", g_variant_builder_end (&trials));
  g_variant_builder_add (&saved, "{sv}", "prior",
                         g_variant_new_string (conifer_prior_names[problem->options.prior]));
  g_variant_builder_add (&saved, "{sv}", "start",
                         g_variant_new_string (conifer_start_names[solver->state.start]));
  g_variant_builder_add (&saved, "{sv}", "image-origin",
                         g_variant_new_string (ORIGIN_NAMES[problem->origin]));
  g_variant_builder_add (&saved, "{sv}", "has-inside-data",
                         g_variant_new_boolean (problem->model.data != problem->model.measured));
  g_variant_builder_add (&saved, "{sv}", "method.sketch",
                         g_variant_new_fixed_array (G_VARIANT_TYPE_DOUBLE, problem->memory.sketch,
                                                    CONIFER_SKETCH_SUMS, sizeof (double)));
  return g_variant_builder_end (&saved);
}

/* Negative where it is missing or unknown. */
static int read_choice (GVariant *saved, const char *key, const char *const *names) {
  const char *name = "";
  g_variant_lookup (saved, key, "&s", &name);
  for (int i = 0; names[i] != NULL; i++)
    if (g_str_equal (names[i], name))
      return i;
  return -1;
}

static void read_values (GVariant *saved, ConiferSolver *solver) {
  for (size_t i = 0; i < G_N_ELEMENTS (FIELDS); i++)
    g_variant_lookup (saved, FIELDS[i].key, FIELDS[i].type, (char *) solver + FIELDS[i].offset);
  g_autoptr (GVariantIter) trials = NULL;
  g_autoptr (GVariantIter) sketch = NULL;
  ConiferSolverState *state = &solver->state;
  ConiferHeldOut trial;
  g_variant_lookup (saved, "trials", "a(ddd)", &trials);
  while (trials != NULL && state->n_trials < CONIFER_MOST_TRIALS
         && g_variant_iter_next (trials, "(ddd)", &trial.lambda, &trial.strength, &trial.error))
    state->trials[state->n_trials++] = trial;
  g_variant_lookup (saved, "method.sketch", "ad", &sketch);
  for (int i = 0; sketch != NULL && i < CONIFER_SKETCH_SUMS; i++)
    g_variant_iter_next (sketch, "d", &solver->problem.memory.sketch[i]);
}

gboolean conifer_solver_restore (ConiferSolver *solver, GVariant *saved, GError **error) {
  ConiferProblem *problem = &solver->problem;
  int start = read_choice (saved, "start", conifer_start_names);
  int origin = read_choice (saved, "image-origin", ORIGIN_NAMES);
  if (start < 0 || origin < 0) {
    g_set_error (error, CONIFER_ERROR, CONIFER_ERROR_INPUT,
                 _ ("the solver's saved state is damaged, or comes from another version"));
    return FALSE;
  }
  ConiferSolver read = { .state.start = start };
  gboolean has_inside_data = FALSE;
  read_values (saved, &read);
  g_variant_lookup (saved, "has-inside-data", "b", &has_inside_data);
  if (has_inside_data && problem->model.data == problem->model.measured) {
    ConiferArray *data = conifer_array_new (problem->model.engine, CONIFER_SPACE_PROJECTIONS, error);
    if (data == NULL)
      return FALSE;
    problem->model.data = data;
  }
  int prior = read_choice (saved, "prior", conifer_prior_names);
  if (conifer_searches_prior (&problem->options) && prior > CONIFER_PRIOR_NONE)
    problem->options.prior = prior;
  problem->model.scanner = read.problem.model.scanner;
  if (read.state.initialised && !conifer_solver_allocate_work (solver, error))
    return FALSE;
  solver->state = read.state;
  problem->origin = origin;
  problem->mended_start = read.problem.mended_start;
  problem->model.passes = read.problem.model.passes;
  problem->model.survey = read.problem.model.survey;
  problem->memory = read.problem.memory;
  return TRUE;
}

ConiferArray *conifer_solver_state_array (const ConiferSolver *solver, int index, const char **name) {
  const ConiferProblem *problem = &solver->problem;
  gboolean has_inside_data = problem->model.data != problem->model.measured;
  if (index <= has_inside_data) {
    *name = index == 0 ? "image" : "inside-data";
    return index == 0 ? problem->image : problem->model.data;
  }
  index -= 1 + has_inside_data;
  for (int i = 0; i < problem->work.count && solver->state.initialised; i++)
    if (problem->work.declared[i].saved && index-- == 0) {
      *name = problem->work.declared[i].name;
      return problem->work.arrays[i];
    }
  return NULL;
}
