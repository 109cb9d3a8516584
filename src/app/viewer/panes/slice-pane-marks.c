#include "app/viewer/draw.h"
#include "app/viewer/legends.h"
#include "app/viewer/panes/slice-pane-private.h"

#include <glib/gi18n-lib.h>

static const GdkRGBA shape_inks[CONIFER_N_SHAPES] = { { 1, 0.64f, 0.28f, 1 },
                                                      { 0.35f, 0.9f, 0.9f, 1 },
                                                      { 0.86f, 0.6f, 0.95f, 1 } };

static ConiferVec2 on_screen (ConiferSlicePane *self, ConiferVec2 in_plane) {
  return conifer_viewport_to_screen (conifer_image_pane_viewport (CONIFER_IMAGE_PANE (self)), in_plane);
}

/* Each line has the colour of the slice that it stands for. The gap leaves the voxel itself in sight. */
static void draw_crosshair (ConiferSlicePane *self, GtkSnapshot *snapshot) {
  const ConiferViewport *viewport = conifer_image_pane_viewport (CONIFER_IMAGE_PANE (self));
  ConiferVec2 at = on_screen (self, conifer_plane_from_mm (self->across, self->scene->crosshair_mm));
  GdkRGBA upright = conifer_ink_fade (&conifer_ink_axes[conifer_plane_right_axis (self->across)], 0.55);
  GdkRGBA level = conifer_ink_fade (&conifer_ink_axes[conifer_plane_up_axis (self->across)], 0.55);
  double x = floor (at.x), y = floor (at.y), gap = 10;

  conifer_draw_rect (snapshot, &upright, (ConiferRect){ x, 0, 1, y - gap });
  conifer_draw_rect (snapshot, &upright, (ConiferRect){ x, y + gap + 1, 1, viewport->height - y - gap });
  conifer_draw_rect (snapshot, &level, (ConiferRect){ 0, y, x - gap, 1 });
  conifer_draw_rect (snapshot, &level, (ConiferRect){ x + gap + 1, y, viewport->width - x - gap, 1 });
}

/* A small picture would be buried under its figures, which the side panel and the region's bar give too. */
static void draw_figure (ConiferSlicePane *self, GtkSnapshot *snapshot, ConiferLabel label,
                         const char *text) {
  label.right_edge = conifer_image_pane_viewport (CONIFER_IMAGE_PANE (self))->width;
  if (label.right_edge >= 260)
    conifer_draw_label (GTK_WIDGET (self), snapshot, label, text);
}

static char *label_shape (ConiferSlicePane *self, ConiferShapeKind kind, ConiferWhich which) {
  ConiferScene *scene = self->scene;
  if (kind == CONIFER_SHAPE_RULER)
    return conifer_format_length (conifer_shape_length (&scene->shapes[kind]), conifer_scene_grid (scene));

  const ConiferMeasurements *measured = &scene->measurements[which];
  const ConiferStatistics *statistics =
      kind == CONIFER_SHAPE_SIGNAL ? &measured->signal : &measured->background;
  double step = (scene->value_contrast.levels.high - scene->value_contrast.levels.low) / 500;
  g_autofree char *mean = conifer_format_number (statistics->mean, step);
  g_autofree char *deviation = conifer_format_number (statistics->deviation, step);
  return g_strdup_printf ("%s ± %s", mean, deviation);
}

static void trace_ellipse (cairo_t *cairo, ConiferVec2 a, ConiferVec2 b) {
  cairo_save (cairo);
  cairo_translate (cairo, (a.x + b.x) / 2, (a.y + b.y) / 2);
  cairo_scale (cairo, fmax (fabs (b.x - a.x) / 2, 0.1), fmax (fabs (b.y - a.y) / 2, 0.1));
  cairo_arc (cairo, 0, 0, 1, 0, 2 * G_PI);
  cairo_restore (cairo);
}

static void draw_shape (ConiferSlicePane *self, GtkSnapshot *snapshot, ConiferShapeKind kind,
                        ConiferWhich which) {
  const ConiferShape *shape = &self->scene->shapes[kind];
  ConiferVec2 a = on_screen (self, shape->ends[0]), b = on_screen (self, shape->ends[1]);
  cairo_t *cairo = conifer_draw_begin (GTK_WIDGET (self), snapshot, a, b);

  if (kind == CONIFER_SHAPE_RULER) {
    cairo_move_to (cairo, a.x, a.y);
    cairo_line_to (cairo, b.x, b.y);
  } else {
    trace_ellipse (cairo, a, b);
  }
  conifer_draw_stroke (cairo, &shape_inks[kind]);
  cairo_destroy (cairo);
  if (kind == CONIFER_SHAPE_RULER || (int) kind == self->scene->tool) {
    gboolean held = self->key_grip.shape == kind;
    conifer_draw_handle (snapshot, &shape_inks[kind], a, held && self->key_grip.ends[0]);
    conifer_draw_handle (snapshot, &shape_inks[kind], b, held && self->key_grip.ends[1]);
  }

  g_autofree char *text = label_shape (self, kind, which);
  ConiferVec2 top = a.y < b.y ? a : b;
  ConiferVec2 at = { kind == CONIFER_SHAPE_RULER && fabs (a.y - b.y) > 20 ? top.x : (a.x + b.x) / 2,
                     top.y - 7 };
  if (gtk_widget_contains (GTK_WIDGET (self), at.x, top.y))
    draw_figure (self, snapshot, (ConiferLabel){ at, { 0.5, 1 }, &shape_inks[kind] }, text);
}

