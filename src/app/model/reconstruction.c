#include "app/model/reconstruction.h"

#include "app/model/preferences.h"
#include "app/model/run-news.h"
#include "app/support/latest-task.h"
#include "app/support/signals.h"
#include "base/error.h"
#include "device/host.h"

#include <glib/gi18n.h>

enum { CHANGED, FDK_MADE, ENDED, FAILED, N_SIGNALS };

/* An FDK, or a solve that still runs, is worth keeping after this much work. A lower bar would pin a volume
 * at every halt of a slider. */
static const double worth_keeping_seconds = 5;

struct _ConiferReconstruction {
  GObject parent_instance;
  ConiferDocument *document;
  ConiferRun *run;
  ConiferSettings *given;
  ConiferRunStatus status;
  GHashTable *saved; /* a set of volume_key () */
  ConiferSnapshotRequest request;
  ConiferSnapshot *snapshot;
  ConiferTimeline timeline;
  ConiferLatestTask *retirer; /* frees the last run, whose memory the next one needs */
  ConiferResult *start;
  char *last_complaint;
  guint fdk_run_number; /* of the last "fdk-made" */
  gboolean wanted;      /* a run is to start when it can */
  gboolean wants_rest;  /* and to pause at its first image */
  gboolean at_stake, may_replace;
  gboolean held;
  gboolean scan_replaced; /* since the run began */
};

G_DEFINE_FINAL_TYPE (ConiferReconstruction, conifer_reconstruction, G_TYPE_OBJECT)

static guint signals[N_SIGNALS];

static void emit (ConiferReconstruction *self, int signal) {
  g_signal_emit (self, signals[signal], 0);
}

static void give_settings (ConiferReconstruction *self) {
  g_clear_pointer (&self->given, conifer_settings_free);
  self->given = conifer_settings_copy (conifer_document_get_settings (self->document));
}

static void take_snapshot (ConiferReconstruction *self) {
  g_autoptr (ConiferSnapshot) snapshot = conifer_run_take_snapshot (self->run);
  if (!snapshot || snapshot->run_number < self->status.run_number)
    return;
  guint mebibytes = 0;
  g_object_get (conifer_preferences_get (), "timeline-mebibytes", &mebibytes, NULL);
  conifer_timeline_add_picture (&self->timeline, snapshot, (size_t) mebibytes << 20);
  g_clear_pointer (&self->snapshot, conifer_snapshot_unref);
  self->snapshot = g_steal_pointer (&snapshot);
}

static void announce_fdk (ConiferReconstruction *self) {
  ConiferRunState state = self->status.state;
  gboolean is_fdk =
      self->snapshot && self->snapshot->run_number == self->status.run_number && self->snapshot->is_fdk;
  gboolean comes_to_rest = self->held || conifer_settings_is (self->given, CONIFER_KEY_METHOD, "fdk");
  if (self->fdk_run_number == self->status.run_number
      || (comes_to_rest && state != CONIFER_RUN_PAUSED && state != CONIFER_RUN_FINISHED))
    return;
  if (is_fdk) {
    self->fdk_run_number = self->status.run_number;
    emit (self, FDK_MADE);
  } else if (self->snapshot && self->snapshot->run_number == self->status.run_number) {
    conifer_reconstruction_release (self);
  }
}

static void complain (ConiferReconstruction *self) {
  g_autoptr (GError) error = conifer_run_dup_error (self->run);
  gboolean is_new = error && g_strcmp0 (error->message, self->last_complaint) != 0;
  g_free (self->last_complaint);
  self->last_complaint = error ? g_strdup (error->message) : NULL;
  /* What a device held when it failed is not to be saved or pinned. */
  if (self->status.state == CONIFER_RUN_FAILED
      && g_error_matches (error, CONIFER_ERROR, CONIFER_ERROR_DEVICE))
    self->status.has_volume = FALSE;
  if (is_new)
    g_signal_emit (self, signals[FAILED], 0, error);
}

static void on_news (ConiferReconstruction *self) {
  if (!self->run)
    return;
  ConiferRunState before = self->status.state;
  self->status = conifer_run_status (self->run);
  conifer_timeline_take_steps (&self->timeline, self->run);
  take_snapshot (self);
  announce_fdk (self);
  complain (self);
  emit (self, CHANGED);
  if (self->status.state == CONIFER_RUN_FINISHED && before != CONIFER_RUN_FINISHED)
    emit (self, ENDED);
}

gboolean conifer_volume_is_easily_kept (const ConiferGrid *grid) {
  return conifer_grid_voxels (grid) * sizeof (float) < conifer_host_total_bytes () / 8;
}

