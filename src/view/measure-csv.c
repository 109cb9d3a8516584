#include "view/measure-csv.h"

#include "analysis/tables.h"

typedef struct {
  GString *text;
  const ConiferGrid *grid;
  const char *picture;
  gboolean coarse;
  const ConiferGauge *gauge;
} Table;

static void append_row (const Table *table, ConiferQuantity quantity, double distance_mm,
                        ConiferVec3 point_mm) {
  g_string_append_printf (table->text, "%s,%s,%s", table->picture,
                          conifer_gauge_kind_key (table->gauge->kind), quantity.key);
  conifer_csv_add_number (table->text, quantity.value);
  g_string_append_printf (
      table->text, ",%s",
      quantity.unit == CONIFER_UNIT_DEGREES ? "deg" : conifer_unit_symbol (quantity.unit, table->grid));
  const double numbers[] = { distance_mm, point_mm.x, point_mm.y, point_mm.z };
  for (size_t i = 0; i < G_N_ELEMENTS (numbers); i++)
    conifer_csv_add_number (table->text, numbers[i]);
  g_string_append (table->text, table->coarse ? ",preview," : ",full,");
  conifer_csv_add_text (table->text, table->gauge->name);
  g_string_append_c (table->text, '\n');
}

static void append_reading (const Table *table, const ConiferReading *reading) {
  const ConiferProfile *profile = &reading->profile;
  const ConiferVec3 *ends_mm = table->gauge->points_mm;
  ConiferVec3 centre_mm = conifer_gauge_centre (table->gauge, reading);
  for (int i = 0; i < reading->n_quantities; i++)
    append_row (table, reading->quantities[i], NAN, centre_mm);
  for (int i = 0; i < profile->n_samples; i++) {
    double along = i / (profile->n_samples - 1.0);
    append_row (table, (ConiferQuantity){ "profile", NULL, CONIFER_UNIT_VALUE, profile->values[i] },
                along * profile->length_mm,
                conifer_vec3_step (ends_mm[0], along, conifer_vec3_sub (ends_mm[1], ends_mm[0])));
  }
}

static void append_picture (Table table, const ConiferWorksheet *sheet, const GArray *readings) {
  for (guint i = 0; readings && i < readings->len; i++) {
    table.gauge = conifer_worksheet_gauge (sheet, i);
    append_reading (&table, &g_array_index (readings, ConiferReading, i));
  }
}

char *conifer_measurements_to_csv (const ConiferWorksheet *sheet, const ConiferGrid *grid,
                                   const ConiferMeasurements *current, const ConiferMeasurements *pinned) {
  const char *unit = conifer_unit_symbol (CONIFER_UNIT_LENGTH, grid);
  GString *text = g_string_new (NULL);
  g_string_printf (text, "picture,shape,quantity,value,unit,distance-%s,x-%s,y-%s,z-%s,resolution,name\n",
                   unit, unit, unit, unit);
  append_picture ((Table){ text, grid, "current", current->coarse }, sheet, current->readings);
  append_picture ((Table){ text, grid, "pinned", pinned->coarse }, sheet, pinned->readings);
  return g_string_free (text, FALSE);
}
