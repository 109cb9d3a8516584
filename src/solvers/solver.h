/* An iterative reconstruction in progress; for FDK see solvers/fdk.h. The caller owns the loop:
 *
 *   solver = conifer_solver_new (engine, measured, &options, error);
 *   conifer_solver_start (solver, error);                      optional: lets the first image be shown
 *   while (conifer_solver_step (solver, &progress, error) && !progress.converged)
 *     show (conifer_solver_image (solver));
 *
 * One thread uses a solver, the one that uses its engine. Every result depends only on the data and on the
 * sequence of calls, so repeating the calls repeats a steered run. Cancelling is the engine's: a cancelled
 * step fails with G_IO_ERROR_CANCELLED and, unless the solver can undo, leaves the image partly rewritten. */
#pragma once

#include "engine/array.h"
#include "solvers/options.h"

typedef struct ConiferSolver ConiferSolver;

typedef struct {
  int iteration;      /* steps taken so far, under any options */
  double objective;   /* subset methods estimate it from their subsets */
  double passes;      /* forward plus back projections of the whole scan so far, halved; set-up included */
  double change;      /* of the image in this step, relative to the image */
  gboolean converged; /* the method would stop here; more steps are allowed */
} ConiferProgress;

/* The engine and the measured line integrals are borrowed, must outlive the solver, and are never changed.
 * Checks the options, whose method is an iterative one, and allocates the image, which is zero. */
ConiferSolver *conifer_solver_new (ConiferEngine *engine, ConiferArray *measured,
                                   const ConiferSolverOptions *options, GError **error);
void conifer_solver_free (ConiferSolver *solver);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (ConiferSolver, conifer_solver_free)

/* The current image in 1/mm, owned by the solver. Ask again after each call that is not const. */
ConiferArray *conifer_solver_image (const ConiferSolver *solver);

/* The caller has written an image of its own into conifer_solver_image (): go on from that. */
void conifer_solver_image_changed (ConiferSolver *solver);

/* Takes FDK's image of the measured data, on the same engine, as the one to start from. */
void conifer_solver_take_fdk (ConiferSolver *solver, ConiferArray *image);

/* Makes the starting image unless there is one, and models the outside. The first step calls it if need be.
 */
gboolean conifer_solver_start (ConiferSolver *solver, GError **error);
gboolean conifer_solver_has_started (const ConiferSolver *solver);
/* The first half of starting, which leaves an image to show while the outside is modelled. */
gboolean conifer_solver_make_first_image (ConiferSolver *solver, GError **error);

/* One iteration. */
gboolean conifer_solver_step (ConiferSolver *solver, ConiferProgress *progress, GError **error);

/* From now on a step that fails puts back the image that it began with. That takes one more volume. */
void conifer_solver_allow_undo (ConiferSolver *solver);

/* Leaves the solver as an undone step does: the method starts afresh from the current image. */
void conifer_solver_interrupt (ConiferSolver *solver);

/* Steering: the next step runs under these options, from the current image. A refusal changes nothing.
 * The engine must have been planned for the arrays that the new options need. */
gboolean conifer_solver_set_options (ConiferSolver *solver, const ConiferSolverOptions *wanted,
                                     GError **error);

/* The options as the latest step used them: `strength` and `lambda` both hold what was applied (0 without a
 * prior), nothing is auto, and `prior`, `subsets`, `start` and `outside` say what was chosen. */
ConiferSolverOptions conifer_solver_options_used (const ConiferSolver *solver);

typedef struct {
  double lambda, strength;
  double error; /* as conifer_solver_held_back_error () gives it */
} ConiferHeldOut;

/* Every ninth view is, or one view of a shorter scan. */
gboolean conifer_view_is_held_back (int view, int n_views);

/* How well the image predicts these rows of those views: the norm of the residual, weighted and
 * ramp-filtered, over that of the data. It is a fair test only of an image made without them. The method
 * starts afresh. */
gboolean conifer_solver_held_back_error (ConiferSolver *solver, ConiferRange rows, double *held_back,
                                         GError **error);

/* The latest search's trials of the prior that it chose, by rising lambda. Valid until the next step. */
const ConiferHeldOut *conifer_solver_held_out (const ConiferSolver *solver, int *count);

/* What `scanner-model` has found so far. */
typedef struct {
  gboolean robust;   /* the loss is */
  double wild_share; /* of the rays */
  double hardening;  /* the size of its correction, as a share of the data's */
  /* What each pixel and each view adds to a line integral, or NULL. Valid until the next call that is not
   * const. */
  const float *gains, *levels;
} ConiferFlaws;

ConiferFlaws conifer_solver_flaws (const ConiferSolver *solver);

/* The data less all that the model explains, in these views. It changes no later step. */
void conifer_solver_residual (const ConiferSolver *solver, ConiferArray *residual, ConiferViews views);

/* Checkpoints. Between steps a solver's whole state is a dictionary (a{sv}, returned floating) and some
 * arrays. To resume, make a solver with the options that were in force, restore the dictionary, then fill
 * each array that it lists with what was saved under that name. The following steps then repeat the
 * uninterrupted run. */
GVariant *conifer_solver_save (const ConiferSolver *solver);
gboolean conifer_solver_restore (ConiferSolver *solver, GVariant *saved, GError **error);
/* The array at this index, counting from 0, and its static name; NULL past the last. */
ConiferArray *conifer_solver_state_array (const ConiferSolver *solver, int index, const char **name);
