#pragma GCC visibility push(default)
#include "library/conifer.h"
#pragma GCC visibility pop

#include "base/error.h"
#include "base/setting-error.h"
#include "config.h"
#include "run/operators.h"
#include "run/run.h"
#include "settings/paths.h"

#include <glib/gi18n-lib.h>
#include <string.h>

struct ConiferJob {
  ConiferSettings *typed;
  char *path;
  gboolean from_memory, running;
  GError *error;
  /* Each is made when it is first needed, and dropped when what it came from changes. */
  ConiferProject *project;
  ConiferDataset *dataset;
  ConiferSetup *setup, *operator_setup;
  ConiferRun *run;
};

const char *conifer_version (void) {
  return CONIFER_VERSION;
}

ConiferJob *conifer_job_new (void) {
  bindtextdomain (GETTEXT_PACKAGE, CONIFER_LOCALE_DIR);
  bind_textdomain_codeset (GETTEXT_PACKAGE, "UTF-8");
  ConiferJob *job = g_new0 (ConiferJob, 1);
  job->typed = conifer_settings_new ();
  return job;
}

static void forget_results (ConiferJob *job) {
  g_clear_pointer (&job->run, conifer_run_unref);
  g_clear_pointer (&job->setup, conifer_setup_unref);
  g_clear_pointer (&job->operator_setup, conifer_setup_unref);
  g_clear_pointer (&job->project, conifer_project_free);
}

static void forget_scan (ConiferJob *job) {
  forget_results (job);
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
  g_free (job);
}

const char *conifer_job_error (const ConiferJob *job) {
  return job->error != NULL ? job->error->message : "";
}

/* Takes the error, if there is one. */
static int conclude (ConiferJob *job, GError *error) {
  if (error == NULL)
    return 0;
  g_clear_error (&job->error);
  job->error = error;
  return 1;
}

static gboolean require (gboolean condition, const char *complaint, GError **error) {
  if (!condition)
    g_set_error_literal (error, CONIFER_ERROR, CONIFER_ERROR_INPUT, complaint);
  return condition;
}

static gboolean require_idle (const ConiferJob *job, GError **error) {
  return require (!job->running, _ ("This cannot be done from a run’s callback"), error);
}

