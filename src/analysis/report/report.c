#include "analysis/report/report.h"

#include "analysis/report/plates.h"
#include "base/module-file.h"
#include "config.h"
#include "io/file-error.h"
#include "io/text/text.h"

#include <glib/gi18n-lib.h>

enum { MOST_PIECES_LISTED = 30 };

typedef struct {
  const ConiferAnalysis *analysis;
  const ConiferGrid *grid;
  ConiferPlateSource source;
  ConiferPlateView views[3]; /* of the whole volume */
  GPtrArray *passages;
} Report;

static const ConiferTypesetter *load_typesetter (const char *path, GError **error) {
  static const ConiferModuleFile file = { "libconifer-report.so", "src/analysis/report",
                                          "CONIFER_REPORT_MODULE", "conifer_typesetter_entry" };
  g_autoptr (GError) cause = NULL;
  const ConiferTypesetter *typesetter = conifer_module_file_load (&file, &cause);
  if (typesetter && g_str_equal (typesetter->version, CONIFER_VERSION))
    return typesetter;
  conifer_fail_input (error, path, _ ("this copy of Conifer cannot write PDF: %s"),
                      cause ? cause->message : _ ("its module belongs to another version"));
  return NULL;
}

gboolean conifer_report_is_possible (const char *path, GError **error) {
  return load_typesetter (path, error) != NULL;
}

static void free_passage (void *data) {
  ConiferPassage *passage = data;
  g_free (passage->text);
  g_ptr_array_unref (passage->cells);
  g_ptr_array_unref (passage->plates);
  g_free (passage);
}

static ConiferPassage *add (Report *report, ConiferPassageKind kind, const char *text) {
  ConiferPassage *passage = g_new (ConiferPassage, 1);
  *passage = (ConiferPassage){ kind, text ? g_utf8_make_valid (text, -1) : NULL,
                               g_ptr_array_new_with_free_func (g_free),
                               g_ptr_array_new_with_free_func ((GDestroyNotify) conifer_plate_free) };
  g_ptr_array_add (report->passages, passage);
  return passage;
}

/* Takes the value over. */
static void add_item (ConiferPassage *list, const char *label, char *value) {
  g_ptr_array_add (list->cells, g_strdup (label));
  g_ptr_array_add (list->cells, g_utf8_make_valid (value, -1));
  g_free (value);
}

static void add_quantities (Report *report, ConiferPassage *list, const ConiferQuantity *quantities,
                            size_t count) {
  for (size_t i = 0; i < count; i++)
    add_item (list, quantities[i].label, conifer_quantity_to_text (&quantities[i], report->grid));
}

static void add_summary (Report *report, const ConiferCensus *census, const ConiferThickness *thickness) {
  g_autoptr (GArray) summary = conifer_analysis_summarise (census, thickness);
  add_quantities (report, add (report, CONIFER_PASSAGE_LIST, NULL), (ConiferQuantity *) summary->data,
                  summary->len);
}

static char *as_text (const Report *report, ConiferUnit unit, double value) {
  return conifer_quantity_to_text (&(ConiferQuantity){ .unit = unit, .value = value }, report->grid);
}

/* Through the middle of the volume, or through the origin of the user's frame and along its axes. */
static void choose_views (Report *report) {
  const ConiferPose *pose = &report->analysis->sheet->pose;
  ConiferGrid grid = conifer_pose_grid (pose, report->grid);
  ConiferVec3 through_mm = conifer_pose_is_identity (pose) ? grid.centre_mm : pose->origin_mm;
  for (int i = 0; i < 3; i++) {
    int across = 2 - i, right = across == 0 ? 1 : 0, up = across == 2 ? 1 : 2;
    ConiferVec3 normal = pose->axes[across], centre_mm = report->grid->centre_mm;
    report->views[i] = (ConiferPlateView){
      conifer_vec3_step (centre_mm, conifer_vec3_dot (conifer_vec3_sub (through_mm, centre_mm), normal),
                         normal),
      pose->axes[right], pose->axes[up], grid.size[right] * grid.voxel_mm, grid.size[up] * grid.voxel_mm
    };
  }
}

