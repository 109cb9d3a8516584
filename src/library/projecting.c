/* The projector and its transpose on the caller's arrays, and the line integrals that it is to match. */
#include "library/job.h"

#include "run/planned-operator.h"
#include "run/workspace.h"
#include "setup/planning.h"

#include <glib/gi18n-lib.h>

typedef struct {
  ConiferDirection direction;
  const float *volume, *projections;
  size_t volume_length, projections_length;
} Call;

static gboolean require_projections (const ConiferSetup *setup, const float *projections, size_t length,
                                     GError **error) {
  const ConiferGeometry *scan = setup->geometry;
  return conifer_require_length (projections, length,
                                 (size_t) scan->columns * (size_t) scan->rows * (size_t) scan->n_views,
                                 "projections", error);
}

static gboolean check_arrays (const ConiferSetup *setup, const Call *call, GError **error) {
  guintptr volume = (guintptr) call->volume, projections = (guintptr) call->projections;
  return conifer_require_length (call->volume, call->volume_length, conifer_grid_voxels (&setup->grid),
                                 "volume", error)
         && require_projections (setup, call->projections, call->projections_length, error)
         && conifer_require (volume + call->volume_length * sizeof (float) <= projections
                                 || projections + call->projections_length * sizeof (float) <= volume,
                             _ ("The volume and the projections share memory"), error);
}

static ConiferPlannedOperator *operator_for (ConiferJob *job, int card, GError **error) {
  for (guint i = 0; i < job->operators->len; i++)
    if (conifer_planned_operator_get_card (job->operators->pdata[i]) == card)
      return job->operators->pdata[i];
  ConiferPlannedOperator *made =
      conifer_planned_operator_new (job->operator_setup, card, job->monitor.cancellable, error);
  if (made != NULL)
    g_ptr_array_add (job->operators, made);
  return made;
}

static int apply (ConiferJob *job, int card, void *stream, Call call) {
  GError *error = NULL;
  g_auto (ConiferCurrentCard) current = conifer_job_note_card (job);
  const ConiferSetup *setup = conifer_job_operator_setup (job, &error);
  ConiferPlannedOperator *planned = setup != NULL && check_arrays (setup, &call, &error)
                                        ? operator_for (job, MAX (card, CONIFER_HOST), &error)
                                        : NULL;
  /* An engine keeps its first error, so the next call starts afresh. */
  if (planned != NULL
      && !conifer_planned_operator_apply (planned, call.direction, (float *) call.volume,
                                          (float *) call.projections, stream, &error))
    g_ptr_array_remove (job->operators, planned);
  return conifer_job_conclude (job, error);
}

int conifer_job_project_on (ConiferJob *job, int card, void *stream, const float *volume,
                            size_t volume_length, float *projections, size_t projections_length) {
  return apply (job, card, stream,
                (Call){ CONIFER_PROJECT, volume, projections, volume_length, projections_length });
}

int conifer_job_backproject_on (ConiferJob *job, int card, void *stream, const float *projections,
                                size_t projections_length, float *volume, size_t volume_length) {
  return apply (job, card, stream,
                (Call){ CONIFER_BACKPROJECT, volume, projections, volume_length, projections_length });
}

int conifer_job_project (ConiferJob *job, const float *volume, size_t volume_length, float *projections,
                         size_t projections_length) {
  return conifer_job_project_on (job, CONIFER_HOST, NULL, volume, volume_length, projections,
                                 projections_length);
}

int conifer_job_backproject (ConiferJob *job, const float *projections, size_t projections_length,
                             float *volume, size_t volume_length) {
  return conifer_job_backproject_on (job, CONIFER_HOST, NULL, projections, projections_length, volume,
                                     volume_length);
}

int conifer_job_finish (ConiferJob *job) {
  GError *error = NULL;
  g_auto (ConiferCurrentCard) current = conifer_job_note_card (job);
  for (guint i = 0; i < job->operators->len && error == NULL; i++)
    conifer_planned_operator_finish (job->operators->pdata[i], &error);
  return conifer_job_conclude (job, error);
}

static gboolean read_projections (ConiferJob *job, float *projections, size_t length, GError **error) {
  const ConiferSetup *used =
      conifer_job_open_dataset (job, error) ? conifer_job_present_setup (job, error) : NULL;
  if (used == NULL || !require_projections (used, projections, length, error))
    return FALSE;
  /* A run's plan has no projections, or far more than them. */
  g_autoptr (ConiferSetup) setup = conifer_setup_new (conifer_settings_copy (used->settings));
  setup->geometry = conifer_geometry_ref (used->geometry);
  setup->grid = used->grid;
  setup->preparation = conifer_preparation_ref (used->preparation);
  g_autoptr (ConiferWorkspace) workspace =
      conifer_setup_plan (setup, &(ConiferPurpose){ .needs = { 1, 1 }, .must_fit = TRUE }, error)
          ? conifer_workspace_new (setup, (ConiferEngineOptions){ 0 }, &job->monitor, error)
          : NULL;
  return workspace != NULL && conifer_array_get_values (workspace->measured, projections, error);
}

int conifer_job_read_projections (ConiferJob *job, float *projections, size_t projections_length) {
  GError *error = NULL;
  g_auto (ConiferCurrentCard) current = conifer_job_note_card (job);
  read_projections (job, projections, projections_length, &error);
  return conifer_job_conclude (job, error);
}
