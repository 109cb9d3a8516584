#include "run/report.h"

#include "config.h"
#include "io/text/json-text.h"
#include "settings/setting-value.h"
#include "setup/self-check/self-check.h"

static JsonNode *number_node (double number) {
  if (!isfinite (number))
    return json_node_new (JSON_NODE_NULL);
  if (number == floor (number) && fabs (number) < 0x1p62)
    return json_node_init_int (json_node_alloc (), (gint64) number);
  return json_node_init_double (json_node_alloc (), number);
}

static JsonNode *text_node (const char *text) {
  g_autofree char *valid = text ? g_utf8_make_valid (text, -1) : NULL;
  return valid ? json_node_init_string (json_node_alloc (), valid) : json_node_new (JSON_NODE_NULL);
}

static void set_number (JsonObject *object, const char *name, double number) {
  json_object_set_member (object, name, number_node (number));
}

static void set_text (JsonObject *object, const char *name, const char *text) {
  json_object_set_member (object, name, text_node (text));
}

/* These three return what they added, which their parent owns. */

static JsonObject *add_object (JsonObject *parent, const char *name) {
  json_object_set_object_member (parent, name, json_object_new ());
  return json_object_get_object_member (parent, name);
}

static JsonArray *add_array (JsonObject *parent, const char *name) {
  json_object_set_array_member (parent, name, json_array_new ());
  return json_object_get_array_member (parent, name);
}

static JsonObject *append_object (JsonArray *parent) {
  JsonObject *object = json_object_new ();
  json_array_add_object_element (parent, object);
  return object;
}

static void set_texts (JsonObject *object, const char *name, char **texts) {
  JsonArray *array = add_array (object, name);
  for (char **text = texts; *text; text++)
    json_array_add_element (array, text_node (g_strstrip (*text)));
}

static void add_setting (JsonObject *object, const ConiferSettings *settings, ConiferKey key) {
  const ConiferSettingInfo *info = conifer_setting_info (key);
  const char *text = conifer_settings_text (settings, key);
  double numbers[CONIFER_SETTING_MAX_NUMBERS];
  int count = conifer_settings_numbers (settings, key, numbers);
  if (count > 1) {
    JsonArray *array = add_array (object, info->name);
    for (int i = 0; i < count; i++)
      json_array_add_element (array, number_node (numbers[i]));
  } else if (count == 1 || key == CONIFER_KEY_TURN)
    set_number (object, info->name, count ? numbers[0] : g_ascii_strtod (text, NULL));
  else if (key == CONIFER_KEY_DEVICES
           || (info->type == CONIFER_SETTING_PATH && text && strstr (text, ",/"))) {
    g_auto (GStrv) items =
        key == CONIFER_KEY_DEVICES ? g_strsplit (text, ",", -1) : conifer_setting_value_split_paths (text);
    set_texts (object, info->name, items);
  } else
    set_text (object, info->name, text);
}

static void add_settings (JsonObject *report, const ConiferSetup *setup) {
  JsonObject *values = add_object (report, "settings"), *origins = add_object (report, "origins");
  for (ConiferKey key = 0; key < CONIFER_N_KEYS; key++) {
    add_setting (values, setup->settings, key);
    set_text (origins, conifer_setting_info (key)->name,
              conifer_origin_name (conifer_settings_origin (setup->settings, key)));
  }
  if (setup->plan && !conifer_settings_text (setup->settings, CONIFER_KEY_MEMORY))
    set_number (values, "memory", (double) setup->plan->shares[0].cap_bytes);
  if (setup->plan && !conifer_settings_text (setup->settings, CONIFER_KEY_HOST_MEMORY))
    set_number (values, "host-memory", (double) setup->plan->host_cap_bytes);
  JsonObject *confidence = add_object (report, "confidence");
  if (setup->centre_confidence > 0)
    set_number (confidence, "centre", setup->centre_confidence);
  if (setup->tilt_confidence > 0)
    set_number (confidence, "tilt", setup->tilt_confidence);
}

static void append_fault (JsonArray *faults, const ConiferWarning *warning) {
  JsonObject *fault = append_object (faults);
  set_text (fault, "fault", warning->name);
  set_text (fault, "message", warning->message);
  set_text (fault, "setting", warning->key);
  set_text (fault, "value", warning->value);
}

