#include "base/error.h"
#include "cli/batch.h"
#include "cli/commands.h"
#include "device/device-list.h"
#include "io/writing/draft.h"
#include "run/report.h"
#include "settings/options.h"
#include "settings/paths.h"

#include <glib/gi18n.h>
#include <glib/gstdio.h>

typedef struct {
  const char *input; /* NULL for a simulated scan */
  char *output, *report, *checkpoint;
  GError *error;
} Item;

static void item_clear (void *data) {
  Item *item = data;
  g_free (item->output);
  g_free (item->report);
  g_free (item->checkpoint);
  g_clear_error (&item->error);
}

typedef struct {
  ConiferRun *run;
  const ConiferArguments *arguments;
  guint n_told, n_warned;
} Following;

static void show_news (const char *stage, double fraction, void *data) {
  Following *following = data;
  const ConiferArguments *arguments = following->arguments;
  /* The other ranks may be waiting for this one. */
  if (arguments->cluster && g_cancellable_is_cancelled (arguments->monitor->cancellable))
    conifer_cluster_abort (arguments->cluster, CONIFER_EXIT_INTERRUPTED);
  g_autoptr (ConiferSetup) setup = conifer_run_dup_setup (following->run);
  for (; setup && following->n_told < setup->findings->len; following->n_told++)
    conifer_console_tell (&g_array_index (setup->findings, ConiferWarning, following->n_told));
  for (; setup && following->n_warned < setup->warnings->len; following->n_warned++)
    conifer_console_warn (g_array_index (setup->warnings, ConiferWarning, following->n_warned).message);
  ConiferRunStatus status = conifer_run_status (following->run);
  g_autofree char *detail =
      status.iteration > 0 ? g_strdup_printf (_ ("iteration %d, %.0f s"), status.iteration, status.seconds)
                           : NULL;
  conifer_console_progress (stage, fraction, detail);
}

static void summarise (ConiferRun *run, const Item *item) {
  g_autoptr (ConiferSetup) setup = conifer_run_dup_setup (run);
  g_autofree char *name = g_filename_display_name (item->output);
  const int *size = setup->grid.size;
  int resumed_at = conifer_run_status (run).resumed_at;
  if (resumed_at > 0)
    conifer_console_say (_ ("Resumed from the checkpoint of iteration %d"), resumed_at);
  if (conifer_settings_origin (setup->settings, CONIFER_KEY_STRENGTH) == CONIFER_ORIGIN_MEASURED)
    conifer_console_say (_ ("Held-back views chose the prior %s at strength %.2g"),
                         conifer_settings_text (setup->settings, CONIFER_KEY_PRIOR),
                         conifer_settings_number (setup->settings, CONIFER_KEY_STRENGTH, 0));
  conifer_console_say (_ ("Wrote %s: %d × %d × %d voxels of %g %s, in %.1f s on %s"), name, size[0], size[1],
                       size[2], setup->grid.voxel_mm, conifer_setup_unit_label (setup, "mm"),
                       conifer_run_status (run).seconds,
                       conifer_settings_text (setup->settings, CONIFER_KEY_DEVICES));
}

/* Takes the run, whose memory it needs. */
static gboolean assess (const Item *item, ConiferDataset *dataset, ConiferRun *run,
                        const ConiferArguments *arguments, ConiferAssessment *assessment, GError **error) {
  g_autoptr (ConiferSetup) setup = conifer_run_dup_setup (run);
  int iterations = conifer_run_status (run).iteration;
  conifer_run_unref (run);
  ConiferAssess wanted = (arguments->held_back ? CONIFER_ASSESS_HELD_BACK : 0)
                         | (arguments->resolution ? CONIFER_ASSESS_RESOLUTION : 0);
  if (conifer_cluster_rank (arguments->cluster) > 0)
    return TRUE;
  if (!conifer_assess (dataset, setup->settings, iterations, wanted, assessment, arguments->monitor, error))
    return FALSE;
  g_autofree char *name = g_filename_display_name (item->output);
  g_autoptr (GString) text = g_string_new (NULL);
  if (arguments->held_back) {
    g_string_append_printf (text, "%s: ", name);
    g_string_append_printf (text, _ ("Held-back error %.2f %%"), 100 * assessment->held_back_error);
    g_string_append_c (text, '\n');
  }
  if (arguments->resolution && isnan (assessment->curve.resolution_mm))
    g_string_append_printf (text, "%s: %s\n", name, _ ("The two half scans have nothing in common."));
  else if (arguments->resolution) {
    g_string_append_printf (text, "%s: ", name);
    g_string_append_printf (text, _ ("Resolution %.3g %s"), assessment->curve.resolution_mm,
                            conifer_setup_unit_label (setup, "mm"));
    g_string_append_c (text, '\n');
  }
  return text->len == 0 || conifer_console_print (text->str, error);
}

