#include "scan/dataset-private.h"

#include "base/error.h"
#include "device/device-list.h"
#include "engine/host-cap.h"
#include "io/volumes/volume-format.h"
#include "prepare/preparation.h"
#include "settings/paths.h"
#include "settings/setting-value.h"

#include <glib/gi18n-lib.h>

static GStrv list_paths (const ConiferSettings *settings, ConiferKey key) {
  const char *text = conifer_settings_text (settings, key);
  if (!text)
    return NULL;
  return g_path_is_absolute (text) ? conifer_setting_value_split_paths (text) : g_new0 (char *, 1);
}

static ConiferScan *open_scan (const ConiferProject *project, const ConiferMonitor *monitor, GError **error) {
  const ConiferSettings *settings = project->settings;
  g_auto (GStrv) flats = list_paths (settings, CONIFER_KEY_FLAT);
  g_auto (GStrv) darks = list_paths (settings, CONIFER_KEY_DARK);
  double raw_size[2] = { 0 };
  conifer_settings_numbers (settings, CONIFER_KEY_RAW_SIZE, raw_size);
  ConiferScanOptions options = {
    .sinograms = conifer_settings_is (settings, CONIFER_KEY_LAYOUT, "sinograms"),
    .as_in_0_1 = conifer_settings_is (settings, CONIFER_KEY_READING, "0.1.0"),
    .flats = (const char *const *) flats,
    .darks = (const char *const *) darks,
    .raw_columns = (int) raw_size[0],
    .raw_rows = (int) raw_size[1],
    .raw_type = conifer_settings_text (settings, CONIFER_KEY_RAW_TYPE),
    .raw_header_bytes = (gint64) conifer_settings_number (settings, CONIFER_KEY_RAW_HEADER, 0),
  };
  return conifer_scan_open (project->input, &options, conifer_monitor_cancellable (monitor), error);
}

static void adopt_scan (ConiferDataset *dataset) {
  const ConiferScan *scan = dataset->scan;
  dataset->scanner = conifer_settings_new ();
  dataset->name = g_filename_display_basename (dataset->input);
  dataset->flats = conifer_scan_describe_references (scan, CONIFER_FRAME_FLAT);
  dataset->darks = conifer_scan_describe_references (scan, CONIFER_FRAME_DARK);
  for (guint i = 0; i < scan->warnings->len; i++)
    g_ptr_array_add (dataset->warnings, g_strdup (scan->warnings->pdata[i]));
  for (ConiferKey key = 0; key < CONIFER_N_KEYS; key++) {
    const char *text = g_hash_table_lookup (scan->settings, conifer_setting_info (key)->name);
    g_autoptr (GError) refusal = NULL;
    if (text && !conifer_settings_set (dataset->scanner, key, text, CONIFER_ORIGIN_SCANNER, &refusal))
      g_ptr_array_add (
          dataset->warnings,
          g_strdup_printf (_ ("A value in the scanner’s file was left out (%s)."), refusal->message));
  }
}

static void clear_dataset (void *data) {
  ConiferDataset *dataset = data;
  g_datalist_clear (&dataset->on_devices);
  conifer_dataset_unref (dataset->other_layout);
  conifer_project_free (dataset->project);
  conifer_cache_free (dataset->verdicts);
  conifer_cache_free (dataset->trials);
  conifer_cache_free (dataset->diagnoses);
  conifer_cache_free (dataset->axes);
  conifer_cache_free (dataset->preparations);
  conifer_frame_store_free (dataset->frames);
  conifer_simulation_free (dataset->simulation);
  g_clear_pointer (&dataset->scan, conifer_scan_free);
  conifer_settings_free (dataset->scanner);
  g_ptr_array_unref (dataset->warnings);
  g_array_unref (dataset->found);
  g_strfreev (dataset->fingerprint);
  g_free (dataset->input);
  g_free (dataset->name);
  g_free (dataset->flats);
  g_free (dataset->darks);
}

