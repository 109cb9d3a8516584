#include "cli/bench.h"
#include "cli/commands.h"
#include "config.h"

#include <glib/gi18n.h>
#include <locale.h>

#define GROUP(name) CONIFER_GROUP_BIT (CONIFER_GROUP_##name)
#define READING (GROUP (SCAN) | GROUP (GEOMETRY) | GROUP (CORRECTIONS) | GROUP (VOLUME) | GROUP (COMPUTING))

static const ConiferCommandKey DECONVOLVING[] = {
  { CONIFER_KEY_METHOD, "mbir" },
  { CONIFER_KEY_PRIOR },
  { CONIFER_KEY_STRENGTH, "auto" },
  { CONIFER_KEY_LAMBDA },
  { CONIFER_KEY_HUBER_THRESHOLD },
  { CONIFER_KEY_NON_NEGATIVE, N_ ("depends on the method; off for an array with negative values") },
  { CONIFER_KEY_ITERATIONS },
  { CONIFER_KEY_PRECISION },
  { CONIFER_KEY_DEVICES },
  { CONIFER_KEY_MEMORY },
  { CONIFER_KEY_HOST_MEMORY },
  { CONIFER_KEY_SCRATCH },
  { CONIFER_KEY_OUTPUT_TYPE },
  { CONIFER_KEY_GREY_RANGE },
  { CONIFER_N_KEYS },
};

static const ConiferCommand COMMANDS[] = {
  { "reconstruct", "INPUT... [--recipe PROJECT] [settings] -o OUT [--report FILE]",
    N_ ("Reconstruct a scan, or several with one set of settings"), conifer_cli_reconstruct, 0, G_MAXINT,
    CONIFER_TAKES_OUTPUT | CONIFER_TAKES_REPORT | CONIFER_TAKES_RANKS | CONIFER_TAKES_RECIPE,
    READING | GROUP (METHOD) | GROUP (OUTPUT) },
  { "info", "INPUT [--recipe PROJECT] [settings] [--json]",
    N_ ("Show what was read, what would be used, the memory plan and any faults"), conifer_cli_info, 0, 1,
    CONIFER_TAKES_JSON | CONIFER_TAKES_RECIPE, READING | GROUP (METHOD) },
  { "analyse", "VOLUME [--threshold auto] [--json] [-o OUT]...",
    N_ ("Count a volume’s pores, read its measurements, and export a surface or a report"),
    conifer_cli_analyse, 1, 1, CONIFER_TAKES_ANALYSIS | CONIFER_TAKES_JSON },
  { "simulate", "[settings] -o FOLDER", N_ ("Write a scan of an analytic phantom, with its project file"),
    conifer_cli_simulate, 0, 0, CONIFER_TAKES_OUTPUT, GROUP (SIMULATION) | GROUP (GEOMETRY) },
  { "project", "VOLUME --detector COLUMNS,ROWS --views N [settings] -o OUT",
    N_ ("Compute the line integrals through a volume"), conifer_cli_project, 1, 1,
    CONIFER_TAKES_OUTPUT | CONIFER_TAKES_RANKS, GROUP (GEOMETRY) | GROUP (VOLUME) | GROUP (COMPUTING) },
  { "backproject", "INPUT [settings] -o OUT", N_ ("Apply the transpose of “project”"),
    conifer_cli_backproject, 1, 1, CONIFER_TAKES_OUTPUT | CONIFER_TAKES_RANKS, READING },
  { "deconvolve", "INPUT --kernel FILE [settings] -o OUT", N_ ("Undo a convolution of a 1D, 2D or 3D array"),
    conifer_cli_deconvolve, 1, 1, CONIFER_TAKES_OUTPUT | CONIFER_TAKES_KERNEL | CONIFER_TAKES_RANKS,
    GROUP (METHOD) | GROUP (COMPUTING) | GROUP (OUTPUT), DECONVOLVING },
  { "devices", "[--json]", N_ ("List what can compute here"), conifer_cli_devices, 0, 0, CONIFER_TAKES_JSON },
  { "bench", "[options]", N_ ("Measure how fast it computes") },
};

