/* A job, its scan and its settings. */
#include "library/job.h"

#include "base/error.h"
#include "base/setting-error.h"
#include "config.h"
#include "run/operators.h"
#include "run/planned-operator.h"
#include "settings/options.h"
#include "settings/paths.h"

#include <glib/gi18n-lib.h>
#include <string.h>

const char *conifer_version (void) {
  return CONIFER_VERSION;
}

static void note_progress (const char *stage, double fraction, void *data) {
  ConiferJob *job = data;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&job->lock);
  job->stage = stage;
  job->fraction = fraction;
}

const char *conifer_job_get_progress (ConiferJob *job, double *fraction) {
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&job->lock);
  if (fraction != NULL)
    *fraction = job->fraction;
  return job->stage;
}

void conifer_job_set_cancelled (ConiferJob *job, int cancelled) {
  (cancelled ? g_cancellable_cancel : g_cancellable_reset) (job->monitor.cancellable);
}

ConiferJob *conifer_job_new (void) {
  bindtextdomain (GETTEXT_PACKAGE, CONIFER_LOCALE_DIR);
  bind_textdomain_codeset (GETTEXT_PACKAGE, "UTF-8");
  ConiferJob *job = g_new0 (ConiferJob, 1);
  job->typed = conifer_settings_new ();
  job->monitor = (ConiferMonitor){ g_cancellable_new (), note_progress, job };
  job->operators = g_ptr_array_new_with_free_func ((GDestroyNotify) conifer_planned_operator_free);
  g_mutex_init (&job->lock);
  note_progress (_ ("Preparing"), -1, job);
  return job;
}

ConiferCurrentCard conifer_job_note_card (const ConiferJob *job) {
  return conifer_current_card_note (!conifer_settings_is (job->typed, CONIFER_KEY_DEVICES, "cpu"));
}

void conifer_job_forget_results (ConiferJob *job) {
  g_auto (ConiferCurrentCard) card = job->operator_setup || job->setup ? conifer_job_note_card (job) : -1;
  g_ptr_array_set_size (job->operators, 0);
  g_clear_pointer (&job->gathered, conifer_result_unref);
  g_clear_pointer (&job->run, conifer_run_unref);
  g_clear_pointer (&job->setup, conifer_setup_unref);
  g_clear_pointer (&job->operator_setup, conifer_setup_unref);
  g_clear_pointer (&job->project, conifer_project_free);
}

static void forget_scan (ConiferJob *job) {
  conifer_job_forget_results (job);
  g_clear_pointer (&job->dataset, conifer_dataset_unref);
  g_clear_pointer (&job->path, g_free);
  job->from_memory = FALSE;
}

void conifer_job_free (ConiferJob *job) {
  if (job == NULL)
    return;
  forget_scan (job);
  conifer_settings_free (job->typed);
  g_clear_error (&job->error);
  g_ptr_array_unref (job->operators);
  g_object_unref (job->monitor.cancellable);
  g_mutex_clear (&job->lock);
  g_free (job->report);
  g_free (job);
}

const char *conifer_job_error (const ConiferJob *job) {
  return job->error != NULL ? job->error->message : "";
}

const char *conifer_job_error_kind (const ConiferJob *job) {
  static const char *const KINDS[] = {
    [CONIFER_ERROR_INPUT] = "input",         [CONIFER_ERROR_OUTPUT] = "output",
    [CONIFER_ERROR_MEMORY] = "memory",       [CONIFER_ERROR_DEVICE] = "device",
    [CONIFER_ERROR_FOREIGN_FILE] = "output",
  };
  const GError *error = job->error;
  if (error == NULL)
    return "";
  if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    return "cancelled";
  return error->domain == CONIFER_ERROR && (size_t) error->code < G_N_ELEMENTS (KINDS) ? KINDS[error->code]
                                                                                       : "input";
}

int conifer_job_conclude (ConiferJob *job, GError *error) {
  if (error == NULL)
    return 0;
  g_clear_error (&job->error);
  job->error = error;
  return 1;
}

