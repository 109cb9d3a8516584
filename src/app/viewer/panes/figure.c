#include "app/viewer/panes/figure.h"

#include "app/viewer/grab.h"
#include "app/viewer/legends.h"
#include "app/viewer/panes/slice-pane-private.h"
#include "app/viewer/panes/volume-pane.h"
#include "base/error.h"

#include <glib/gi18n-lib.h>

static const double mm_per_inch = 25.4, screen_dots_per_inch = 96;

typedef struct {
  ConiferFigure figure;
  int width, height;
  int cell_width, cell_height; /* in the widgets' units */
  double scale;                /* pixels for each of those */
  ConiferPrint print;
} Job;

static int pictures_across (ConiferScene *scene) {
  return conifer_scene_comparison (scene) == CONIFER_COMPARE_SIDE_BY_SIDE ? 2 : 1;
}

/* The part of a slice that is on screen; all of one that is hidden. */
static ConiferRect part_on_show (ConiferViewer *viewer, ConiferPane slice) {
  GtkWidget *pane = conifer_viewer_get_pane (viewer, slice);
  const ConiferViewport *viewport = conifer_image_pane_viewport (CONIFER_IMAGE_PANE (pane));
  ConiferRect all = viewport->frame;
  if (!gtk_widget_get_mapped (pane))
    return all;
  ConiferVec2 from = conifer_viewport_to_plane (viewport, (ConiferVec2){ 0, 0 });
  ConiferVec2 to = conifer_viewport_to_plane (viewport, (ConiferVec2){ viewport->width, viewport->height });
  double left = fmax (from.x, all.left), top = fmax (from.y, all.top);
  return (ConiferRect){ left, top, fmin (to.x, all.left + all.width) - left,
                        fmin (to.y, all.top + all.height) - top };
}

static Job plan (ConiferViewer *viewer, const ConiferFigure *figure) {
  int cells = figure->pane == CONIFER_PANE_ALL ? 2 : 1;
  double aspect = 1;
  if (figure->pane < CONIFER_PANE_3D) {
    ConiferRect part = part_on_show (viewer, figure->pane);
    aspect = fmin (part.height / part.width, 2);
  }
  aspect /= pictures_across (conifer_viewer_get_scene (viewer));
  Job job = { *figure, (int) lround (figure->width_mm / mm_per_inch * figure->dots_per_inch) };
  /* Any smaller, and the scale bar or the colour bar would have no room. The type shrinks instead. */
  job.cell_width = (int) fmax (round (figure->width_mm / mm_per_inch * screen_dots_per_inch / cells),
                               figure->shows_legends ? 224 : 140);
  job.cell_height = (int) fmax (round (job.cell_width * aspect), figure->shows_legends ? 200 : 100);
  job.scale = (double) job.width / (cells * job.cell_width);
  job.height = (int) floor (cells * job.cell_height * job.scale + 1e-6);
  return job;
}

void conifer_figure_size (ConiferViewer *viewer, const ConiferFigure *figure, int *width, int *height) {
  Job job = plan (viewer, figure);
  *width = job.width;
  *height = job.height;
}

/* A pane that is never shown, but has the viewer's font. To be unparented. */
static void lay_out (ConiferViewer *viewer, GtkWidget *pane, const Job *job) {
  gtk_widget_set_child_visible (pane, FALSE);
  gtk_widget_set_parent (pane, conifer_viewer_get_pane (viewer, CONIFER_PANE_ALL));
  gtk_widget_measure (pane, GTK_ORIENTATION_HORIZONTAL, -1, NULL, NULL, NULL, NULL);
  gtk_widget_allocate (pane, job->cell_width, job->cell_height, -1, NULL);
}

static void draw_slice (ConiferViewer *viewer, GtkSnapshot *snapshot, const Job *job, ConiferPane slice) {
  GtkWidget *pane = conifer_slice_pane_new (conifer_viewer_get_scene (viewer), slice);
  ConiferImagePanePrivate *priv = conifer_image_pane_private (CONIFER_IMAGE_PANE (pane));
  lay_out (viewer, pane, job);
  CONIFER_SLICE_PANE (pane)->prints = TRUE;
  CONIFER_SLICE_PANE (pane)->prints_gauges = job->figure.shows_gauges;
  priv->print_scale = job->scale;
  priv->viewport = (ConiferViewport){ .frame = part_on_show (viewer, slice), .zoom = 1 };
  priv->title_ink = NULL;
  priv->shows_colour_bar =
      job->figure.shows_legends && (job->figure.pane == slice || slice == CONIFER_PANE_XY);
  if (!job->figure.shows_legends)
    g_object_set (pane, "title", "", NULL);
  GTK_WIDGET_GET_CLASS (pane)->snapshot (pane, snapshot);
  gtk_widget_unparent (pane);
}

