#include "app/learning/learning-bar.h"

#include "app/learning/learner.h"
#include "app/support/latest-task.h"
#include "app/support/toast.h"
#include "app/support/widgets.h"

struct _ConiferLearningBar {
  GtkBox parent_instance;
  GtkWidget *start, *cancel;
  GtkProgressBar *progress;
  const ConiferModels *models;
  ConiferLatestTask *task;
  gboolean is_offered;
};

G_DEFINE_FINAL_TYPE (ConiferLearningBar, conifer_learning_bar, GTK_TYPE_BOX)

typedef struct {
  ConiferProject *project;
  ConiferSetup *setup;
  ConiferPin pin;
} Request;

static void request_free (gpointer data) {
  Request *request = data;
  conifer_project_free (request->project);
  conifer_setup_unref (request->setup);
  conifer_settings_free (request->pin.settings);
  conifer_snapshot_unref (request->pin.snapshot);
  conifer_result_unref (request->pin.result);
  g_free (request);
}

static gboolean learn_in_thread (gpointer data, const ConiferMonitor *monitor, GError **error) {
  Request *request = data;
  ConiferPin *pin = &request->pin;
  if (!conifer_learner_run (request->project, &pin->result, monitor, error))
    return FALSE;
  if (pin->result == NULL)
    return TRUE;
  pin->result->settings = conifer_settings_copy (request->setup->settings);
  pin->snapshot =
      conifer_result_snapshot (pin->result, &(ConiferSnapshotRequest){ .position = { -1, -1, -1 } }, error);
  return pin->snapshot != NULL;
}

static gboolean has_mbir_at_rest (ConiferReconstruction *reconstruction) {
  ConiferRunStatus status = conifer_reconstruction_get_status (reconstruction);
  const ConiferSettings *settings = conifer_reconstruction_get_settings (reconstruction);
  return status.has_volume && status.iteration > 0
         && (status.state == CONIFER_RUN_FINISHED || status.state == CONIFER_RUN_STOPPED) && settings != NULL
         && conifer_settings_is (settings, CONIFER_KEY_METHOD, "mbir");
}

static void refresh (ConiferLearningBar *self) {
  gboolean busy = conifer_latest_task_is_busy (self->task);
  self->is_offered = has_mbir_at_rest (self->models->reconstruction)
                     && (self->is_offered || conifer_learner_is_installed ());
  gtk_widget_set_visible (GTK_WIDGET (self), busy || self->is_offered);
  gtk_widget_set_visible (self->start, !busy);
  gtk_widget_set_visible (GTK_WIDGET (self->progress), busy);
  gtk_widget_set_visible (self->cancel, busy);
}

static void on_progress (gpointer owner, const char *stage, double fraction) {
  ConiferLearningBar *self = owner;
  gtk_progress_bar_set_text (self->progress, stage ? stage : _ ("Starting"));
  if (fraction >= 0)
    gtk_progress_bar_set_fraction (self->progress, fraction);
  else
    gtk_progress_bar_pulse (self->progress);
}

static void add_pin (ConiferLearningBar *self, ConiferPin pin) {
  /* Volumes are told apart by their run's number, and runs count up from 1. */
  static guint unused_run_number = G_MAXUINT;
  pin.run_number = unused_run_number--;
  pin.label = g_strdup (_ ("MBIR · self-trained denoiser"));
  conifer_pins_choose (self->models->pins, conifer_pins_add (self->models->pins, pin));
  conifer_toast (GTK_WIDGET (self),
                 _ ("The denoiser predicts the held-back views better. Its volume is pinned."));
}

static void on_done (gpointer owner, gpointer data, const GError *error) {
  ConiferLearningBar *self = owner;
  Request *request = data;
  if (error != NULL) {
    conifer_toast_error (GTK_WIDGET (self), error);
  } else if (request->pin.result == NULL) {
    conifer_toast (GTK_WIDGET (self),
                   _ ("The denoiser predicts the held-back views no better, so MBIR’s volume stands."));
  } else {
    add_pin (self, request->pin);
    request->pin = (ConiferPin){ 0 };
  }
  refresh (self);
}

static void start (ConiferLearningBar *self) {
  ConiferReconstruction *reconstruction = self->models->reconstruction;
  ConiferRun *run = conifer_reconstruction_get_run (reconstruction);
  Request request = { conifer_run_dup_project (run),
                      conifer_run_dup_setup (run),
                      { .settings =
                            conifer_settings_copy (conifer_reconstruction_get_settings (reconstruction)) } };
  conifer_latest_task_submit (self->task, g_memdup2 (&request, sizeof request));
  on_progress (self, NULL, 0);
  refresh (self);
}

static void cancel (ConiferLearningBar *self) {
  conifer_latest_task_cancel (self->task);
  refresh (self);
}

GtkWidget *conifer_learning_bar_new (const ConiferModels *models) {
  ConiferLearningBar *self =
      g_object_new (CONIFER_TYPE_LEARNING_BAR, "spacing", 6, "margin-top", 4, "visible", FALSE, NULL);
  self->models = models;
  conifer_listen (models->reconstruction, "changed", refresh, self);
  conifer_listen (models->document, "opened", cancel, self);
  return GTK_WIDGET (self);
}

static void conifer_learning_bar_dispose (GObject *object) {
  ConiferLearningBar *self = CONIFER_LEARNING_BAR (object);
  g_clear_pointer (&self->task, conifer_latest_task_free);
  G_OBJECT_CLASS (conifer_learning_bar_parent_class)->dispose (object);
}

static void conifer_learning_bar_class_init (ConiferLearningBarClass *klass) {
  G_OBJECT_CLASS (klass)->dispose = conifer_learning_bar_dispose;
}

static void conifer_learning_bar_init (ConiferLearningBar *self) {
  static const ConiferTaskKind learning = { learn_in_thread, on_done, request_free, on_progress };
  self->task = conifer_latest_task_new (&learning, self);
  self->start = g_object_new (
      GTK_TYPE_BUTTON, "label", _ ("Train a Denoiser"), "hexpand", TRUE, "tooltip-text",
      _ ("Train a network on this scan alone, and pin its volume if it beats MBIR on held-back views"), NULL);
  self->progress = g_object_new (GTK_TYPE_PROGRESS_BAR, "show-text", TRUE, "ellipsize", PANGO_ELLIPSIZE_END,
                                 "hexpand", TRUE, "valign", GTK_ALIGN_CENTER, NULL);
  conifer_widget_set_name (GTK_WIDGET (self->progress), _ ("Training the denoiser"));
  self->cancel = conifer_icon_button_new ("process-stop-symbolic", _ ("Stop Training"), NULL, NULL);
  gtk_box_append (GTK_BOX (self), self->start);
  gtk_box_append (GTK_BOX (self), GTK_WIDGET (self->progress));
  gtk_box_append (GTK_BOX (self), self->cancel);
  conifer_listen (self->start, "clicked", start, self);
  conifer_listen (self->cancel, "clicked", cancel, self);
}
