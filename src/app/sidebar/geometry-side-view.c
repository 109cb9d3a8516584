#include "app/sidebar/geometry-side-view.h"

#include "app/support/drawing.h"
#include "geometry/course.h"

#include <glib/gi18n.h>

enum { POINTS_A_TURN = 48, MOST_TURNS = 40 };

#define LEAST_DIP_RAD (0.5 * G_PI / 180)
#define PATH_DEPTH 3.0 /* in pixels: how much lower the near side of the path is drawn */

static ConiferSidePoint seen (ConiferVec3 point_mm, ConiferVec3 forward) {
  return (ConiferSidePoint){ conifer_vec3_dot (point_mm, forward), point_mm.z };
}

ConiferSideView conifer_side_view_of (const ConiferGeometry *geometry, const ConiferGrid *grid) {
  ConiferCourse course = conifer_course_of (geometry);
  int middle = geometry->n_views / 2;
  const ConiferView *view = &geometry->views[middle];
  ConiferVec3 forward = conifer_course_forward (geometry, middle), source_mm = view->source_mm,
              detector_mm = view->detector_mm;
  gboolean parallel = geometry->beam == CONIFER_BEAM_PARALLEL;
  if (parallel) { /* at distances that suit the sketch */
    ConiferVec3 way = conifer_vec3_scale (conifer_vec3_unit (source_mm),
                                          geometry->columns * conifer_vec3_length (view->column_step_mm));
    source_mm = conifer_vec3_step (detector_mm, -2, way);
    detector_mm = conifer_vec3_step (detector_mm, 1.5, way);
  }
  g_autofree double *headings_rad = conifer_course_headings_rad (geometry);
  ConiferSidePoint centre = seen (grid->centre_mm, forward);
  double radius = MAX (grid->size[0], grid->size[1]) * grid->voxel_mm / 2,
         half_height = grid->size[2] * grid->voxel_mm / 2;
  ConiferSideView self = {
    .parallel = parallel,
    .in_pixels = grid->in_pixels,
    .dip_rad = fabs (course.dip_rad) >= LEAST_DIP_RAD ? course.dip_rad : 0,
    .pitch_mm = course.kind == CONIFER_COURSE_HELIX || course.is_climbing_steadily ? course.pitch_mm : 0,
    .turn_rad = headings_rad[geometry->n_views - 1] - headings_rad[0],
    .source = seen (source_mm, forward),
    .detector = { seen (conifer_vec3_step (detector_mm, -geometry->rows / 2.0, view->row_step_mm), forward),
                  seen (conifer_vec3_step (detector_mm, geometry->rows / 2.0, view->row_step_mm), forward) },
    .volume = { { centre.along - radius, centre.up - half_height },
                { centre.along + radius, centre.up + half_height } },
  };
  self.is_needed = self.dip_rad != 0 || self.pitch_mm != 0;
  return self;
}

char *conifer_side_view_describe (const ConiferSideView *self) {
  g_autofree char *rise =
      g_strdup_printf (self->pitch_mm > 0 ? _ ("Rises %.4g %s a turn") : _ ("Sinks %.4g %s a turn"),
                       fabs (self->pitch_mm), self->in_pixels ? _ ("pixels") : _ ("mm"));
  g_autofree char *dip = g_strdup_printf (self->dip_rad > 0 ? _ ("Beam %.3g° down") : _ ("Beam %.3g° up"),
                                          fabs (self->dip_rad) * 180 / G_PI);
  if (!self->is_needed)
    return NULL;
  return g_strjoin (" · ", self->pitch_mm != 0 ? rise : dip,
                    self->pitch_mm != 0 && self->dip_rad != 0 ? dip : NULL, NULL);
}

static double travel_mm (const ConiferSideView *self) {
  return self->pitch_mm * fabs (self->turn_rad) / (2 * G_PI);
}