static void arguments_clear (ConiferArguments *arguments) {
  conifer_settings_free (arguments->settings);
  g_strfreev (arguments->inputs);
  g_free (arguments->output);
  g_free (arguments->report);
  g_free (arguments->recipe_path);
  g_free (arguments->kernel);
  conifer_project_free (arguments->recipe);
  g_free (arguments->analysis.threshold);
  g_free (arguments->analysis.smallest);
  g_free (arguments->analysis.count);
  g_free (arguments->analysis.measurements);
  g_free (arguments->analysis.readings);
  g_free (arguments->analysis.thickness);
  g_strfreev (arguments->analysis.outputs);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (ConiferArguments, arguments_clear)

static gboolean parse_options (const ConiferCommand *command, int argc, char **argv,
                               ConiferArguments *arguments, GError **error) {
  g_autoptr (GOptionContext) context = g_option_context_new (NULL);
  const struct {
    ConiferTakes needs;
    GOptionEntry entries[2];
  } options[] = {
    { 0, { { "help", 'h', 0, G_OPTION_ARG_NONE, &arguments->help } } },
    { 0, { { "quiet", 'q', 0, G_OPTION_ARG_NONE, &arguments->quiet } } },
    { 0, { { G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &arguments->inputs } } },
    { CONIFER_TAKES_OUTPUT, { { "output", 'o', 0, G_OPTION_ARG_FILENAME, &arguments->output } } },
    { CONIFER_TAKES_OUTPUT, { { "overwrite", 0, 0, G_OPTION_ARG_NONE, &arguments->overwrite } } },
    { CONIFER_TAKES_REPORT, { { "report", 0, 0, G_OPTION_ARG_FILENAME, &arguments->report } } },
    { CONIFER_TAKES_REPORT, { { "held-back", 0, 0, G_OPTION_ARG_NONE, &arguments->held_back } } },
    { CONIFER_TAKES_REPORT, { { "resolution", 0, 0, G_OPTION_ARG_NONE, &arguments->resolution } } },
    { CONIFER_TAKES_RECIPE, { { "recipe", 0, 0, G_OPTION_ARG_FILENAME, &arguments->recipe_path } } },
    { CONIFER_TAKES_KERNEL, { { "kernel", 0, 0, G_OPTION_ARG_FILENAME, &arguments->kernel } } },
    { CONIFER_TAKES_KERNEL,
      { { "normalise-kernel", 0, 0, G_OPTION_ARG_NONE, &arguments->normalise_kernel } } },
    { CONIFER_TAKES_JSON, { { "json", 0, 0, G_OPTION_ARG_NONE, &arguments->json } } },
  };
  ConiferAnalysisFlags *analysis = &arguments->analysis;
  const GOptionEntry analysis_entries[] = {
    { "output", 'o', 0, G_OPTION_ARG_FILENAME_ARRAY, &analysis->outputs },
    { "overwrite", 0, 0, G_OPTION_ARG_NONE, &arguments->overwrite },
    { "threshold", 0, 0, G_OPTION_ARG_STRING, &analysis->threshold },
    { "smallest", 0, 0, G_OPTION_ARG_STRING, &analysis->smallest },
    { "count", 0, 0, G_OPTION_ARG_STRING, &analysis->count },
    { "measurements", 0, 0, G_OPTION_ARG_FILENAME, &analysis->measurements },
    { "readings", 0, 0, G_OPTION_ARG_FILENAME, &analysis->readings },
    { "thickness", 0, 0, G_OPTION_ARG_FILENAME, &analysis->thickness },
    G_OPTION_ENTRY_NULL,
  };
  if (command->takes & CONIFER_TAKES_ANALYSIS)
    g_option_context_add_main_entries (context, analysis_entries, NULL);
  g_option_context_set_help_enabled (context, FALSE);
  for (size_t i = 0; i < G_N_ELEMENTS (options); i++)
    if ((command->takes & options[i].needs) == options[i].needs)
      g_option_context_add_main_entries (context, options[i].entries, NULL);
  if ((!(command->takes & CONIFER_TAKES_ANALYSIS)
       && !conifer_settings_take_flags (arguments->settings, &argc, argv, error))
      || !g_option_context_parse (context, &argc, &argv, error))
    return FALSE;
  arguments->n_inputs = arguments->inputs ? (int) g_strv_length (arguments->inputs) : 0;
  return TRUE;
}

static gboolean check_keys (const ConiferCommand *command, const ConiferSettings *settings, GError **error) {
  for (ConiferKey key = 0; command->keys && key < CONIFER_N_KEYS; key++)
    if (conifer_settings_origin (settings, key) && !conifer_command_find_key (command, key)) {
      g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED,
                   _ ("“%s” is a setting for scans, and “%s” does not take it"),
                   conifer_setting_info (key)->name, command->name);
      return FALSE;
    }
  return TRUE;
}