static void draw_volume (ConiferViewer *viewer, GtkSnapshot *snapshot, Job *job) {
  ConiferScene *scene = conifer_viewer_get_scene (viewer);
  const ConiferVolumeView *view = &job->print.view;
  float width = (float) job->cell_width, height = (float) job->cell_height;
  g_autoptr (GdkTexture) texture = conifer_texture_from_colours (g_steal_pointer (&job->print.pixels),
                                                                 job->print.width, job->print.height);
  gtk_snapshot_save (snapshot);
  gtk_snapshot_scale (snapshot, 1, -1); /* OpenGL's rows rise */
  gtk_snapshot_append_texture (snapshot, texture, &GRAPHENE_RECT_INIT (0, -height, width, height));
  gtk_snapshot_restore (snapshot);

  GtkWidget *pane = conifer_image_pane_new ();
  lay_out (viewer, pane, job);
  if (view->compare == CONIFER_COMPARE_SIDE_BY_SIDE || view->compare == CONIFER_COMPARE_WIPE)
    conifer_draw_divider (pane, snapshot, width * (view->compare == CONIFER_COMPARE_WIPE ? view->wipe : 0.5),
                          FALSE);
  conifer_draw_scale_bar (pane, snapshot,
                          conifer_camera_pixels_per_mm (&view->camera, conifer_scene_grid (scene),
                                                        width / (double) pictures_across (scene), height),
                          conifer_scene_grid (scene));
  gtk_widget_unparent (pane);
}

static GdkTexture *compose (ConiferViewer *viewer, Job *job) {
  static const graphene_point_t places[] = { [CONIFER_PANE_XY] = { 0, 0 },
                                             [CONIFER_PANE_3D] = { 1, 0 },
                                             [CONIFER_PANE_XZ] = { 0, 1 },
                                             [CONIFER_PANE_YZ] = { 1, 1 } };
  float width = (float) job->cell_width, height = (float) job->cell_height;
  gboolean all = job->figure.pane == CONIFER_PANE_ALL;
  GtkSnapshot *snapshot = gtk_snapshot_new ();
  conifer_draw_rect (snapshot, &conifer_ink_ground, (ConiferRect){ 0, 0, job->width, job->height });
  gtk_snapshot_scale (snapshot, (float) job->scale, (float) job->scale);
  for (ConiferPane pane = 0; pane < CONIFER_PANE_ALL; pane++) {
    if (!all && pane != job->figure.pane)
      continue;
    gtk_snapshot_save (snapshot);
    if (all)
      gtk_snapshot_translate (snapshot,
                              &GRAPHENE_POINT_INIT (places[pane].x * width, places[pane].y * height));
    gtk_snapshot_push_clip (snapshot, &GRAPHENE_RECT_INIT (0, 0, width, height));
    if (pane == CONIFER_PANE_3D)
      draw_volume (viewer, snapshot, job);
    else
      draw_slice (viewer, snapshot, job, pane);
    gtk_snapshot_pop (snapshot);
    gtk_snapshot_restore (snapshot);
  }
  return conifer_grab_pixels (GTK_WIDGET (viewer), snapshot, job->width, job->height);
}

static gboolean advance (gpointer data) {
  GTask *task = data;
  ConiferViewer *viewer = g_task_get_source_object (task);
  Job *job = g_task_get_task_data (task);
  GError *error = NULL;
  if (g_task_return_error_if_cancelled (task))
    return G_SOURCE_REMOVE;
  if (!gtk_widget_get_realized (GTK_WIDGET (viewer))
      || !conifer_scene_grid (conifer_viewer_get_scene (viewer))) {
    g_task_return_new_error (task, CONIFER_ERROR, CONIFER_ERROR_INPUT,
                             _ ("There is no volume on show to make a figure of"));
    return G_SOURCE_REMOVE;
  }
  if (job->print.rows_done == job->print.height) {
    g_task_return_pointer (task, compose (viewer, job), g_object_unref);
    return G_SOURCE_REMOVE;
  }
  if (conifer_volume_pane_print (CONIFER_VOLUME_PANE (conifer_viewer_get_pane (viewer, CONIFER_PANE_3D)),
                                 &job->print, &error))
    return G_SOURCE_CONTINUE;
  g_task_return_error (task, error);
  return G_SOURCE_REMOVE;
}

static void job_free (gpointer data) {
  g_free (((Job *) data)->print.pixels);
  g_free (data);
}

void conifer_figure_draw_async (ConiferViewer *viewer, const ConiferFigure *figure, GCancellable *cancellable,
                                GAsyncReadyCallback callback, gpointer data) {
  GTask *task = g_task_new (viewer, cancellable, callback, data);
  Job job = plan (viewer, figure);
  if (figure->pane >= CONIFER_PANE_3D) {
    job.print = (ConiferPrint){ conifer_scene_volume_view (conifer_viewer_get_scene (viewer)),
                                (int) lround (job.cell_width * job.scale),
                                (int) lround (job.cell_height * job.scale), job.scale };
    job.print.view.shows_region = FALSE;
    job.print.pixels = g_new (ConiferColour, (size_t) job.print.width * (size_t) job.print.height);
  }
  g_task_set_task_data (task, g_memdup2 (&job, sizeof job), job_free);
  g_idle_add_full (G_PRIORITY_DEFAULT_IDLE, advance, task, g_object_unref);
}

GdkTexture *conifer_figure_draw_finish (GAsyncResult *result, GError **error) {
  return g_task_propagate_pointer (G_TASK (result), error);
}
