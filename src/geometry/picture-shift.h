#pragma once

#include "geometry/geometry.h"

/* For a picture that lies this many pixels from where the view puts it. */
static inline void conifer_view_follow_picture (ConiferView *view, double columns, double rows) {
  view->detector_mm = conifer_vec3_step (view->detector_mm, -columns, view->column_step_mm);
  view->detector_mm = conifer_vec3_step (view->detector_mm, -rows, view->row_step_mm);
}
