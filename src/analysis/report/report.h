/* An analysis as a PDF: pictures, measurements, pores, what was corrected, and how to repeat it. Any thread.
 */
#pragma once

#include "analysis/analysis.h"

/* Fails, naming the path, where Conifer was built without the module for it. */
gboolean conifer_report_is_possible (const char *path, GError **error);
/* Of an analysis that has counted. */
gboolean conifer_report_save (const ConiferAnalysis *analysis, ConiferDestination destination,
                              GError **error);
