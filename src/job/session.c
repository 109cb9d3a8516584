#include "job/session-private.h"

#include "base/error.h"
#include "io/volumes/volume-format.h"
#include "job/options.h"
#include "job/paths.h"
#include "job/setting-value.h"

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
    .flats = (const char *const *) flats,
    .darks = (const char *const *) darks,
    .raw_columns = (int) raw_size[0],
    .raw_rows = (int) raw_size[1],
    .raw_type = conifer_settings_text (settings, CONIFER_KEY_RAW_TYPE),
    .raw_header_bytes = (gint64) conifer_settings_number (settings, CONIFER_KEY_RAW_HEADER, 0),
  };
  return conifer_scan_open (project->input, &options, conifer_monitor_cancellable (monitor), error);
}

static void adopt_scan (ConiferSession *session) {
  const ConiferScan *scan = session->scan;
  session->scanner = conifer_settings_new ();
  session->name = g_filename_display_basename (session->input);
  session->flats = conifer_scan_describe_references (scan, CONIFER_FRAME_FLAT);
  session->darks = conifer_scan_describe_references (scan, CONIFER_FRAME_DARK);
  for (guint i = 0; i < scan->warnings->len; i++)
    g_ptr_array_add (session->warnings, g_strdup (scan->warnings->pdata[i]));
  for (ConiferKey key = 0; key < CONIFER_N_KEYS; key++) {
    const char *text = g_hash_table_lookup (scan->settings, conifer_setting_info (key)->name);
    g_autoptr (GError) refusal = NULL;
    if (text && !conifer_settings_set (session->scanner, key, text, CONIFER_ORIGIN_SCANNER, &refusal))
      g_ptr_array_add (
          session->warnings,
          g_strdup_printf (_ ("A value in the scanner’s file was left out (%s)."), refusal->message));
  }
}

static void clear_session (void *data) {
  ConiferSession *session = data;
  conifer_session_free_devices (session);
  conifer_memo_free (session->trials);
  conifer_memo_free (session->diagnoses);
  conifer_memo_free (session->axes);
  conifer_memo_free (session->preparations);
  conifer_frame_store_free (session->frames);
  conifer_simulation_free (session->simulation);
  g_clear_pointer (&session->scan, conifer_scan_free);
  conifer_settings_free (session->scanner);
  g_ptr_array_unref (session->warnings);
  g_array_unref (session->found);
  g_strfreev (session->fingerprint);
  g_free (session->input);
  g_free (session->name);
  g_free (session->flats);
  g_free (session->darks);
}

static ConiferSession *session_new (const ConiferProject *project) {
  ConiferSession *session = g_atomic_rc_box_new0 (ConiferSession);
  session->input = g_strdup (project->input);
  g_autoptr (ConiferProject) copy = conifer_project_copy (project);
  session->warnings = g_ptr_array_ref (copy->remarks);
  session->found = g_array_ref (copy->found);
  session->host_cap_bytes = (size_t) conifer_settings_number (project->settings, CONIFER_KEY_HOST_MEMORY, 0);
  session->preparations = conifer_memo_new (4, (GBoxedCopyFunc) conifer_preparation_ref,
                                            (GDestroyNotify) conifer_preparation_unref);
  session->axes = conifer_memo_new (64, (GBoxedCopyFunc) g_bytes_ref, (GDestroyNotify) g_bytes_unref);
  session->diagnoses =
      conifer_memo_new (8, (GBoxedCopyFunc) g_ptr_array_ref, (GDestroyNotify) g_ptr_array_unref);
  session->trials = conifer_memo_new (1, (GBoxedCopyFunc) g_bytes_ref, (GDestroyNotify) g_bytes_unref);
  return session;
}

static void adopt_frames (ConiferSession *session, ConiferFrameStore *frames, const char *format) {
  session->frames = frames;
  const ConiferRawScan *raw = conifer_frame_store_raw (session->frames);
  session->stored =
      (ConiferStoredScan){ raw->columns, raw->rows, raw->n_views, session->scan, session->scanner };
  session->info = (ConiferSessionInfo){
    .input = session->input,
    .name = session->name,
    .format = format,
    .columns = raw->columns,
    .rows = raw->rows,
    .views = raw->n_views,
    .flats = session->flats,
    .darks = session->darks,
    .has_images = !session->scan || session->scan->has_images,
    .has_vectors = session->scan && session->scan->vectors,
    .scanner = session->scanner,
  };
}

ConiferSession *conifer_session_open (const ConiferProject *project, const ConiferMonitor *monitor,
                                      GError **error) {
  g_autoptr (ConiferSession) session = session_new (project);
  if (!conifer_monitor_update (monitor, _ ("Opening the scan"), 0, error))
    return NULL;
  if (project->input) {
    session->scan = open_scan (project, monitor, error);
    if (!session->scan || !conifer_session_check_unchanged (session, project, error))
      return NULL;
    adopt_scan (session);
  } else {
    if (!conifer_settings_origin (project->settings, CONIFER_KEY_PHANTOM)) {
      g_set_error_literal (error, CONIFER_ERROR, CONIFER_ERROR_INPUT,
                           _ ("Neither an input nor a phantom was given"));
      return NULL;
    }
    session->simulation = conifer_simulation_new (project->settings, error);
    if (!session->simulation)
      return NULL;
    session->scanner = conifer_settings_copy (session->simulation->scanner);
    session->name = g_strdup (
        conifer_setting_word_label (conifer_settings_text (project->settings, CONIFER_KEY_PHANTOM)));
  }
  adopt_frames (session, conifer_frame_store_new (session->scan, session->simulation),
                session->scan ? session->scan->format : "simulation");
  return g_steal_pointer (&session);
}

