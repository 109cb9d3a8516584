#include "job/output.h"

#include "base/error.h"
#include "base/setting-error.h"
#include "io/volumes/volume-file.h"
#include "io/writing/atomic-file.h"
#include "job/paths.h"

#include <glib/gi18n-lib.h>

struct ConiferOutput {
  char *path;
  ConiferVolumeInfo info;
  ConiferVolumeWriter *writer;
  ConiferSettings *settings;
  gboolean needs_range;
  const ConiferMonitor *monitor; /* while storing */
  GMutex lock;                   /* of the slices written, and of the range while it is sought */
  int slices_written;
};

/* The usual name, unless that would replace the project being run, or take over the scan's folder. */
static char *choose_project_path (const char *output, const ConiferProject *project) {
  g_autofree char *usual = conifer_project_path_beside (output);
  g_autofree char *folders_own =
      project->input ? conifer_path_absolute (CONIFER_FOLDER_PROJECT, project->input) : NULL;
  if (g_strcmp0 (usual, folders_own) != 0 && conifer_session_check_not_replaced (NULL, project, usual, NULL))
    return g_steal_pointer (&usual);
  g_autofree char *text = conifer_project_to_text (project, usual);
  g_autofree char *present = NULL;
  if (g_file_get_contents (usual, &present, NULL, NULL) && g_str_equal (text, present))
    return NULL;
  usual[strlen (usual) - strlen (CONIFER_PROJECT_SUFFIX)] = '\0';
  return g_strconcat (usual, ".result", CONIFER_PROJECT_SUFFIX, NULL);
}

gboolean conifer_output_check (const char *path, const ConiferSession *session, const ConiferProject *project,
                               GError **error) {
  g_autofree char *project_path = choose_project_path (path, project);
  if (!conifer_session_check_not_replaced (session, project, path, error))
    return FALSE;
  /* A writer for one voxel finds every fault of the name and the folder, and leaves nothing behind. */
  g_autoptr (ConiferVolumeWriter) trial =
      conifer_volume_writer_new (path, &(ConiferVolumeInfo){ .grid = { { 1, 1, 1 }, 1 } }, error);
  return trial && (!project_path || conifer_atomic_file_check (project_path, error));
}

ConiferOutput *conifer_output_new (const char *path, const ConiferGrid *grid, const ConiferSettings *settings,
                                   GError **error) {
  g_autoptr (ConiferOutput) output = g_new0 (ConiferOutput, 1);
  g_mutex_init (&output->lock);
  output->path = g_strdup (path);
  output->settings = settings ? conifer_settings_copy (settings) : conifer_settings_new ();
  double range[2] = { 0, 1 };
  gboolean has_range = conifer_settings_numbers (output->settings, CONIFER_KEY_GREY_RANGE, range) > 0;
  if (range[0] >= range[1]) {
    conifer_set_setting_error (error, "grey-range", _ ("black must be less than white"));
    return NULL;
  }
  output->info =
      (ConiferVolumeInfo){ *grid, conifer_settings_choice (output->settings, CONIFER_KEY_OUTPUT_TYPE),
                           range[0], range[1] };
  output->needs_range = output->info.depth != CONIFER_DEPTH_FLOAT && !has_range;
  output->writer = path ? conifer_volume_writer_new (path, &output->info, error) : NULL;
  return output->writer || !path ? g_steal_pointer (&output) : NULL;
}

void conifer_output_free (ConiferOutput *output) {
  if (!output)
    return;
  g_clear_pointer (&output->writer, conifer_volume_writer_free);
  conifer_settings_free (output->settings);
  g_mutex_clear (&output->lock);
  g_free (output->path);
  g_free (output);
}

static size_t voxels_in (const ConiferOutput *output, int slices) {
  return (size_t) output->info.grid.size[0] * (size_t) output->info.grid.size[1] * (size_t) slices;
}

static gboolean widen_range (ConiferRange slices, const float *values, void *data, GError **error) {
  ConiferOutput *output = data;
  float least = INFINITY, most = -INFINITY;
  for (size_t i = 0, count = voxels_in (output, slices.count); i < count; i++) {
    least = values[i] < least ? values[i] : least;
    most = values[i] > most ? values[i] : most;
  }
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&output->lock);
  output->info.black = MIN (output->info.black, least);
  output->info.white = MAX (output->info.white, most);
  return conifer_monitor_update (output->monitor, _ ("Writing the volume"), 0, error);
}

