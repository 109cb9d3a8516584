#include "app/quality/judge.h"

#include "app/support/latest-task.h"
#include "app/support/signals.h"

#include <glib/gi18n.h>

typedef struct {
  guint run_number;
  int iteration;
  ConiferAssessment found;
} Finding;

typedef struct {
  ConiferDataset *dataset;
  ConiferSettings *settings;
  ConiferAssess wanted;
  Finding finding;
} Request;

struct _ConiferJudge {
  GObject parent_instance;
  const ConiferModels *models;
  GArray *findings; /* the latest last */
  ConiferLatestTask *task;
  ConiferAssess wanted;
  const char *stage;
  GError *problem;
};

G_DEFINE_FINAL_TYPE (ConiferJudge, conifer_judge, G_TYPE_OBJECT)

static guint changed_signal;

/* `own` is the user's settings that made it. */
static void add_entrant (ConiferJudge *self, GArray *entrants, ConiferEntrant entrant,
                         const ConiferSettings *own) {
  if (!entrant.settings || !own)
    return;
  entrant.of_open_scan = conifer_settings_stale (own, conifer_document_get_settings (self->models->document))
                         < CONIFER_STALE_SCAN;
  for (guint i = 0; i < self->findings->len; i++) {
    const Finding *finding = &g_array_index (self->findings, Finding, i);
    if (finding->run_number == entrant.run_number && finding->iteration == entrant.iteration)
      entrant.found = finding->found;
  }
  g_array_append_val (entrants, entrant);
}

GArray *conifer_judge_dup_entrants (ConiferJudge *self) {
  GArray *entrants = g_array_new (FALSE, FALSE, sizeof (ConiferEntrant));
  if (!conifer_document_has_scan (self->models->document))
    return entrants;
  const ConiferSnapshot *current = conifer_reconstruction_get_snapshot (self->models->reconstruction);
  if (current)
    add_entrant (self, entrants,
                 (ConiferEntrant){ NULL, current->run_number, current->iteration, current->settings },
                 conifer_reconstruction_get_settings (self->models->reconstruction));
  const GPtrArray *pins = conifer_pins_get_all (self->models->pins);
  for (guint i = 0; i < pins->len; i++) {
    const ConiferPin *pin = g_ptr_array_index (pins, i);
    add_entrant (self, entrants,
                 (ConiferEntrant){ pin, pin->run_number,
                                   pin->result ? pin->result->iteration : pin->snapshot->iteration,
                                   pin->result ? pin->result->settings : pin->snapshot->settings },
                 pin->settings);
  }
  return entrants;
}

static void request_free (gpointer data) {
  Request *request = data;
  conifer_settings_free (request->settings);
  conifer_dataset_unref (request->dataset);
  g_free (request);
}

static gboolean assess (gpointer data, const ConiferMonitor *monitor, GError **error) {
  Request *request = data;
  return conifer_assess (request->dataset, request->settings, request->finding.iteration, request->wanted,
                         &request->finding.found, monitor, error);
}

/* A result that is still changing would be overtaken at every turn. */
static void take_next (ConiferJudge *self) {
  ConiferDataset *dataset = conifer_document_get_dataset (self->models->document);
  gboolean changing = conifer_reconstruction_is_working (self->models->reconstruction);
  g_autoptr (GArray) entrants = conifer_judge_dup_entrants (self);
  self->stage = NULL;
  for (guint i = 0; dataset && i < entrants->len && !self->stage; i++) {
    const ConiferEntrant *entrant = &g_array_index (entrants, ConiferEntrant, i);
    if (!entrant->of_open_scan || !(self->wanted & ~entrant->found.known) || (changing && !entrant->pin))
      continue;
    Request request = { conifer_dataset_ref (dataset),
                        conifer_settings_copy (entrant->settings),
                        self->wanted,
                        { entrant->run_number, entrant->iteration, entrant->found } };
    conifer_latest_task_replace (self->task, g_memdup2 (&request, sizeof request));
    self->stage = _ ("Preparing");
  }
  self->wanted = self->stage ? self->wanted : 0;
  g_signal_emit (self, changed_signal, 0);
}

static void on_assessed (gpointer owner, gpointer data, const GError *error) {
  ConiferJudge *self = owner;
  if (error) {
    self->problem = g_error_copy (error);
    self->wanted = 0;
  } else
    g_array_append_val (self->findings, ((Request *) data)->finding);
  take_next (self);
}

static void on_progress (gpointer owner, const char *stage, double fraction) {
  ConiferJudge *self = owner;
  if (!stage || !self->stage || stage == self->stage)
    return;
  self->stage = stage;
  g_signal_emit (self, changed_signal, 0);
}

void conifer_judge_start (ConiferJudge *self, ConiferAssess wanted) {
  g_clear_error (&self->problem);
  self->wanted |= wanted;
  if (!self->stage)
    take_next (self);
}

void conifer_judge_cancel (ConiferJudge *self) {
  conifer_latest_task_cancel (self->task);
  g_clear_error (&self->problem);
  self->wanted = 0;
  take_next (self);
}

const char *conifer_judge_get_stage (ConiferJudge *self) {
  return self->stage;
}

const GError *conifer_judge_get_problem (ConiferJudge *self) {
  return self->problem;
}

ConiferJudge *conifer_judge_new (const ConiferModels *models) {
  ConiferJudge *self = g_object_new (CONIFER_TYPE_JUDGE, NULL);
  self->models = models;
  conifer_listen (models->document, "opened", conifer_judge_cancel, self);
  return self;
}

static void conifer_judge_finalize (GObject *object) {
  ConiferJudge *self = CONIFER_JUDGE (object);
  conifer_latest_task_free (self->task);
  g_array_unref (self->findings);
  g_clear_error (&self->problem);
  G_OBJECT_CLASS (conifer_judge_parent_class)->finalize (object);
}

static void conifer_judge_class_init (ConiferJudgeClass *klass) {
  G_OBJECT_CLASS (klass)->finalize = conifer_judge_finalize;
  changed_signal = conifer_signal_new (klass, "changed", G_TYPE_NONE);
}

static void conifer_judge_init (ConiferJudge *self) {
  static const ConiferTaskKind assessing = { assess, on_assessed, request_free, on_progress };
  self->task = conifer_latest_task_new (&assessing, self);
  self->findings = g_array_new (FALSE, FALSE, sizeof (Finding));
}