static void add_slices (Report *report, const ConiferPlateSource *source, const ConiferPlateView views[3]) {
  ConiferPassage *passage = add (report, CONIFER_PASSAGE_PLATES, NULL);
  const ConiferPose *pose = &report->analysis->sheet->pose;
  for (int i = 0; i < 3; i++) {
    double place_mm =
        conifer_vec3_dot (conifer_vec3_sub (views[i].centre_mm, pose->origin_mm), pose->axes[2 - i]);
    g_autofree char *place = as_text (report, CONIFER_UNIT_LENGTH, place_mm);
    char *caption =
        g_strdup_printf ("%c%s = %s", "zyx"[i], conifer_pose_is_identity (pose) ? "" : "′", place);
    g_ptr_array_add (passage->plates, conifer_plate_new (source, &views[i], caption));
  }
}

static void add_opening (Report *report) {
  const ConiferAnalysis *analysis = report->analysis;
  const char *scan = analysis->project ? analysis->project->input : NULL,
             *named = analysis->path ? analysis->path : scan;
  g_autofree char *title = named ? g_filename_display_basename (named) : g_strdup (_ ("Simulated scan"));
  g_autofree char *voxel = g_strdup_printf ("%.6g %s", report->grid->voxel_mm,
                                            conifer_unit_symbol (CONIFER_UNIT_LENGTH, report->grid));
  g_autofree char *black = as_text (report, CONIFER_UNIT_VALUE, report->source.black);
  g_autofree char *white = as_text (report, CONIFER_UNIT_VALUE, report->source.white);
  g_autoptr (GDateTime) now = g_date_time_new_now_local ();
  const int *size = report->grid->size;
  add (report, CONIFER_PASSAGE_TITLE, title);
  ConiferPassage *list = add (report, CONIFER_PASSAGE_LIST, NULL);
  if (analysis->view.pixels)
    g_ptr_array_add (list->plates, conifer_plate_of_pixels (analysis->view.pixels, analysis->view.width,
                                                            analysis->view.height));
  add_item (list, _ ("Analysed"), g_date_time_format (now, "%F %R, Conifer " CONIFER_VERSION));
  if (scan)
    add_item (list, _ ("Scan"), g_filename_display_name (scan));
  add_item (list, _ ("Volume"),
            g_strdup_printf (_ ("%d × %d × %d voxels of %s"), size[0], size[1], size[2], voxel));
  add_item (list, _ ("Grey scale"), g_strdup_printf (_ ("from %s to %s"), black, white));
  ConiferPlateSource plain = report->source;
  plain.census = NULL;
  add_slices (report, &plain, report->views);
}

static void add_measurements (Report *report) {
  const ConiferAnalysis *analysis = report->analysis;
  ConiferPlateSource plain = report->source;
  plain.census = NULL;
  if (analysis->readings->len > 0)
    add (report, CONIFER_PASSAGE_HEADING, _ ("Measurements"));
  for (guint i = 0; i < analysis->readings->len; i++) {
    const ConiferGauge *gauge = conifer_worksheet_gauge (analysis->sheet, i);
    const ConiferReading *reading = &g_array_index (analysis->readings, ConiferReading, i);
    ConiferPassage *list = add (report, CONIFER_PASSAGE_LIST, gauge->name);
    g_ptr_array_add (list->plates, conifer_plate_of_gauge (&plain, gauge, reading));
    if (reading->n_quantities == 0)
      add_item (list, _ ("Nothing to measure here"), g_strdup (""));
    add_quantities (report, list, reading->quantities, (size_t) reading->n_quantities);
  }
}

static void add_histogram (Report *report, const ConiferCensus *census) {
  g_autofree char *axis = g_strdup_printf (_ ("Number by diameter of the equal sphere, in %s"),
                                           conifer_unit_symbol (CONIFER_UNIT_LENGTH, report->grid));
  ConiferPassage *chart = add (report, CONIFER_PASSAGE_BARS, axis);
  chart->bars = census->histogram;
  for (int edge = 0; edge <= census->n_bins; edge++)
    g_ptr_array_add (chart->cells, edge == census->n_bins && census->last_bin_is_open
                                       ? g_strdup ("∞")
                                       : g_strdup_printf ("%g", edge * census->bin_mm));
}

