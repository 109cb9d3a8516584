#include "app/analysis/exports.h"

#include "settings/paths.h"
#include "volume/result-file.h"

/* The walls come first, so that a report has them. */
const ConiferExportChoice conifer_export_choices[CONIFER_N_EXPORT_CHOICES] = {
  { "thickness", CONIFER_EXPORT_THICKNESS, "-thickness", ".tif" },
  { "table", CONIFER_EXPORT_TABLE, "-table", ".csv" },
  { "labels", CONIFER_EXPORT_LABELS, "-labels", ".tif" },
  { "stl", CONIFER_EXPORT_SURFACE, "", ".stl" },
  { "ply", CONIFER_EXPORT_SURFACE, "", ".ply" },
  { "report", CONIFER_EXPORT_REPORT, "-report", ".pdf" },
};

const ConiferExportChoice *conifer_export_choice_named (const char *name) {
  const ConiferExportChoice *choice = conifer_export_choices;
  while (choice + 1 < conifer_export_choices + CONIFER_N_EXPORT_CHOICES && !g_str_equal (choice->name, name))
    choice++;
  return choice;
}

gboolean conifer_export_beside (const char *volume, const ConiferWorksheet *sheet, guint choices,
                                GString *outcome, const ConiferMonitor *monitor, GError **error) {
  g_autoptr (ConiferVolumeReader) reader = conifer_volume_reader_new (volume, error);
  g_autofree char *beside = conifer_worksheet_path_beside (volume);
  if (!reader || !conifer_worksheet_write (sheet, beside, FALSE, error))
    return FALSE;
  g_autoptr (ConiferProject) project = conifer_result_read_project (volume);
  g_auto (ConiferAnalysis) analysis = { conifer_field_of_reader (reader), sheet, volume, project, monitor };
  for (int i = 0; i < CONIFER_N_EXPORT_CHOICES; i++) {
    const ConiferExportChoice *choice = &conifer_export_choices[i];
    g_autofree char *path = g_strdup_printf ("%.*s%s%s", (int) (conifer_path_suffix (volume) - volume),
                                             volume, choice->tail, choice->ending);
    if (choices >> i & 1
        && !conifer_analysis_export (&analysis, choice->kind, (ConiferDestination){ path }, error))
      return FALSE;
  }
  g_autoptr (GArray) summary = conifer_analysis_summarise (analysis.census, NULL);
  for (guint i = 0; i < MIN (summary->len, 2); i++) {
    const ConiferQuantity *quantity = &g_array_index (summary, ConiferQuantity, i);
    g_autofree char *value = conifer_quantity_to_text (quantity, &analysis.field.grid);
    g_string_append_printf (outcome, "%s%s: %s", i ? " · " : "\n", quantity->label, value);
  }
  return TRUE;
}
