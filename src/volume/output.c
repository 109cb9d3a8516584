#include "volume/output.h"

#include "base/error.h"
#include "base/setting-error.h"
#include "io/volumes/volume-format.h"
#include "settings/paths.h"

#include <glib/gi18n-lib.h>

struct ConiferOutput {
  ConiferVolumeInfo info;
  ConiferVolumeWriter *writer;
  ConiferAtomicFile *project_file; /* the writer's */
  char *running_text;              /* of the project being run, if that lies beside the volume */
  ConiferSettings *settings;
  gboolean needs_range;
  const ConiferMonitor *monitor; /* while storing */
  GMutex lock;                   /* of the slices written, and of the range while it is sought */
  int slices_written;
};

/* A project without its volume was saved for its own sake, unless it is of this scan. */
static gboolean stands_alone (const char *path, const char *output, const ConiferProject *project) {
  g_autoptr (ConiferProject) present = conifer_project_read (path, NULL);
  return present && !g_file_test (output, G_FILE_TEST_EXISTS)
         && g_strcmp0 (present->input, project->input) != 0;
}

/* The usual name, unless that would replace the project being run, or take over the scan's folder. */
static gboolean claim_project (ConiferOutput *output, ConiferDestination destination,
                               const ConiferProject *project, GError **error) {
  g_autoptr (GString) path = g_string_new (NULL);
  g_autofree char *usual = conifer_project_path_beside (destination.path);
  g_autofree char *folders_own =
      project->input ? conifer_path_absolute (CONIFER_FOLDER_PROJECT, project->input) : NULL;
  g_string_assign (path, usual);
  if (g_strcmp0 (usual, folders_own) == 0
      || !conifer_dataset_check_not_replaced (NULL, project, usual, NULL)) {
    g_file_get_contents (usual, &output->running_text, NULL, NULL);
    g_string_insert (path, (gssize) (path->len - strlen (CONIFER_PROJECT_SUFFIX)), CONIFER_RESULT_INFIX);
  }
  if (!conifer_dataset_check_not_replaced (NULL, project, path->str, error))
    return FALSE;
  if (!destination.overwrite && stands_alone (path->str, destination.path, project))
    return conifer_fail_foreign (error, path->str);
  output->project_file =
      conifer_draft_add_file (conifer_volume_writer_get_draft (output->writer), path->str, NULL, error);
  return output->project_file != NULL;
}

gboolean conifer_output_withdraw_project (ConiferDraft *draft, const char *path, GError **error) {
  g_autofree char *beside = conifer_project_path_beside (path);
  return !g_file_test (path, G_FILE_TEST_EXISTS) || !conifer_draft_finds_ours (draft, beside)
         || conifer_draft_add_file (draft, beside, NULL, error);
}

gboolean conifer_output_check (ConiferDestination destination, const ConiferDataset *dataset,
                               const ConiferProject *project, GError **error) {
  if (project && !conifer_dataset_check_not_replaced (dataset, project, destination.path, error))
    return FALSE;
  /* An output of one voxel finds every fault of the names and the folder, and leaves nothing behind. */
  g_autoptr (ConiferOutput) trial =
      conifer_output_new (destination, project, &(ConiferGrid){ { 1, 1, 1 }, 1 }, NULL, error);
  return trial != NULL;
}

ConiferOutput *conifer_output_new (ConiferDestination destination, const ConiferProject *project,
                                   const ConiferGrid *grid, const ConiferSettings *settings, GError **error) {
  g_autoptr (ConiferOutput) output = g_new0 (ConiferOutput, 1);
  g_mutex_init (&output->lock);
  output->settings = settings ? conifer_settings_copy (settings) : conifer_settings_new ();
  double range[2] = { 0, 1 };
  gboolean has_range = conifer_settings_numbers (output->settings, CONIFER_KEY_GREY_RANGE, range) > 0;
  if (range[0] >= range[1]) {
    conifer_set_setting_error (error, "grey-range", _ ("black must be less than white"));
    return NULL;
  }
  output->info =
      (ConiferVolumeInfo){ *grid, conifer_settings_choice (output->settings, CONIFER_KEY_OUTPUT_TYPE),
                           range[0], range[1], .overwrite = destination.overwrite };
  const char *path = destination.path ? destination.path : destination.first_ranks_path;
  const ConiferVolumeFormat *format = path ? conifer_volume_format_for (path, NULL) : NULL;
  if (format && format->only_16_bit)
    output->info.depth = CONIFER_DEPTH_16_BIT;
  output->needs_range = output->info.depth != CONIFER_DEPTH_FLOAT && !has_range;
  if (!destination.path)
    return g_steal_pointer (&output);
  output->writer = conifer_volume_writer_new (destination.path, &output->info, error);
  return output->writer
                 && (project ? claim_project (output, destination, project, error)
                             : conifer_output_withdraw_project (
                                 conifer_volume_writer_get_draft (output->writer), destination.path, error))
             ? g_steal_pointer (&output)
             : NULL;
}

void conifer_output_free (ConiferOutput *output) {
  if (!output)
    return;
  g_clear_pointer (&output->writer, conifer_volume_writer_free);
  conifer_settings_free (output->settings);
  g_mutex_clear (&output->lock);
  g_free (output->running_text);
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

static gboolean write_project (ConiferOutput *output, const ConiferProject *project, GError **error) {
  g_autoptr (ConiferProject) record = conifer_project_copy (project);
  conifer_output_note (output, record->settings);
  if (output->needs_range) /* to be found again, if the project is run with other settings */
    conifer_settings_reset (record->settings, CONIFER_KEY_GREY_RANGE);
  g_autofree char *text =
      conifer_project_to_text (record, conifer_atomic_file_get_name (output->project_file));
  return g_strcmp0 (text, output->running_text) == 0
         || conifer_atomic_file_write_at (output->project_file, 0, text, strlen (text), error);
}

gboolean conifer_output_commit (ConiferOutput *output, const ConiferProject *project, GError **error) {
  if (!output->writer)
    return TRUE;
  return (!project || write_project (output, project, error))
         && conifer_volume_writer_commit (output->writer, error);
}
