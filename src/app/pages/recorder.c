#include "app/pages/recorder.h"

#include "app/model/video.h"
#include "app/support/latest-task.h"
#include "app/support/widgets.h"
#include "app/viewer/scene.h"
#include "base/error.h"

enum { FILM_RATE = 24, ITERATION_RATE = 4 };
/* In software, a running solver can outdate the 3D view faster than it sharpens. */
enum { PATIENCE_US = 5 * G_USEC_PER_SEC };

/* The video travels with the request, so that it is freed only once its worker has done. */
typedef struct {
  ConiferVideo *video;
  GdkTexture *frame; /* NULL to finish */
} Request;

/* What a recording changes on the page. */
typedef struct {
  char *maximised;
  gboolean turning, shows_crosshair;
  ConiferVec3 crosshair_mm;
  double azimuth_deg, iteration;
} Found;

struct _ConiferRecorder {
  GObject parent_instance;
  ConiferVolumePage *page;         /* NULL while idle */
  const ConiferTimeline *timeline; /* for the iterations; else NULL */
  ConiferPane pane;
  guint run_number;
  Found found;

  ConiferVideo *video;
  ConiferLatestTask *task;
  GArray *stops; /* of double: iterations, azimuths or indices of slices */
  guint n_done, tick;
  gint64 waiting_since_us; /* for the present stop's picture; 0 until a frame has begun */
};

G_DEFINE_FINAL_TYPE (ConiferRecorder, conifer_recorder, G_TYPE_OBJECT)

static guint changed_signal, ended_signal;

static ConiferViewer *viewer_of (const ConiferRecorder *self) {
  return conifer_volume_page_get_viewer (self->page);
}

static void request_free (gpointer data) {
  Request *request = data;
  g_clear_pointer (&request->video, conifer_video_free);
  g_clear_object (&request->frame);
  g_free (request);
}

static gboolean write_in_thread (gpointer data, const ConiferMonitor *monitor, GError **error) {
  Request *request = data;
  return request->frame ? conifer_video_add (request->video, request->frame, error)
                        : conifer_video_finish (request->video, monitor->cancellable, error);
}

static void submit (ConiferRecorder *self, GdkTexture *frame) {
  conifer_latest_task_submit (
      self->task, g_memdup2 (&(Request){ g_steal_pointer (&self->video), frame }, sizeof (Request)));
}

static void end (ConiferRecorder *self, const GError *error) {
  conifer_recorder_cancel (self);
  g_signal_emit (self, ended_signal, 0, error);
}

static gboolean run_has_changed (const ConiferRecorder *self) {
  return self->timeline && self->timeline->run_number != self->run_number;
}

static GdkTexture *grab (ConiferRecorder *self, GError **error) {
  GdkTexture *frame = NULL;
  const char *obstacle = _ ("The recording stopped, because its picture is not on screen");
  if (run_has_changed (self))
    obstacle = _ ("The recording stopped, because the reconstruction started again");
  else if (self->pane == CONIFER_PANE_3D && !conifer_viewer_has_3d (viewer_of (self)))
    obstacle = _ ("A turntable needs the 3D view, which this display cannot show");
  else
    frame = conifer_viewer_grab (viewer_of (self), self->pane);
  if (!frame)
    g_set_error_literal (error, CONIFER_ERROR, CONIFER_ERROR_INPUT, obstacle);
  return frame;
}

/* A run sends a slice in full once it is asked for, which a past iteration cannot. */
static gboolean picture_is_ready (ConiferRecorder *self) {
  const ConiferScene *scene = conifer_viewer_get_scene (viewer_of (self));
  gboolean awaits_slice = self->pane < CONIFER_PANE_3D && scene->slices[CONIFER_CURRENT][self->pane].coarse
                          && !(scene->volume_wanted & CONIFER_FOR_SLICES && self->n_done > 1)
                          && !conifer_convergence_get_past (conifer_volume_page_get_convergence (self->page));
  return !awaits_slice && conifer_viewer_is_sharp (viewer_of (self));
}

