#include "app/timings.h"

#include "app/support/question.h"
#include "app/support/signals.h"
#include "app/support/stall-monitor.h"
#include "base/error.h"
#include "io/writing/draft.h"

#include <glib/gi18n.h>

#define CONIFER_TYPE_TIMINGS (conifer_timings_get_type ())
G_DECLARE_FINAL_TYPE (ConiferTimings, conifer_timings, CONIFER, TIMINGS, GObject)

struct _ConiferTimings {
  GObject parent_instance;
  ConiferWindow *window;
  char *path;
  ConiferStallMonitor *monitor;
  guint shown_run, counted_run, counted_steps;
  int shown_iteration;
  gboolean painted, overwrite;
};

G_DEFINE_FINAL_TYPE (ConiferTimings, conifer_timings, G_TYPE_OBJECT)

static void write_file (ConiferTimings *self) {
  g_autoptr (GError) error = NULL;
  g_autofree char *report = conifer_stall_monitor_report (self->monitor);
  ConiferDocument *document = conifer_window_get_models (self->window)->document;
  if ((self->overwrite && !conifer_document_check_not_replaced (document, self->path, &error))
      || !conifer_draft_save (self->path, report, -1, self->overwrite, &error))
    g_printerr ("conifer: %s\n", error->message);
}

static void follow_phase (ConiferTimings *self) {
  const ConiferModels *models = conifer_window_get_models (self->window);
  const ConiferTimeline *timeline = conifer_reconstruction_get_timeline (models->reconstruction);
  ConiferRunState state = conifer_reconstruction_get_status (models->reconstruction).state;
  if (timeline->run_number != self->counted_run)
    self->counted_steps = 0;
  self->counted_run = timeline->run_number;
  for (; self->counted_steps < timeline->steps->len; self->counted_steps++)
    conifer_stall_monitor_count (self->monitor, "iterations");

  const char *work = state == CONIFER_RUN_PREPARING ? "preparing"
                     : state == CONIFER_RUN_SOLVING ? "solving"
                                                    : "at-rest";
  conifer_stall_monitor_set_phase (self->monitor, !self->painted ? "starting"
                                                  : conifer_document_get_loading (models->document).active
                                                      ? "loading"
                                                      : work);
}

static void on_replacing_answered (GObject *window, const char *response) {
  CONIFER_TIMINGS (g_object_get_data (window, "timings"))->overwrite = g_str_equal (response, "yes");
}

static void ask_if_taken (ConiferTimings *self) {
  g_autoptr (GError) error = NULL;
  if (!conifer_draft_check (self->path, self->overwrite, &error)
      && g_error_matches (error, CONIFER_ERROR, CONIFER_ERROR_FOREIGN_FILE))
    conifer_question_confirm (GTK_WIDGET (self->window), _ ("Replace It With the Timings?"), error->message,
                              _ ("_Replace"), G_CALLBACK (on_replacing_answered));
}

static void on_painted (ConiferTimings *self) {
  ConiferVolumePage *page = conifer_window_get_volume_page (self->window);
  const ConiferSnapshot *shown = conifer_volume_page_get_shown (page);
  g_autofree char *upload = NULL;
  conifer_stall_monitor_count (self->monitor, "frames");
  if (shown && gtk_widget_get_mapped (GTK_WIDGET (page))
      && (shown->run_number != self->shown_run || shown->iteration != self->shown_iteration)) {
    self->shown_run = shown->run_number;
    self->shown_iteration = shown->iteration;
    conifer_stall_monitor_count (self->monitor, "iterations-shown");
  }
  g_object_get (conifer_volume_page_get_viewer (page), "upload", &upload, NULL);
  conifer_stall_monitor_note (self->monitor, "upload", upload);
  if (!self->painted)
    ask_if_taken (self);
  self->painted = TRUE;
  follow_phase (self);
}

static void on_failed (ConiferTimings *self, const GError *error) {
  conifer_stall_monitor_note (self->monitor, "failure", error->message);
  write_file (self);
}

static void on_realized (ConiferTimings *self) {
  conifer_listen (gtk_widget_get_frame_clock (GTK_WIDGET (self->window)), "after-paint", on_painted, self);
}

void conifer_timings_attach (ConiferWindow *window, const char *path) {
  const ConiferModels *models = conifer_window_get_models (window);
  ConiferTimings *self = g_object_new (CONIFER_TYPE_TIMINGS, NULL);
  self->window = window;
  self->path = g_strdup (path);
  conifer_listen (window, "realize", on_realized, self);
  conifer_listen (window, "unrealize", write_file, self);
  conifer_listen (models->document, "changed", follow_phase, self);
  conifer_listen (models->reconstruction, "changed", follow_phase, self);
  conifer_listen (models->reconstruction, "ended", write_file, self);
  conifer_listen (models->document, "failed", on_failed, self);
  conifer_listen (models->reconstruction, "failed", on_failed, self);
  follow_phase (self);
  g_object_set_data_full (G_OBJECT (window), "timings", self, g_object_unref);
}

static void conifer_timings_finalize (GObject *object) {
  conifer_stall_monitor_free (CONIFER_TIMINGS (object)->monitor);
  g_free (CONIFER_TIMINGS (object)->path);
  G_OBJECT_CLASS (conifer_timings_parent_class)->finalize (object);
}

static void conifer_timings_class_init (ConiferTimingsClass *klass) {
  G_OBJECT_CLASS (klass)->finalize = conifer_timings_finalize;
}

static void conifer_timings_init (ConiferTimings *self) {
  self->monitor = conifer_stall_monitor_new ();
}
