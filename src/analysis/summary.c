/* An analysis in a few figures, for people and as JSON. */
#include "analysis/analysis.h"

#include "io/text/json-text.h"

#include <glib/gi18n-lib.h>

static void note (GArray *summary, const char *key, const char *label, ConiferUnit unit, double value) {
  g_array_append_val (summary, ((ConiferQuantity){ key, label, unit, value }));
}

GArray *conifer_analysis_summarise (const ConiferCensus *census, const ConiferThickness *thickness) {
  GArray *summary = g_array_new (FALSE, FALSE, sizeof (ConiferQuantity));
  if (census) {
    gboolean of_pores = census->phase == CONIFER_PHASE_AIR;
    size_t count = census->n_pieces;
    note (summary, "count", of_pores ? _ ("Closed pores") : _ ("Grains"), CONIFER_UNIT_NONE, (double) count);
    if (of_pores)
      note (summary, "porosity", _ ("Porosity"), CONIFER_UNIT_SHARE, census->porosity);
    if (count > 0) {
      note (summary, "largest-diameter", _ ("Largest diameter"), CONIFER_UNIT_LENGTH,
            census->pieces[0].diameter_mm);
      note (summary, "median-diameter", _ ("Median diameter"), CONIFER_UNIT_LENGTH,
            (census->pieces[count / 2].diameter_mm + census->pieces[(count - 1) / 2].diameter_mm) / 2);
    }
    note (summary, "material-volume", _ ("Material"), CONIFER_UNIT_VOLUME, census->material_mm3);
    note (summary, "threshold", _ ("Threshold"), CONIFER_UNIT_VALUE, census->threshold.value);
    note (summary, "too-small", _ ("Too small to count"), CONIFER_UNIT_NONE,
          (double) census->labels.n_specks);
  }
  if (thickness && thickness->map) {
    note (summary, "thin-wall", _ ("Thinnest hundredth"), CONIFER_UNIT_LENGTH, thickness->thin_mm);
    note (summary, "median-wall", _ ("Median wall"), CONIFER_UNIT_LENGTH, thickness->median_mm);
    note (summary, "mean-wall", _ ("Mean wall"), CONIFER_UNIT_LENGTH, thickness->mean_mm);
    note (summary, "thickest-wall", _ ("Thickest wall"), CONIFER_UNIT_LENGTH, thickness->most_mm);
  }
  return summary;
}

char *conifer_quantity_to_text (const ConiferQuantity *quantity, const ConiferGrid *grid) {
  double value = quantity->value * (quantity->unit == CONIFER_UNIT_SHARE ? 100 : 1);
  const char *unit = conifer_unit_symbol (quantity->unit, grid);
  const char *space = *unit && quantity->unit != CONIFER_UNIT_DEGREES ? " " : "";
  /* Lengths go to a hundredth of a voxel, and the rest to four digits. */
  double last_digit = quantity->unit == CONIFER_UNIT_LENGTH ? grid->voxel_mm / 10 : fabs (value) / 100;
  gboolean is_whole = value == 0 || (quantity->unit == CONIFER_UNIT_NONE && value == round (value));
  int decimals = is_whole ? 0 : (int) CLAMP (1 - floor (log10 (last_digit)), 0, 15);
  if (quantity->unit == CONIFER_UNIT_NONE)
    decimals = MIN (decimals, 4);
  return g_strdup_printf ("%.*f%s%s", decimals, fabs (value) < 0.5 * pow (10, -decimals) ? 0 : value, space,
                          unit);
}

static void set_quantities (JsonObject *object, const ConiferQuantity *quantities, size_t count) {
  for (size_t i = 0; i < count; i++)
    json_object_set_double_member (object, quantities[i].key, quantities[i].value);
}

static JsonObject *describe_piece (const ConiferPiece *piece, ConiferPhase phase) {
  JsonObject *object = json_object_new ();
  JsonArray *centre = json_array_new ();
  json_array_add_double_element (centre, piece->centre_mm.x);
  json_array_add_double_element (centre, piece->centre_mm.y);
  json_array_add_double_element (centre, piece->centre_mm.z);
  json_object_set_double_member (object, "volume", piece->volume_mm3);
  json_object_set_double_member (object, "diameter", piece->diameter_mm);
  json_object_set_array_member (object, "centre", centre);
  json_object_set_double_member (object, "sphericity", piece->sphericity);
  json_object_set_int_member (object, "voxels", (gint64) piece->voxels);
  if (phase == CONIFER_PHASE_MATERIAL)
    json_object_set_boolean_member (object, "cut", piece->is_cut);
  return object;
}

char *conifer_analysis_to_json (const ConiferAnalysis *analysis) {
  const ConiferCensus *census = analysis->census;
  g_autoptr (JsonObject) root = json_object_new ();
  g_autoptr (GArray) summary = conifer_analysis_summarise (census, &analysis->thickness);
  json_object_set_string_member (root, "unit", conifer_unit_symbol (CONIFER_UNIT_LENGTH, &census->grid));
  set_quantities (root, (ConiferQuantity *) summary->data, summary->len);
  JsonArray *gauges = json_array_new (), *pieces = json_array_new ();
  for (guint i = 0; i < analysis->readings->len; i++) {
    const ConiferGauge *gauge = conifer_worksheet_gauge (analysis->sheet, i);
    const ConiferReading *reading = &g_array_index (analysis->readings, ConiferReading, i);
    JsonObject *object = json_object_new ();
    json_object_set_string_member (object, "name", gauge->name);
    json_object_set_string_member (object, "kind", conifer_gauge_kind_key (gauge->kind));
    set_quantities (object, reading->quantities, (size_t) reading->n_quantities);
    json_array_add_object_element (gauges, object);
  }
  for (size_t i = 0; i < census->n_pieces; i++)
    json_array_add_object_element (pieces, describe_piece (&census->pieces[i], census->phase));
  json_object_set_array_member (root, "measurements", gauges);
  json_object_set_array_member (root, census->phase == CONIFER_PHASE_AIR ? "pores" : "grains", pieces);
  return conifer_json_to_text (root);
}
