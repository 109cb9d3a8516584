/* What lies outside the volume, on a coarse grid. Private to this folder; uses the engine's thread. */
#pragma once

#include "solvers/method.h"
#include "solvers/outside-wide.h"

/* A few iterations of mbir on a helper engine's projections, with these options. Adds their passes, and one
 * more projection, to the model's. They start from the body, unless that is NULL. */
ConiferSolverOptions conifer_outside_options (void);
ConiferSolver *conifer_outside_solve (ConiferModel *model, ConiferArray *projections,
                                      const ConiferWideBody *body, int most_iterations, GError **error);

/* The coarse image around the volume, on the host. */
typedef struct {
  ConiferGrid coarse;
  ConiferWideBody *body; /* to start from, or NULL; to be freed */
  ConiferSample sample;  /* its values are to be freed */
} ConiferFringe;

/* Takes the coarse image's share from the model's data, and fills the fringe for these slices, numbered as
 * the volume's. Above and below an open end (0 is the top) the coarse image is as hollow as within. */
gboolean conifer_coarse_subtract (ConiferModel *model, ConiferRange slices, const gboolean open[2],
                                  int iterations, ConiferFringe *fringe, GError **error);

/* A new volume with the fringe on the engine's grid. */
ConiferArray *conifer_fringe_refine (const ConiferFringe *fringe, ConiferEngine *engine, GError **error);
