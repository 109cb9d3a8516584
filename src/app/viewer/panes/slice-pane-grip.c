#include "app/viewer/panes/slice-pane-private.h"

static ConiferVec3 right_of (ConiferSlicePane *self) {
  return self->scene->pose.axes[conifer_plane_right_axis (self->across)];
}

static ConiferVec3 up_of (ConiferSlicePane *self) {
  return self->scene->pose.axes[conifer_plane_up_axis (self->across)];
}

gboolean conifer_slice_pane_holds (ConiferSlicePane *self, const ConiferGauge *gauge) {
  ConiferScene *scene = self->scene;
  double reach_mm = 0.501 * scene->slab_voxels * scene->frame_grid.voxel_mm;
  double facing =
      conifer_vec3_dot (conifer_vec3_cross (gauge->right, gauge->up), scene->pose.axes[self->across]);
  for (int i = 0; i < conifer_gauge_kind_points (gauge->kind); i++)
    if (fabs (conifer_scene_depth (scene, self->across, gauge->points_mm[i])) > reach_mm)
      return FALSE;
  return fabs (facing) > 0.99;
}

ConiferGrip conifer_slice_pane_begin_gauge (ConiferSlicePane *self) {
  ConiferScene *scene = self->scene;
  ConiferGauge gauge = {
    scene->tool, NULL, { self->start_mm, self->start_mm, self->start_mm }, right_of (self), up_of (self)
  };
  gauge.snaps = gauge.kind == CONIFER_GAUGE_RULER || conifer_gauge_is_round (&gauge);
  scene->selected = (int) conifer_worksheet_add (scene->worksheet, &gauge);
  conifer_scene_changed (scene, CONIFER_CHANGE_SHAPES);
  return (ConiferGrip){ CONIFER_GRIP_NEW_SHAPE, scene->selected, gauge.kind != CONIFER_GAUGE_ANGLE };
}

gboolean conifer_slice_pane_keeps_gauge (ConiferSlicePane *self, ConiferGrip grip) {
  return self->scene->selected >= 0 && self->scene->selected == grip.gauge;
}

/* A round is drawn across its diameter, since its edges can be seen and its centre cannot. An angle begins
 * against whichever axis of the pane lies further from the stroke. */
void conifer_slice_pane_draw_out (ConiferSlicePane *self, ConiferVec3 end_mm) {
  ConiferGauge *gauge = conifer_scene_selected_gauge (self->scene);
  ConiferVec3 stroke_mm = conifer_vec3_sub (end_mm, self->start_mm);
  if (gauge->kind == CONIFER_GAUGE_ANGLE) {
    gboolean is_steep =
        fabs (conifer_vec3_dot (stroke_mm, gauge->up)) > fabs (conifer_vec3_dot (stroke_mm, gauge->right));
    gauge->points_mm[0] = end_mm;
    gauge->points_mm[2] = conifer_vec3_step (self->start_mm, conifer_vec3_length (stroke_mm),
                                             is_steep ? gauge->right : gauge->up);
  } else {
    gauge->points_mm[0] =
        conifer_vec3_step (self->start_mm, conifer_gauge_is_round (gauge) ? 0.5 : 0, stroke_mm);
    gauge->points_mm[1] = end_mm;
  }
  conifer_scene_changed (self->scene, CONIFER_CHANGE_SHAPES);
}

void conifer_slice_pane_move_gauge (ConiferSlicePane *self, ConiferGrip grip, const ConiferGauge *gauge,
                                    ConiferVec2 by_mm) {
  ConiferVec3 shift_mm =
      conifer_vec3_step (conifer_vec3_scale (right_of (self), by_mm.x), -by_mm.y, up_of (self));
  gboolean whole = grip.handle == CONIFER_WHOLE_GAUGE || (grip.handle == 0 && conifer_gauge_is_round (gauge));
  ConiferVec3 *points_mm = conifer_scene_selected_gauge (self->scene)->points_mm;
  for (int i = 0; i < conifer_gauge_kind_points (gauge->kind); i++)
    points_mm[i] = conifer_vec3_step (gauge->points_mm[i], whole || i == grip.handle, shift_mm);
  conifer_scene_changed (self->scene, CONIFER_CHANGE_SHAPES);
}

/* The frame turns one way, so the sample seems to turn the other. */
void conifer_slice_pane_turn (ConiferSlicePane *self, const ConiferPose *pose, ConiferVec3 pivot_mm,
                              double angle_rad) {
  ConiferVec3 to_viewer = conifer_vec3_scale (pose->axes[self->across], self->across == 1 ? -1 : 1);
  self->scene->worksheet->pose = conifer_pose_turn (pose, pivot_mm, to_viewer, -angle_rad);
  self->scene->crosshair_mm = pivot_mm;
  self->scene->crosshair_placed = TRUE;
  conifer_scene_changed (self->scene, CONIFER_CHANGE_SHAPES);
}

/* A single face stops short of the opposite one. */
static void move_faces (ConiferCuboid *box, int axis, gboolean lower, gboolean upper, double by_mm,
                        double least_mm) {
  double from = conifer_component (box->lower, axis), to = conifer_component (box->upper, axis);
  if (lower)
    box->lower =
        conifer_with_component (box->lower, axis, upper ? from + by_mm : fmin (from + by_mm, to - least_mm));
  if (upper)
    box->upper =
        conifer_with_component (box->upper, axis, lower ? to + by_mm : fmax (to + by_mm, from + least_mm));
}

void conifer_slice_pane_move_region (ConiferSlicePane *self, ConiferGrip grip, ConiferCuboid region_mm,
                                     ConiferVec2 by_mm) {
  double least_mm = 4 / conifer_slice_pane_pixels_per_mm (self);
  move_faces (&region_mm, conifer_plane_right_axis (self->across), grip.left, grip.right, by_mm.x, least_mm);
  move_faces (&region_mm, conifer_plane_up_axis (self->across), grip.bottom, grip.top, -by_mm.y, least_mm);
  self->scene->region_mm = region_mm;
  conifer_scene_changed (self->scene, CONIFER_CHANGE_REGION | CONIFER_CHANGE_REGION_DRAGGED);
}