static void add_largest (Report *report, const ConiferCensus *census) {
  const char *headings[] = { "#", _ ("Diameter"), _ ("Volume"), "x", "y", "z", _ ("Sphericity") };
  size_t listed = MIN (census->n_pieces, MOST_PIECES_LISTED);
  ConiferPassage *table = add (report, CONIFER_PASSAGE_TABLE, NULL);
  table->n_columns = G_N_ELEMENTS (headings);
  for (int i = 0; i < table->n_columns; i++)
    g_ptr_array_add (table->cells, g_strdup (headings[i]));
  for (size_t i = 0; i < listed; i++) {
    const ConiferPiece *piece = &census->pieces[i];
    char *cells[] = { g_strdup_printf ("%zu", i + 1),
                      as_text (report, CONIFER_UNIT_LENGTH, piece->diameter_mm),
                      as_text (report, CONIFER_UNIT_VOLUME, piece->volume_mm3),
                      as_text (report, CONIFER_UNIT_LENGTH, piece->centre_mm.x),
                      as_text (report, CONIFER_UNIT_LENGTH, piece->centre_mm.y),
                      as_text (report, CONIFER_UNIT_LENGTH, piece->centre_mm.z),
                      g_strdup_printf ("%.2f", piece->sphericity) };
    for (size_t k = 0; k < G_N_ELEMENTS (cells); k++)
      g_ptr_array_add (table->cells, cells[k]);
  }
  g_autofree char *rest = g_strdup_printf (_ ("These are the largest %zu of %zu."), listed, census->n_pieces);
  if (listed < census->n_pieces)
    add (report, CONIFER_PASSAGE_TEXT, rest);
}

static void add_census (Report *report) {
  const ConiferCensus *census = report->analysis->census;
  add (report, CONIFER_PASSAGE_HEADING, census->phase == CONIFER_PHASE_AIR ? _ ("Pores") : _ ("Grains"));
  add_summary (report, census, NULL);
  if (census->n_pieces == 0)
    return;
  add_histogram (report, census);
  ConiferPlateView views[3];
  for (int i = 0; i < 3; i++) {
    ConiferVec3 normal = report->analysis->sheet->pose.axes[2 - i];
    views[i] = report->views[i];
    double depth_mm =
        conifer_vec3_dot (conifer_vec3_sub (census->pieces[0].centre_mm, views[i].centre_mm), normal);
    views[i].centre_mm = conifer_vec3_step (views[i].centre_mm, depth_mm, normal);
  }
  add_slices (report, &report->source, views);
  add (report, CONIFER_PASSAGE_TEXT,
       _ ("These slices pass through the largest one. Those that were counted are coloured."));
  add_largest (report, census);
}

static void add_walls (Report *report) {
  const ConiferThickness *thickness = &report->analysis->thickness;
  if (!thickness->map)
    return;
  add (report, CONIFER_PASSAGE_HEADING, _ ("Wall Thickness"));
  add_summary (report, NULL, thickness);
  add_slices (
      report,
      &(ConiferPlateSource){ conifer_field_of_result (thickness->map), 0, thickness->most_mm, NULL, TRUE },
      report->views);
  g_autofree char *most = as_text (report, CONIFER_UNIT_LENGTH, thickness->most_mm);
  g_autofree char *key = g_strdup_printf (_ ("From red at 0, through yellow, to blue at %s."), most);
  add (report, CONIFER_PASSAGE_TEXT, key);
}

/* `how` it was found, or NULL. Such a number is cut to six digits. */
static char *describe_value (const ConiferSettingInfo *info, const char *text, const char *how) {
  GString *value = g_string_new (text);
  char *end = NULL;
  double number = g_ascii_strtod (text, &end);
  if (how && end > text && !*end)
    g_string_printf (value, "%.6g", number);
  if (info->unit && end > text)
    g_string_append_printf (value, " %s", _ (info->unit));
  if (how)
    g_string_append_printf (value, " (%s)", how);
  return g_string_free (value, FALSE);
}

/* Those that were given or found, of the corrections or of the rest. */
static void add_settings (Report *report, const ConiferSettings *settings, gboolean corrections) {
  const ConiferProject *project = report->analysis->project;
  ConiferPassage *list = add (report, CONIFER_PASSAGE_LIST, NULL);
  for (ConiferKey key = 0; key < CONIFER_N_KEYS; key++) {
    const ConiferSettingInfo *info = conifer_setting_info (key);
    const ConiferFound *found = conifer_found_recall (project->found, key, project->settings, project->input);
    const char *text = found ? found->text : conifer_settings_text (settings, key);
    ConiferOrigin origin = found ? CONIFER_ORIGIN_MEASURED : conifer_settings_origin (settings, key);
    gboolean corrects = origin == CONIFER_ORIGIN_MEASURED ? info->group < CONIFER_GROUP_VOLUME
                                                          : info->group == CONIFER_GROUP_CORRECTIONS;
    if (!text || corrects != corrections || !conifer_settings_applies (settings, key)
        || (origin == CONIFER_ORIGIN_DEFAULT && !corrects && info->group != CONIFER_GROUP_METHOD))
      continue;
    const char *how = found && found->assumed ? _ ("assumed") : conifer_origin_label (origin);
    add_item (list, _ (info->label),
              describe_value (info, text, origin == CONIFER_ORIGIN_MEASURED ? how : NULL));
  }
}

