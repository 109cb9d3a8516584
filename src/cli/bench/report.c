#include "cli/bench/report.h"

#include "cli/bench/meters.h"
#include "cli/console.h"
#include "config.h"
#include "io/text/json-text.h"

#include <glib/gi18n-lib.h>

#define GIB (1024.0 * 1024 * 1024)

typedef struct {
  double gups, cycles_per_update, share_of_peak;
  const char *unit;
} Rates;

static const ConiferDeviceInfo *first_device (const ConiferBenchScene *scene) {
  return &g_array_index (scene->devices, ConiferDeviceInfo, 0);
}

static Rates rates_of (const ConiferBenchScene *scene, const ConiferBenchResult *result) {
  double cycles = conifer_bench_cycles_per_second (scene->devices) * result->seconds / result->updates;
  ConiferBenchPeak peak = conifer_bench_peak (first_device (scene), result->form);
  return (Rates){ .gups = result->updates / result->seconds / 1e9,
                  .cycles_per_update = cycles,
                  .share_of_peak = 1 / (cycles * peak.updates_per_cycle),
                  .unit = peak.unit };
}

static void set_number (JsonObject *object, const char *name, double value) {
  if (!isfinite (value))
    json_object_set_null_member (object, name);
  else if (value == round (value))
    json_object_set_int_member (object, name, (gint64) value);
  else
    json_object_set_double_member (object, name, value);
}

static void set_text (JsonObject *object, const char *name, const char *text) {
  if (text == NULL)
    json_object_set_null_member (object, name);
  else
    json_object_set_string_member (object, name, text);
}

static JsonObject *describe_scan (const ConiferBenchScan *scan) {
  JsonObject *object = json_object_new ();
  JsonArray *size = json_array_new ();
  for (int axis = 0; axis < 3; axis++)
    json_array_add_int_element (size, scan->grid.size[axis]);
  json_object_set_array_member (object, "size", size);
  set_text (object, "beam", scan->orbit.beam == CONIFER_BEAM_CONE ? "cone" : "parallel");
  set_number (object, "voxel", scan->grid.voxel_mm);
  set_number (object, "columns", scan->orbit.columns);
  set_number (object, "rows", scan->orbit.rows);
  set_number (object, "views", scan->views);
  set_number (object, "view-stride", scan->view_step);
  set_number (object, "angle-step", scan->angle_step_deg);
  set_number (object, "source-axis", scan->orbit.source_axis_mm);
  set_number (object, "source-detector", scan->orbit.source_detector_mm);
  set_number (object, "pixel", scan->orbit.pixel_width_mm);
  set_number (object, "tilt", scan->orbit.tilt_deg);
  set_number (object, "elevation", scan->elevation_deg);
  return object;
}

static const char *precision_of (const ConiferBenchScene *scene, const ConiferBenchResult *result) {
  return result->precision != NULL ? result->precision
                                   : conifer_settings_text (scene->settings, CONIFER_KEY_PRECISION);
}

static JsonObject *describe_result (const ConiferBenchScene *scene, const ConiferBenchResult *result) {
  Rates rates = rates_of (scene, result);
  JsonObject *object = json_object_new ();
  set_text (object, "work", result->work);
  set_number (object, "error", result->check.error);
  set_number (object, "tolerance", result->check.tolerance);
  set_number (object, "runs", result->runs);
  set_number (object, "ms", 1000 * result->seconds);
  set_number (object, "gups", rates.gups);
  set_number (object, "cycles-per-update", rates.cycles_per_update);
  set_text (object, "form", result->form);
  set_text (object, "limiting-unit", rates.unit);
  set_number (object, "share-of-peak", rates.share_of_peak);
  set_number (object, "joules", result->joules);
  set_text (object, "precision", precision_of (scene, result));
  set_text (object, "placement", result->placement);
  set_number (object, "peak-bytes", result->peak_bytes);
  set_number (object, "planned-bytes", result->planned_bytes);
  set_number (object, "host-peak-bytes", result->host_peak_bytes);
  set_number (object, "exchanged-bytes", round (result->exchanged_bytes));
  set_number (object, "streamed-bytes", round (result->streamed_bytes));
  for (int i = 0; i < result->n_extras; i++)
    set_number (object, result->extras[i].name, result->extras[i].value);
  return object;
}

