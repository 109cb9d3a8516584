/* Draws the gauges that lie in a slice: as they were snapped or fitted, with handles where the user put them.
 */
#include "app/viewer/legends.h"
#include "app/viewer/panes/slice-pane-private.h"

#include <glib/gi18n-lib.h>

enum { OUTLINE_POINTS = 97 };

static const GdkRGBA line_ink = { 1, 0.64f, 0.28f, 1 }, round_ink = { 0.62f, 0.95f, 0.35f, 1 },
                     region_ink = { 0.35f, 0.9f, 0.9f, 1 }, background_ink = { 0.86f, 0.6f, 0.95f, 1 };

/* On screen. */
typedef struct {
  ConiferVec2 points[OUTLINE_POINTS];
  int count;
} Outline;

static const GdkRGBA *ink_of (const ConiferGauge *gauge) {
  if (gauge->kind >= CONIFER_GAUGE_REGION)
    return gauge->kind == CONIFER_GAUGE_REGION ? &region_ink : &background_ink;
  return conifer_gauge_is_round (gauge) ? &round_ink : &line_ink;
}

static Outline trace_ellipse (ConiferSlicePane *self, ConiferVec3 centre_mm, ConiferVec3 a_mm,
                              ConiferVec3 b_mm) {
  Outline outline = { .count = OUTLINE_POINTS };
  for (int i = 0; i < OUTLINE_POINTS; i++) {
    double turn_rad = 2 * G_PI * i / (OUTLINE_POINTS - 1);
    outline.points[i] = conifer_slice_pane_on_screen (
        self, conifer_vec3_step (conifer_vec3_step (centre_mm, cos (turn_rad), a_mm), sin (turn_rad), b_mm));
  }
  return outline;
}

static Outline trace_circle (ConiferSlicePane *self, ConiferVec3 centre_mm, double radius_mm) {
  const ConiferVec3 *axes = self->scene->pose.axes;
  return trace_ellipse (self, centre_mm, conifer_vec3_scale (axes[(self->across + 1) % 3], radius_mm),
                        conifer_vec3_scale (axes[(self->across + 2) % 3], radius_mm));
}

/* Where this slice cuts a sphere, or a cylinder that it meets nearly squarely. Empty where it does not. */
static Outline trace_solid (ConiferSlicePane *self, const ConiferRound *round) {
  double depth_mm = conifer_scene_depth (self->scene, self->across, round->centre_mm);
  double facing = conifer_vec3_dot (round->axis, self->scene->pose.axes[self->across]);
  if (round->kind == CONIFER_ROUND_SPHERE && fabs (depth_mm) < round->radius_mm)
    return trace_circle (self, round->centre_mm,
                         sqrt (round->radius_mm * round->radius_mm - depth_mm * depth_mm));
  if (round->kind == CONIFER_ROUND_CYLINDER && fabs (facing) > 0.98
      && fabs (depth_mm) <= round->length_mm / 2)
    return trace_circle (self, conifer_vec3_step (round->centre_mm, -depth_mm / facing, round->axis),
                         round->radius_mm);
  return (Outline){ 0 };
}

static Outline trace (ConiferSlicePane *self, const ConiferGauge *gauge, const ConiferReading *reading) {
  const ConiferVec3 *points_mm = reading && gauge->snaps ? reading->points_mm : gauge->points_mm;
  ConiferVec3 span_mm = conifer_vec3_sub (points_mm[1], points_mm[0]);
  gboolean is_fitted = conifer_gauge_is_round (gauge) && reading && reading->n_quantities > 0;
  Outline outline = is_fitted ? trace_solid (self, &reading->fit.round) : (Outline){ 0 };
  if (outline.count > 0 || !conifer_slice_pane_holds (self, gauge))
    return outline;
  if (conifer_gauge_is_round (gauge))
    return is_fitted ? trace_circle (self, reading->fit.round.centre_mm, reading->fit.round.radius_mm)
                     : trace_circle (self, points_mm[0], conifer_vec3_length (span_mm));
  if (gauge->kind >= CONIFER_GAUGE_REGION)
    return trace_ellipse (self, conifer_gauge_centre (gauge, NULL),
                          conifer_vec3_scale (gauge->right, conifer_vec3_dot (span_mm, gauge->right) / 2),
                          conifer_vec3_scale (gauge->up, conifer_vec3_dot (span_mm, gauge->up) / 2));
  for (; outline.count < conifer_gauge_kind_points (gauge->kind); outline.count++)
    outline.points[outline.count] = conifer_slice_pane_on_screen (self, points_mm[outline.count]);
  return outline;
}

