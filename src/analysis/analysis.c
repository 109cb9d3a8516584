#include "analysis/analysis.h"

#include "analysis/progress.h"
#include "analysis/report/report.h"
#include "analysis/surface.h"
#include "analysis/tables.h"
#include "io/file-error.h"
#include "io/files.h"
#include "settings/paths.h"
#include "volume/output.h"
#include "volume/result-file.h"

#include <glib/gi18n-lib.h>

static const size_t MOST_VOXELS_OF_SAVED_THICKNESS = (size_t) 1 << 30;

void conifer_analysis_clear (ConiferAnalysis *analysis) {
  g_clear_pointer (&analysis->census, conifer_census_unref);
  g_clear_pointer (&analysis->readings, g_array_unref);
  conifer_thickness_clear (&analysis->thickness);
}

static gboolean find_threshold (ConiferAnalysis *analysis, GError **error) {
  analysis->has_threshold = analysis->has_threshold
                            || conifer_threshold_find (&analysis->field, analysis->sheet->threshold,
                                                       &analysis->threshold, analysis->monitor, error);
  return analysis->has_threshold;
}

static gboolean read_gauges (ConiferAnalysis *analysis, GError **error) {
  if (!analysis->readings)
    analysis->readings = conifer_worksheet_measure (analysis->sheet, &analysis->field, error);
  return analysis->readings != NULL;
}

gboolean conifer_analysis_count (ConiferAnalysis *analysis, GError **error) {
  const ConiferWorksheet *sheet = analysis->sheet;
  if (!analysis->census && find_threshold (analysis, error))
    analysis->census = conifer_census_take (&analysis->field, &analysis->threshold, sheet->count,
                                            sheet->fewest_voxels, analysis->monitor, error);
  return analysis->census && read_gauges (analysis, error);
}

gboolean conifer_analysis_measure_walls (ConiferAnalysis *analysis, size_t most_voxels, GError **error) {
  return analysis->thickness.map
         || (find_threshold (analysis, error)
             && conifer_thickness_measure (&analysis->thickness, &analysis->field, analysis->threshold.value,
                                           analysis->sheet->fewest_voxels, most_voxels, analysis->monitor,
                                           error));
}

gboolean conifer_export_for_path (const char *path, ConiferExport *kind, GError **error) {
  if (conifer_path_ends_with (path, ".csv", NULL))
    *kind = CONIFER_EXPORT_TABLE;
  else if (conifer_path_ends_with (path, ".stl", ".ply", NULL))
    *kind = CONIFER_EXPORT_SURFACE;
  else if (conifer_path_is_tiff (path))
    *kind = CONIFER_EXPORT_LABELS;
  else if (conifer_path_ends_with (path, ".pdf", NULL))
    *kind = CONIFER_EXPORT_REPORT;
  else
    return conifer_fail_input (
        error, path,
        _ ("the name must end in .csv for a table, .stl or .ply for a surface, .tif for "
           "labels, or .pdf for a report"));
  return TRUE;
}

/* A further image among a volume's slices could be taken for one of them. */
static gboolean touches_input (const ConiferAnalysis *analysis, gboolean is_volume, const char *path) {
  g_autofree char *folder = g_path_get_dirname (path);
  return conifer_path_same_file (analysis->path, path)
         || (is_volume && conifer_path_same_file (analysis->path, folder));
}

gboolean conifer_analysis_check (const ConiferAnalysis *analysis, ConiferExport kind,
                                 ConiferDestination destination, GError **error) {
  gboolean is_volume = kind == CONIFER_EXPORT_LABELS || kind == CONIFER_EXPORT_THICKNESS;
  if (touches_input (analysis, is_volume, destination.path))
    return conifer_fail_input (
        error, destination.path,
        _ ("this would change the volume that is being analysed; choose another name"));
  if (kind == CONIFER_EXPORT_REPORT && !conifer_report_is_possible (destination.path, error))
    return FALSE;
  g_autoptr (ConiferDataset) dataset =
      analysis->project && is_volume && g_file_test (destination.path, G_FILE_TEST_EXISTS)
          ? conifer_dataset_open (analysis->project, NULL, NULL)
          : NULL;
  if (analysis->project
      && !conifer_dataset_check_not_replaced (dataset, analysis->project, destination.path, error))
    return FALSE;
  return is_volume ? conifer_output_check (destination, NULL, NULL, error)
                   : conifer_draft_check (destination.path, destination.overwrite, error);
}