/* The first frame lays the page out. The 3D view then sharpens in parts, so that the window keeps answering.
 */
static gboolean await_picture (GtkWidget *widget, GdkFrameClock *clock, gpointer data) {
  ConiferRecorder *self = data;
  gint64 now_us = g_get_monotonic_time ();
  if (self->waiting_since_us == 0) {
    self->waiting_since_us = now_us;
    return G_SOURCE_CONTINUE;
  }
  ConiferScene *scene = conifer_viewer_get_scene (viewer_of (self));
  gboolean is_another_slice =
      self->pane < CONIFER_PANE_3D && !conifer_scene_is_settled (scene)
      && scene->slices[CONIFER_CURRENT][self->pane].index != conifer_scene_slice_index (scene, self->pane);
  if (is_another_slice || (!picture_is_ready (self) && now_us - self->waiting_since_us < PATIENCE_US))
    return G_SOURCE_CONTINUE;

  g_autoptr (GError) error = NULL;
  GdkTexture *frame = grab (self, &error);
  self->tick = 0;
  if (frame)
    submit (self, frame);
  else
    end (self, error);
  return G_SOURCE_REMOVE;
}

static void advance (ConiferRecorder *self) {
  g_signal_emit (self, changed_signal, 0);
  if (self->n_done == self->stops->len) {
    submit (self, NULL);
    return;
  }
  double stop = g_array_index (self->stops, double, self->n_done++);
  if (self->pane < CONIFER_PANE_3D)
    conifer_scene_go_to_slice (conifer_viewer_get_scene (viewer_of (self)), self->pane, (int) stop);
  else if (!self->timeline)
    g_object_set (viewer_of (self), "azimuth", stop, NULL);
  else if (!run_has_changed (self))
    conifer_convergence_scrub (conifer_volume_page_get_convergence (self->page), stop);
  self->waiting_since_us = 0;
  self->tick = gtk_widget_add_tick_callback (GTK_WIDGET (self->page), await_picture, self, NULL);
}

static void on_written (gpointer owner, gpointer data, const GError *error) {
  ConiferRecorder *self = owner;
  Request *request = data;
  if (error || !request->frame) {
    end (self, error);
    return;
  }
  self->video = g_steal_pointer (&request->video);
  advance (self);
}

static void take_page (ConiferRecorder *self, ConiferVolumePage *page, ConiferPane pane,
                       const ConiferTimeline *timeline) {
  conifer_recorder_cancel (self);
  const ConiferSnapshot *past = conifer_convergence_get_past (conifer_volume_page_get_convergence (page));
  self->page = page;
  self->timeline = timeline;
  self->pane = pane;
  self->found.crosshair_mm = conifer_viewer_get_crosshair_mm (viewer_of (self));
  self->n_done = 0;
  g_array_set_size (self->stops, 0);
  self->found.iteration = past ? past->iteration : G_MAXINT;
  g_object_get (viewer_of (self), "maximised", &self->found.maximised, "turning", &self->found.turning,
                "azimuth", &self->found.azimuth_deg, "shows-crosshair", &self->found.shows_crosshair, NULL);
  g_object_set (viewer_of (self), "turning", FALSE, NULL);
}

static void restore_page (ConiferRecorder *self) {
  if (!self->timeline)
    g_object_set (viewer_of (self), "maximised", self->found.maximised, "azimuth", self->found.azimuth_deg,
                  NULL);
  else if (!run_has_changed (self))
    conifer_convergence_scrub (conifer_volume_page_get_convergence (self->page), self->found.iteration);
  g_object_set (viewer_of (self), "turning", self->found.turning, "shows-crosshair",
                self->found.shows_crosshair, NULL);
  if (self->pane < CONIFER_PANE_3D)
    conifer_viewer_set_crosshair_mm (viewer_of (self), self->found.crosshair_mm);
}