static void stroke (ConiferSlicePane *self, GtkSnapshot *snapshot, const Outline *outline,
                    const GdkRGBA *ink) {
  const ConiferVec2 *points = outline->points;
  const double tick = 5;
  ConiferVec2 least = points[0], most = points[0];
  for (int i = 1; i < outline->count; i++) {
    least = (ConiferVec2){ fmin (least.x, points[i].x), fmin (least.y, points[i].y) };
    most = (ConiferVec2){ fmax (most.x, points[i].x), fmax (most.y, points[i].y) };
  }
  cairo_t *cairo =
      conifer_draw_begin (GTK_WIDGET (self), snapshot, (ConiferVec2){ least.x - tick, least.y - tick },
                          (ConiferVec2){ most.x + tick, most.y + tick });
  for (int i = 0; i < outline->count; i++)
    cairo_line_to (cairo, points[i].x, points[i].y);
  /* A ruler's ticks stand where it measures, which is not under its handles once it has snapped. */
  double turn_rad = atan2 (points[1].y - points[0].y, points[1].x - points[0].x);
  for (int end = 0; outline->count == 2 && end < 2; end++) {
    cairo_move_to (cairo, points[end].x - tick * sin (turn_rad), points[end].y + tick * cos (turn_rad));
    cairo_line_to (cairo, points[end].x + tick * sin (turn_rad), points[end].y - tick * cos (turn_rad));
  }
  conifer_draw_stroke (cairo, ink);
  cairo_destroy (cairo);
}

static char *label_of (ConiferScene *scene, const ConiferGauge *gauge, const ConiferReading *reading) {
  if (reading->n_quantities == 0)
    return g_strdup (gauge->snaps ? _ ("No edge found") : "–");
  ConiferLevels grey = scene->value_contrast.levels;
  if (gauge->kind >= CONIFER_GAUGE_REGION) {
    g_autofree char *mean =
        conifer_format_number (conifer_reading_get (reading, "mean"), (grey.high - grey.low) / 500);
    g_autofree char *deviation =
        conifer_format_number (conifer_reading_get (reading, "deviation"), (grey.high - grey.low) / 500);
    return g_strdup_printf ("%s ± %s", mean, deviation);
  }
  g_autofree char *figure = conifer_format_quantity (&reading->quantities[0], conifer_scene_grid (scene));
  return g_strconcat (conifer_gauge_is_round (gauge) ? "Ø " : "", figure, NULL);
}

/* Over its highest point, or over the middle of a ruler that is nearly level. */
static void draw_label (ConiferSlicePane *self, GtkSnapshot *snapshot, const Outline *outline,
                        const GdkRGBA *ink, const char *text) {
  const ConiferVec2 *points = outline->points;
  ConiferVec2 top = points[0];
  for (int i = 1; i < outline->count; i++)
    top = points[i].y < top.y ? points[i] : top;
  if (outline->count == 2 && fabs (points[0].y - points[1].y) <= 20)
    top.x = (points[0].x + points[1].x) / 2;
  const ConiferViewport *viewport = conifer_image_pane_viewport (CONIFER_IMAGE_PANE (self));
  if (top.x >= 0 && top.x < viewport->width && top.y >= 0 && top.y < viewport->height)
    conifer_slice_pane_draw_figure (self, snapshot, (ConiferLabel){ { top.x, top.y - 7 }, { 0.5, 1 }, ink },
                                    text);
}

static void draw_handles (ConiferSlicePane *self, GtkSnapshot *snapshot, const ConiferGauge *gauge,
                          gboolean selected) {
  const ConiferGrip *grip = &self->key_grip;
  gboolean keyed = selected && (grip->kind == CONIFER_GRIP_SHAPE || grip->kind == CONIFER_GRIP_NEW_SHAPE);
  GdkRGBA ink = conifer_ink_fade (ink_of (gauge), selected ? 1 : 0.5);
  for (int i = 0; i < conifer_gauge_kind_points (gauge->kind); i++)
    conifer_draw_handle (snapshot, &ink, conifer_slice_pane_on_screen (self, gauge->points_mm[i]),
                         keyed && (grip->handle == i || grip->handle == CONIFER_WHOLE_GAUGE));
  if (selected && gauge->kind == CONIFER_GAUGE_RULER && isfinite (self->scene->profile_cursor))
    conifer_draw_handle (
        snapshot, &conifer_ink_text,
        conifer_slice_pane_on_screen (
            self, conifer_vec3_step (gauge->points_mm[0], self->scene->profile_cursor,
                                     conifer_vec3_sub (gauge->points_mm[1], gauge->points_mm[0]))),
        FALSE);
}

void conifer_slice_pane_draw_gauges (ConiferSlicePane *self, GtkSnapshot *snapshot, ConiferWhich which) {
  ConiferScene *scene = self->scene;
  gboolean edits = !self->prints && !scene->presenting && conifer_scene_shows_panel (scene, "measure");
  for (int index = 0; index < (int) scene->worksheet->gauges->len; index++) {
    const ConiferGauge *gauge = conifer_worksheet_gauge (scene->worksheet, (guint) index);
    const ConiferReading *reading = conifer_scene_reading (scene, which, index);
    Outline outline = trace (self, gauge, reading);
    if (outline.count == 0)
      continue;
    stroke (self, snapshot, &outline, ink_of (gauge));
    if (!conifer_slice_pane_holds (self, gauge))
      continue;
    if (edits && (index == scene->selected || scene->tool == CONIFER_TOOL_CROSSHAIR))
      draw_handles (self, snapshot, gauge, index == scene->selected);
    g_autofree char *text = reading ? label_of (scene, gauge, reading) : NULL;
    if (text)
      draw_label (self, snapshot, &outline, ink_of (gauge), text);
  }
}
