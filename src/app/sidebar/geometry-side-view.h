/* The scanner from the side, midway through the scan, with the path of its source. */
#pragma once

#include "geometry/geometry.h"

#include <gtk/gtk.h>

/* In mm: along the level beam from the axis, and up. */
typedef struct {
  double along, up;
} ConiferSidePoint;

typedef struct {
  gboolean is_needed; /* the view from above hides a rise or a dip */
  gboolean parallel, in_pixels;
  double dip_rad, pitch_mm, turn_rad;
  ConiferSidePoint source, detector[2], volume[2]; /* the detector's ends; opposite corners */
} ConiferSideView;

ConiferSideView conifer_side_view_of (const ConiferGeometry *geometry, const ConiferGrid *grid);
/* To be freed; NULL where it is not needed. */
char *conifer_side_view_describe (const ConiferSideView *self);
void conifer_side_view_draw (const ConiferSideView *self, GtkWidget *widget, cairo_t *cr,
                             const graphene_rect_t *area);
