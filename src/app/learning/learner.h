/* Runs conifer-learn, the Python package's command. Any thread. */
#pragma once

#include "base/monitor.h"
#include "volume/result.h"

gboolean conifer_learner_is_installed (void);

/* Reconstructs the project, and trains a denoiser on its scan. *denoised is NULL, which is no failure, where
 * the held-back views chose mbir's volume. It has the project, but no settings. */
gboolean conifer_learner_run (const ConiferProject *project, ConiferResult **denoised,
                              const ConiferMonitor *monitor, GError **error);
