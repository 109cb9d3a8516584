#include "job/result.h"

#include "io/volumes/volume-file.h"
#include "job/output.h"

#include <glib/gi18n-lib.h>

#define READING_STEPS 50

ConiferResult *conifer_result_read (const char *path, const ConiferMonitor *monitor, GError **error) {
  g_autoptr (ConiferVolumeReader) reader = conifer_volume_reader_new (path, error);
  if (!reader)
    return NULL;
  ConiferGrid grid = *conifer_volume_reader_get_grid (reader);
  if (grid.voxel_mm == 0)
    grid.voxel_mm = 1;
  g_autoptr (ConiferResult) result = conifer_result_new (&grid, error);
  if (!result)
    return NULL;
  int batch = MAX (16, grid.size[2] / READING_STEPS);
  for (int first = 0; first < grid.size[2]; first += batch) {
    float *voxels = result->voxels + (size_t) first * (size_t) grid.size[0] * (size_t) grid.size[1];
    if (!conifer_monitor_update (monitor, _ ("Reading the volume"), (double) first / grid.size[2], error)
        || !conifer_volume_reader_read (reader, (ConiferRange){ first, MIN (batch, grid.size[2] - first) },
                                        voxels, conifer_monitor_cancellable (monitor), error))
      return NULL;
  }
  g_autofree char *beside = conifer_project_path_beside (path);
  result->project = conifer_project_read (beside, NULL);
  if (result->project)
    g_clear_pointer (&result->project->file, g_free);
  return g_steal_pointer (&result);
}

gboolean conifer_result_save (const ConiferResult *result, const char *path, const ConiferSettings *output,
                              const ConiferMonitor *monitor, GError **error) {
  /* Only the scan knows its files. If it has gone, there is nothing to protect. */
  g_autoptr (ConiferSession) session =
      result->project ? conifer_session_open (result->project, NULL, NULL) : NULL;
  if (result->project && !conifer_output_check (path, session, result->project, error))
    return FALSE;
  g_autoptr (ConiferOutput) file =
      conifer_output_new (path, &result->grid, output ? output : result->settings, error);
  return file && conifer_output_store_values (file, result->voxels, monitor, error)
         && conifer_output_commit (file, result->project, error);
}