static gboolean check_report (const Item *item, const ConiferDataset *dataset, const ConiferProject *project,
                              GError **error) {
  g_autofree char *report = conifer_path_absolute (item->report, NULL);
  g_autofree char *output = conifer_path_absolute (item->output, NULL);
  g_autofree char *beside = conifer_project_path_beside (item->output);
  if (g_str_equal (report, output) || g_str_equal (report, beside)
      || conifer_settings_is (project->settings, CONIFER_KEY_CHECKPOINT, report)) {
    g_set_error (error, CONIFER_ERROR, CONIFER_ERROR_INPUT, _ ("%s: the report needs a name of its own"),
                 item->report);
    return FALSE;
  }
  return conifer_dataset_check_not_replaced (dataset, project, item->report, error);
}

static void warn_of_idle_flags (const ConiferProject *project) {
  g_autoptr (ConiferSettings) settings = conifer_project_final_settings (project);
  for (ConiferKey key = 0; key < CONIFER_N_KEYS; key++) {
    const ConiferSettingInfo *info = conifer_setting_info (key);
    gboolean is_idle = key == CONIFER_KEY_CHECKPOINT
                           ? conifer_settings_is (settings, CONIFER_KEY_METHOD, "fdk")
                           : info->group == CONIFER_GROUP_METHOD && !conifer_settings_applies (settings, key);
    if (!is_idle || conifer_settings_origin (settings, key) != CONIFER_ORIGIN_TYPED)
      continue;
    g_autofree char *message =
        g_strdup_printf (_ ("“%s” has no effect with this method and prior."), info->name);
    conifer_console_warn (message);
  }
}

static ConiferProject *open_project (const Item *item, const ConiferArguments *arguments, GError **error) {
  g_autoptr (ConiferProject) project =
      conifer_recipe_apply (arguments->recipe, item->input, arguments->settings, error);
  if (!project || !conifer_options_check_typed (project->settings, error)
      || (item->checkpoint
          && !conifer_settings_set (project->settings, CONIFER_KEY_CHECKPOINT, item->checkpoint,
                                    CONIFER_ORIGIN_TYPED, error)))
    return NULL;
  return g_steal_pointer (&project);
}

/* The same for every name of one file; NULL if there is none. To be freed. */
static char *identify (const char *path) {
  GStatBuf status;
  return path && g_stat (path, &status) == 0 ? g_strdup_printf (
             "%" G_GUINT64_FORMAT ":%" G_GUINT64_FORMAT, (guint64) status.st_dev, (guint64) status.st_ino)
                                             : NULL;
}

/* For each file or folder that is there already, the items that would replace it. */
static GHashTable *index_targets (GArray *items) {
  GHashTable *targets =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_ptr_array_unref);
  for (guint i = 0; i < 2 * items->len; i++) {
    Item *item = &g_array_index (items, Item, i / 2);
    g_autofree char *identity = identify (i % 2 ? item->report : item->output);
    if (!identity)
      continue;
    if (!g_hash_table_contains (targets, identity))
      g_hash_table_insert (targets, g_strdup (identity), g_ptr_array_new ());
    g_ptr_array_add (g_hash_table_lookup (targets, identity), item);
  }
  return targets;
}

static void refuse_if_replacing (const ConiferDataset *dataset, const ConiferProject *project, Item *item) {
  const char *paths[] = { item->output, item->report };
  for (size_t i = 0; i < G_N_ELEMENTS (paths); i++)
    if (paths[i] && !item->error)
      conifer_dataset_check_not_replaced (dataset, project, paths[i], &item->error);
}

static void protect_input (const Item *item, GHashTable *targets, const ConiferArguments *arguments) {
  g_autoptr (ConiferProject) project =
      conifer_recipe_apply (arguments->recipe, item->input, arguments->settings, NULL);
  if (!project)
    return;
  g_clear_pointer (&project->fingerprint, g_strfreev); /* a scan that has changed is no less precious */
  g_autoptr (ConiferDataset) dataset = conifer_dataset_open (project, arguments->monitor, NULL);
  g_auto (GStrv) paths = conifer_dataset_list_inputs (dataset, project);
  for (char **path = paths; *path; path++) {
    g_autofree char *identity = identify (*path);
    const GPtrArray *suspects = identity ? g_hash_table_lookup (targets, identity) : NULL;
    for (guint i = 0; suspects && i < suspects->len; i++)
      refuse_if_replacing (dataset, project, suspects->pdata[i]);
  }
}

