#include "view/measure-csv.h"

typedef struct {
  GString *text;
  const ConiferShape *shapes;
  ConiferVec3 through_mm;
  const char *picture, *length_unit, *value_unit;
  gboolean coarse;
} Table;

typedef struct {
  ConiferShapeKind kind;
  const char *quantity, *unit;
  double value;
  double along; /* where on the shape */
} Figure;

static void append_number (GString *text, double value) {
  char digits[G_ASCII_DTOSTR_BUF_SIZE];
  g_string_append_c (text, ',');
  if (isfinite (value))
    g_string_append (text, g_ascii_formatd (digits, sizeof digits, "%.8g", value + 0.0));
}

static void append_row (const Table *table, Figure figure, double distance_mm) {
  static const char *const shape_names[] = { "ruler", "region", "background" };
  const ConiferShape *shape = &table->shapes[figure.kind];
  ConiferVec3 point_mm =
      conifer_plane_to_mm (shape->across, conifer_shape_along (shape, figure.along), table->through_mm);

  g_string_append_printf (table->text, "%s,%s,%s", table->picture, shape_names[figure.kind], figure.quantity);
  append_number (table->text, figure.value);
  g_string_append_printf (table->text, ",%s", figure.unit);
  append_number (table->text, distance_mm);
  for (int axis = 0; axis < 3; axis++)
    append_number (table->text, conifer_component (point_mm, axis));
  g_string_append (table->text, table->coarse ? ",preview\n" : ",full\n");
}

static void append_statistics (const Table *table, ConiferShapeKind kind,
                               const ConiferStatistics *statistics) {
  const ConiferVec2 *ends = table->shapes[kind].ends;
  const Figure figures[] = {
    { kind, "mean", table->value_unit, statistics->mean, 0.5 },
    { kind, "deviation", table->value_unit, statistics->deviation, 0.5 },
    { kind, "minimum", table->value_unit, statistics->minimum, 0.5 },
    { kind, "maximum", table->value_unit, statistics->maximum, 0.5 },
    { kind, "voxels", "", (double) statistics->count, 0.5 },
    { kind, "width", table->length_unit, fabs (ends[1].x - ends[0].x), 0.5 },
    { kind, "height", table->length_unit, fabs (ends[1].y - ends[0].y), 0.5 },
  };
  for (size_t i = 0; table->shapes[kind].present && i < G_N_ELEMENTS (figures); i++)
    append_row (table, figures[i], NAN);
}

static void append_picture (Table *table, const char *picture, const ConiferMeasurements *measured) {
  table->picture = picture;
  table->coarse = measured->coarse;
  append_statistics (table, CONIFER_SHAPE_SIGNAL, &measured->signal);
  append_statistics (table, CONIFER_SHAPE_BACKGROUND, &measured->background);
  if (isfinite (measured->contrast_to_noise))
    append_row (table,
                (Figure){ CONIFER_SHAPE_SIGNAL, "contrast-to-noise", "", measured->contrast_to_noise, 0.5 },
                NAN);
  if (!measured->profile)
    return;

  double length_mm = conifer_shape_length (&table->shapes[CONIFER_SHAPE_RULER]);
  append_row (table, (Figure){ CONIFER_SHAPE_RULER, "length", table->length_unit, length_mm, 0.5 }, NAN);
  for (int i = 0; i < measured->n_samples; i++) {
    double along = i / (measured->n_samples - 1.0);
    append_row (table,
                (Figure){ CONIFER_SHAPE_RULER, "profile", table->value_unit, measured->profile[i], along },
                along * length_mm);
  }
}

char *conifer_measurements_to_csv (const ConiferShape shapes[CONIFER_N_SHAPES], ConiferVec3 through_mm,
                                   gboolean in_pixels, const ConiferMeasurements *current,
                                   const ConiferMeasurements *pinned) {
  const char *unit = in_pixels ? "px" : "mm";
  Table table = {
    .text = g_string_new (NULL),
    .length_unit = unit,
    .value_unit = in_pixels ? "1/px" : "1/mm",
    .shapes = shapes,
    .through_mm = through_mm,
  };
  g_string_printf (table.text, "picture,shape,quantity,value,unit,distance-%s,x-%s,y-%s,z-%s,resolution\n",
                   unit, unit, unit, unit);
  append_picture (&table, "current", current);
  if (pinned)
    append_picture (&table, "pinned", pinned);
  return g_string_free (table.text, FALSE);
}
