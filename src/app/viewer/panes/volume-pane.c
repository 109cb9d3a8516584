#include "app/viewer/draw.h"
#include "app/viewer/panes/volume-pane-private.h"
#include "base/error.h"

#include <glib/gi18n-lib.h>

G_DEFINE_FINAL_TYPE (ConiferVolumePane, conifer_volume_pane, GTK_TYPE_GL_AREA)

static const double turn_deg_per_s = 18;
/* Refining waits for the hand to rest, and leaves most of the processor to a running solver. */
enum { REST_MS = 160, BAND_PAUSE_MS = 4, LIVE_BAND_PAUSE_MS = 90, BANDS_A_FRAME = 6 };
enum { PICTURES = CONIFER_CHANGE_CURRENT | CONIFER_CHANGE_PINNED | CONIFER_CHANGE_COMPARE };
enum {
  VIEW = CONIFER_CHANGE_COMPARE | CONIFER_CHANGE_WIPE | CONIFER_CHANGE_SHADING | CONIFER_CHANGE_REGION
         | CONIFER_CHANGE_CAMERA | CONIFER_CHANGE_LOOK | CONIFER_CHANGE_OVERLAY
};

ConiferRendererStatus conifer_volume_pane_get_status (ConiferVolumePane *self) {
  /* Without GL a small preview still serves the histogram, and slices that have yet to arrive. */
  return self->renderer ? conifer_volume_renderer_status (self->renderer)
                        : (ConiferRendererStatus){ .host_edge = 192, .sharp = TRUE };
}

char *conifer_volume_pane_explain_upload (ConiferVolumePane *self) {
  ConiferRendererStatus status = conifer_volume_pane_get_status (self);
  if (self->fault)
    return g_strdup_printf (_ ("There is no 3D view: %s"), self->fault);
  if (status.upload == CONIFER_UPLOAD_NONE)
    return g_strdup (_ ("No volume has been shown yet"));
  if (status.upload == CONIFER_UPLOAD_INTEROP)
    return g_strdup (
        _ ("Each volume goes straight from CUDA to OpenGL, without passing through host memory"));
  if (status.interop_fault)
    return g_strdup_printf (
        _ ("Volumes are uploaded from host memory, because CUDA–OpenGL interop is not possible here: %s"),
        status.interop_fault);
  return g_strdup (_ ("This volume is held in host memory. Those of a run on a GPU use CUDA–OpenGL interop"));
}

static void emit_status (gpointer data) {
  ConiferVolumePane *self = data;
  self->status_source = 0;
  if (self->fault)
    gtk_widget_queue_draw (GTK_WIDGET (self));
  g_signal_emit_by_name (self, "status-changed");
}

/* Later, since handlers may change widgets, which is not allowed while a frame is drawn. */
static void report_status (ConiferVolumePane *self) {
  if (!self->status_source)
    self->status_source = g_idle_add_once (emit_status, self);
}

static void set_fault (ConiferVolumePane *self, const GError *error) {
  g_free (self->fault);
  self->fault = g_strdup (error->message);
  report_status (self);
}

static gboolean load_pictures (ConiferVolumePane *self, ConiferSceneChange change, GError **error) {
  ConiferScene *scene = self->scene;
  gboolean compares = conifer_scene_comparison (scene) != CONIFER_COMPARE_OFF;

  if (change & CONIFER_CHANGE_OVERLAY)
    conifer_volume_renderer_load_overlay (self->renderer, scene->overlay);
  if (change & CONIFER_CHANGE_CURRENT) {
    self->loaded_us = g_get_monotonic_time ();
    if (!conifer_volume_renderer_load (self->renderer, CONIFER_CURRENT, scene->snapshots[CONIFER_CURRENT],
                                       error))
      return FALSE;
  }
  if (!(change & CONIFER_CHANGE_PINNED) && compares == self->holds_pinned)
    return TRUE;
  self->holds_pinned = compares;
  return conifer_volume_renderer_load (self->renderer, CONIFER_PINNED,
                                       compares ? scene->snapshots[CONIFER_PINNED] : NULL, error);
}

