#include "app/viewer/draw.h"
#include "app/viewer/legends.h"
#include "app/viewer/panes/slice-pane-private.h"

#include <glib/gi18n-lib.h>

static ConiferVec2 on_screen (ConiferSlicePane *self, ConiferVec2 in_plane) {
  return conifer_viewport_to_screen (conifer_image_pane_viewport (CONIFER_IMAGE_PANE (self)), in_plane);
}

ConiferVec2 conifer_slice_pane_on_screen (ConiferSlicePane *self, ConiferVec3 point_mm) {
  return on_screen (self, conifer_scene_to_plane (self->scene, self->across, point_mm));
}

/* Each line has the colour of the slice that it stands for. The gap leaves the voxel itself in sight. */
static void draw_crosshair (ConiferSlicePane *self, GtkSnapshot *snapshot) {
  const ConiferViewport *viewport = conifer_image_pane_viewport (CONIFER_IMAGE_PANE (self));
  ConiferVec2 at = on_screen (self, conifer_plane_from_mm (self->across, self->scene->framed_mm));
  GdkRGBA upright = conifer_ink_fade (&conifer_ink_axes[conifer_plane_right_axis (self->across)], 0.55);
  GdkRGBA level = conifer_ink_fade (&conifer_ink_axes[conifer_plane_up_axis (self->across)], 0.55);
  double x = floor (at.x), y = floor (at.y), gap = 10;

  conifer_draw_rect (snapshot, &upright, (ConiferRect){ x, 0, 1, y - gap });
  conifer_draw_rect (snapshot, &upright, (ConiferRect){ x, y + gap + 1, 1, viewport->height - y - gap });
  conifer_draw_rect (snapshot, &level, (ConiferRect){ 0, y, x - gap, 1 });
  conifer_draw_rect (snapshot, &level, (ConiferRect){ x + gap + 1, y, viewport->width - x - gap, 1 });
}

void conifer_slice_pane_draw_figure (ConiferSlicePane *self, GtkSnapshot *snapshot, ConiferLabel label,
                                     const char *text) {
  label.right_edge = conifer_image_pane_viewport (CONIFER_IMAGE_PANE (self))->width;
  if (label.right_edge >= 260 || self->prints)
    conifer_draw_label (GTK_WIDGET (self), snapshot, label, text);
}

/* Faint where they lie off this slice. */
static void draw_picked_points (ConiferSlicePane *self, GtkSnapshot *snapshot) {
  ConiferScene *scene = self->scene;
  for (int i = 0; i < scene->n_picked; i++) {
    gboolean here =
        fabs (conifer_scene_depth (scene, self->across, scene->picked_mm[i])) < scene->frame_grid.voxel_mm;
    GdkRGBA ink = conifer_ink_fade (&conifer_ink_notice, here ? 1 : 0.4);
    ConiferVec2 at = conifer_slice_pane_on_screen (self, scene->picked_mm[i]);
    conifer_draw_handle (snapshot, &ink, at, FALSE);
    conifer_slice_pane_draw_figure (self, snapshot, (ConiferLabel){ { at.x, at.y - 7 }, { 0.5, 1 }, &ink },
                                    i ? "2" : "1");
  }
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
  conifer_slice_pane_draw_figure (
      self, snapshot,
      (ConiferLabel){ { box.left + box.width / 2, bottom + 7 }, { 0.5, 0 }, &conifer_ink_notice }, text);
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

  if (!self->prints) {
    if (scene->shows_crosshair && !scene->presenting)
      draw_crosshair (self, snapshot);
    if (conifer_scene_shows_region (scene) && conifer_pose_is_identity (&scene->pose))
      draw_region (self, snapshot);
    draw_picked_points (self, snapshot);
  }
  /* Under a wipe a label may lie across both pictures, so it tells of the current one throughout. */
  gboolean apart = pinned && conifer_scene_comparison (scene) == CONIFER_COMPARE_SIDE_BY_SIDE;
  if (self->prints ? self->prints_gauges : !scene->editing_region)
    conifer_slice_pane_draw_gauges (self, snapshot, apart ? CONIFER_PINNED : CONIFER_CURRENT);
}