static gboolean require_length (const void *array, size_t length, size_t needed, const char *name,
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

static gboolean open_dataset (ConiferJob *job, GError **error) {
  if (!require (has_scan (job), _ ("No scan has been opened"), error)
      || (job->from_memory && !check_suits_array (job->typed, error)))
    return FALSE;
  if (job->project == NULL)
    job->project = job->path != NULL ? conifer_project_open (job->path, job->typed, error)
                                     : conifer_project_new (NULL, job->typed);
  if (job->project != NULL && job->dataset == NULL)
    job->dataset = conifer_dataset_open (job->project, NULL, error);
  return job->project != NULL && job->dataset != NULL;
}

int conifer_job_open (ConiferJob *job, const char *path) {
  GError *error = NULL;
  if (require_idle (job, &error)
      && require (path != NULL && path[0] != '\0', _ ("The path is empty"), &error)) {
    forget_scan (job);
    job->path = conifer_path_absolute (path, NULL);
    if (!open_dataset (job, &error))
      forget_scan (job);
  }
  return conclude (job, error);
}

int conifer_job_set_projections (ConiferJob *job, const float *projections, int columns, int rows,
                                 int views) {
  GError *error = NULL;
  if (require_idle (job, &error)
      && require (projections != NULL && columns > 0 && rows > 0 && views > 0,
                  _ ("The array of projections is empty"), &error)) {
    forget_scan (job);
    g_autoptr (ConiferProject) project = conifer_project_new (NULL, job->typed);
    job->dataset = conifer_dataset_open_memory (projections, columns, rows, views, project, &error);
    job->from_memory = job->dataset != NULL;
  }
  return conclude (job, error);
}

static gboolean find_key (const char *name, ConiferKey *key, GError **error) {
  name = name != NULL ? name : "";
  return conifer_setting_find (name, key)
         || conifer_set_setting_error (error, name, _ ("there is no such setting"));
}

int conifer_job_set (ConiferJob *job, const char *key, const char *value) {
  GError *error = NULL;
  ConiferKey found = 0;
  if (require_idle (job, &error) && find_key (key, &found, &error)
      && conifer_settings_set (job->typed, found, value != NULL ? value : "", CONIFER_ORIGIN_TYPED, &error)) {
    forget_results (job);
    if (conifer_setting_info (found)->stale == CONIFER_STALE_SCAN && !job->from_memory)
      g_clear_pointer (&job->dataset, conifer_dataset_unref);
  }
  return conclude (job, error);
}

static const ConiferSetup *operator_setup (ConiferJob *job, GError **error) {
  if (job->operator_setup == NULL && !has_scan (job))
    job->operator_setup = conifer_operator_setup (job->typed, NULL, NULL, error);
  else if (job->operator_setup == NULL && open_dataset (job, error))
    job->operator_setup =
        conifer_operator_setup_for_scan (job->dataset, job->project->settings, NULL, NULL, error);
  return job->operator_setup;
}

static const ConiferSetup *present_setup (ConiferJob *job, GError **error) {
  if (!has_scan (job))
    return operator_setup (job, error);
  if (job->run != NULL) {
    g_clear_pointer (&job->setup, conifer_setup_unref);
    job->setup = conifer_run_dup_setup (job->run);
  }
  if (job->setup == NULL && open_dataset (job, error))
    job->setup =
        conifer_dataset_resolve (job->dataset, job->project->settings, CONIFER_RESOLVE_MEASURE, NULL, error);
  return job->setup;
}

const char *conifer_job_get (ConiferJob *job, const char *key) {
  GError *error = NULL;
  ConiferKey found = 0;
  const ConiferSetup *setup = find_key (key, &found, &error) ? present_setup (job, &error) : NULL;
  conclude (job, error);
  if (setup == NULL)
    return NULL;
  const char *text = conifer_settings_text (setup->settings, found);
  return text != NULL ? text : "";
}

int conifer_job_get_sizes (ConiferJob *job, int projections[3], int volume[3]) {
  GError *error = NULL;
  const ConiferSetup *setup = job->run != NULL ? present_setup (job, &error) : operator_setup (job, &error);
  if (setup != NULL && projections != NULL) {
    projections[0] = setup->geometry->columns;
    projections[1] = setup->geometry->rows;
    projections[2] = setup->geometry->n_views;
  }
  if (setup != NULL && volume != NULL)
    memcpy (volume, setup->grid.size, sizeof setup->grid.size);
  return conclude (job, error);
}

/* One step at a time, so that the callback sees the volume of the iteration that it is told of. */
static ConiferRunState follow_run (ConiferJob *job, ConiferIterationFunc callback, void *data) {
  for (;;) {
    conifer_run_wait (job->run, NULL, NULL);
    ConiferRunState state = conifer_run_status (job->run).state;
    for (ConiferIteration iteration; callback != NULL && conifer_run_pop_iteration (job->run, &iteration);)
      if (callback (job, iteration.number, iteration.objective, data) != 0)
        return state;
    if (state != CONIFER_RUN_PAUSED)
      return state;
    conifer_run_step (job->run);
  }
}

int conifer_job_run (ConiferJob *job, ConiferIterationFunc callback, void *data) {
  GError *error = NULL;
  if (!require_idle (job, &error) || !open_dataset (job, &error))
    return conclude (job, error);
  g_clear_pointer (&job->run, conifer_run_unref);
  job->run = conifer_run_new (job->dataset, job->project, &(ConiferRunOptions){ .paused = callback != NULL });
  job->running = TRUE;
  if (follow_run (job, callback, data) == CONIFER_RUN_FAILED) {
    error = conifer_run_dup_error (job->run);
    g_clear_pointer (&job->run, conifer_run_unref);
  }
  job->running = FALSE;
  return conclude (job, error);
}

int conifer_job_read_volume (ConiferJob *job, float *volume, size_t volume_length) {
  GError *error = NULL;
  g_autoptr (ConiferResult) result =
      require (job->run != NULL, _ ("Nothing has been reconstructed with these settings"), &error)
          ? conifer_run_pin (job->run, NULL, &error)
          : NULL;
  if (result != NULL
      && require_length (volume, volume_length, conifer_grid_voxels (&result->grid), "volume", &error))
    memcpy (volume, result->voxels, volume_length * sizeof (float));
  return conclude (job, error);
}

static const ConiferSetup *setup_for_arrays (ConiferJob *job, const float *volume, size_t volume_length,
                                             const float *projections, size_t projections_length,
                                             GError **error) {
  const ConiferSetup *setup = operator_setup (job, error);
  if (setup == NULL)
    return NULL;
  const ConiferGeometry *geometry = setup->geometry;
  size_t pixels = (size_t) geometry->columns * (size_t) geometry->rows * (size_t) geometry->n_views;
  gboolean fit = require_length (volume, volume_length, conifer_grid_voxels (&setup->grid), "volume", error)
                 && require_length (projections, projections_length, pixels, "projections", error);
  return fit ? setup : NULL;
}

int conifer_job_project (ConiferJob *job, const float *volume, size_t volume_length, float *projections,
                         size_t projections_length) {
  GError *error = NULL;
  const ConiferSetup *setup =
      setup_for_arrays (job, volume, volume_length, projections, projections_length, &error);
  if (setup != NULL)
    conifer_operator_apply (setup, CONIFER_PROJECT, volume, projections, &error);
  return conclude (job, error);
}

int conifer_job_backproject (ConiferJob *job, const float *projections, size_t projections_length,
                             float *volume, size_t volume_length) {
  GError *error = NULL;
  const ConiferSetup *setup =
      setup_for_arrays (job, volume, volume_length, projections, projections_length, &error);
  if (setup != NULL)
    conifer_operator_apply (setup, CONIFER_BACKPROJECT, projections, volume, &error);
  return conclude (job, error);
}