static gboolean catch_up (ConiferVolumePane *self, GError **error) {
  const ConiferGrid *grid = conifer_scene_grid (self->scene);
  ConiferSceneChange change = self->pending;
  if (!change)
    return TRUE;

  self->pending = 0;
  ConiferVolumeView view = conifer_scene_volume_view (self->scene);
  ConiferCuboid box_mm = grid ? conifer_cuboid_of_grid (grid) : (ConiferCuboid){ 0 };
  conifer_volume_renderer_set_view (
      self->renderer, &view, !(change & VIEW) && conifer_cuboid_distance (box_mm, self->shown_mm) == 0);
  self->shown_mm = box_mm;
  return load_pictures (self, change, error);
}

static guint band_pause_ms (ConiferVolumePane *self) {
  return g_get_monotonic_time () - self->loaded_us < G_USEC_PER_SEC / 2 ? LIVE_BAND_PAUSE_MS : BAND_PAUSE_MS;
}

/* Outside any frame, since in software a frame costs as much as a band. */
static void refine (gpointer data) {
  ConiferVolumePane *self = data;
  g_autoptr (GError) error = NULL;
  self->refine_source = 0;
  if (self->pending || self->fault || !gtk_widget_get_mapped (GTK_WIDGET (self)))
    return; /* the next frame starts it again */

  gtk_gl_area_make_current (GTK_GL_AREA (self));
  if (!conifer_volume_renderer_refine (self->renderer, &error))
    set_fault (self, error);
  if (++self->unseen_bands >= BANDS_A_FRAME || conifer_volume_pane_get_status (self).sharp)
    gtk_gl_area_queue_render (GTK_GL_AREA (self));
  else
    self->refine_source = g_timeout_add_once (band_pause_ms (self), refine, self);
}

static void schedule_refinement (ConiferVolumePane *self, gboolean moved) {
  self->unseen_bands = 0;
  if (moved)
    g_clear_handle_id (&self->refine_source, g_source_remove);
  if (!self->refine_source && !conifer_volume_pane_get_status (self).sharp)
    self->refine_source = g_timeout_add_once (moved ? REST_MS : band_pause_ms (self), refine, self);
}

static gboolean render (GtkGLArea *area, GdkGLContext *context) {
  ConiferVolumePane *self = CONIFER_VOLUME_PANE (area);
  GtkWidget *widget = GTK_WIDGET (area);
  g_autoptr (GError) error = NULL;
  ConiferRendererStatus before = conifer_volume_pane_get_status (self);
  gboolean moved = (self->pending & VIEW) != 0;
  int scale = gtk_widget_get_scale_factor (widget);

  if (!catch_up (self, &error)
      || !conifer_volume_renderer_draw (self->renderer, gtk_widget_get_width (widget) * scale,
                                        gtk_widget_get_height (widget) * scale, scale, self->complete,
                                        &error))
    set_fault (self, error);
  self->complete = FALSE;
  schedule_refinement (self, moved);

  ConiferRendererStatus after = conifer_volume_pane_get_status (self);
  if (after.upload != before.upload || after.device_edge != before.device_edge)
    report_status (self);
  return TRUE;
}

gboolean conifer_volume_pane_has_fault (ConiferVolumePane *self) {
  return self->fault != NULL;
}

gboolean conifer_volume_pane_is_sharp (ConiferVolumePane *self) {
  return self->fault || !gtk_widget_get_mapped (GTK_WIDGET (self))
         || (!self->pending && conifer_volume_pane_get_status (self).sharp);
}

void conifer_volume_pane_complete (ConiferVolumePane *self) {
  self->complete = TRUE;
  gtk_gl_area_queue_render (GTK_GL_AREA (self));
}

gboolean conifer_volume_pane_print (ConiferVolumePane *self, ConiferPrint *print, GError **error) {
  gtk_widget_realize (GTK_WIDGET (self)); /* it may never have been on show */
  if (!self->renderer || self->fault) {
    g_set_error (error, CONIFER_ERROR, CONIFER_ERROR_INPUT, _ ("There is no 3D view: %s"), self->fault);
    return FALSE;
  }
  gtk_gl_area_make_current (GTK_GL_AREA (self));
  return catch_up (self, error) && conifer_volume_renderer_print (self->renderer, print, error);
}