static ConiferDataset *dataset_new (const ConiferProject *project) {
  ConiferDataset *dataset = g_atomic_rc_box_new0 (ConiferDataset);
  dataset->input = g_strdup (project->input);
  const ConiferProject *copy = dataset->project = conifer_project_copy (project);
  dataset->warnings = g_ptr_array_ref (copy->remarks);
  dataset->found = g_array_ref (copy->found);
  dataset->host_cap_bytes = (size_t) conifer_settings_number (project->settings, CONIFER_KEY_HOST_MEMORY, 0);
  dataset->preparations = conifer_cache_new (4, (GBoxedCopyFunc) conifer_preparation_ref,
                                             (GDestroyNotify) conifer_preparation_unref);
  dataset->axes = conifer_cache_new (64, (GBoxedCopyFunc) g_bytes_ref, (GDestroyNotify) g_bytes_unref);
  dataset->diagnoses =
      conifer_cache_new (8, (GBoxedCopyFunc) g_ptr_array_ref, (GDestroyNotify) g_ptr_array_unref);
  dataset->verdicts = conifer_cache_new (32, (GBoxedCopyFunc) g_bytes_ref, (GDestroyNotify) g_bytes_unref);
  dataset->trials = conifer_cache_new (1, (GBoxedCopyFunc) g_bytes_ref, (GDestroyNotify) g_bytes_unref);
  return dataset;
}

static void adopt_frames (ConiferDataset *dataset, ConiferFrameStore *frames, const char *format) {
  dataset->frames = frames;
  /* As if a card were in use, which is not known yet. */
  conifer_frame_store_set_room (frames, conifer_host_data_in_cap (dataset->host_cap_bytes, TRUE));
  const ConiferRawScan *raw = conifer_frame_store_raw (dataset->frames);
  dataset->stored =
      (ConiferStoredScan){ raw->columns, raw->rows, raw->n_views, dataset->scan, dataset->scanner };
  dataset->info = (ConiferDatasetInfo){
    .input = dataset->input,
    .name = dataset->name,
    .format = format,
    .columns = raw->columns,
    .rows = raw->rows,
    .views = raw->n_views,
    .flats = dataset->flats,
    .darks = dataset->darks,
    .has_images = !dataset->scan || dataset->scan->has_images,
    .has_vectors = dataset->scan && dataset->scan->vectors,
    .scanner = dataset->scanner,
  };
}

ConiferDataset *conifer_dataset_open (const ConiferProject *project, const ConiferMonitor *monitor,
                                      GError **error) {
  g_autoptr (ConiferDataset) dataset = dataset_new (project);
  if (!conifer_monitor_update (monitor, _ ("Opening the scan"), 0, error))
    return NULL;
  if (project->input) {
    dataset->scan = open_scan (project, monitor, error);
    if (!dataset->scan || !conifer_dataset_check_unchanged (dataset, project, error))
      return NULL;
    adopt_scan (dataset);
  } else {
    if (!conifer_settings_origin (project->settings, CONIFER_KEY_PHANTOM)) {
      g_set_error_literal (error, CONIFER_ERROR, CONIFER_ERROR_INPUT,
                           _ ("Neither an input nor a phantom was given"));
      return NULL;
    }
    dataset->simulation = conifer_simulation_new (project->settings, error);
    if (!dataset->simulation)
      return NULL;
    dataset->scanner = conifer_settings_copy (dataset->simulation->scanner);
    dataset->name = g_strdup (
        conifer_setting_word_label (conifer_settings_text (project->settings, CONIFER_KEY_PHANTOM)));
  }
  adopt_frames (dataset, conifer_frame_store_new (dataset->scan, dataset->simulation),
                dataset->scan ? dataset->scan->format : "simulation");
  return g_steal_pointer (&dataset);
}

ConiferDataset *conifer_dataset_open_memory (const float *frames, int columns, int rows, int views,
                                             const ConiferProject *project, GError **error) {
  ConiferFrameStore *store = conifer_frame_store_new_copy (frames, columns, rows, views, error);
  if (!store)
    return NULL;
  ConiferDataset *dataset = dataset_new (project);
  dataset->scanner = conifer_settings_new ();
  dataset->name = g_strdup (_ ("Projections"));
  adopt_frames (dataset, store, "memory");
  return dataset;
}

ConiferDataset *conifer_dataset_laid_out (ConiferDataset *dataset, const ConiferSettings *settings,
                                          const ConiferMonitor *monitor, GError **error) {
  if (!dataset->scan || conifer_settings_origin (settings, CONIFER_KEY_LAYOUT) != CONIFER_ORIGIN_MEASURED
      || dataset->scan->sinograms == conifer_settings_is (settings, CONIFER_KEY_LAYOUT, "sinograms"))
    return dataset;
  if (!g_atomic_pointer_get (&dataset->other_layout)) {
    g_autoptr (ConiferProject) project = conifer_project_copy (dataset->project);
    g_clear_pointer (&project->fingerprint, g_strfreev);
    g_ptr_array_set_size (project->remarks, 0);
    conifer_settings_assign (project->settings, settings, CONIFER_KEY_LAYOUT);
    ConiferDataset *other = conifer_dataset_open (project, monitor, error);
    if (!other)
      return NULL;
    if (!g_atomic_pointer_compare_and_exchange (&dataset->other_layout, NULL, other))
      conifer_dataset_unref (other);
  }
  return g_atomic_pointer_get (&dataset->other_layout);
}