void conifer_recorder_record_iterations (ConiferRecorder *self, ConiferVolumePage *page,
                                         const ConiferTimeline *timeline, ConiferDestination destination) {
  if (timeline->pictures->len == 0)
    return;
  take_page (self, page, CONIFER_PANE_ALL, timeline);
  self->run_number = timeline->run_number;
  for (guint i = 0; i < timeline->pictures->len; i++) {
    double iteration = ((ConiferSnapshot *) g_ptr_array_index (timeline->pictures, i))->iteration;
    g_array_append_val (self->stops, iteration);
  }
  self->video = conifer_video_new (destination, ITERATION_RATE);
  advance (self);
}

void conifer_recorder_record_turntable (ConiferRecorder *self, ConiferVolumePage *page, guint n_frames,
                                        ConiferDestination destination) {
  g_return_if_fail (n_frames > 0);
  take_page (self, page, CONIFER_PANE_3D, NULL);
  g_object_set (viewer_of (self), "maximised", "3d", NULL);
  /* The same way round as on screen. */
  for (guint i = 0; i < n_frames; i++) {
    double azimuth_deg = self->found.azimuth_deg - 360.0 * i / n_frames;
    g_array_append_val (self->stops, azimuth_deg);
  }
  self->video = conifer_video_new (destination, FILM_RATE);
  advance (self);
}

void conifer_recorder_record_slices (ConiferRecorder *self, ConiferVolumePage *page, ConiferPane pane,
                                     ConiferDestination destination) {
  static const char *const names[] = { "yz", "xz", "xy" };
  ConiferScene *scene = conifer_viewer_get_scene (conifer_volume_page_get_viewer (page));
  if (!conifer_scene_grid (scene))
    return;
  take_page (self, page, pane, NULL);
  g_object_set (viewer_of (self), "maximised", names[pane], "shows-crosshair", FALSE, NULL);
  for (int index = 0; index < scene->frame_grid.size[pane]; index++)
    g_array_append_vals (self->stops, &(double){ index }, 1);
  self->video = conifer_video_new (destination, FILM_RATE);
  advance (self);
}

static void abandon (ConiferRecorder *self) {
  if (self->tick)
    gtk_widget_remove_tick_callback (GTK_WIDGET (self->page), self->tick);
  self->tick = 0;
  self->page = NULL;
  g_clear_pointer (&self->found.maximised, g_free);
  conifer_latest_task_cancel (self->task);
  conifer_free_in_background (g_steal_pointer (&self->video), (GDestroyNotify) conifer_video_free);
}

void conifer_recorder_cancel (ConiferRecorder *self) {
  if (!self->page)
    return;
  restore_page (self);
  abandon (self);
  g_signal_emit (self, changed_signal, 0);
}

gboolean conifer_recorder_is_active (ConiferRecorder *self) {
  return self->page != NULL;
}

double conifer_recorder_get_fraction (ConiferRecorder *self) {
  return self->page ? (double) self->n_done / self->stops->len : 0;
}

static void conifer_recorder_dispose (GObject *object) {
  abandon (CONIFER_RECORDER (object));
  G_OBJECT_CLASS (conifer_recorder_parent_class)->dispose (object);
}

static void conifer_recorder_finalize (GObject *object) {
  conifer_latest_task_free (CONIFER_RECORDER (object)->task);
  g_array_unref (CONIFER_RECORDER (object)->stops);
  G_OBJECT_CLASS (conifer_recorder_parent_class)->finalize (object);
}

static void conifer_recorder_class_init (ConiferRecorderClass *klass) {
  G_OBJECT_CLASS (klass)->dispose = conifer_recorder_dispose;
  G_OBJECT_CLASS (klass)->finalize = conifer_recorder_finalize;
  changed_signal = conifer_signal_new (klass, "changed", G_TYPE_NONE);
  ended_signal = conifer_signal_new (klass, "ended", G_TYPE_ERROR);
}

static void conifer_recorder_init (ConiferRecorder *self) {
  static const ConiferTaskKind writing = { write_in_thread, on_written, request_free };
  self->task = conifer_latest_task_new (&writing, self);
  self->stops = g_array_new (FALSE, FALSE, sizeof (double));
}