static void snapshot (GtkWidget *widget, GtkSnapshot *snapshot) {
  ConiferVolumePane *self = CONIFER_VOLUME_PANE (widget);
  conifer_draw_rect (snapshot, &conifer_ink_ground,
                     (ConiferRect){ 0, 0, gtk_widget_get_width (widget), gtk_widget_get_height (widget) });
  if (self->renderer && !self->fault)
    GTK_WIDGET_CLASS (conifer_volume_pane_parent_class)->snapshot (widget, snapshot);
  if (self->fault)
    conifer_volume_pane_draw_fault (self, snapshot);
  else
    conifer_volume_pane_draw_marks (self, snapshot);
}

static gboolean on_tick (GtkWidget *widget, GdkFrameClock *clock, gpointer data) {
  ConiferVolumePane *self = CONIFER_VOLUME_PANE (widget);
  gint64 now_us = gdk_frame_clock_get_frame_time (clock);
  double elapsed_s = fmin ((double) (now_us - self->turned_us) / G_USEC_PER_SEC, 0.25);

  self->turned_us = now_us;
  if (self->hold == CONIFER_HOLD_NOTHING && gtk_widget_get_mapped (widget) && !self->fault) {
    conifer_camera_orbit (&self->scene->camera, -turn_deg_per_s * elapsed_s, 0);
    conifer_scene_changed (self->scene, CONIFER_CHANGE_CAMERA);
  }
  return G_SOURCE_CONTINUE;
}

static void update_turning (ConiferVolumePane *self) {
  if (self->scene->turning && !self->turn_tick) {
    self->turned_us = g_get_monotonic_time ();
    self->turn_tick = gtk_widget_add_tick_callback (GTK_WIDGET (self), on_tick, NULL, NULL);
  } else if (!self->scene->turning && self->turn_tick) {
    gtk_widget_remove_tick_callback (GTK_WIDGET (self), self->turn_tick);
    self->turn_tick = 0;
  }
}

static void on_scene_changed (ConiferVolumePane *self, ConiferSceneChange change) {
  /* Automatic levels for differences follow the slices. */
  gboolean relevelled = (change & CONIFER_CHANGE_SLICES)
                        && conifer_scene_comparison (self->scene) == CONIFER_COMPARE_DIFFERENCE;
  update_turning (self);
  if (self->scene->look.shows_planes && (change & (CONIFER_CHANGE_CROSSHAIR | CONIFER_CHANGE_FRAME)))
    change |= CONIFER_CHANGE_LOOK;
  if (!relevelled && !(change & (PICTURES | VIEW)))
    return;

  self->pending |= change;
  if (self->renderer && (change & PICTURES))
    g_clear_pointer (&self->fault, g_free); /* the next picture may fit where the last did not */
  gtk_gl_area_queue_render (GTK_GL_AREA (self));

  /* A hidden pane draws no frame, and would keep the last run's memory on its cards. */
  if (conifer_volume_pane_get_status (self).holds_snapshot && (change & CONIFER_CHANGE_CURRENT)
      && !gtk_widget_get_mapped (GTK_WIDGET (self))) {
    gtk_gl_area_make_current (GTK_GL_AREA (self));
    conifer_volume_renderer_release (self->renderer);
  }
}

/* Of whichever kind GTK itself draws with. GTK 4.8's own asks for desktop GL, which fails beside GLES. */
static GdkGLContext *create_context (GtkGLArea *area) {
  g_autoptr (GError) error = NULL;
  GdkSurface *surface = gtk_native_get_surface (gtk_widget_get_native (GTK_WIDGET (area)));
  g_autoptr (GdkGLContext) context = gdk_surface_create_gl_context (surface, &error);
  if (context && gdk_gl_context_realize (context, &error))
    return g_steal_pointer (&context);
  gtk_gl_area_set_error (area, error);
  return NULL;
}

/* The first call loads CUDA and starts its driver, which takes seconds. */
static void find_interop (GTask *task, gpointer source, gpointer data, GCancellable *cancellable) {
  g_task_return_pointer (task, (gpointer) conifer_interop_get (), NULL);
}

