#include "app/sidebar/geometry-drawing.h"

#include "app/sidebar/geometry-side-view.h"
#include "app/support/drawing.h"
#include "geometry/course.h"

#include <glib/gi18n.h>

enum { MARGIN = 10, TEXT_HEIGHT = 17, PLAN_HEIGHT = 76, SIDE_HEIGHT = 112, ARC_POINTS = 16 };

/* In mm, from the axis: along the beam of the first view, and across it toward higher columns. */
typedef struct {
  gboolean known, parallel, curved;
  double source_along, source_across, detector_along, detector_across[2];
  double volume_along, volume_across, volume_radius;
  double turn_rad; /* from the first view to the last; positive when the sample turns anticlockwise */
  ConiferSideView side;
} Sketch;

struct _ConiferGeometryDrawing {
  GtkWidget parent_instance;
  Sketch sketch;
};

G_DEFINE_FINAL_TYPE (ConiferGeometryDrawing, conifer_geometry_drawing, GTK_TYPE_WIDGET)

static const Sketch placeholder = {
  .source_along = -200, .detector_along = 120, .detector_across = { -45, 45 }, .volume_radius = 26
};

static double total_turn_rad (const ConiferGeometry *geometry) {
  double turn_rad = 0;
  for (int i = 1; i < geometry->n_views; i++) {
    ConiferVec3 a = geometry->views[i - 1].source_mm, b = geometry->views[i].source_mm;
    turn_rad -= atan2 (a.x * b.y - a.y * b.x, a.x * b.x + a.y * b.y);
  }
  /* The last view stands for one more step, unless it repeats the first. */
  double step_rad = turn_rad / MAX (geometry->n_views - 1, 1);
  return fabs (fabs (turn_rad) - 2 * G_PI) < fabs (step_rad) / 2 ? turn_rad : turn_rad + step_rad;
}

/* The first view, swung about the origin until its beam is level, so that distances keep their ratios. */
static ConiferView without_dip (const ConiferGeometry *geometry) {
  ConiferView view = geometry->views[0];
  double dip_rad = conifer_course_dip_rad (geometry, 0);
  ConiferVec3 forward = conifer_course_forward (geometry, 0);
  ConiferVec3 *const vectors[] = { &view.source_mm, &view.detector_mm, &view.column_step_mm };
  for (size_t i = 0; i < G_N_ELEMENTS (vectors); i++) {
    double along = conifer_vec3_dot (*vectors[i], forward), up = vectors[i]->z;
    *vectors[i] = conifer_vec3_step (*vectors[i], along * (cos (dip_rad) - 1) - up * sin (dip_rad), forward);
    vectors[i]->z = up * cos (dip_rad) + along * sin (dip_rad);
  }
  return view;
}

static Sketch sketch_of (const ConiferSetup *setup) {
  const ConiferGeometry *geometry = setup->geometry;
  const ConiferGrid *grid = &setup->grid;
  const ConiferView level = without_dip (geometry), *view = &level;
  ConiferVec3 across = conifer_vec3_unit ((ConiferVec3){ view->column_step_mm.x, view->column_step_mm.y, 0 });
  ConiferVec3 along = { -across.y, across.x, 0 };
  gboolean parallel = geometry->beam == CONIFER_BEAM_PARALLEL;
  if (!parallel && conifer_vec3_dot (view->source_mm, along) > 0)
    along = conifer_vec3_scale (along, -1);
  double half_width = conifer_vec3_length (view->column_step_mm) * geometry->columns / 2;
  double middle = conifer_vec3_dot (view->detector_mm, across);
  return (Sketch){
    .known = TRUE,
    .parallel = parallel,
    .curved = conifer_settings_is (setup->settings, CONIFER_KEY_DETECTOR_SHAPE, "cylinder"),
    .source_along = parallel ? -4 * half_width : conifer_vec3_dot (view->source_mm, along),
    .source_across = parallel ? 0 : conifer_vec3_dot (view->source_mm, across),
    .detector_along = parallel ? 3 * half_width : conifer_vec3_dot (view->detector_mm, along),
    .detector_across = { middle - half_width, middle + half_width },
    .volume_along = conifer_vec3_dot (grid->centre_mm, along),
    .volume_across = conifer_vec3_dot (grid->centre_mm, across),
    .volume_radius = MAX (grid->size[0], grid->size[1]) * grid->voxel_mm / 2,
    .turn_rad = total_turn_rad (geometry),
    .side = conifer_side_view_of (geometry, grid),
  };
}

