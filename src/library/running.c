/* Reconstructing, and what a run leaves. */
#include "library/job.h"

#include "base/error.h"
#include "base/setting-error.h"
#include "run/report.h"
#include "volume/output.h"
#include "volume/result-file.h"

#include <glib/gi18n-lib.h>
#include <string.h>

struct ConiferVolume {
  ConiferResult *result;
};

static gboolean call_denoiser (const float *noisy, float *clean, const int size[3], int card,
                               double noise_per_mm, void *data, GError **error) {
  const ConiferJob *job = data;
  return conifer_require (job->denoise (noisy, clean, size, card, noise_per_mm, job->denoise_data) == 0,
                          _ ("The denoiser failed"), error);
}

int conifer_job_set_denoiser (ConiferJob *job, ConiferDenoiseFunc denoise, void *data, int on_host) {
  GError *error = NULL;
  if (conifer_job_require_idle (job, &error)) {
    conifer_job_forget_results (job);
    job->denoise = denoise;
    job->denoise_data = data;
    job->prior = conifer_denoiser_prior (call_denoiser, job, on_host);
  }
  return conifer_job_conclude (job, error);
}

static gboolean check_suits_denoiser (const ConiferSettings *settings, GError **error) {
  if (!conifer_settings_is (settings, CONIFER_KEY_METHOD, "mbir"))
    return conifer_set_setting_error (error, "method", _ ("only mbir takes a denoiser"));
  if (conifer_settings_origin (settings, CONIFER_KEY_PRIOR) == CONIFER_ORIGIN_TYPED)
    return conifer_set_setting_error (error, "prior",
                                      _ ("the denoiser is the prior, so give only one of them"));
  return conifer_settings_text (settings, CONIFER_KEY_CHECKPOINT) == NULL
         || conifer_set_setting_error (error, "checkpoint", _ ("it cannot record a denoiser"));
}

/* One step at a time, so that the callback sees the volume of the iteration that it is told of. */
static gboolean follow_run (ConiferJob *job, ConiferIterationFunc callback, void *data, GError **error) {
  for (;;) {
    if (!conifer_run_wait (job->run, &job->monitor, error))
      return FALSE;
    ConiferRunState state = conifer_run_status (job->run).state;
    for (ConiferIteration iteration; callback != NULL && conifer_run_pop_iteration (job->run, &iteration);)
      if (callback (job, iteration.number, iteration.objective, data) != 0)
        return TRUE;
    if (state != CONIFER_RUN_PAUSED)
      return TRUE;
    conifer_run_step (job->run);
  }
}

int conifer_job_run (ConiferJob *job, ConiferIterationFunc callback, void *data) {
  GError *error = NULL;
  if (!conifer_job_require_idle (job, &error))
    return conifer_job_conclude (job, error);
  conifer_job_forget_results (job);
  if (!conifer_job_open_dataset (job, &error)
      || (job->denoise != NULL && !check_suits_denoiser (job->project->settings, &error)))
    return conifer_job_conclude (job, error);
  job->run = conifer_run_new (job->dataset, job->project,
                              &(ConiferRunOptions){ .own_prior = job->denoise ? &job->prior.parent : NULL,
                                                    .paused = callback != NULL });
  job->running = TRUE;
  if (!follow_run (job, callback, data, &error))
    g_clear_pointer (&job->run, conifer_run_unref);
  job->running = FALSE;
  return conifer_job_conclude (job, error);
}

static gboolean require_run (const ConiferJob *job, GError **error) {
  return conifer_require (job->run != NULL, _ ("Nothing has been reconstructed with these settings"), error);
}

static ConiferResult *gather (ConiferJob *job, GError **error) {
  return require_run (job, error) ? conifer_run_pin (job->run, &job->monitor, error) : NULL;
}