/* Before any work: no result may take the place of any scan of the command. */
static void protect_inputs (GArray *items, const ConiferArguments *arguments) {
  g_autoptr (GHashTable) targets = index_targets (items);
  for (guint i = 0; i < items->len && g_hash_table_size (targets) > 0; i++)
    protect_input (&g_array_index (items, Item, i), targets, arguments);
}

static gboolean reconstruct (const Item *item, const ConiferArguments *arguments, GError **error) {
  gboolean reports = item->report && conifer_cluster_rank (arguments->cluster) == 0;
  g_autoptr (ConiferProject) project = open_project (item, arguments, error);
  g_autoptr (ConiferDataset) dataset =
      project ? conifer_dataset_open (project, arguments->monitor, error) : NULL;
  if (!dataset || (reports && !check_report (item, dataset, project, error)))
    return FALSE;
  g_autoptr (ConiferDraft) draft = conifer_draft_new (arguments->overwrite);
  ConiferAtomicFile *report_file = reports ? conifer_draft_add_file (draft, item->report, NULL, error) : NULL;
  if (reports && !(report_file && conifer_atomic_file_write_at (report_file, 0, "{", 1, error)))
    return FALSE;
  warn_of_idle_flags (project);
  g_autoptr (ConiferRun) run = conifer_run_new (dataset, project,
                                                &(ConiferRunOptions){ .output = item->output,
                                                                      .overwrite = arguments->overwrite,
                                                                      .cluster = arguments->cluster });
  /* Only now, so that the scan is checked while the driver loads. */
  if (conifer_settings_is (project->settings, CONIFER_KEY_DEVICES, "auto") && conifer_devices_why_no_gpu ())
    conifer_console_say (_ ("Computing on the CPU. %s"), conifer_devices_why_no_gpu ());
  ConiferMonitor monitor = { arguments->monitor->cancellable, show_news, &(Following){ run, arguments } };
  if (!conifer_run_wait (run, &monitor, error)) {
    if (arguments->cluster)
      conifer_cluster_abort (arguments->cluster, conifer_console_fail (NULL, *error));
    return FALSE;
  }
  summarise (run, item);
  g_autoptr (JsonObject) begun = reports ? conifer_report_begin (dataset, run) : NULL;
  ConiferAssessment assessment = { 0 };
  if (!assess (item, dataset, g_steal_pointer (&run), arguments, &assessment, error))
    return FALSE;
  g_autofree char *report = reports ? conifer_report_finish (begun, &assessment) : NULL;
  return !report
         || (conifer_atomic_file_write_at (report_file, 0, report, strlen (report), error)
             && conifer_draft_commit (draft, error));
}

static char *name_result (const char *pattern, const char *name, const char *suffix,
                          const ConiferArguments *arguments) {
  char *path = pattern ? conifer_batch_path (pattern, name, suffix, arguments->n_inputs > 1) : NULL;
  g_autofree char *folder = path && !g_str_equal (path, pattern) ? g_path_get_dirname (path) : NULL;
  if (folder)
    g_mkdir_with_parents (folder, 0777); /* a failure shows when the file is checked */
  return path;
}

static GArray *list_items (const ConiferArguments *arguments) {
  GArray *items = g_array_new (FALSE, FALSE, sizeof (Item));
  g_array_set_clear_func (items, item_clear);
  g_auto (GStrv) names = conifer_batch_names (arguments->inputs ? (const char *const *) arguments->inputs
                                                                : (const char *const[]){ "phantom", NULL });
  for (int i = 0; names[i]; i++) {
    Item item = {
      .input = arguments->inputs ? arguments->inputs[i] : NULL,
      .output = name_result (arguments->output, names[i], ".tif", arguments),
      .report = name_result (arguments->report, names[i], ".json", arguments),
      .checkpoint = name_result (conifer_settings_text (arguments->settings, CONIFER_KEY_CHECKPOINT),
                                 names[i], ".checkpoint", arguments),
    };
    g_array_append_val (items, item);
  }
  return items;
}

int conifer_cli_reconstruct (const ConiferArguments *arguments) {
  g_autoptr (GArray) items = list_items (arguments);
  if (items->len > 1)
    protect_inputs (items, arguments);
  int worst = 0;
  for (guint i = 0; i < items->len && worst != CONIFER_EXIT_INTERRUPTED && !(worst && arguments->cluster);
       i++) {
    Item *item = &g_array_index (items, Item, i);
    if (!item->error && reconstruct (item, arguments, &item->error))
      continue;
    int status = conifer_console_fail (items->len > 1 ? item->input : NULL, item->error);
    worst = MAX (worst, status);
  }
  return worst;
}
