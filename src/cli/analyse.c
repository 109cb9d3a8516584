#include "analysis/analysis.h"
#include "base/setting-error.h"
#include "cli/commands.h"
#include "io/file-error.h"
#include "io/text/text.h"
#include "settings/paths.h"
#include "volume/result-file.h"

#include <glib/gi18n.h>

typedef struct {
  ConiferExport kind;
  ConiferDestination destination;
} Export;

static gboolean override (ConiferWorksheet *sheet, const ConiferAnalysisFlags *flags, GError **error) {
  gint64 voxels = sheet->fewest_voxels;
  if (flags->threshold && g_ascii_strcasecmp (flags->threshold, "auto") == 0)
    sheet->threshold = NAN;
  else if (flags->threshold
           && !(conifer_text_to_number (flags->threshold, &sheet->threshold)
                && fabs (sheet->threshold) < FLT_MAX))
    return conifer_set_setting_error (error, "threshold", _ ("“%s” is neither a number nor “auto”"),
                                      flags->threshold);
  if (flags->smallest
      && !g_ascii_string_to_signed (flags->smallest, 10, 1, CONIFER_MOST_FEWEST_VOXELS, &voxels, NULL))
    return conifer_set_setting_error (error, "smallest", _ ("must be from %d to %d"), 1,
                                      CONIFER_MOST_FEWEST_VOXELS);
  sheet->fewest_voxels = (int) voxels;
  if (flags->count && !conifer_count_from_name (flags->count, &sheet->count))
    return conifer_set_setting_error (error, "count", _ ("it must be pores, grains or parted-grains"));
  return TRUE;
}

static ConiferWorksheet *choose_worksheet (const char *volume, const ConiferAnalysisFlags *flags,
                                           GError **error) {
  if (flags->measurements && !g_file_test (flags->measurements, G_FILE_TEST_EXISTS)) {
    conifer_fail_reading (error, flags->measurements);
    return NULL;
  }
  g_autofree char *beside = conifer_worksheet_path_beside (volume);
  g_autoptr (ConiferWorksheet) sheet =
      conifer_worksheet_read (flags->measurements ? flags->measurements : beside, error);
  return sheet && override (sheet, flags, error) ? g_steal_pointer (&sheet) : NULL;
}

/* The wall thickness comes first, so that a report has it. All are checked before any is made. */
static GArray *list_exports (const ConiferArguments *arguments, const ConiferAnalysis *analysis,
                             GError **error) {
  const ConiferAnalysisFlags *flags = &arguments->analysis;
  g_autoptr (GArray) exports = g_array_new (FALSE, FALSE, sizeof (Export));
  if (flags->thickness)
    g_array_append_val (exports,
                        ((Export){ CONIFER_EXPORT_THICKNESS, { flags->thickness, arguments->overwrite } }));
  if (flags->readings)
    g_array_append_val (exports,
                        ((Export){ CONIFER_EXPORT_READINGS, { flags->readings, arguments->overwrite } }));
  for (char **path = flags->outputs; path && *path; path++) {
    Export export = { .destination = { *path, arguments->overwrite } };
    if (!conifer_export_for_path (*path, &export.kind, error))
      return NULL;
    g_array_append_val (exports, export);
  }
  g_autoptr (GHashTable) taken = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_hash_table_add (taken, flags->measurements ? conifer_path_absolute (flags->measurements, NULL)
                                               : conifer_worksheet_path_beside (analysis->path));
  for (guint i = 0; i < exports->len; i++) {
    const Export *export = &g_array_index (exports, Export, i);
    if (!g_hash_table_add (taken, conifer_path_absolute (export->destination.path, NULL))) {
      conifer_fail_input (error, export->destination.path, _ ("this name is given for two different files"));
      return NULL;
    }
    if (!conifer_analysis_check (analysis, export->kind, export->destination, error))
      return NULL;
  }
  return g_steal_pointer (&exports);
}

static void append_quantities (GString *text, const char *indent, const ConiferQuantity *quantities,
                               size_t count, const ConiferGrid *grid) {
  for (size_t i = 0; i < count; i++) {
    g_autofree char *value = conifer_quantity_to_text (&quantities[i], grid);
    g_string_append_printf (text, "%s%s: %s\n", indent, quantities[i].label, value);
  }
}

static char *describe (const ConiferAnalysis *analysis) {
  GString *text = g_string_new (NULL);
  g_autoptr (GArray) summary = conifer_analysis_summarise (analysis->census, &analysis->thickness);
  append_quantities (text, "", (ConiferQuantity *) summary->data, summary->len, &analysis->field.grid);
  for (guint i = 0; i < analysis->readings->len; i++) {
    const ConiferReading *reading = &g_array_index (analysis->readings, ConiferReading, i);
    g_string_append_printf (text, "\n%s\n", conifer_worksheet_gauge (analysis->sheet, i)->name);
    append_quantities (text, "  ", reading->quantities, (size_t) reading->n_quantities,
                       &analysis->field.grid);
    if (reading->n_quantities == 0)
      g_string_append_printf (text, "  %s\n", _ ("Nothing to measure here"));
  }
  return g_string_free (text, FALSE);
}

static gboolean analyse (const ConiferArguments *arguments, GError **error) {
  const char *path = arguments->inputs[0];
  g_autoptr (ConiferVolumeReader) reader = conifer_volume_reader_new (path, error);
  g_autoptr (ConiferWorksheet) sheet = reader ? choose_worksheet (path, &arguments->analysis, error) : NULL;
  if (!sheet)
    return FALSE;
  g_autoptr (ConiferProject) project = conifer_result_read_project (path);
  g_auto (ConiferAnalysis)
      analysis = { conifer_field_of_reader (reader), sheet, path, project, arguments->monitor };
  g_autoptr (GArray) exports = list_exports (arguments, &analysis, error);
  if (!exports)
    return FALSE;
  if (analysis.field.grid.in_pixels)
    conifer_console_warn (_ ("the volume does not give its voxel size, so lengths are in voxels"));
  for (guint i = 0; i < exports->len; i++) {
    const Export *export = &g_array_index (exports, Export, i);
    if (!conifer_analysis_export (&analysis, export->kind, export->destination, error))
      return FALSE;
  }
  if (!arguments->json && !analysis.census && exports->len > 0)
    return TRUE;
  if (!conifer_analysis_count (&analysis, error))
    return FALSE;
  g_autofree char *text = arguments->json ? conifer_analysis_to_json (&analysis) : describe (&analysis);
  return conifer_console_print (text, error);
}

int conifer_cli_analyse (const ConiferArguments *arguments) {
  g_autoptr (GError) error = NULL;
  return analyse (arguments, &error) ? 0 : conifer_console_fail (NULL, error);
}