ConiferDataset *conifer_dataset_ref (ConiferDataset *dataset) {
  return g_atomic_rc_box_acquire (dataset);
}

void conifer_dataset_unref (ConiferDataset *dataset) {
  if (dataset)
    g_atomic_rc_box_release_full (dataset, clear_dataset);
}

const ConiferDatasetInfo *conifer_dataset_info (const ConiferDataset *dataset) {
  return &dataset->info;
}

gboolean conifer_dataset_load (ConiferDataset *dataset, const ConiferMonitor *monitor, GError **error) {
  conifer_dataset_fingerprint (dataset); /* of the files as they were when they were read */
  /* The rest is for the solver's arrays and for pinned results. A cap is left wholly to the plan. */
  size_t budget_bytes = dataset->host_cap_bytes ? 0 : conifer_host_free_bytes () / 4;
  return !dataset->info.has_images
         || conifer_frame_store_load (dataset->frames, budget_bytes, monitor, error);
}

gboolean conifer_dataset_check_images (ConiferDataset *dataset, GError **error) {
  if (!dataset->info.has_images)
    g_set_error_literal (error, CONIFER_ERROR, CONIFER_ERROR_INPUT, dataset->scan->why_no_images);
  return dataset->info.has_images;
}

gboolean conifer_dataset_has_bare_floats (const ConiferDataset *dataset) {
  return dataset->scan && dataset->scan->full_scale == 0 && dataset->scan->n_flats == 0;
}

ConiferSettings *conifer_dataset_merge (ConiferDataset *dataset, const ConiferSettings *settings,
                                        ConiferTrajectory *trajectory, GError **error) {
  g_autoptr (ConiferSettings) merged = conifer_settings_copy (dataset->scanner);
  conifer_settings_overlay (merged, settings);
  return conifer_trajectory_read (trajectory, &dataset->stored, merged, error) ? g_steal_pointer (&merged)
                                                                               : NULL;
}

static gboolean check_other_file (const char *input, const char *path, GError **error) {
  if (!conifer_path_same_file (input, path))
    return TRUE;
  g_autofree char *name = g_filename_display_name (path);
  g_set_error (error, CONIFER_ERROR, CONIFER_ERROR_INPUT,
               _ ("%s: this is an input, and will not be replaced. Choose another name"), name);
  return FALSE;
}

static const ConiferKey LISTS[] = { CONIFER_KEY_ANGLES, CONIFER_KEY_SHIFTS, CONIFER_KEY_VECTORS };

GStrv conifer_dataset_list_inputs (const ConiferDataset *dataset, const ConiferProject *project) {
  g_autoptr (GStrvBuilder) paths = g_strv_builder_new ();
  const char *named[G_N_ELEMENTS (LISTS) + 2] = { project->input, project->file };
  for (size_t i = 0; i < G_N_ELEMENTS (LISTS); i++)
    named[i + 2] = conifer_settings_text (project->settings, LISTS[i]);
  for (size_t i = 0; i < G_N_ELEMENTS (named); i++)
    if (named[i])
      g_strv_builder_add (paths, named[i]);
  g_autoptr (GHashTable) folders = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  for (guint i = 0; dataset && dataset->scan && i < dataset->scan->files->len; i++) {
    char *folder = g_path_get_dirname (dataset->scan->files->pdata[i]);
    g_strv_builder_add (paths, dataset->scan->files->pdata[i]);
    if (g_hash_table_add (folders, folder))
      g_strv_builder_add (paths, folder);
  }
  return g_strv_builder_end (paths);
}

gboolean conifer_dataset_check_not_replaced (const ConiferDataset *dataset, const ConiferProject *project,
                                             const char *path, GError **error) {
  g_autofree char *data_path = conifer_volume_data_path (path);
  if (data_path && !conifer_dataset_check_not_replaced (dataset, project, data_path, error))
    return FALSE;
  for (size_t i = 0; i < G_N_ELEMENTS (LISTS); i++)
    if (!check_other_file (conifer_settings_text (project->settings, LISTS[i]), path, error))
      return FALSE;
  return check_other_file (project->input, path, error) && check_other_file (project->file, path, error)
         && (!dataset || !dataset->scan || conifer_scan_check_not_replaced (dataset->scan, path, error));
}