static void add_warnings (JsonObject *report, const ConiferSetup *setup) {
  JsonArray *findings = add_array (report, "findings");
  for (guint i = 0; i < setup->findings->len; i++)
    append_fault (findings, &g_array_index (setup->findings, ConiferWarning, i));
  JsonArray *warnings = add_array (report, "warnings"), *diagnosis = add_array (report, "diagnosis");
  for (guint i = 0; i < setup->warnings->len; i++) {
    const ConiferWarning *warning = &g_array_index (setup->warnings, ConiferWarning, i);
    json_array_add_element (warnings, text_node (warning->message));
    if (warning->name)
      append_fault (diagnosis, warning);
  }
  if (setup->plan_text && !setup->fits)
    json_array_add_element (warnings, text_node (setup->plan_text));
}

static void add_size (JsonObject *object, int columns, int rows, int views) {
  set_number (object, "columns", columns);
  set_number (object, "rows", rows);
  set_number (object, "views", views);
}

/* `uses` is NULL for a plan that has not run. */
static JsonObject *add_plan (JsonObject *report, const ConiferPlan *plan, const GArray *uses) {
  JsonObject *object = add_object (report, "plan");
  set_text (object, "placement", conifer_placement_name (plan->placement));
  set_number (object, "ranks", plan->ranks);
  set_number (object, "planned-host-bytes", (double) plan->host_bytes);
  set_number (object, "planned-scratch-bytes", (double) plan->file_bytes);
  JsonArray *devices = add_array (object, "devices");
  guint64 exchanged_bytes = 0, streamed_bytes = 0;
  for (int i = 0; i < plan->n_shares; i++) {
    const ConiferShare *share = &plan->shares[i];
    const ConiferDeviceUse *use =
        uses && (guint) i < uses->len ? &g_array_index (uses, ConiferDeviceUse, i) : NULL;
    JsonObject *device = append_object (devices);
    set_text (device, "name", share->device.name);
    set_text (device, "description", share->device.description);
    set_number (device, "rank", share->device.rank);
    set_number (device, "slices", share->slices.count);
    set_number (device, "planned-bytes", (double) share->bytes);
    set_number (device, "peak-bytes", (double) (use ? use->peak_bytes : share->bytes));
    if (use)
      set_number (device, "busy-seconds", use->busy_seconds);
    exchanged_bytes += use ? use->exchanged_bytes : 0;
    streamed_bytes += use ? use->streamed_bytes : 0;
  }
  if (uses) {
    set_number (object, "exchanged-bytes", (double) exchanged_bytes);
    set_number (object, "streamed-bytes", (double) streamed_bytes);
  }
  return object;
}

static void add_shifts (JsonObject *report, GBytes *found) {
  size_t bytes = 0;
  const double *shifts = g_bytes_get_data (found, &bytes);
  JsonArray *views = add_array (report, "shifts");
  for (size_t i = 0; i < bytes / sizeof *shifts; i++) {
    if (i % 2 == 0)
      json_array_add_array_element (views, json_array_new ());
    json_array_add_element (json_array_get_array_element (views, (guint) i / 2),
                            number_node (round (1e4 * shifts[i]) / 1e4));
  }
}

static JsonObject *describe (const ConiferDataset *dataset, const ConiferSetup *setup) {
  const ConiferDatasetInfo *info = conifer_dataset_info (dataset);
  JsonObject *report = json_object_new ();
  set_text (report, "conifer", CONIFER_VERSION);
  set_text (report, "input", info->input);
  set_text (report, "format", info->format);
  json_object_set_boolean_member (report, "has-images", info->has_images);
  set_text (report, "flats", info->flats);
  set_text (report, "darks", info->darks);
  add_size (report, info->columns, info->rows, info->views);
  if (setup->geometry)
    add_size (add_object (report, "used"), setup->geometry->columns, setup->geometry->rows,
              setup->geometry->n_views);
  set_text (report, "length-unit", setup->grid.in_pixels ? "pixel" : "mm");
  add_warnings (report, setup);
  add_settings (report, setup);
  if (setup->shifts)
    add_shifts (report, setup->shifts);
  return report;
}

char *conifer_report_of_setup (const ConiferDataset *dataset, const ConiferSetup *setup) {
  g_autoptr (JsonObject) report = describe (dataset, setup);
  if (setup->plan)
    set_number (add_plan (report, setup->plan, NULL), "estimated-seconds", setup->seconds_estimated);
  else
    json_object_set_null_member (report, "plan");
  return conifer_json_to_text (report);
}

