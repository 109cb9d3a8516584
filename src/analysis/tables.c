#include "analysis/tables.h"

void conifer_csv_add_number (GString *table, double number) {
  char digits[G_ASCII_DTOSTR_BUF_SIZE];
  g_string_append_c (table, ',');
  if (isfinite (number))
    g_string_append (table, g_ascii_formatd (digits, sizeof digits, "%.8g", number + 0.0));
}

/* A spreadsheet would run a cell that starts like a formula, even in quotes, but not after an apostrophe. */
void conifer_csv_add_text (GString *table, const char *text) {
  char first = text[strspn (text, " \t\r\n")];
  g_string_append (table, (first && strchr ("=+-@", first)) || *text == '\t' || *text == '\r' ? "\"'" : "\"");
  for (; *text; text++)
    g_string_append_len (g_string_append_c (table, *text), "\"", *text == '"');
  g_string_append_c (table, '"');
}

char *conifer_census_to_csv (const ConiferCensus *census) {
  const char *unit = conifer_unit_symbol (CONIFER_UNIT_LENGTH, &census->grid);
  gboolean of_grains = census->phase == CONIFER_PHASE_MATERIAL;
  GString *table = g_string_new (NULL);
  g_string_printf (table, "%s,volume-%s3,diameter-%s,x-%s,y-%s,z-%s,sphericity,voxels%s\n",
                   of_grains ? "grain" : "pore", unit, unit, unit, unit, unit, of_grains ? ",cut" : "");
  for (size_t i = 0; i < census->n_pieces; i++) {
    const ConiferPiece *piece = &census->pieces[i];
    const double numbers[] = { piece->volume_mm3,  piece->diameter_mm, piece->centre_mm.x,
                               piece->centre_mm.y, piece->centre_mm.z, piece->sphericity };
    g_string_append_printf (table, "%zu", i + 1);
    for (size_t k = 0; k < G_N_ELEMENTS (numbers); k++)
      conifer_csv_add_number (table, numbers[k]);
    g_string_append_printf (table, ",%" G_GUINT64_FORMAT, piece->voxels);
    g_string_append (table, !of_grains ? "\n" : piece->is_cut ? ",1\n" : ",0\n");
  }
  return g_string_free (table, FALSE);
}

static void append_quantity (GString *table, const ConiferGauge *gauge, ConiferQuantity quantity,
                             double distance_mm, const ConiferGrid *grid) {
  conifer_csv_add_text (table, gauge->name);
  g_string_append_printf (table, ",%s,%s", conifer_gauge_kind_key (gauge->kind), quantity.key);
  conifer_csv_add_number (table, quantity.value);
  g_string_append_printf (table, ",%s",
                          quantity.unit == CONIFER_UNIT_DEGREES ? "deg"
                                                                : conifer_unit_symbol (quantity.unit, grid));
  conifer_csv_add_number (table, distance_mm);
  g_string_append_c (table, '\n');
}

char *conifer_readings_to_csv (const ConiferWorksheet *sheet, const GArray *readings,
                               const ConiferGrid *grid) {
  GString *table = g_string_new (NULL);
  g_string_printf (table, "measurement,kind,quantity,value,unit,distance-%s\n",
                   conifer_unit_symbol (CONIFER_UNIT_LENGTH, grid));
  for (guint i = 0; i < readings->len; i++) {
    const ConiferReading *reading = &g_array_index (readings, ConiferReading, i);
    for (int k = 0; k < MAX (reading->n_quantities, 1); k++)
      append_quantity (table, conifer_worksheet_gauge (sheet, i),
                       reading->n_quantities ? reading->quantities[k]
                                             : (ConiferQuantity){ "none", .value = NAN },
                       NAN, grid);
  }
  for (guint i = 0; i < readings->len; i++) {
    const ConiferProfile *profile = &g_array_index (readings, ConiferReading, i).profile;
    for (int k = 0; k < profile->n_samples; k++)
      append_quantity (table, conifer_worksheet_gauge (sheet, i),
                       (ConiferQuantity){ "profile", NULL, CONIFER_UNIT_VALUE, profile->values[k] },
                       profile->length_mm * k / (profile->n_samples - 1), grid);
  }
  return g_string_free (table, FALSE);
}