int conifer_job_read_volume (ConiferJob *job, float *volume, size_t volume_length) {
  GError *error = NULL;
  g_autoptr (ConiferResult) result = gather (job, &error);
  if (result != NULL
      && conifer_require_length (volume, volume_length, conifer_grid_voxels (&result->grid), "volume",
                                 &error))
    memcpy (volume, result->voxels, volume_length * sizeof (float));
  return conifer_job_conclude (job, error);
}

const float *conifer_job_borrow_volume (ConiferJob *job, int *card) {
  GError *error = NULL;
  ConiferLoan loan =
      job->run != NULL ? conifer_run_lend_image (job->run) : (ConiferLoan){ NULL, CONIFER_HOST };
  if (loan.values == NULL) {
    g_autoptr (ConiferResult) fresh = gather (job, &error);
    /* An earlier loan of the same volume must stay valid. */
    if (fresh != NULL && (job->gathered == NULL || job->gathered->iteration != fresh->iteration)) {
      conifer_result_unref (job->gathered);
      job->gathered = conifer_result_ref (fresh);
    }
    loan.values = fresh != NULL ? job->gathered->voxels : NULL;
  }
  *card = loan.card;
  conifer_job_conclude (job, error);
  return loan.values;
}

static char *report_on_scan (ConiferJob *job, GError **error) {
  g_auto (ConiferCurrentCard) card = conifer_job_note_card (job);
  ConiferSetup *setup = conifer_job_require_idle (job, error) && conifer_job_open_dataset (job, error)
                            ? conifer_dataset_resolve (job->dataset, job->project->settings,
                                                       CONIFER_RESOLVE_CHECK, &job->monitor, error)
                            : NULL;
  if (setup == NULL)
    return NULL;
  g_clear_pointer (&job->setup, conifer_setup_unref);
  job->setup = setup;
  return conifer_report_of_setup (job->dataset, setup);
}

const char *conifer_job_get_report (ConiferJob *job) {
  GError *error = NULL;
  g_free (job->report);
  job->report = job->run ? conifer_report_of_run (job->dataset, job->run) : report_on_scan (job, &error);
  conifer_job_conclude (job, error);
  return job->report;
}

ConiferVolume *conifer_job_keep_volume (ConiferJob *job) {
  GError *error = NULL;
  ConiferVolume volume = { gather (job, &error) };
  if (volume.result != NULL) /* nothing in a project stands for an array or a denoiser */
    volume.result->stands_alone = job->from_memory || job->denoise != NULL;
  conifer_job_conclude (job, error);
  return volume.result != NULL ? g_memdup2 (&volume, sizeof volume) : NULL;
}

float *conifer_volume_get_values (ConiferVolume *volume) {
  return volume->result->voxels;
}

void conifer_volume_free (ConiferVolume *volume) {
  if (volume != NULL)
    conifer_result_unref (volume->result);
  g_free (volume);
}

static gboolean require_path (const char *path, GError **error) {
  return conifer_require (path != NULL && path[0] != '\0', _ ("The path is empty"), error);
}

int conifer_job_check_output (ConiferJob *job, const char *path, int flags) {
  GError *error = NULL;
  if (require_path (path, &error) && conifer_job_open_dataset (job, &error))
    conifer_output_check ((ConiferDestination){ path, (flags & CONIFER_SAVE_OVERWRITE) != 0 }, job->dataset,
                          job->project, &error);
  return conifer_job_conclude (job, error);
}

int conifer_job_save_volume (ConiferJob *job, const ConiferVolume *volume, const char *path, int flags) {
  GError *error = NULL;
  ConiferResult saved = *volume->result;
  saved.stands_alone |= (flags & CONIFER_SAVE_ALONE) != 0;
  g_autoptr (ConiferSettings) output = conifer_settings_copy (saved.settings);
  conifer_settings_overlay (output, job->typed);
  if (require_path (path, &error))
    conifer_result_save (&saved, (ConiferDestination){ path, (flags & CONIFER_SAVE_OVERWRITE) != 0 }, output,
                         &job->monitor, &error);
  return conifer_job_conclude (job, error);
}