/* An arrow round the sample, as long as the scan. */
static void draw_turn (cairo_t *cr, double radius, double turn_rad) {
  double start = G_PI, end = start - CLAMP (turn_rad, -1.93 * G_PI, 1.93 * G_PI);
  (turn_rad > 0 ? cairo_arc_negative : cairo_arc) (cr, 0, 0, radius, start, end);
  cairo_stroke (cr);
  cairo_save (cr);
  cairo_rotate (cr, end);
  cairo_move_to (cr, radius - 3.5, 0);
  cairo_line_to (cr, radius + 3.5, 0);
  cairo_line_to (cr, radius, turn_rad > 0 ? -6 : 6);
  cairo_fill (cr);
  cairo_restore (cr);
}

/* Adds it to the path. The geometry holds the plane that touches a curved one and spans the same fan. */
static void trace_detector (cairo_t *cr, const Sketch *sketch, double x_scale, double y_scale) {
  const double *edges = sketch->detector_across;
  double length = sketch->detector_along - sketch->source_along;
  for (int point = 0; point <= ARC_POINTS; point++) {
    double aside = edges[0] + (edges[1] - edges[0]) * point / ARC_POINTS - sketch->source_across;
    double reach = sketch->curved ? length / hypot (length, aside) : 1;
    cairo_line_to (cr, (sketch->source_along + reach * length) * x_scale,
                   (sketch->source_across + reach * aside) * y_scale);
  }
}

static void draw_apparatus (GtkWidget *widget, cairo_t *cr, const Sketch *sketch, double x_scale,
                            double y_scale) {
  double alpha = sketch->known ? 1 : 0.35;
  double source_x = sketch->source_along * x_scale;
  double edges[2] = { sketch->detector_across[0] * y_scale, sketch->detector_across[1] * y_scale };

  conifer_sketch_set_colour (cr, widget, "warning_bg_color", 0.25 * alpha);
  cairo_move_to (cr, source_x, sketch->parallel ? edges[0] : sketch->source_across * y_scale);
  trace_detector (cr, sketch, x_scale, y_scale);
  cairo_line_to (cr, source_x, sketch->parallel ? edges[1] : sketch->source_across * y_scale);
  cairo_fill (cr);
  conifer_sketch_set_colour (cr, widget, "warning_color", alpha);
  if (!sketch->parallel)
    conifer_sketch_dot (cr, source_x, sketch->source_across * y_scale, 3.5);

  double radius = MAX (sketch->volume_radius * y_scale, 2);
  conifer_sketch_set_colour (cr, widget, "accent_color", 0.6 * alpha);
  conifer_sketch_dot (cr, sketch->volume_along * y_scale, sketch->volume_across * y_scale, radius);
  conifer_sketch_set_colour (cr, widget, NULL, 0.8 * alpha);
  conifer_sketch_dot (cr, 0, 0, 1.5);
  cairo_set_line_width (cr, 1);
  if (sketch->known)
    draw_turn (cr, MAX (radius + 4, 9), sketch->turn_rad);
  cairo_set_line_width (cr, 3);
  trace_detector (cr, sketch, x_scale, y_scale);
  cairo_stroke (cr);
}

