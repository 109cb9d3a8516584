/* The inside of a solver. Private to this folder. */
#pragma once

#include "solvers/method.h"

enum { CONIFER_MOST_TRIALS = 6 };

/* Plain values, which a checkpoint stores. */
typedef struct {
  int iteration;
  gboolean surveyed;
  gboolean started;     /* there is an image to go on from */
  ConiferStart start;   /* as it was made */
  gboolean initialised; /* the method's arrays and memory belong to that image */
  gboolean outside_known;
  gboolean start_has_ends; /* which its model made better than FDK's */
  gboolean ends_only;      /* its model needed no coarse grid */
  gboolean no_outside;     /* it needed no model, though the data may have been mended */
  double strength_found;   /* 0 until the search has run */
  int n_trials;
  ConiferHeldOut trials[CONIFER_MOST_TRIALS];
} ConiferSolverState;

struct ConiferSolver {
  ConiferProblem problem;
  ConiferSolverState state;
  gboolean can_undo;
  ConiferArray *earlier_image;
};

gboolean conifer_solver_allocate_work (ConiferSolver *solver, GError **error);
/* The next step starts the method afresh, from the current image. */
void conifer_solver_drop_work (ConiferSolver *solver);

/* Replaces the image with the one that the options start from. */
gboolean conifer_solver_make_start (ConiferSolver *solver, GError **error);

/* Sets strength_found, the trials and perhaps the options' prior. The image stays as it is. In search.c. */
gboolean conifer_solver_search (ConiferSolver *solver, GError **error);

/* Where the sample goes on outside the volume, replaces the problem's data. In outside.c. */
gboolean conifer_solver_model_outside (ConiferSolver *solver, GError **error);
/* The same, allowing for any `detector-blur`. In outside-blur.c. */
gboolean conifer_solver_model_blurred_outside (ConiferSolver *solver, GError **error);