ConiferSession *conifer_session_open_memory (const float *frames, int columns, int rows, int views,
                                             const ConiferProject *project, GError **error) {
  ConiferFrameStore *store = conifer_frame_store_new_copy (frames, columns, rows, views, error);
  if (!store)
    return NULL;
  ConiferSession *session = session_new (project);
  session->scanner = conifer_settings_new ();
  session->name = g_strdup (_ ("Projections"));
  adopt_frames (session, store, "memory");
  return session;
}

ConiferSession *conifer_session_ref (ConiferSession *session) {
  return g_atomic_rc_box_acquire (session);
}

void conifer_session_unref (ConiferSession *session) {
  if (session)
    g_atomic_rc_box_release_full (session, clear_session);
}

const ConiferSessionInfo *conifer_session_info (const ConiferSession *session) {
  return &session->info;
}

gboolean conifer_session_load (ConiferSession *session, const ConiferMonitor *monitor, GError **error) {
  conifer_session_fingerprint (session); /* of the files as they were when they were read */
  /* The rest is for the solver's arrays and for pinned results. A cap is left wholly to the plan. */
  size_t budget_bytes = session->host_cap_bytes ? 0 : conifer_host_free_bytes () / 4;
  return !session->info.has_images
         || conifer_frame_store_load (session->frames, budget_bytes, monitor, error);
}

gboolean conifer_session_check_images (ConiferSession *session, GError **error) {
  if (!session->info.has_images)
    g_set_error_literal (error, CONIFER_ERROR, CONIFER_ERROR_INPUT, session->scan->why_no_images);
  return session->info.has_images;
}

gboolean conifer_session_has_bare_floats (const ConiferSession *session) {
  return session->scan && session->scan->full_scale == 0 && session->scan->n_flats == 0;
}

static ConiferSettings *lay_over_scanner (const ConiferSession *session, const ConiferSettings *settings) {
  ConiferSettings *merged = conifer_settings_copy (session->scanner);
  conifer_settings_overlay (merged, settings);
  return merged;
}

ConiferSettings *conifer_session_merge (ConiferSession *session, const ConiferSettings *settings,
                                        ConiferTrajectory *trajectory, GError **error) {
  g_autoptr (ConiferSettings) merged = lay_over_scanner (session, settings);
  return conifer_trajectory_read (trajectory, &session->stored, merged, error) ? g_steal_pointer (&merged)
                                                                               : NULL;
}

ConiferSettings *conifer_session_complete (ConiferSession *session, const ConiferSettings *settings) {
  g_autoptr (ConiferSetup) setup =
      conifer_session_resolve (session, settings, CONIFER_RESOLVE_QUICK, NULL, NULL);
  if (setup)
    return conifer_settings_copy (setup->settings);
  ConiferSettings *merged = lay_over_scanner (session, settings);
  g_auto (ConiferTrajectory) trajectory = { 0 };
  conifer_trajectory_read (&trajectory, &session->stored, merged, NULL);
  ConiferSolverOptions options = conifer_options_solver (merged);
  conifer_options_note_solver (merged, &options);
  return merged;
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

GStrv conifer_session_list_inputs (const ConiferSession *session, const ConiferProject *project) {
  g_autoptr (GStrvBuilder) paths = g_strv_builder_new ();
  const char *named[G_N_ELEMENTS (LISTS) + 2] = { project->input, project->file };
  for (size_t i = 0; i < G_N_ELEMENTS (LISTS); i++)
    named[i + 2] = conifer_settings_text (project->settings, LISTS[i]);
  for (size_t i = 0; i < G_N_ELEMENTS (named); i++)
    if (named[i])
      g_strv_builder_add (paths, named[i]);
  g_autoptr (GHashTable) folders = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  for (guint i = 0; session && session->scan && i < session->scan->files->len; i++) {
    char *folder = g_path_get_dirname (session->scan->files->pdata[i]);
    g_strv_builder_add (paths, session->scan->files->pdata[i]);
    if (g_hash_table_add (folders, folder))
      g_strv_builder_add (paths, folder);
  }
  return g_strv_builder_end (paths);
}

gboolean conifer_session_check_not_replaced (const ConiferSession *session, const ConiferProject *project,
                                             const char *path, GError **error) {
  g_autofree char *data_path = conifer_volume_data_path (path);
  if (data_path && !conifer_session_check_not_replaced (session, project, data_path, error))
    return FALSE;
  for (size_t i = 0; i < G_N_ELEMENTS (LISTS); i++)
    if (!check_other_file (conifer_settings_text (project->settings, LISTS[i]), path, error))
      return FALSE;
  return check_other_file (project->input, path, error) && check_other_file (project->file, path, error)
         && (!session || !session->scan || conifer_scan_check_not_replaced (session->scan, path, error));
}