/* From millimetres to the area. An angle keeps its size; a level beam's heights get a scale of their own. */
static cairo_matrix_t fit (const ConiferSideView *self, const graphene_rect_t *area) {
  double half_travel = fabs (travel_mm (self)) / 2;
  double half_beam = self->parallel ? fabs (self->detector[0].up - self->detector[1].up) / 2 : 0;
  const ConiferSidePoint points[] = {
    { self->source.along, self->source.up - MAX (half_travel, half_beam) },
    { -self->source.along, self->source.up + MAX (half_travel, half_beam) },
    self->detector[0],
    self->detector[1],
    self->volume[0],
    self->volume[1],
  };
  ConiferSidePoint low = points[0], high = points[0];
  for (size_t i = 1; i < G_N_ELEMENTS (points); i++) {
    low = (ConiferSidePoint){ MIN (low.along, points[i].along), MIN (low.up, points[i].up) };
    high = (ConiferSidePoint){ MAX (high.along, points[i].along), MAX (high.up, points[i].up) };
  }
  double x_scale = area->size.width / (high.along - low.along),
         y_scale = (area->size.height - 2 * PATH_DEPTH) / (high.up - low.up);
  if (self->dip_rad != 0)
    x_scale = y_scale = MIN (x_scale, y_scale);
  return (cairo_matrix_t){ .xx = x_scale,
                           .yy = -y_scale,
                           .x0 = area->origin.x + (area->size.width - x_scale * (low.along + high.along)) / 2,
                           .y0 = area->origin.y + (area->size.height + y_scale * (low.up + high.up)) / 2 };
}

static void line_to (cairo_t *cr, const cairo_matrix_t *to_area, ConiferSidePoint point) {
  cairo_matrix_transform_point (to_area, &point.along, &point.up);
  cairo_line_to (cr, point.along, point.up);
}

/* More turns than can be told apart are drawn as fewer. */
static void trace_path (const ConiferSideView *self, cairo_t *cr, const cairo_matrix_t *to_area) {
  double turns = CLAMP (self->turn_rad / (2 * G_PI), -MOST_TURNS, MOST_TURNS);
  int count = (int) (fabs (turns) * POINTS_A_TURN) + 1;
  for (int i = 0; i <= count; i++) {
    double progress = (double) i / count - 0.5, angle_rad = 2 * G_PI * turns * progress;
    line_to (cr, to_area,
             (ConiferSidePoint){ self->source.along * cos (angle_rad),
                                 self->source.up + progress * travel_mm (self)
                                     + PATH_DEPTH * sin (angle_rad) / to_area->yy });
  }
}

void conifer_side_view_draw (const ConiferSideView *self, GtkWidget *widget, cairo_t *cr,
                             const graphene_rect_t *area) {
  cairo_matrix_t to_area = fit (self, area);
  if (!isfinite (to_area.x0) || !isfinite (to_area.y0))
    return;
  const ConiferSidePoint *ends = self->detector, *box = self->volume;
  ConiferSidePoint spread = { self->parallel * (ends[1].along - ends[0].along) / 2,
                              self->parallel * (ends[1].up - ends[0].up) / 2 };
  cairo_new_path (cr);
  conifer_sketch_set_colour (cr, widget, "warning_bg_color", 0.25);
  line_to (cr, &to_area,
           (ConiferSidePoint){ self->source.along - spread.along, self->source.up - spread.up });
  line_to (cr, &to_area, ends[0]);
  line_to (cr, &to_area, ends[1]);
  line_to (cr, &to_area,
           (ConiferSidePoint){ self->source.along + spread.along, self->source.up + spread.up });
  cairo_fill (cr);

  conifer_sketch_set_colour (cr, widget, "accent_color", 0.6);
  for (int corner = 0; corner < 4; corner++)
    line_to (cr, &to_area, (ConiferSidePoint){ box[corner / 2].along, box[(corner + 1) / 2 % 2].up });
  cairo_fill (cr);

  cairo_set_line_width (cr, 1);
  conifer_sketch_set_colour (cr, widget, "warning_color", 0.7);
  trace_path (self, cr, &to_area);
  cairo_stroke (cr);
  if (!self->parallel)
    conifer_sketch_dot (cr, to_area.x0 + to_area.xx * self->source.along,
                        to_area.y0 + to_area.yy * self->source.up, 3.5);

  conifer_sketch_set_colour (cr, widget, NULL, 0.8);
  conifer_sketch_line (cr, to_area.x0, area->origin.y, to_area.x0, area->origin.y + area->size.height);
  cairo_set_line_width (cr, 3);
  line_to (cr, &to_area, ends[0]);
  line_to (cr, &to_area, ends[1]);
  cairo_stroke (cr);
}
