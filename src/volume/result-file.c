#include "volume/result-file.h"

#include "io/volumes/volume-file.h"
#include "settings/paths.h"
#include "volume/output.h"

#include <glib/gi18n-lib.h>
#include <glib/gstdio.h>

#define READING_STEPS 50

/* The later of NAME.conifer and NAME.result.conifer. */
static char *find_project (const char *volume) {
  g_autofree char *usual = conifer_project_path_beside (volume);
  g_autofree char *other = g_strdup_printf ("%.*s" CONIFER_RESULT_INFIX CONIFER_PROJECT_SUFFIX,
                                            (int) (strlen (usual) - strlen (CONIFER_PROJECT_SUFFIX)), usual);
  GStatBuf first = { 0 }, second = { 0 };
  g_stat (usual, &first);
  return g_stat (other, &second) == 0 && second.st_mtime >= first.st_mtime ? g_steal_pointer (&other)
                                                                           : g_steal_pointer (&usual);
}

ConiferProject *conifer_result_read_project (const char *path) {
  g_autofree char *beside = find_project (path);
  ConiferProject *project = conifer_project_read (beside, NULL);
  if (project)
    g_clear_pointer (&project->file, g_free);
  return project;
}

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
  result->project = conifer_result_read_project (path);
  return g_steal_pointer (&result);
}

gboolean conifer_result_save (const ConiferResult *result, ConiferDestination destination,
                              const ConiferSettings *output, const ConiferMonitor *monitor, GError **error) {
  /* Only the scan knows its files. If it has gone, there is nothing to protect. */
  g_autoptr (ConiferDataset) dataset =
      result->project && result->project->input ? conifer_dataset_open (result->project, NULL, NULL) : NULL;
  const ConiferProject *beside = result->stands_alone ? NULL : result->project;
  if ((result->project
       && !conifer_dataset_check_not_replaced (dataset, result->project, destination.path, error))
      || !conifer_output_check (destination, dataset, beside, error))
    return FALSE;
  g_autoptr (ConiferOutput) file =
      conifer_output_new (destination, beside, &result->grid, output ? output : result->settings, error);
  return file && conifer_output_store_values (file, result->voxels, monitor, error)
         && conifer_output_commit (file, beside, error);
}