static void add_provenance (Report *report) {
  const ConiferAnalysis *analysis = report->analysis;
  g_autofree char *volume =
      analysis->path ? g_filename_display_basename (analysis->path) : g_strdup ("volume.tif");
  g_autofree char *quoted = g_shell_quote (volume);
  add (report, CONIFER_PASSAGE_HEADING, _ ("What Was Corrected"));
  if (analysis->project) {
    g_autoptr (ConiferSettings) settings = conifer_project_final_settings (analysis->project);
    add_settings (report, settings, TRUE);
    add (report, CONIFER_PASSAGE_HEADING, _ ("Settings"));
    add_settings (report, settings, FALSE);
  } else {
    add (report, CONIFER_PASSAGE_TEXT,
         _ ("This volume has no project beside it, so how it was made is not known."));
  }
  add (report, CONIFER_PASSAGE_HEADING, _ ("To Repeat This"));
  g_autofree char *making =
      analysis->project ? conifer_project_command_line (analysis->project, volume) : NULL;
  char digits[G_ASCII_DTOSTR_BUF_SIZE];
  const ConiferWorksheet *sheet = analysis->sheet;
  g_autofree char *analysing = g_strdup_printf (
      "%s%sconifer-cli analyse %s --threshold %s --smallest %d --count %s%s -o report.pdf",
      making ? making : "", making ? "\n\n" : "", quoted,
      isnan (sheet->threshold) ? "auto" : conifer_text_from_number (digits, sheet->threshold),
      sheet->fewest_voxels, conifer_count_names[sheet->count],
      analysis->thickness.map ? " --thickness walls.tif" : "");
  add (report, CONIFER_PASSAGE_COMMAND, analysing);
}

/* As a comment before the last lines, where it moves no object. Annotating the file adds to its end. */
static void sign (GByteArray *pdf) {
  static const char REMARK[] = "% " CONIFER_SIGNATURE "\n";
  guint tail = MIN (pdf->len, 64);
  const guint8 *last = memmem (pdf->data + pdf->len - tail, tail, "startxref", strlen ("startxref"));
  if (last)
    g_array_insert_vals ((GArray *) pdf, (guint) (last - pdf->data), REMARK, sizeof REMARK - 1);
}

gboolean conifer_report_save (const ConiferAnalysis *analysis, ConiferDestination destination,
                              GError **error) {
  const ConiferTypesetter *typesetter = load_typesetter (destination.path, error);
  if (!typesetter)
    return FALSE;
  g_autoptr (ConiferResult) loaded =
      analysis->field.reader
          ? conifer_field_reduce (&analysis->field, CONIFER_MOST_VOXELS_TO_SHOW, analysis->monitor, error)
          : NULL;
  if ((analysis->field.reader && !loaded)
      || !conifer_monitor_update (analysis->monitor, _ ("Writing the report"), -1, error))
    return FALSE;
  g_autoptr (GPtrArray) passages = g_ptr_array_new_with_free_func (free_passage);
  Report report = { analysis,
                    &analysis->field.grid,
                    { loaded ? conifer_field_of_result (loaded) : analysis->field,
                      .census = analysis->census },
                    .passages = passages };
  choose_views (&report);
  conifer_plate_choose_levels (&report.source, report.views, 3);
  add_opening (&report);
  add_measurements (&report);
  add_census (&report);
  add_walls (&report);
  add_provenance (&report);
  const char *why_not = NULL;
  g_autoptr (GByteArray) pdf = typesetter->typeset (passages, &why_not);
  if (!pdf)
    return conifer_fail_output (error, destination.path, "%s", why_not);
  sign (pdf);
  return conifer_monitor_update (analysis->monitor, _ ("Writing the report"), 1, error)
         && conifer_draft_save (destination.path, pdf->data, pdf->len, destination.overwrite, error);
}
