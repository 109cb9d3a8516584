#pragma once

#include "geometry/geometry.h"

/* For a picture that lies this many pixels from where the view puts it. */
static inline void conifer_view_follow_picture (ConiferView *view, double columns, double rows) {
  view->detector_mm = conifer_vec3_step (view->detector_mm, -columns, view->column_step_mm);
  view->detector_mm = conifer_vec3_step (view->detector_mm, -rows, view->row_step_mm);
}

/* A new geometry. The shifts are across and down, by view; a sign of -1 undoes them. */
static inline ConiferGeometry *conifer_geometry_follow_pictures (const ConiferGeometry *from,
                                                                 const double *shifts, double sign) {
  ConiferGeometry *moved = conifer_geometry_new (from->beam, from->columns, from->rows, from->n_views);
  for (size_t view = 0; view < (size_t) from->n_views; view++) {
    moved->views[view] = from->views[view];
    conifer_view_follow_picture (&moved->views[view], sign * shifts[2 * view], sign * shifts[2 * view + 1]);
  }
  return moved;
}