gboolean conifer_require (gboolean condition, const char *complaint, GError **error) {
  if (!condition)
    g_set_error_literal (error, CONIFER_ERROR, CONIFER_ERROR_INPUT, complaint);
  return condition;
}

gboolean conifer_job_require_idle (const ConiferJob *job, GError **error) {
  return conifer_require (!job->running, _ ("This cannot be done from a run’s callback"), error);
}

gboolean conifer_require_length (const void *array, size_t length, size_t needed, const char *name,
                                 GError **error) {
  if (array != NULL && length == needed)
    return TRUE;
  g_set_error (error, CONIFER_ERROR, CONIFER_ERROR_INPUT,
               _ ("The array “%s” has %zu elements, and needs %zu"), name, array != NULL ? length : 0,
               needed);
  return FALSE;
}

static gboolean has_scan (const ConiferJob *job) {
  return job->from_memory || job->path != NULL
         || conifer_settings_origin (job->typed, CONIFER_KEY_PHANTOM) != CONIFER_ORIGIN_DEFAULT;
}

/* Passing over flats or a layout in silence would give a wrong volume. */
static gboolean check_suits_array (const ConiferSettings *settings, GError **error) {
  static const ConiferKey KEYS[] = { CONIFER_KEY_LAYOUT, CONIFER_KEY_FLAT, CONIFER_KEY_DARK };
  for (size_t i = 0; i < G_N_ELEMENTS (KEYS); i++)
    if (conifer_settings_text (settings, KEYS[i]) != NULL && conifer_settings_choice (settings, KEYS[i]) != 0)
      return conifer_set_setting_error (error, conifer_setting_info (KEYS[i])->name,
                                        _ ("this is for a scan in files, and the projections are an array"));
  return TRUE;
}

gboolean conifer_job_open_dataset (ConiferJob *job, GError **error) {
  if (!conifer_require (has_scan (job), _ ("No scan has been opened"), error)
      || (job->from_memory && !check_suits_array (job->typed, error)))
    return FALSE;
  if (job->project == NULL)
    job->project = job->path != NULL ? conifer_project_open (job->path, job->typed, error)
                                     : conifer_project_new (NULL, job->typed);
  if (job->project != NULL && job->dataset == NULL)
    job->dataset = conifer_dataset_open (job->project, &job->monitor, error);
  return job->project != NULL && job->dataset != NULL;
}

int conifer_job_open (ConiferJob *job, const char *path) {
  GError *error = NULL;
  if (conifer_job_require_idle (job, &error)
      && conifer_require (path != NULL && path[0] != '\0', _ ("The path is empty"), &error)) {
    forget_scan (job);
    job->path = conifer_path_absolute (path, NULL);
    if (!conifer_job_open_dataset (job, &error))
      forget_scan (job);
  }
  return conifer_job_conclude (job, error);
}

int conifer_job_set_projections (ConiferJob *job, const float *projections, int columns, int rows,
                                 int views) {
  GError *error = NULL;
  if (conifer_job_require_idle (job, &error)
      && conifer_require (projections != NULL && columns > 0 && rows > 0 && views > 0,
                          _ ("The array of projections is empty"), &error)) {
    forget_scan (job);
    g_autoptr (ConiferProject) project = conifer_project_new (NULL, job->typed);
    job->dataset = conifer_dataset_open_memory (projections, columns, rows, views, project, &error);
    job->from_memory = job->dataset != NULL;
  }
  return conifer_job_conclude (job, error);
}

static gboolean find_key (const char *name, ConiferKey *key, GError **error) {
  name = name != NULL ? name : "";
  return conifer_setting_find (name, key)
         || conifer_set_setting_error (error, name, _ ("there is no such setting"));
}

int conifer_job_set (ConiferJob *job, const char *key, const char *value) {
  GError *error = NULL;
  ConiferKey found = 0;
  if (conifer_job_require_idle (job, &error) && find_key (key, &found, &error)
      && conifer_settings_set (job->typed, found, value != NULL ? value : "", CONIFER_ORIGIN_TYPED, &error)) {
    conifer_job_forget_results (job);
    if (conifer_setting_info (found)->stale == CONIFER_STALE_SCAN && !job->from_memory)
      g_clear_pointer (&job->dataset, conifer_dataset_unref);
  }
  return conifer_job_conclude (job, error);
}