static gboolean has_room_for_a_copy (const ConiferSetup *setup) {
  return conifer_grid_voxels (&setup->grid) <= (size_t) 512 * 512 * 512
         || (conifer_volume_is_easily_kept (&setup->grid)
             && setup->host_bytes < conifer_host_total_bytes () / 2);
}

static void launch (ConiferReconstruction *self, const ConiferSetup *setup) {
  g_autoptr (ConiferProject) project = conifer_document_dup_project (self->document);
  g_autoptr (ConiferResult) start = g_steal_pointer (&self->start);
  self->wanted = self->scan_replaced = FALSE;
  self->held =
      !start && !self->wants_rest && !conifer_settings_is (setup->settings, CONIFER_KEY_METHOD, "fdk")
      && !conifer_settings_is (setup->settings, CONIFER_KEY_START, "zero") && has_room_for_a_copy (setup);
  give_settings (self);
  g_clear_pointer (&self->last_complaint, g_free);
  self->run = conifer_run_new (conifer_document_get_dataset (self->document), project,
                               &(ConiferRunOptions){ .notify = conifer_run_news_notify,
                                                     .data = conifer_run_news_get (),
                                                     .snapshots = &self->request,
                                                     .start = start,
                                                     .paused = self->held || self->wants_rest });
  self->status = conifer_run_status (self->run);
  self->status.state = CONIFER_RUN_PREPARING;
  conifer_timeline_restart (&self->timeline, self->status.run_number);
}

static void retire_run (ConiferReconstruction *self) {
  if (!self->run)
    return;
  conifer_run_stop (self->run);
  conifer_latest_task_submit (self->retirer, g_memdup2 (&self->run, sizeof (ConiferRun *)));
  self->run = NULL;
  self->held = FALSE;
  self->status = (ConiferRunStatus){ .state = CONIFER_RUN_STOPPED };
}

/* The demonstration's sliders would make a pin at every step, so there only another method counts. */
static gboolean would_lose_work (ConiferReconstruction *self) {
  return conifer_reconstruction_holds_work (self)
         && (!conifer_document_is_simulated (self->document)
             || conifer_settings_differ (self->given, conifer_document_get_settings (self->document),
                                         CONIFER_KEY_METHOD));
}

static void want_run (ConiferReconstruction *self, const ConiferResult *from, gboolean at_rest) {
  conifer_free_in_background (self->start, (GDestroyNotify) conifer_result_unref);
  self->start = from ? conifer_result_ref (from) : NULL;
  self->wanted = TRUE;
  self->at_stake = FALSE;
  self->wants_rest = at_rest;
  self->may_replace = FALSE;
}

/* A run that cannot start leaves the last one's volume alone. */
static void try_to_start (ConiferReconstruction *self) {
  ConiferOutlook *outlook = conifer_document_get_outlook (self->document);
  self->at_stake = FALSE;
  if (!self->wanted || conifer_document_get_loading (self->document).active
      || !conifer_outlook_is_settled (outlook))
    return;
  const GError *problem = conifer_document_get_problem (self->document);
  if (problem || !conifer_outlook_get_setup (outlook)) {
    self->wanted = FALSE;
    if (problem)
      g_signal_emit (self, signals[FAILED], 0, problem);
  } else if (!self->may_replace && would_lose_work (self)) {
    self->at_stake = TRUE;
  } else {
    retire_run (self);
    if (!conifer_latest_task_is_busy (self->retirer))
      launch (self, conifer_outlook_get_setup (outlook));
  }
  emit (self, CHANGED);
}

static void free_retired (gpointer place) {
  g_clear_pointer ((ConiferRun **) place, conifer_run_unref);
  g_free (place);
}

static gboolean retire_in_thread (gpointer place, const ConiferMonitor *monitor, GError **error) {
  g_clear_pointer ((ConiferRun **) place, conifer_run_unref);
  return TRUE;
}

static void on_retired (gpointer self, gpointer request, const GError *error) {
  try_to_start (self);
}

static void on_opened (ConiferReconstruction *self) {
  retire_run (self);
  g_clear_pointer (&self->snapshot, conifer_snapshot_unref);
  g_clear_pointer (&self->given, conifer_settings_free);
  conifer_timeline_restart (&self->timeline, self->timeline.run_number);
  emit (self, CHANGED);
}

/* A run in progress follows every edit. One that has finished follows only the tuning of its own method: any
 * other edit would cost the volume, so it waits for Reconstruct. The demonstration follows everything. */
