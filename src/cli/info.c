#include "cli/commands.h"
#include "device/device-list.h"
#include "io/text/text.h"
#include "run/report.h"
#include "settings/options.h"
#include "setup/planning.h"
#include "setup/setup.h"

#include <glib/gi18n.h>

static void append_group (GString *text, const ConiferSetup *setup, ConiferGroup group) {
  const ConiferSettings *settings = setup->settings;
  gboolean has_heading = FALSE;
  for (ConiferKey key = 0; key < CONIFER_N_KEYS; key++) {
    const ConiferSettingInfo *info = conifer_setting_info (key);
    const char *value = conifer_settings_text (settings, key);
    ConiferOrigin origin = conifer_settings_origin (settings, key);
    gboolean notable = origin != CONIFER_ORIGIN_DEFAULT || g_strcmp0 (value, info->default_text) != 0
                       || (!info->advanced && group < CONIFER_GROUP_OUTPUT);
    gboolean made_up = key == CONIFER_KEY_PIXEL && setup->grid.in_pixels;
    if (info->group != group || !value || !notable || made_up || !conifer_settings_applies (settings, key))
      continue;
    if (!has_heading)
      g_string_append_printf (text, "\n%s\n", conifer_group_label (group));
    has_heading = TRUE;
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    double number;
    if (origin == CONIFER_ORIGIN_MEASURED && !strchr (value, ',') && conifer_text_to_number (value, &number))
      value = conifer_text_from_number (digits, conifer_round_to_digits (number, 7));
    gboolean has_unit = info->unit && conifer_settings_choice (settings, key) < 0;
    g_autofree char *shown = g_strconcat (
        value, has_unit ? " " : NULL, has_unit ? conifer_setup_unit_label (setup, info->unit) : NULL, NULL);
    g_string_append_printf (text, "  %-18s %-26s %s\n", info->name, shown, conifer_origin_label (origin));
  }
}

static void append_plan (GString *text, const ConiferSetup *setup) {
  g_string_append_printf (text, "\n%s\n  %s\n", _ ("Plan"), setup->plan_text);
  for (int i = 0; setup->plan && i < setup->plan->n_shares; i++) {
    const ConiferShare *share = &setup->plan->shares[i];
    g_autofree char *bytes = g_format_size_full (share->bytes, G_FORMAT_SIZE_IEC_UNITS);
    g_string_append_printf (text, _ ("  %s (%s): %d slices, %s\n"), share->device.name,
                            share->device.description, share->slices.count, bytes);
  }
  if (setup->plan)
    g_string_append_printf (text, _ ("  Roughly %g s\n"),
                            conifer_round_to_digits (MAX (setup->seconds_estimated, 0.1), 1));
  if (!conifer_settings_origin (setup->settings, CONIFER_KEY_DEVICES) && conifer_devices_why_no_gpu ())
    g_string_append_printf (text, "  %s\n", conifer_devices_why_no_gpu ());
}

static char *describe (const ConiferDataset *dataset, const ConiferSetup *setup) {
  const ConiferDatasetInfo *info = conifer_dataset_info (dataset);
  GString *text = g_string_new (NULL);
  g_string_append_printf (text, _ ("%s (%s): %d views of %d columns × %d rows\n"), info->name, info->format,
                          info->views, info->columns, info->rows);
  if (info->flats)
    g_string_append_printf (text, _ ("Flats: %s\n"), info->flats);
  if (info->darks)
    g_string_append_printf (text, _ ("Darks: %s\n"), info->darks);
  const ConiferGeometry *used = setup->geometry;
  if (used && (used->n_views != info->views || used->columns != info->columns || used->rows != info->rows))
    g_string_append_printf (text, _ ("In use: %d views of %d columns × %d rows\n"), used->n_views,
                            used->columns, used->rows);
  for (ConiferGroup group = 0; group < CONIFER_N_GROUPS; group++)
    append_group (text, setup, group);
  if (setup->plan_text)
    append_plan (text, setup);
  if (setup->findings->len > 0)
    g_string_append_printf (text, "\n%s\n", _ ("Found in the scan"));
  for (guint i = 0; i < setup->findings->len; i++) {
    const ConiferWarning *finding = &g_array_index (setup->findings, ConiferWarning, i);
    g_string_append_printf (text, "  - %s (%s %s)\n", finding->message, finding->key, finding->value);
  }
  if (setup->warnings->len > 0)
    g_string_append_printf (text, "\n%s\n", _ ("Warnings"));
  for (guint i = 0; i < setup->warnings->len; i++)
    g_string_append_printf (text, "  - %s\n", g_array_index (setup->warnings, ConiferWarning, i).message);
  return g_string_free (text, FALSE);
}

static gboolean show_info (const ConiferArguments *arguments, GError **error) {
  g_autoptr (ConiferProject) project = conifer_recipe_apply (
      arguments->recipe, arguments->inputs ? arguments->inputs[0] : NULL, arguments->settings, error);
  g_autoptr (ConiferDataset) dataset = project && conifer_options_check_typed (project->settings, error)
                                           ? conifer_dataset_open (project, arguments->monitor, error)
                                           : NULL;
  if (!dataset)
    return FALSE;
  g_autoptr (ConiferSetup) setup =
      conifer_setup_describe (dataset, project->settings, CONIFER_RESOLVE_INSPECT, arguments->monitor, error);
  if (setup && setup->geometry
      && !conifer_setup_plan (
          setup, &(ConiferPurpose){ .edits = project->edits, .may_plan_again = project->edits->len == 0 },
          error))
    return FALSE;
  g_autofree char *text =
      setup ? (arguments->json ? conifer_report_of_setup : describe) (dataset, setup) : NULL;
  return text && conifer_console_print (text, error);
}

int conifer_cli_info (const ConiferArguments *arguments) {
  g_autoptr (GError) error = NULL;
  return show_info (arguments, &error) ? 0 : conifer_console_fail (NULL, error);
}
