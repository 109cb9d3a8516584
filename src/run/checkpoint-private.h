/* What saving (checkpoint.c) shares with resuming (checkpoint-resume.c). */
#pragma once

#include "run/checkpoint.h"

/* NULL also for FDK, which has no progress to save. */
const char *conifer_checkpoint_path (const ConiferRunLoop *loop);

/* Whether a run that resumes must have the value that was saved. */
gboolean conifer_checkpoint_binds_setting (ConiferKey key);
/* Those settings as an a{ss}, floating: as resolved, before the solver has made its own choices. */
GVariant *conifer_checkpoint_describe_settings (const ConiferRunLoop *loop, const ConiferSettings *in_force);

/* Gives the loop its fingerprint, unless it has it. */
gboolean conifer_checkpoint_take_fingerprint (ConiferRunLoop *loop, GError **error);

/* The solver's own arrays, as ConiferNamedArray. */
GArray *conifer_checkpoint_list_arrays (const ConiferSolver *solver);