static void on_edited (ConiferReconstruction *self) {
  self->at_stake = FALSE;
  self->scan_replaced |= !conifer_document_get_dataset (self->document);
  if (!self->run || self->wanted)
    return;
  const ConiferSettings *settings = conifer_document_get_settings (self->document);
  ConiferStale stale = conifer_settings_stale (self->given, settings);
  ConiferRunState state = self->status.state;
  gboolean follows_all = state <= CONIFER_RUN_PAUSED
                         || (state == CONIFER_RUN_FINISHED && conifer_document_is_simulated (self->document));
  gboolean tunes = stale <= CONIFER_STALE_STEP && state == CONIFER_RUN_FINISHED
                   && conifer_reconstruction_can_continue (self)
                   && !conifer_settings_differ (self->given, settings, CONIFER_KEY_METHOD);
  gboolean restarts =
      stale > CONIFER_STALE_STEP
      || (stale == CONIFER_STALE_STEP && conifer_settings_is (settings, CONIFER_KEY_METHOD, "fdk"));

  if (follows_all && (self->scan_replaced || (restarts && would_lose_work (self)))) {
    gboolean at_rest = state == CONIFER_RUN_PAUSED && !self->held;
    conifer_reconstruction_stop (self);
    want_run (self, NULL, at_rest);
  } else if (!self->scan_replaced && (follows_all || tunes)) {
    give_settings (self);
    conifer_run_steer (self->run, settings);
  }
  emit (self, CHANGED);
}

void conifer_reconstruction_start (ConiferReconstruction *self, const ConiferResult *from) {
  conifer_document_retry (self->document);
  want_run (self, from, FALSE);
  emit (self, CHANGED);
  try_to_start (self);
}

void conifer_reconstruction_replace (ConiferReconstruction *self) {
  self->wanted = self->may_replace = TRUE;
  try_to_start (self);
}

void conifer_reconstruction_withdraw (ConiferReconstruction *self) {
  self->wanted = FALSE;
  emit (self, CHANGED);
}

gboolean conifer_reconstruction_is_at_stake (ConiferReconstruction *self) {
  return self->wanted && self->at_stake;
}

static void command (ConiferReconstruction *self, void (*order) (ConiferRun *run)) {
  self->held = self->wanted = FALSE;
  if (self->run)
    order (self->run);
  emit (self, CHANGED);
}

static void catch_up (ConiferReconstruction *self) {
  give_settings (self);
  conifer_run_steer (self->run, self->given);
}

void conifer_reconstruction_pause (ConiferReconstruction *self) {
  command (self, conifer_run_pause);
}

void conifer_reconstruction_continue (ConiferReconstruction *self) {
  g_return_if_fail (conifer_reconstruction_can_continue (self));
  if (conifer_reconstruction_is_stale (self))
    catch_up (self);
  command (self, conifer_run_continue);
}

void conifer_reconstruction_step (ConiferReconstruction *self) {
  g_return_if_fail (conifer_reconstruction_can_continue (self));
  if (conifer_reconstruction_is_stale (self))
    catch_up (self);
  command (self, conifer_run_step);
}

void conifer_reconstruction_stop (ConiferReconstruction *self) {
  command (self, conifer_run_stop);
}

gboolean conifer_reconstruction_is_held (ConiferReconstruction *self) {
  return self->held;
}

void conifer_reconstruction_release (ConiferReconstruction *self) {
  if (!self->held)
    return;
  self->held = FALSE;
  self->status.state = CONIFER_RUN_SOLVING;
  conifer_run_continue (self->run);
}

void conifer_reconstruction_request_snapshots (ConiferReconstruction *self,
                                               const ConiferSnapshotRequest *request) {
  self->request = *request;
  if (self->run)
    conifer_run_request_snapshots (self->run, request);
}

ConiferRunStatus conifer_reconstruction_get_status (ConiferReconstruction *self) {
  ConiferRunStatus status = self->status;
  if (self->wanted || (self->held && status.state == CONIFER_RUN_PAUSED)) {
    status.state = CONIFER_RUN_PREPARING;
    status.stage = _ ("Starting");
    status.fraction = -1;
  }
  return status;
}

gboolean conifer_reconstruction_is_working (ConiferReconstruction *self) {
  return conifer_reconstruction_get_status (self).state <= CONIFER_RUN_SOLVING;
}

gboolean conifer_reconstruction_can_continue (ConiferReconstruction *self) {
  const ConiferSettings *settings = conifer_document_get_settings (self->document);
  return self->run && !conifer_reconstruction_is_working (self) && self->status.state != CONIFER_RUN_FAILED
         && (self->status.has_volume || self->status.state == CONIFER_RUN_PAUSED) && !self->scan_replaced
         && !conifer_settings_is (settings, CONIFER_KEY_METHOD, "fdk")
         && conifer_settings_stale (self->given, settings) <= CONIFER_STALE_STEP;
}