static gboolean write_slab (ConiferRange slices, const float *values, void *data, GError **error) {
  ConiferOutput *output = data;
  if (!conifer_volume_writer_write (output->writer, slices, values, error))
    return FALSE;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&output->lock);
  output->slices_written += slices.count;
  return conifer_monitor_update (output->monitor, _ ("Writing the volume"),
                                 (double) output->slices_written / output->info.grid.size[2], error);
}

ConiferSink conifer_output_sink (ConiferOutput *output) {
  return (ConiferSink){ output->needs_range ? NULL : write_slab, output };
}

/* Exactly one of `volume` and `voxels` is given. */
static gboolean pour (ConiferOutput *output, ConiferArray *volume, const float *voxels, ConiferSink sink,
                      GError **error) {
  if (volume)
    return conifer_array_store (volume, &sink, error);
  for (int slice = 0; slice < output->info.grid.size[2]; slice++)
    if (!sink.write ((ConiferRange){ slice, 1 }, voxels + voxels_in (output, slice), sink.data, error))
      return FALSE;
  return TRUE;
}

static gboolean find_range (ConiferOutput *output, ConiferArray *volume, const float *voxels,
                            GError **error) {
  output->info.black = INFINITY;
  output->info.white = -INFINITY;
  if (!pour (output, volume, voxels, (ConiferSink){ widen_range, output }, error))
    return FALSE;
  if (!isfinite (output->info.black))
    output->info.black = 0;
  if (!isfinite (output->info.white) || output->info.white <= output->info.black)
    output->info.white = output->info.black + 1;
  if (output->writer)
    conifer_volume_writer_set_grey_range (output->writer, output->info.black, output->info.white);
  return conifer_settings_set_numbers (output->settings, CONIFER_KEY_GREY_RANGE,
                                       (double[]){ output->info.black, output->info.white }, 2,
                                       CONIFER_ORIGIN_MEASURED, error);
}

static gboolean store (ConiferOutput *output, ConiferArray *volume, const float *voxels,
                       const ConiferMonitor *monitor, GError **error) {
  output->monitor = monitor;
  gboolean stored = (!output->needs_range || find_range (output, volume, voxels, error))
                    && pour (output, volume, voxels, (ConiferSink){ write_slab, output }, error);
  output->monitor = NULL;
  return stored;
}

gboolean conifer_output_store (ConiferOutput *output, ConiferArray *volume, const ConiferMonitor *monitor,
                               GError **error) {
  return store (output, volume, NULL, monitor, error);
}

gboolean conifer_output_store_values (ConiferOutput *output, const float *voxels,
                                      const ConiferMonitor *monitor, GError **error) {
  return store (output, NULL, voxels, monitor, error);
}

void conifer_output_note (const ConiferOutput *output, ConiferSettings *settings) {
  conifer_settings_assign (settings, output->settings, CONIFER_KEY_OUTPUT_TYPE);
  conifer_settings_assign (settings, output->settings, CONIFER_KEY_GREY_RANGE);
}

gboolean conifer_output_commit (ConiferOutput *output, const ConiferProject *project, GError **error) {
  if (!output->writer)
    return TRUE;
  g_autoptr (ConiferProject) record = project ? conifer_project_copy (project) : NULL;
  if (record) {
    conifer_output_note (output, record->settings);
    if (output->needs_range) /* to be found again, if the project is run with other settings */
      conifer_settings_reset (record->settings, CONIFER_KEY_GREY_RANGE);
  }
  /* The project is drafted first, so that a full disk cannot part the two. */
  g_autofree char *path = record ? choose_project_path (output->path, record) : NULL;
  g_autofree char *text = path ? conifer_project_to_text (record, path) : NULL;
  g_autoptr (ConiferAtomicFile) file = path ? conifer_atomic_file_new (path, error) : NULL;
  if (path && (!file || !conifer_atomic_file_append (file, text, strlen (text), error)))
    return FALSE;
  return conifer_volume_writer_commit (output->writer, error)
         && (!file || conifer_atomic_file_commit (file, error));
}