/* Of the handles in a grid of three by three. */
static gboolean holds_handle (ConiferGrip grip, int column, int row) {
  return (grip.left && grip.right)
         || (column == row && ((row == 0 && grip.left) || (row == 2 && grip.right)));
}

static void draw_region_handles (ConiferSlicePane *self, GtkSnapshot *snapshot, ConiferRect box,
                                 ConiferRect box_mm) {
  const ConiferViewport *viewport = conifer_image_pane_viewport (CONIFER_IMAGE_PANE (self));
  GdkRGBA veil = conifer_ink_fade (&conifer_ink_shadow, 0.75);
  double right = box.left + box.width, bottom = box.top + box.height;

  conifer_draw_rect (snapshot, &veil, (ConiferRect){ 0, 0, viewport->width, box.top });
  conifer_draw_rect (snapshot, &veil, (ConiferRect){ 0, bottom, viewport->width, viewport->height - bottom });
  conifer_draw_rect (snapshot, &veil, (ConiferRect){ 0, box.top, box.left, box.height });
  conifer_draw_rect (snapshot, &veil, (ConiferRect){ right, box.top, viewport->width - right, box.height });
  for (int row = 0; row < 3; row++)
    for (int column = 0; column < 3; column++)
      if (row != 1 || column != 1)
        conifer_draw_handle (
            snapshot, &conifer_ink_notice,
            (ConiferVec2){ box.left + column * box.width / 2, box.top + row * box.height / 2 },
            holds_handle (self->key_grip, column, row));

  g_autofree char *text = g_strdup_printf ("%.4g × %.4g %s", box_mm.width, box_mm.height,
                                           conifer_length_unit (conifer_scene_grid (self->scene)));
  draw_figure (self, snapshot,
               (ConiferLabel){ { box.left + box.width / 2, bottom + 7 }, { 0.5, 0 }, &conifer_ink_notice },
               text);
}

/* Faint where this slice passes outside the region. */
static void draw_region (ConiferSlicePane *self, GtkSnapshot *snapshot) {
  ConiferScene *scene = self->scene;
  ConiferRect box_mm = conifer_plane_rect (self->across, scene->region_mm);
  ConiferVec2 a = on_screen (self, (ConiferVec2){ box_mm.left, box_mm.top });
  ConiferVec2 b = on_screen (self, (ConiferVec2){ box_mm.left + box_mm.width, box_mm.top + box_mm.height });
  ConiferRect box = { round (a.x), round (a.y), round (b.x) - round (a.x), round (b.y) - round (a.y) };
  double depth_mm = conifer_component (scene->crosshair_mm, self->across);
  gboolean cuts = depth_mm >= conifer_component (scene->region_mm.lower, self->across)
                  && depth_mm <= conifer_component (scene->region_mm.upper, self->across);
  GdkRGBA ink = conifer_ink_fade (&conifer_ink_notice, cuts ? 1 : 0.4);

  conifer_draw_rect (snapshot, &ink, (ConiferRect){ box.left, box.top, box.width, 1 });
  conifer_draw_rect (snapshot, &ink, (ConiferRect){ box.left, box.top + box.height - 1, box.width, 1 });
  conifer_draw_rect (snapshot, &ink, (ConiferRect){ box.left, box.top, 1, box.height });
  conifer_draw_rect (snapshot, &ink, (ConiferRect){ box.left + box.width - 1, box.top, 1, box.height });
  if (scene->editing_region)
    draw_region_handles (self, snapshot, box, box_mm);
}

void conifer_slice_pane_draw_marks (ConiferImagePane *pane, GtkSnapshot *snapshot, gboolean pinned) {
  ConiferSlicePane *self = CONIFER_SLICE_PANE (pane);
  ConiferScene *scene = self->scene;
  if (!conifer_scene_grid (scene))
    return;

  if (scene->shows_crosshair && !scene->presenting)
    draw_crosshair (self, snapshot);
  if (conifer_scene_shows_region (scene))
    draw_region (self, snapshot);
  if (scene->editing_region)
    return;
  /* Under a wipe a label may lie across both pictures, so it tells of the current one throughout. */
  gboolean apart = pinned && conifer_scene_comparison (scene) == CONIFER_COMPARE_SIDE_BY_SIDE;
  for (int kind = 0; kind < CONIFER_N_SHAPES; kind++)
    if (scene->shapes[kind].present && scene->shapes[kind].across == self->across)
      draw_shape (self, snapshot, kind, apart ? CONIFER_PINNED : CONIFER_CURRENT);
}