gboolean conifer_reconstruction_is_stale (ConiferReconstruction *self) {
  if (!self->snapshot)
    return FALSE;
  return self->snapshot->run_number != self->status.run_number
         || conifer_settings_stale (self->given, conifer_document_get_settings (self->document))
                > CONIFER_STALE_NOTHING;
}

ConiferRun *conifer_reconstruction_get_run (ConiferReconstruction *self) {
  return self->run;
}

ConiferSnapshot *conifer_reconstruction_get_snapshot (ConiferReconstruction *self) {
  return self->snapshot;
}

const ConiferSettings *conifer_reconstruction_get_settings (ConiferReconstruction *self) {
  return self->given;
}

const ConiferTimeline *conifer_reconstruction_get_timeline (ConiferReconstruction *self) {
  return &self->timeline;
}

static gpointer volume_key (guint run_number, int iteration) {
  return GSIZE_TO_POINTER ((gsize) run_number << 32 | (guint) iteration);
}

gboolean conifer_reconstruction_was_saved (ConiferReconstruction *self, guint run_number, int iteration) {
  return g_hash_table_contains (self->saved, volume_key (run_number, iteration));
}

void conifer_reconstruction_mark_saved (ConiferReconstruction *self, guint run_number, int iteration) {
  g_hash_table_add (self->saved, volume_key (run_number, iteration));
}

gboolean conifer_reconstruction_is_unsaved (ConiferReconstruction *self) {
  return self->status.has_volume
         && !conifer_reconstruction_was_saved (self, self->status.run_number, self->status.iteration);
}

gboolean conifer_reconstruction_holds_work (ConiferReconstruction *self) {
  const ConiferRunStatus *status = &self->status;
  gboolean iterated = status->iteration > 0 && !status->is_fdk,
           took_long = status->seconds >= worth_keeping_seconds;
  return conifer_reconstruction_is_unsaved (self)
         && (iterated ? took_long || status->state >= CONIFER_RUN_PAUSED
                      : took_long && status->state == CONIFER_RUN_FINISHED);
}

ConiferReconstruction *conifer_reconstruction_new (ConiferDocument *document) {
  ConiferReconstruction *self = g_object_new (CONIFER_TYPE_RECONSTRUCTION, NULL);
  self->document = g_object_ref (document);
  conifer_listen (document, "opened", on_opened, self);
  conifer_listen (document, "edited", on_edited, self);
  conifer_listen (document, "changed", try_to_start, self);
  conifer_listen (conifer_run_news_get (), "news", on_news, self);
  return self;
}

static void conifer_reconstruction_finalize (GObject *object) {
  ConiferReconstruction *self = CONIFER_RECONSTRUCTION (object);
  retire_run (self);
  conifer_latest_task_free (self->retirer);
  conifer_timeline_clear (&self->timeline);
  g_clear_pointer (&self->snapshot, conifer_snapshot_unref);
  g_clear_pointer (&self->start, conifer_result_unref);
  g_clear_pointer (&self->given, conifer_settings_free);
  g_hash_table_unref (self->saved);
  g_free (self->last_complaint);
  g_object_unref (self->document);
  G_OBJECT_CLASS (conifer_reconstruction_parent_class)->finalize (object);
}

static void conifer_reconstruction_class_init (ConiferReconstructionClass *klass) {
  G_OBJECT_CLASS (klass)->finalize = conifer_reconstruction_finalize;
  signals[CHANGED] = conifer_signal_new (klass, "changed", G_TYPE_NONE);
  signals[FDK_MADE] = conifer_signal_new (klass, "fdk-made", G_TYPE_NONE);
  signals[ENDED] = conifer_signal_new (klass, "ended", G_TYPE_NONE);
  signals[FAILED] = conifer_signal_new (klass, "failed", G_TYPE_ERROR);
}

static void conifer_reconstruction_init (ConiferReconstruction *self) {
  static const ConiferTaskKind retiring = { retire_in_thread, on_retired, free_retired };
  self->retirer = conifer_latest_task_new (&retiring, self);
  self->saved = g_hash_table_new (NULL, NULL);
  self->status.state = CONIFER_RUN_STOPPED;
  self->request = (ConiferSnapshotRequest){ .position = { -1, -1, -1 }, .host_edge = 128 };
  conifer_timeline_init (&self->timeline);
}
