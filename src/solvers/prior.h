/* What a prior provides, and a prior with its weight. Uses the engine's thread, and leaves errors in it. */
#pragma once

#include "solvers/options.h"
#include "solvers/survey.h"
#include "solvers/work.h"

/* The term lambda R (x) of an objective. */
typedef struct {
  const ConiferPriorClass *prior;
  double lambda;
  double strength;     /* lambda over that of strength 1 */
  double delta_per_mm; /* the threshold, of a prior that has one */
} ConiferPenalty;

/* value + 2 slope s + curvature s^2 */
typedef struct {
  double value, slope, curvature;
} ConiferParabola;

/* Replace the image v by about the x, no less than the floor, that minimises |x - v|^2 + tau penalty (x). The
 * prior's own arrays carry the progress from call to call, so that one round is enough when v changes little.
 */
typedef struct {
  ConiferArray *image, *spare, *const *own;
  double tau;
  float floor;
  int rounds;
} ConiferDenoising;

/* A prior with data of its own is the first member of a larger struct. */
struct ConiferPriorClass {
  /* The lambda of strength 1, where the misfit has this curvature in a voxel. */
  double (*unit_lambda) (const ConiferSurvey *survey, double curvature);
  double threshold;    /* at `huber-threshold` 1, as a share of a voxel's uncertainty */
  double search_ratio; /* between the strengths that `strength auto` tries */

  /* For mbir: the proximal step, and its arrays. */
  void (*denoise) (const ConiferPenalty *penalty, const ConiferDenoising *job);
  ConiferWorkArray arrays[CONIFER_MOST_OWN_ARRAYS + 1];
  int rounds_an_iteration; /* where one for each subset would be too few */

  /* For gradient and cg, which refuse a prior without it: descent -= half the penalty's gradient at x.
   * Returns the sum of its squares. */
  double (*descend) (const ConiferPenalty *penalty, ConiferArray *descent, ConiferArray *x);
  /* Three sums, for the parabola in s that touches R (x + (t + s) direction) at 0 and lies nowhere below it.
   * A prior without `descend` needs only the value, and one without this adds nothing to the objective. */
  ConiferTotals (*along) (const ConiferPenalty *penalty, ConiferArray *x, ConiferArray *direction, double t);
  gboolean is_nonconvex;
  gboolean is_quadratic; /* so that the parabola is R itself */
};

#define CONIFER_DECLARE_PRIOR(NAME, word, name) extern const ConiferPriorClass conifer_##name##_prior;
CONIFER_PRIORS (CONIFER_DECLARE_PRIOR)

const ConiferPriorClass *conifer_prior_class (const ConiferSolverOptions *options);

/* From the options' lambda, or where that is negative their strength. */
ConiferPenalty conifer_penalty_for (const ConiferSolverOptions *options, const ConiferSurvey *survey);

/* The prior's functions with lambda applied, which cost nothing where it is 0. */
double conifer_penalty_descend (const ConiferPenalty *penalty, ConiferArray *descent, ConiferArray *x);
ConiferParabola conifer_penalty_along (const ConiferPenalty *penalty, ConiferArray *x,
                                       ConiferArray *direction, double t);
double conifer_penalty_value (const ConiferPenalty *penalty, ConiferArray *x);

/* A bound on |G|^2 for the forward differences G of this volume, which is also one on |L| for its Laplacian.
 */
double conifer_differences_norm (const ConiferArray *volume);