static void add_iterations (JsonObject *report, ConiferRun *run) {
  JsonArray *iterations = add_array (report, "iterations");
  for (ConiferIteration iteration; conifer_run_pop_iteration (run, &iteration);) {
    JsonObject *object = append_object (iterations);
    set_number (object, "number", iteration.number);
    set_number (object, "objective", iteration.objective);
    set_number (object, "seconds", iteration.seconds);
    set_number (object, "passes", iteration.passes);
  }
  g_autoptr (GArray) trials = conifer_run_dup_held_out (run);
  JsonArray *held_out = trials->len ? add_array (report, "held-out") : NULL;
  for (guint i = 0; i < trials->len; i++) {
    JsonArray *pair = json_array_new ();
    json_array_add_element (pair, number_node (g_array_index (trials, ConiferHeldOut, i).lambda));
    json_array_add_element (pair, number_node (g_array_index (trials, ConiferHeldOut, i).error));
    json_array_add_array_element (held_out, pair);
  }
}

static void add_assessment (JsonObject *report, const ConiferAssessment *assessment) {
  if (assessment->known & CONIFER_ASSESS_HELD_BACK)
    set_number (report, "held-back-error", assessment->held_back_error);
  if (!(assessment->known & CONIFER_ASSESS_RESOLUTION))
    return;
  set_number (report, "resolution", assessment->curve.resolution_mm);
  JsonArray *curve = add_array (report, "resolution-curve");
  for (int i = 0; i < assessment->curve.n_shells; i++) {
    JsonObject *shell = append_object (curve);
    set_number (shell, "frequency", assessment->curve.shells[i].cycles_per_mm);
    set_number (shell, "correlation", assessment->curve.shells[i].correlation);
    set_number (shell, "threshold", assessment->curve.shells[i].threshold);
  }
}

static void add_scanner (JsonObject *report, ConiferRun *run) {
  g_autoptr (ConiferScannerFindings) found = conifer_run_dup_scanner_findings (run);
  if (!found->gains && !found->levels && !found->robust && found->hardening == 0)
    return;
  JsonObject *scanner = add_object (report, "scanner-model");
  set_number (scanner, "gains", found->gain_rms);
  set_number (scanner, "levels", found->level_rms);
  json_object_set_boolean_member (scanner, "robust", found->robust);
  set_number (scanner, "wild-rays", found->wild_share);
  set_number (scanner, "hardening", found->hardening);
}

char *conifer_report_of_run (const ConiferDataset *dataset, ConiferRun *run) {
  g_autoptr (JsonObject) report = conifer_report_begin (dataset, run);
  return conifer_report_finish (report, &(ConiferAssessment){ 0 });
}

char *conifer_report_finish (JsonObject *report, const ConiferAssessment *assessment) {
  add_assessment (report, assessment);
  return conifer_json_to_text (report);
}

JsonObject *conifer_report_begin (const ConiferDataset *dataset, ConiferRun *run) {
  g_autoptr (ConiferSetup) setup = conifer_run_dup_setup (run);
  g_autoptr (GArray) uses = conifer_run_dup_devices (run);
  g_autoptr (JsonObject) report = describe (dataset, setup);
  ConiferRunStatus status = conifer_run_status (run);
  set_number (json_object_get_object_member (report, "settings"), "iterations", status.iteration);
  set_text (add_plan (report, setup->plan, uses), "kernel", status.kernel);
  set_number (report, "seconds", status.seconds);
  set_number (report, "misfit", conifer_setup_measure_misfit (setup));
  set_number (report, "repaired-pixels", (double) setup->repaired_pixels);
  if (conifer_settings_text (setup->settings, CONIFER_KEY_CHECKPOINT))
    set_number (report, "resumed-at", status.resumed_at);
  add_scanner (report, run);
  add_iterations (report, run);
  return g_steal_pointer (&report);
}

char *conifer_report_of_devices (const GArray *devices) {
  g_autoptr (JsonObject) report = json_object_new ();
  JsonArray *list = add_array (report, "devices");
  for (guint i = 0; i < devices->len; i++) {
    const ConiferDeviceInfo *device = &g_array_index (devices, ConiferDeviceInfo, i);
    JsonObject *object = append_object (list);
    set_text (object, "name", device->name);
    set_text (object, "description", device->description);
    set_number (object, "total-bytes", (double) device->total_bytes);
    set_number (object, "free-bytes", (double) device->free_bytes);
  }
  set_text (report, "why-no-gpu", conifer_devices_why_no_gpu ());
  set_text (report, "opencl-problems", conifer_devices_opencl_problems ());
  return conifer_json_to_text (report);
}
