/* What an image is fitted to, and how: a chain of operators A, the data g, each ray's weight w
 * (solvers/loss.h), and any unknowns of the scanner. A statistical model's chain starts with a sharpening,
 * and its misfit is the sum of w (A x - g)^2. Private to this folder; uses the engine's thread, and leaves
 * errors in the engine. */
#pragma once

#include "solvers/operator.h"
#include "solvers/survey.h"
#include "solvers/work.h"

enum { CONIFER_MOST_OPERATORS = 6 };

/* What a scan has shown of its scanner (scanner/scanner.h). Plain values, which a checkpoint stores. */
typedef struct {
  gboolean gains, levels, robust; /* which unknowns are solved for */
  double gain_spread, row_spread; /* the gains' standard deviations, between pixels and between rows */
  double saturation, starvation;  /* a robust loss takes line integrals at or beyond these for bounds */
  double misfit;                  /* the last iteration's, as a standard deviation in the open beam; or 0 */
  double wild_share;              /* of the rays */
  double hardening;               /* the size of its correction, as a share of the data's */
} ConiferScannerModel;

typedef struct {
  ConiferEngine *engine;
  const ConiferPlan *plan;
  ConiferArray *measured;
  ConiferArray *data; /* to be fitted: the same, or that mended and less the share of what is outside */
  ConiferSurvey survey;
  ConiferScannerModel scanner;
  int held_out_period; /* the middle view of every so many is left out of the fit; see solvers/loss.h */
  double passes;       /* spent so far */

  /* From conifer_model_declare (). */
  const ConiferSolverOptions *options;
  const ConiferOperator *chain[CONIFER_MOST_OPERATORS];
  int n_operators;
  const ConiferUnknowns *fitted; /* the caller's, the scanner's, or NULL */
  ConiferArray **between, **unknowns, **operators_arrays[CONIFER_MOST_OPERATORS];
  int fair_steps;  /* that the method has taken from an image that was not rough */
  double tally[2]; /* for the unknowns to add to in an iteration */
} ConiferModel;

/* Solved for beside the image, by the methods that predict afresh at each step: not gradient and cg. */
struct ConiferUnknowns {
  ConiferWorkArray arrays[CONIFER_MOST_OWN_ARRAYS + 1];
  gboolean reweigh; /* the first of them holds each ray's exponent, in place of the measured data */
  /* Given A x in these views, improves model->unknowns and adds their effect to it. */
  void (*update) (const ConiferUnknowns *self, ConiferModel *model, ConiferArray *predicted,
                  ConiferViews views);
  /* These may be NULL. The first ends each iteration. The second only adds their effect. */
  void (*settle) (const ConiferUnknowns *self, ConiferModel *model, gboolean rough);
  void (*explain) (const ConiferUnknowns *self, ConiferModel *model, ConiferArray *predicted,
                   ConiferViews views);
};

/* Sets the survey, from the measured data. */
gboolean conifer_model_survey (ConiferModel *self, const ConiferSolverOptions *options, GError **error);

/* Chooses the chain for these options, which it borrows, and declares the arrays. */
void conifer_model_declare (ConiferModel *self, const ConiferSolverOptions *options, ConiferWork *work);

/* A and its adjoint, in these views. The output is overwritten. */
void conifer_model_forward (ConiferModel *self, ConiferArray *output, ConiferArray *image,
                            ConiferViews views);
void conifer_model_adjoint (ConiferModel *self, ConiferArray *output, ConiferArray *residual,
                            ConiferViews views);

/* What is to be compared with the data: A x, with the effect of the unknowns, which it updates. */
void conifer_model_predict (ConiferModel *self, ConiferArray *output, ConiferArray *image,
                            ConiferViews views);

/* Gives A x the effect of the unknowns as they stand. */
void conifer_model_explain (ConiferModel *self, ConiferArray *predicted, ConiferViews views);

/* Ends an iteration, in which each view was predicted once. If the image is still rough, the residuals were
 * its own fault. */
void conifer_model_settle (ConiferModel *self, gboolean rough);

/* Makes the data a copy, unless they are no longer the measured ones. */
gboolean conifer_model_own_data (ConiferModel *self, GError **error);
/* Takes over data of its own, or goes back to the measured ones. */
void conifer_model_replace_data (ConiferModel *self, ConiferArray *data);

/* For a statistical model, which is A = B S: S x, and B' of a residual, so that the caller can fuse S into
 * its next step. Both return the model's own volume, which the caller may use until its next call. */
ConiferArray *conifer_model_sharpen (ConiferModel *self, ConiferArray *image);
ConiferArray *conifer_model_adjoint_unsharpened (ConiferModel *self, ConiferArray *residual,
                                                 ConiferViews views);

/* A ray's weight is conifer_statistical_weight () of this array and the survey's hardness. */
ConiferArray *conifer_model_exponents (const ConiferModel *self);

/* Whether the adjoint is not quite the transpose. */
gboolean conifer_model_is_unmatched (const ConiferModel *self);

/* About the length / 2 + 1 gains of A A' along a row, for one of so many subsets of the views. To be freed.
 */
double *conifer_model_spectrum_new (const ConiferModel *self, int n_subsets, int length);