static gboolean check_arguments (const ConiferCommand *command, const ConiferArguments *arguments,
                                 GError **error) {
  gboolean simulated =
      command->fewest_inputs == 0 && conifer_settings_origin (arguments->settings, CONIFER_KEY_PHANTOM);
  if (arguments->n_inputs > command->most_inputs)
    g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED, _ ("unexpected argument “%s”"),
                 arguments->inputs[command->most_inputs]);
  else if (command->most_inputs > 0
           && (arguments->n_inputs ? g_strv_contains ((const char *const *) arguments->inputs, "")
                                   : !simulated))
    g_set_error_literal (error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED, _ ("the input is missing"));
  else if ((command->takes & CONIFER_TAKES_OUTPUT) && (!arguments->output || !*arguments->output))
    g_set_error_literal (error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED, _ ("the output is missing: give -o"));
  else if ((command->takes & CONIFER_TAKES_KERNEL) && (!arguments->kernel || !*arguments->kernel))
    g_set_error_literal (error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED,
                         _ ("the kernel is missing: give --kernel"));
  else
    return check_keys (command, arguments->settings, error);
  return FALSE;
}

static int print_text (const char *text) {
  g_autoptr (GError) error = NULL;
  return conifer_console_print (text, &error) ? 0 : conifer_console_fail (NULL, error);
}

static int fail_usage (const ConiferCommand *command, const GError *error) {
  g_autoptr (GError) with_hint =
      error->domain != G_OPTION_ERROR
          ? g_error_copy (error)
          : g_error_new (error->domain, error->code, _ ("%s\nSee “conifer-cli %s%s--help”."), error->message,
                         command ? command->name : "", command ? " " : "");
  return conifer_console_fail (NULL, with_hint);
}

static int run_command (const ConiferCommand *command, int argc, char **argv) {
  g_auto (ConiferArguments) arguments = { conifer_settings_new () };
  g_autoptr (GError) error = NULL;
  if (!parse_options (command, argc, argv, &arguments, &error)
      || (!arguments.help && !check_arguments (command, &arguments, &error)))
    return fail_usage (command, error);
  if (arguments.help) {
    g_autofree char *help = conifer_cli_help (command);
    return print_text (help);
  }
  arguments.monitor = conifer_console_open (arguments.quiet);
  arguments.recipe = arguments.recipe_path ? conifer_recipe_read (arguments.recipe_path, &error) : NULL;
  if (error)
    return conifer_console_fail (NULL, error);
  g_autofree char *job = g_canonicalize_filename (arguments.output ? arguments.output : "", NULL);
  if ((command->takes & CONIFER_TAKES_RANKS) && !conifer_cluster_join (job, &arguments.cluster, &error))
    return conifer_console_fail (NULL, error);
  if (conifer_cluster_rank (arguments.cluster) > 0)
    conifer_console_hush ();
  int status = command->run (&arguments);
  conifer_console_end_progress ();
  if (status != 0)
    conifer_cluster_abort (arguments.cluster, status);
  else
    conifer_cluster_leave (arguments.cluster);
  return status;
}

int main (int argc, char **argv) {
  (void) setlocale (LC_ALL, "");
  bindtextdomain (GETTEXT_PACKAGE, CONIFER_LOCALE_DIR);
  bind_textdomain_codeset (GETTEXT_PACKAGE, "UTF-8");
  bind_textdomain_codeset ("glib20", "UTF-8");
  textdomain (GETTEXT_PACKAGE);

  const char *name = argc > 1 ? argv[1] : "";
  for (const ConiferCommand *command = COMMANDS; command < COMMANDS + G_N_ELEMENTS (COMMANDS); command++)
    if (g_str_equal (name, command->name))
      return command->run ? run_command (command, argc - 1, argv + 1)
                          : conifer_cli_bench (argc - 1, argv + 1);
  if (g_str_equal (name, "--version"))
    return print_text ("conifer-cli " CONIFER_VERSION "\n");
  if (g_strv_contains ((const char *const[]){ "--help", "-h", "help", NULL }, name)) {
    g_autofree char *overview = conifer_cli_overview (COMMANDS, G_N_ELEMENTS (COMMANDS));
    return print_text (overview);
  }
  g_autoptr (GError) error =
      *name ? g_error_new (G_OPTION_ERROR, G_OPTION_ERROR_FAILED, _ ("there is no command “%s”"), name)
            : g_error_new_literal (G_OPTION_ERROR, G_OPTION_ERROR_FAILED,
                                   _ ("give a command, such as “reconstruct” or “info”"));
  return fail_usage (NULL, error);
}
