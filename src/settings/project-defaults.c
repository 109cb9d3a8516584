#include "settings/project-defaults.h"

#include "io/text/text.h"
#include "io/text/view-lists.h"
#include "settings/options.h"

#include <glib/gi18n-lib.h>

/* FROZEN: stored projects depend on every row, so none may change. A later setting that has a default adds a
 * row with the value that does what 0.1.0 did. A setting without a row has no fixed default in such a
 * project, and must then go on doing what it did: `centre` is the middle, for example. */
/* clang-format off */
static const char *const FORMAT_1[][2] = {
  { "layout", "projections" }, { "values", "counts" }, { "white-level", "auto" }, { "bin", "1" },
  { "flip", "none" }, { "turn", "0" }, { "view-stride", "1" }, { "raw-type", "uint16" }, { "raw-header", "0" },
  { "reading", "0.1.0" },
  { "self-check", "off" }, { "references", "named" }, { "flat-exposure", "1" },
  { "beam", "cone" }, { "angle-start", "0" }, { "tilt", "0" },
  { "detector-shape", "flat" }, { "helix-pitch", "0" }, { "laminography", "0" },
  { "rings", "off" }, { "beam-hardening", "off" }, { "drift", "off" }, { "dead-pixels", "off" },
  { "zingers", "off" }, { "delta-beta", "0" }, { "shading", "off" },
  { "outside", "auto" }, { "method", "fdk" }, { "filter", "ram-lak" }, { "strength", "1" },
  { "huber-threshold", "1" },
  { "search", "0.1.0" }, { "scanner-model", "off" }, { "detector-blur", "0" },
  { "projector", "shear" }, { "interpolation", "auto" }, { "devices", "auto" }, { "checkpoint-seconds", "300" },
  { "output-type", "float32" }, { "grey-range", "auto" },
  { "phantom", "shepp-logan" }, { "photons", "0" }, { "seed", "1" },
  { "gradient.prior", "quadratic" }, { "gradient.non-negative", "off" }, { "gradient.start", "fdk" },
  { "cg.prior", "quadratic" },       { "cg.non-negative", "off" },       { "cg.start", "fdk" },
  { "sirt.prior", "none" },          { "sirt.non-negative", "off" },     { "sirt.start", "fdk" },
  { "os-sart.prior", "none" },       { "os-sart.non-negative", "off" },  { "os-sart.start", "fdk" },
  { "mlem.prior", "none" },          { "mlem.non-negative", "on" },      { "mlem.start", "fdk" },
  { "mbir.prior", "huber" },         { "mbir.non-negative", "on" },      { "mbir.start", "fdk" },
};
/* clang-format on */

GHashTable *conifer_defaults_of_format_1 (gboolean by_method) {
  GHashTable *defaults = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  for (size_t i = 0; i < G_N_ELEMENTS (FORMAT_1); i++)
    if (by_method || !strchr (FORMAT_1[i][0], '.'))
      g_hash_table_insert (defaults, g_strdup (FORMAT_1[i][0]), g_strdup (FORMAT_1[i][1]));
  return defaults;
}

void conifer_defaults_store (const ConiferSettings *settings, GKeyFile *file, const char *group) {
  g_autoptr (GHashTable) of_format_1 = conifer_defaults_of_format_1 (FALSE);
  g_autoptr (ConiferSettings) unchosen = conifer_settings_copy (settings);
  for (ConiferKey key = 0; key < CONIFER_N_KEYS; key++) {
    conifer_settings_reset (unchosen, key);
    const char *name = conifer_setting_info (key)->name, *text = conifer_settings_text (unchosen, key);
    if (text || g_hash_table_contains (of_format_1, name)) /* or that would stand in for it */
      g_key_file_set_string (file, group, name, text ? text : "");
  }
  conifer_settings_assign (unchosen, settings, CONIFER_KEY_METHOD);
  ConiferSolverOptions options = conifer_options_solver (unchosen);
  const int by_method[][2] = { { CONIFER_KEY_PRIOR,
                                 options.auto_prior ? CONIFER_N_PRIORS : (int) options.prior },
                               { CONIFER_KEY_NON_NEGATIVE, options.non_negative },
                               { CONIFER_KEY_START, (int) options.start } };
  for (size_t i = 0; options.method != CONIFER_METHOD_FDK && i < G_N_ELEMENTS (by_method); i++) {
    const ConiferSettingInfo *info = conifer_setting_info (by_method[i][0]);
    g_autofree char *name = g_strconcat (conifer_method_names[options.method], ".", info->name, NULL);
    g_key_file_set_string (file, group, name, info->words[by_method[i][1]]);
  }
  if (options.prior != CONIFER_PRIOR_NONE) {
    g_autofree char *name = g_strconcat (conifer_method_names[options.method], ".strength", NULL);
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    g_key_file_set_string (file, group, name,
                           options.auto_strength ? "auto"
                                                 : g_ascii_dtostr (number, sizeof number, options.strength));
  }
}

/* Counted from 1: the only one with an angle's name, else the first of numbers, or the second after a count.
 */
static int find_old_angles_column (const ConiferNumberTable *table) {
  const int *numeric = &g_array_index (table->numeric, int, 0);
  int named = 0, n_named = 0;
  for (int i = 0; table->names && table->names[i]; i++)
    if (conifer_text_matches ("angle|theta|deg|winkel", table->names[i]) && n_named++ == 0)
      named = i;
  gboolean numbered = table->numeric->len > 1 && conifer_number_table_trend (table, numeric[0]).counts
                      && !conifer_number_table_trend (table, numeric[1]).is_constant;
  return 1 + (n_named == 1 ? named : numeric[numbered]);
}

void conifer_defaults_keep_old_angles (ConiferProject *project) {
  const char *path = conifer_settings_text (project->settings, CONIFER_KEY_ANGLES);
  if (conifer_settings_origin (project->settings, CONIFER_KEY_ANGLES) != CONIFER_ORIGIN_PROJECT
      || conifer_settings_origin (project->settings, CONIFER_KEY_ANGLES_COLUMN)
      || !g_file_test (path, G_FILE_TEST_IS_REGULAR))
    return;
  g_autoptr (GArray) angles = conifer_view_list_load_angles (path, NULL, NULL);
  g_autoptr (ConiferNumberTable) table = angles ? NULL : conifer_number_table_load (path, 1, NULL);
  if (!table)
    return;
  int column = find_old_angles_column (table);
  g_autoptr (GHashTable) defaults = conifer_defaults_of_format_1 (TRUE);
  g_hash_table_insert (defaults, g_strdup ("angles-column"), g_strdup_printf ("%d", column));
  conifer_settings_set_defaults (project->settings, defaults);
  g_ptr_array_add (
      project->remarks,
      g_strdup_printf (_ ("The angles are taken from column %d of the list, as release 0.1.0 took "
                          "them. If they are in another, give “angles-column”."),
                       column));
}