static void on_interop_found (GObject *source, GAsyncResult *result, gpointer data) {
  const ConiferInterop *interop = g_task_propagate_pointer (G_TASK (result), NULL);
  if (!interop)
    return; /* there is none, or the pane has gone */
  ConiferVolumePane *self = data;
  gtk_gl_area_make_current (GTK_GL_AREA (self));
  conifer_volume_renderer_offer_interop (self->renderer, interop);
  report_status (self);
}

static void look_for_interop (ConiferVolumePane *self) {
  self->interop_search = g_cancellable_new ();
  g_autoptr (GTask) task = g_task_new (NULL, self->interop_search, on_interop_found, self);
  g_task_run_in_thread (task, find_interop);
}

static void realize (GtkWidget *widget) {
  ConiferVolumePane *self = CONIFER_VOLUME_PANE (widget);
  GtkGLArea *area = GTK_GL_AREA (widget);
  g_autoptr (GError) error = NULL;

  GTK_WIDGET_CLASS (conifer_volume_pane_parent_class)->realize (widget);
  g_clear_pointer (&self->fault, g_free);
  if (gtk_gl_area_get_error (area)) {
    set_fault (self, gtk_gl_area_get_error (area));
    return;
  }
  gtk_gl_area_make_current (area);
  ConiferRendererOptions options = conifer_renderer_options_default ();
  self->renderer = conifer_volume_renderer_new (&options, &error);
  self->pending = PICTURES | VIEW;
  if (self->renderer)
    look_for_interop (self);
  else
    set_fault (self, error);
  report_status (self);
}

static void unrealize (GtkWidget *widget) {
  ConiferVolumePane *self = CONIFER_VOLUME_PANE (widget);
  g_clear_handle_id (&self->refine_source, g_source_remove);
  g_clear_handle_id (&self->status_source, g_source_remove);
  g_cancellable_cancel (self->interop_search);
  g_clear_object (&self->interop_search);
  if (self->renderer) {
    gtk_gl_area_make_current (GTK_GL_AREA (widget));
    g_clear_pointer (&self->renderer, conifer_volume_renderer_free);
  }
  GTK_WIDGET_CLASS (conifer_volume_pane_parent_class)->unrealize (widget);
}

static void finalize (GObject *object) {
  ConiferVolumePane *self = CONIFER_VOLUME_PANE (object);
  g_free (self->fault);
  G_OBJECT_CLASS (conifer_volume_pane_parent_class)->finalize (object);
}

static void conifer_volume_pane_class_init (ConiferVolumePaneClass *klass) {
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);
  G_OBJECT_CLASS (klass)->finalize = finalize;
  widget_class->realize = realize;
  widget_class->unrealize = unrealize;
  widget_class->snapshot = snapshot;
  GTK_GL_AREA_CLASS (klass)->render = render;
  GTK_GL_AREA_CLASS (klass)->create_context = create_context;
  g_signal_new ("status-changed", CONIFER_TYPE_VOLUME_PANE, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                G_TYPE_NONE, 0);
  gtk_widget_class_set_css_name (widget_class, "picturepane");
  gtk_widget_class_set_accessible_role (widget_class, GTK_ACCESSIBLE_ROLE_IMG);
}

static void conifer_volume_pane_init (ConiferVolumePane *self) {
  gtk_widget_set_focusable (GTK_WIDGET (self), TRUE);
  gtk_widget_set_overflow (GTK_WIDGET (self), GTK_OVERFLOW_HIDDEN);
  gtk_accessible_update_property (
      GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_PROPERTY_LABEL, _ ("3D view"),
      GTK_ACCESSIBLE_PROPERTY_DESCRIPTION,
      _ ("Arrow keys turn the volume, plus and minus zoom, and Enter maximises it"), -1);
  conifer_volume_pane_add_input (self);
}

GtkWidget *conifer_volume_pane_new (ConiferScene *scene) {
  ConiferVolumePane *self = g_object_new (CONIFER_TYPE_VOLUME_PANE, NULL);
  self->scene = scene;
  conifer_scene_observe (scene, G_CALLBACK (on_scene_changed), self);
  return GTK_WIDGET (self);
}