JsonObject *conifer_bench_describe (const ConiferBenchScene *scene, const GArray *results,
                                    const GError *failure) {
  static const ConiferKey keys[] = { CONIFER_KEY_DEVICES, CONIFER_KEY_PROJECTOR, CONIFER_KEY_PRECISION,
                                     CONIFER_KEY_MEMORY, CONIFER_KEY_HOST_MEMORY };
  JsonObject *object = json_object_new ();
  set_text (object, "case", scene->spec->name);
  set_text (object, "kind", conifer_bench_work_names[scene->spec->work]);
  set_number (object, "size", scene->size);
  set_text (object, "hardware", first_device (scene)->description);
  for (size_t i = 0; i < G_N_ELEMENTS (keys); i++)
    set_text (object, conifer_setting_info (keys[i])->name, conifer_settings_text (scene->settings, keys[i]));
  json_object_set_object_member (object, "scan", describe_scan (&scene->scan));
  if (results != NULL) {
    JsonArray *list = json_array_new ();
    for (guint i = 0; i < results->len; i++)
      json_array_add_object_element (
          list, describe_result (scene, &g_array_index (results, ConiferBenchResult, i)));
    json_object_set_array_member (object, "results", list);
    set_text (object, "failure", failure != NULL ? failure->message : NULL);
  }
  return object;
}

gboolean conifer_bench_print_json (JsonArray *cases, GError **error) {
  g_autoptr (JsonObject) object = json_object_new ();
  set_text (object, "conifer", CONIFER_VERSION);
  json_object_set_array_member (object, "cases", json_array_ref (cases));
  g_autofree char *text = conifer_json_to_text (object);
  return conifer_console_print (text, error);
}

/* By characters, which printf's widths are not. A negative width aligns to the left. */
static void print_cell (const char *text, int width) {
  int padding = MAX (0, ABS (width) - (int) g_utf8_strlen (text, -1));
  g_print ("%*s%s%*s ", width > 0 ? padding : 0, "", text, width < 0 ? padding : 0, "");
}

static void print_number (double value, int width, int decimals) {
  g_autofree char *text = isfinite (value) ? g_strdup_printf ("%.*f", decimals, value) : g_strdup ("-");
  print_cell (text, width);
}

enum { CASE, WORK, SIZE, ERROR, TIME, RATE, CYCLES, PEAK, UNIT, MEMORY, ENERGY, N_COLUMNS };

static const struct {
  const char *heading;
  int width;
} columns[N_COLUMNS] = {
  /* xgettext:no-c-format */
  [ERROR] = { N_ ("error %"), 8 },
  /* xgettext:no-c-format */
  [PEAK] = { N_ ("% peak"), 7 },
  [CASE] = { N_ ("case"), -14 },
  [WORK] = { N_ ("work"), -9 },
  [SIZE] = { "N", 4 },
  [TIME] = { "ms", 9 },
  [RATE] = { "GUPS", 8 },
  [CYCLES] = { N_ ("cycles"), 7 },
  [UNIT] = { N_ ("unit"), -7 },
  [MEMORY] = { "GiB", 6 },
  [ENERGY] = { "J", 7 },
};

void conifer_bench_print_heading (const ConiferBenchScene *scene) {
  g_print ("%s: %s\n", first_device (scene)->name, first_device (scene)->description);
  for (int i = 0; i < N_COLUMNS; i++)
    print_cell (_ (columns[i].heading), columns[i].width);
  g_print ("%s\n", _ ("kernel and notes"));
}

static void print_notes (const ConiferBenchScene *scene, const ConiferBenchResult *result) {
  g_print ("%s, %s",
           result->form != NULL ? result->form
                                : conifer_settings_text (scene->settings, CONIFER_KEY_PROJECTOR),
           precision_of (scene, result));
  if (result->exchanged_bytes > 0)
    g_print (_ (", %.3f GiB exchanged"), result->exchanged_bytes / GIB);
  if (result->streamed_bytes > 0)
    g_print (_ (", %.3f GiB streamed"), result->streamed_bytes / GIB);
  if (conifer_settings_text (scene->settings, CONIFER_KEY_HOST_MEMORY) != NULL)
    g_print (_ (", %.3f GiB on the host"), result->host_peak_bytes / GIB);
  for (int i = 0; i < result->n_extras; i++)
    g_print (", %s %.5g", result->extras[i].name, result->extras[i].value);
  g_print ("\n");
}

void conifer_bench_print_results (const ConiferBenchScene *scene, const GArray *results) {
  for (guint i = 0; i < results->len; i++) {
    const ConiferBenchResult *result = &g_array_index (results, ConiferBenchResult, i);
    Rates rates = rates_of (scene, result);
    print_cell (scene->spec->name, columns[CASE].width);
    print_cell (result->work, columns[WORK].width);
    print_number (scene->size, columns[SIZE].width, 0);
    print_number (100 * result->check.error, columns[ERROR].width, 2);
    print_number (1000 * result->seconds, columns[TIME].width, 1);
    print_number (rates.gups, columns[RATE].width, rates.gups < 100 ? 2 : 0);
    print_number (rates.cycles_per_update, columns[CYCLES].width, 3);
    print_number (100 * rates.share_of_peak, columns[PEAK].width, 0);
    print_cell (rates.unit != NULL ? rates.unit : "-", columns[UNIT].width);
    print_number (result->peak_bytes / GIB, columns[MEMORY].width, 2);
    print_number (result->joules, columns[ENERGY].width, 1);
    print_notes (scene, result);
  }
}
