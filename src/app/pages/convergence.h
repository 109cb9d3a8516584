/* The objective of each iteration with the edits marked, a slider back through the pictures, and the held-out
 * error of `strength auto`. */
#pragma once

#include "app/model/reconstruction.h"

#include <gtk/gtk.h>

#define CONIFER_TYPE_CONVERGENCE (conifer_convergence_get_type ())
/* Signal "scrubbed" (). */
G_DECLARE_FINAL_TYPE (ConiferConvergence, conifer_convergence, CONIFER, CONVERGENCE, GtkBox)

void conifer_convergence_attach (ConiferConvergence *self, ConiferReconstruction *reconstruction);

/* The past picture that the user has gone back to, or NULL for the newest. */
ConiferSnapshot *conifer_convergence_get_past (ConiferConvergence *self);
/* Goes to the picture nearest to an iteration; the last one follows the run again. */
void conifer_convergence_scrub (ConiferConvergence *self, double iteration);
/* Known from the run's start, so that the pictures do not jump at its first iteration. */
gboolean conifer_convergence_has_plots (ConiferConvergence *self);
