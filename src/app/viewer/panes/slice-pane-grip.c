#include "app/viewer/panes/slice-pane-private.h"

void conifer_slice_pane_move_shape (ConiferSlicePane *self, ConiferGrip grip, ConiferShape shape,
                                    ConiferVec2 by_mm) {
  for (int end = 0; end < 2; end++)
    if (grip.ends[end])
      shape.ends[end] = (ConiferVec2){ shape.ends[end].x + by_mm.x, shape.ends[end].y + by_mm.y };
  self->scene->shapes[grip.shape] = shape;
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