const ConiferSetup *conifer_job_operator_setup (ConiferJob *job, GError **error) {
  g_auto (ConiferCurrentCard) card = job->operator_setup == NULL ? conifer_job_note_card (job) : -1;
  if (job->operator_setup == NULL && !has_scan (job))
    job->operator_setup = conifer_operator_setup (job->typed, NULL, NULL, error);
  else if (job->operator_setup == NULL && conifer_job_open_dataset (job, error))
    job->operator_setup =
        conifer_operator_setup_for_scan (job->dataset, job->project->settings, NULL, &job->monitor, error);
  return job->operator_setup;
}

const ConiferSetup *conifer_job_present_setup (ConiferJob *job, GError **error) {
  if (!has_scan (job))
    return conifer_job_operator_setup (job, error);
  if (job->run != NULL) {
    g_clear_pointer (&job->setup, conifer_setup_unref);
    job->setup = conifer_run_dup_setup (job->run);
  }
  g_auto (ConiferCurrentCard) card = job->setup == NULL ? conifer_job_note_card (job) : -1;
  if (job->setup == NULL && conifer_job_open_dataset (job, error))
    job->setup = conifer_dataset_resolve (job->dataset, job->project->settings, CONIFER_RESOLVE_MEASURE,
                                          &job->monitor, error);
  return job->setup;
}

const ConiferSetup *conifer_job_working_setup (ConiferJob *job, GError **error) {
  return job->run != NULL || job->setup != NULL ? conifer_job_present_setup (job, error)
                                                : conifer_job_operator_setup (job, error);
}

int conifer_job_check_settings (ConiferJob *job) {
  GError *error = NULL;
  if (conifer_job_open_dataset (job, &error))
    conifer_options_check_typed (job->project->settings, &error);
  return conifer_job_conclude (job, error);
}

const char *conifer_job_get (ConiferJob *job, const char *key) {
  GError *error = NULL;
  ConiferKey found = 0;
  const ConiferSetup *setup = find_key (key, &found, &error) ? conifer_job_present_setup (job, &error) : NULL;
  conifer_job_conclude (job, error);
  if (setup == NULL)
    return NULL;
  const char *text = conifer_settings_text (setup->settings, found);
  return text != NULL ? text : "";
}

int conifer_job_get_sizes (ConiferJob *job, int projections[3], int volume[3]) {
  GError *error = NULL;
  const ConiferSetup *setup = conifer_job_working_setup (job, &error);
  if (setup != NULL && projections != NULL) {
    projections[0] = setup->geometry->columns;
    projections[1] = setup->geometry->rows;
    projections[2] = setup->geometry->n_views;
  }
  if (setup != NULL && volume != NULL)
    memcpy (volume, setup->grid.size, sizeof setup->grid.size);
  return conifer_job_conclude (job, error);
}

int conifer_job_read_vectors (ConiferJob *job, double *vectors, size_t vectors_length) {
  enum { NUMBERS_A_VIEW = 12 };
  G_STATIC_ASSERT (sizeof (ConiferView) == NUMBERS_A_VIEW * sizeof (double));
  GError *error = NULL;
  const ConiferSetup *setup = conifer_job_working_setup (job, &error);
  if (setup != NULL
      && conifer_require_length (vectors, vectors_length, NUMBERS_A_VIEW * (size_t) setup->geometry->n_views,
                                 "vectors", &error))
    memcpy (vectors, setup->geometry->views, vectors_length * sizeof (double));
  return conifer_job_conclude (job, error);
}

const char *conifer_job_get_warning (ConiferJob *job, int index) {
  const ConiferSetup *setup = conifer_job_working_setup (job, NULL);
  return setup != NULL && (guint) index < setup->warnings->len
             ? g_array_index (setup->warnings, ConiferWarning, index).message
             : NULL;
}