static char *describe (const Sketch *sketch) {
  double turn_deg = fabs (sketch->turn_rad) * 180 / G_PI;
  double length = sketch->detector_along - sketch->source_along;
  if (!sketch->known)
    return g_strdup (_ ("The geometry is not complete"));
  if (sketch->parallel)
    return g_strdup_printf (_ ("Parallel beam · %.0f° scan"), turn_deg);
  double cone_deg =
      2 * atan2 ((sketch->detector_across[1] - sketch->detector_across[0]) / 2, length) * 180 / G_PI;
  return g_strdup_printf (sketch->curved ? _ ("Magnified %.3g× · %.0f° arc · %.0f° scan")
                                         : _ ("Magnified %.3g× · %.0f° fan · %.0f° scan"),
                          length / -sketch->source_along, cone_deg, turn_deg);
}

static void conifer_geometry_drawing_snapshot (GtkWidget *widget, GtkSnapshot *snapshot) {
  const Sketch *sketch = &CONIFER_GEOMETRY_DRAWING (widget)->sketch;
  double width = gtk_widget_get_width (widget), bottom = gtk_widget_get_height (widget);
  double height = bottom - (sketch->side.is_needed ? SIDE_HEIGHT : 0) - TEXT_HEIGHT;
  double reach = MAX (MAX (fabs (sketch->detector_across[0]), fabs (sketch->detector_across[1])),
                      1.25 * sketch->volume_radius);
  /* Distances along the beam have a scale of their own, or a narrow cone would be a line. */
  double x_scale = (width - 2 * MARGIN) / (MAX (sketch->detector_along, 0) - sketch->source_along);
  double y_scale = (height / 2 - 3) / reach;
  if (!isfinite (x_scale) || !isfinite (y_scale))
    return;

  g_autofree char *caption = describe (sketch), *side_caption = conifer_side_view_describe (&sketch->side);
  cairo_t *cr = conifer_sketch_begin (snapshot, widget);
  conifer_sketch_set_colour (cr, widget, NULL, 0.7);
  conifer_sketch_text (cr, widget, caption, width / 2, height + TEXT_HEIGHT, 0.5, 1);
  if (sketch->side.is_needed) {
    conifer_sketch_text (cr, widget, side_caption, width / 2, bottom, 0.5, 1);
    conifer_side_view_draw (&sketch->side, widget, cr,
                            &GRAPHENE_RECT_INIT (MARGIN, (float) bottom - SIDE_HEIGHT + 6,
                                                 (float) width - 2 * MARGIN, SIDE_HEIGHT - TEXT_HEIGHT - 8));
  }
  cairo_translate (cr, MARGIN - sketch->source_along * x_scale, height / 2);
  draw_apparatus (widget, cr, sketch, x_scale, y_scale);
  cairo_destroy (cr);
}

static void conifer_geometry_drawing_class_init (ConiferGeometryDrawingClass *klass) {
  GTK_WIDGET_CLASS (klass)->snapshot = conifer_geometry_drawing_snapshot;
  gtk_widget_class_set_css_name (GTK_WIDGET_CLASS (klass), "geometrydrawing");
  gtk_widget_class_set_accessible_role (GTK_WIDGET_CLASS (klass), GTK_ACCESSIBLE_ROLE_IMG);
}

static void conifer_geometry_drawing_init (ConiferGeometryDrawing *self) {
  conifer_geometry_drawing_set (self, NULL);
}

void conifer_geometry_drawing_set (ConiferGeometryDrawing *self, const ConiferSetup *setup) {
  self->sketch = setup && setup->geometry ? sketch_of (setup) : placeholder;
  g_autofree char *plan = describe (&self->sketch), *side = conifer_side_view_describe (&self->sketch.side);
  g_autofree char *caption = g_strjoin (" · ", plan, side, NULL);
  gtk_widget_set_size_request (GTK_WIDGET (self), -1, PLAN_HEIGHT + (side ? SIDE_HEIGHT : 0));
  gtk_accessible_update_property (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_PROPERTY_LABEL, caption, -1);
  gtk_widget_queue_draw (GTK_WIDGET (self));
}
