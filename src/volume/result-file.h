/* A whole volume on the host, from and to its files, with the project beside them. Any thread. */
#pragma once

#include "base/monitor.h"
#include "io/writing/destination.h"
#include "volume/result.h"

ConiferResult *conifer_result_read (const char *path, const ConiferMonitor *monitor, GError **error);

/* The project beside a volume, or NULL. */
ConiferProject *conifer_result_read_project (const char *path);

/* Like conifer_run_save (). */
gboolean conifer_result_save (const ConiferResult *result, ConiferDestination destination,
                              const ConiferSettings *output, const ConiferMonitor *monitor, GError **error);
