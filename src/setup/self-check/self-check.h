/* A scan sets itself up: whatever was neither typed nor recorded is found, and its faults are corrected. All
 * that it does is done by settings, so a project repeats it, and typing another value undoes it. */
#pragma once

#include "setup/resolve.h"

/* Whether a scan under these settings, the user's own, is checked. */
gboolean conifer_self_check_applies (const ConiferDataset *dataset, const ConiferSettings *chosen);

/* A setup that has only its findings and warnings, and as its settings the user's with what was found. The
 * dataset remembers that. Only CONIFER_RESOLVE_CHECK refuses a scan. */
ConiferSetup *conifer_self_check (ConiferDataset *dataset, const ConiferSettings *chosen,
                                  ConiferResolve depth, const ConiferMonitor *monitor, GError **error);

/* Once the setup's views are aligned, refuses a scan that is still unexplained. */
gboolean conifer_self_check_conclude (ConiferSetup *setup, ConiferResolve depth,
                                      const ConiferMonitor *monitor, GError **error);

/* Makes the settings give what the setup found, with no further check: for comparing one value with another.
 */
void conifer_setup_fix_findings (const ConiferSetup *setup, ConiferSettings *chosen);

/* The RMS error in predicting held-back views of a miniature, over their contrast. NAN for too few views.
 * Reads frames. */
double conifer_setup_measure_misfit (const ConiferSetup *setup);
