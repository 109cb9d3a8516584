/* An iterative method is given a model and a prior, and knows nothing of which. Private to this folder. */
#pragma once

#include "solvers/model.h"
#include "solvers/prior.h"
#include "solvers/solver.h"

enum { CONIFER_SKETCH_SUMS = 16 };

/* What a method remembers between steps, beside its arrays. Zeroed before `init`. */
typedef struct {
  int steps;
  int calm_steps;                     /* in a row, that met the method's test of convergence */
  double last_objective;              /* 0 before the first step */
  double sketch[CONIFER_SKETCH_SUMS]; /* of the image, when its change was last asked for */
  /* gradient and cg */
  double descent_squared; /* 0 restarts the conjugate directions */
  double drift;           /* how far rounding may have taken the recurred residual from the true one */
  /* mbir */
  double least_change;
  int steps_since_least; /* since the change was last the least so far */
  int setbacks;          /* each makes the steps more cautious */
  double least_objective, image_squared;
  double leak; /* the share of the image that an iteration lets go */
} ConiferMethodMemory;

typedef enum { CONIFER_IMAGE_ZERO, CONIFER_IMAGE_FDK, CONIFER_IMAGE_OTHER } ConiferImageOrigin;

typedef struct {
  ConiferSolverOptions options;
  ConiferModel model;
  ConiferPenalty penalty;
  ConiferArray *image;
  ConiferImageOrigin origin;
  gboolean mended_start; /* FDK's image is of data that the scanner model has mended */
  ConiferMethodMemory memory;
  ConiferWork work;
  ConiferArray **arrays, **prior_arrays; /* the method's and the prior's, within that */
} ConiferProblem;

/* Methods leave their errors in the engine, so their sums may be 0 at any time. */
typedef struct {
  /* One that takes a prior has projections that are not saved, for `strength auto` to borrow. */
  ConiferWorkArray arrays[CONIFER_MOST_OWN_ARRAYS + 1];
  void (*init) (ConiferProblem *problem);
  /* Sets the objective, the change and whether it has converged. */
  void (*step) (ConiferProblem *problem, ConiferProgress *progress);

  gboolean statistical; /* it takes that kind of model */
  enum { CONIFER_USES_NO_PRIOR, CONIFER_USES_GRADIENT, CONIFER_USES_PROX } prior_use;
  /* Of non-negativity; OFF and ON are defaults. */
  enum {
    CONIFER_CONSTRAINT_NEVER,
    CONIFER_CONSTRAINT_OFF,
    CONIFER_CONSTRAINT_ON,
    CONIFER_CONSTRAINT_ALWAYS
  } constraint;
  int (*default_subsets) (const ConiferSurvey *survey); /* NULL where it takes all views at once */
  /* After so many steps, or a change this small, trials of two strengths can be compared. */
  struct {
    int steps;
    double change;
  } trial;
} ConiferMethodClass;

extern const ConiferMethodClass conifer_gradient_class, conifer_cg_class, conifer_sirt_class,
    conifer_os_sart_class, conifer_mlem_class, conifer_mbir_class;

const ConiferMethodClass *conifer_method_class (ConiferMethod method);

static inline gboolean conifer_searches_strength (const ConiferSolverOptions *options) {
  return options->auto_strength && options->lambda < 0;
}

static inline gboolean conifer_searches_prior (const ConiferSolverOptions *options) {
  return options->auto_prior && options->own_prior == NULL && conifer_searches_strength (options)
         && conifer_method_class (options->method)->prior_use == CONIFER_USES_PROX;
}

/* Fills the empty work with what the options' method, prior and model need. */
void conifer_problem_declare (ConiferProblem *problem);

/* The number of subsets in use, and the one to visit at each turn: far in angle from those just before. */
int conifer_problem_subsets (const ConiferProblem *problem);
ConiferViews conifer_subset_at (int turn, int n_subsets);

/* Whether so many steps in a row, this one included, have been calm. */
gboolean conifer_problem_settled (ConiferProblem *problem, gboolean calm, int steps);

/* How far the image has moved since the last call, relative to its size. It is estimated, to about a fifth,
 * from sums under random signs, which saves keeping the earlier image. */
double conifer_problem_change (ConiferProblem *problem);

/* sqrt (part / whole), or 0 for an empty image. */
static inline double conifer_relative_norm (double part_squared, double whole_squared) {
  return whole_squared > 0 ? sqrt (part_squared / whole_squared) : 0;
}