typedef struct {
  const ConiferLabels *labels;
  ConiferVolumeWriter *writer;
} LabelFile;

static gboolean write_labels (size_t slice, void *data, GError **error) {
  const LabelFile *file = data;
  const ConiferLabels *labels = file->labels;
  size_t columns = (size_t) labels->mask.size[0];
  g_autofree float *values = g_new0 (float, columns *(size_t) labels->mask.size[1]);
  g_autofree ConiferSpan *spans = conifer_labels_new_spans (labels);
  for (int row = 0; row < labels->mask.size[1]; row++) {
    guint32 run;
    for (int i = 0, count = conifer_labels_spans (labels, row, (int) slice, spans, &run); i < count;
         i++, run++)
      for (int column = spans[i].first; column < spans[i].end && labels->runs[run] != CONIFER_LABEL_SPECK;
           column++)
        values[(size_t) row * columns + (size_t) column] = (float) labels->runs[run];
  }
  return conifer_volume_writer_write (file->writer, (ConiferRange){ (int) slice, 1 }, values, error);
}

static gboolean save_labels (const ConiferAnalysis *analysis, ConiferDestination destination,
                             GError **error) {
  const ConiferCensus *census = analysis->census;
  if (census->n_pieces > 1 << FLT_MANT_DIG)
    return conifer_fail_input (error, destination.path,
                               _ ("there are more pieces than this file can number"));
  ConiferVolumeInfo info = { census->grid,
                             census->n_pieces <= G_MAXUINT16 ? CONIFER_DEPTH_16_BIT : CONIFER_DEPTH_FLOAT,
                             .overwrite = destination.overwrite };
  g_autoptr (ConiferVolumeWriter) writer = conifer_volume_writer_new (destination.path, &info, error);
  return writer
         && conifer_output_withdraw_project (conifer_volume_writer_get_draft (writer), destination.path,
                                             error)
         && conifer_watched_for (census->grid.size[2], write_labels, &(LabelFile){ &census->labels, writer },
                                 _ ("Writing the labels"), analysis->monitor, error)
         && conifer_volume_writer_commit (writer, error);
}

static gboolean save_text (char *text, ConiferDestination destination, GError **error) {
  g_autofree char *owned = text;
  return conifer_draft_save (destination.path, owned, -1, destination.overwrite, error);
}

gboolean conifer_analysis_export (ConiferAnalysis *analysis, ConiferExport kind,
                                  ConiferDestination destination, GError **error) {
  if (!conifer_analysis_check (analysis, kind, destination, error))
    return FALSE;
  switch (kind) {
  case CONIFER_EXPORT_TABLE:
    return conifer_analysis_count (analysis, error)
           && save_text (conifer_census_to_csv (analysis->census), destination, error);
  case CONIFER_EXPORT_SURFACE:
    return find_threshold (analysis, error)
           && conifer_surface_save (&analysis->field, analysis->threshold.value, destination,
                                    analysis->monitor, error);
  case CONIFER_EXPORT_LABELS:
    return conifer_analysis_count (analysis, error) && save_labels (analysis, destination, error);
  case CONIFER_EXPORT_REPORT:
    return conifer_analysis_count (analysis, error) && conifer_report_save (analysis, destination, error);
  case CONIFER_EXPORT_READINGS:
    return read_gauges (analysis, error)
           && save_text (conifer_readings_to_csv (analysis->sheet, analysis->readings, &analysis->field.grid),
                         destination, error);
  default:
    return conifer_analysis_measure_walls (analysis, MOST_VOXELS_OF_SAVED_THICKNESS, error)
           && conifer_result_save (analysis->thickness.map, destination, NULL, analysis->monitor, error);
  }
}
