/* --help, from the tables of commands and settings. */
#include "cli/commands.h"
#include "io/volumes/volume-format.h"

#include <glib/gi18n.h>

#define LINE_WIDTH 100
#define INDENT 6

static void append_wrapped (GString *help, const char *text) {
  g_auto (GStrv) words = g_strsplit (text, " ", -1);
  glong column = 0;
  for (char **word = words; *word; word++) {
    glong length = g_utf8_strlen (*word, -1);
    if (column > 0 && column + 1 + length > LINE_WIDTH) {
      g_string_append_c (help, '\n');
      column = 0;
    }
    int spaces = column == 0 ? INDENT : 1;
    g_string_append_printf (help, "%*s%s", spaces, "", *word);
    column += spaces + length;
  }
  g_string_append_c (help, '\n');
}

static void append_option (GString *help, const char *option, const char *meaning) {
  g_string_append_printf (help, "  %s\n", option);
  append_wrapped (help, meaning);
}

const ConiferCommandKey *conifer_command_find_key (const ConiferCommand *command, ConiferKey key) {
  for (const ConiferCommandKey *own = command->keys; own && own->key != CONIFER_N_KEYS; own++)
    if (own->key == key)
      return own;
  return NULL;
}

static void append_setting (GString *help, const ConiferCommand *command, ConiferKey key) {
  const ConiferSettingInfo *info = conifer_setting_info (key);
  const ConiferCommandKey *own = conifer_command_find_key (command, key);
  if (command->keys && !own)
    return;
  const char *hint = own && own->default_hint ? own->default_hint : info->default_hint;
  g_autofree char *syntax = conifer_setting_syntax (key);
  g_autofree char *option = g_strdup_printf ("--%s %s", info->name, syntax);
  g_autoptr (GString) meaning = g_string_new (_ (info->tooltip));
  if (info->unit)
    g_string_append_printf (meaning, " (%s)", _ (info->unit));
  g_string_append_c (meaning, '.');
  if (info->default_text || hint)
    g_string_append_printf (meaning, _ (" Default: %s."), hint ? _ (hint) : info->default_text);
  append_option (help, option, meaning->str);
}

static void append_analysis_options (GString *help) {
  append_option (
      help, "-o, --output OUT",
      _ ("A table of pores (.csv), a surface (.stl, .ply), labels (.tif) or a report (.pdf). Give it as "
         "often as needed."));
  append_option (help, "--threshold VALUE|auto",
                 _ ("The value that parts material from air. Default: auto."));
  append_option (
      help, "--count pores|grains|parted-grains",
      _ ("Closed pores, pieces of material, or those pieces parted where they touch. Default: pores."));
  append_option (help, "--smallest VOXELS", _ ("Leave out pores or grains with fewer voxels. Default: 8."));
  append_option (
      help, "--measurements PATH",
      _ ("Take the measurements and the three choices above from this file. Default: NAME.measurements "
         "beside the volume."));
  append_option (help, "--readings PATH", _ ("Write what the measurements read as CSV."));
  append_option (help, "--thickness PATH", _ ("Measure the walls, and write their thickness as a volume."));
}

static void append_own_options (GString *help, const ConiferCommand *command) {
  g_string_append_printf (help, "\n%s:\n", _ ("Options"));
  g_autofree char *endings = conifer_volume_list_endings ();
  g_autofree char *outputs =
      g_strdup_printf (_ ("A name that ends in %s, or a folder for numbered TIFFs."), endings);
  if (command->takes & CONIFER_TAKES_OUTPUT)
    append_option (help, "-o, --output OUT",
                   command->most_inputs == 0 ? _ ("The folder to write.") : outputs);
  if (command->most_inputs > 1)
    append_wrapped (help,
                    _ ("With several inputs: a folder for their volumes, or a name that holds {name}."));
  if (command->takes & CONIFER_TAKES_ANALYSIS)
    append_analysis_options (help);
  if (command->takes & (CONIFER_TAKES_OUTPUT | CONIFER_TAKES_ANALYSIS))
    append_option (help, "--overwrite", _ ("Replace files that Conifer did not write. Inputs never are."));
  if (command->takes & CONIFER_TAKES_KERNEL) {
    append_option (help, "--kernel FILE",
                   _ ("What the array was convolved with: an image, a stack, a .npy or a table in text. Its "
                      "sizes are odd, and its middle element is its origin."));
    append_option (help, "--normalise-kernel",
                   _ ("Scale the kernel to a sum of 1, so that the result keeps the array’s level."));
  }
  if (command->takes & CONIFER_TAKES_RECIPE)
    append_option (
        help, "--recipe PROJECT",
        _ ("Take the choices of this project or preset. What was measured there is measured again."));
  if (command->takes & CONIFER_TAKES_REPORT) {
    append_option (help, "--report FILE", _ ("Write the settings, the plan and every iteration as JSON."));
    append_option (help, "--held-back",
                   _ ("Measure how well these settings predict views that are held back. Lower is better."));
    append_option (help, "--resolution",
                   _ ("Measure the resolution, by Fourier shell correlation of two half scans."));
  }
  if (command->takes & CONIFER_TAKES_JSON)
    append_option (help, "--json", _ ("Print one JSON object."));
  append_option (help, "-q, --quiet", _ ("Show no progress and no warnings."));
}

char *conifer_cli_help (const ConiferCommand *command) {
  GString *help = g_string_new (NULL);
  g_string_append_printf (help, "%s conifer-cli %s %s\n\n%s.\n", _ ("Usage:"), command->name,
                          command->synopsis, _ (command->summary));
  append_own_options (help, command);
  for (ConiferGroup group = 0; group < CONIFER_N_GROUPS; group++) {
    if (!(command->groups & CONIFER_GROUP_BIT (group)))
      continue;
    g_string_append_printf (help, "\n%s:\n", conifer_group_label (group));
    for (ConiferKey key = 0; key < CONIFER_N_KEYS; key++)
      if (conifer_setting_info (key)->group == group)
        append_setting (help, command, key);
  }
  return g_string_free (help, FALSE);
}

char *conifer_cli_overview (const ConiferCommand *commands, size_t n_commands) {
  GString *help = g_string_new (NULL);
  g_string_append_printf (help, "%s conifer-cli COMMAND ...\n\n", _ ("Usage:"));
  for (size_t i = 0; i < n_commands; i++) {
    g_autofree char *usage = g_strdup_printf ("%s %s", commands[i].name, commands[i].synopsis);
    append_option (help, usage, _ (commands[i].summary));
  }
  g_string_append_printf (
      help, "\n%s\n",
      _ ("INPUT is a folder of images, a multi-page TIFF, a scanner’s file, an HDF5 file or a .conifer "
         "project.\n"
         "A flag overrides the project, which overrides the scanner’s file, which overrides the default.\n"
         "“conifer-cli COMMAND --help” lists the settings.\n"
         "The exit status is 0 on success, 2 on bad input or usage, 130 when interrupted, and 1 otherwise."));
  return g_string_free (help, FALSE);
}
