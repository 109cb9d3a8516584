#include "cli/bench.h"

#include "base/setting-error.h"
#include "cli/bench/report.h"
#include "cli/bench/work.h"
#include "cli/console.h"

#include <glib/gi18n-lib.h>

enum { SMALLEST_SIZE = 32, LARGEST_SIZE = 8192 };

typedef struct {
  ConiferBenchOptions options;
  char *cases;
  gboolean json, list;
} Request;

static void clear_request (Request *request) {
  g_free (request->cases);
  g_free (request->options.devices);
  g_free (request->options.projector);
  g_free (request->options.interpolation);
  g_free (request->options.precision);
  g_free (request->options.memory);
  g_free (request->options.host_memory);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Request, clear_request)

static gboolean parse (Request *request, int argc, char **argv, GError **error) {
  ConiferBenchOptions *options = &request->options;
  const GOptionEntry entries[] = {
    { "case", 0, 0, G_OPTION_ARG_STRING, &request->cases, N_ ("What to time, or all (default: standard)"),
      "NAME,..." },
    { "list", 0, 0, G_OPTION_ARG_NONE, &request->list, N_ ("Describe the cases instead of running them") },
    { "size", 0, 0, G_OPTION_ARG_INT, &options->size,
      N_ ("Voxels across (default: the case's own where there is room; an eighth of it on the CPU)"), "N" },
    { "repeats", 0, 0, G_OPTION_ARG_INT, &options->repeats,
      N_ ("Timed runs after the checked one; with 0, that one is timed (default: for 0.7 s)"), "N" },
    { "devices", 0, 0, G_OPTION_ARG_STRING, &options->devices,
      N_ ("Where to compute (default: the first card, or the CPU)"), "LIST" },
    { "projector", 0, 0, G_OPTION_ARG_STRING, &options->projector, N_ ("The projector pair"), "shear|ray" },
    { "interpolation", 0, 0, G_OPTION_ARG_STRING, &options->interpolation, N_ ("A matched pair in its place"),
      "nearest|linear|cubic" },
    { "precision", 0, 0, G_OPTION_ARG_STRING, &options->precision, N_ ("Default: mixed on a GPU, else float"),
      "float|mixed|half" },
    { "memory", 0, 0, G_OPTION_ARG_STRING, &options->memory, N_ ("A cap for each device, such as 4G"),
      "BYTES" },
    { "host-memory", 0, 0, G_OPTION_ARG_STRING, &options->host_memory, N_ ("A cap for the process"),
      "BYTES" },
    { "json", 0, 0, G_OPTION_ARG_NONE, &request->json, N_ ("Write JSON instead of a table") },
    G_OPTION_ENTRY_NULL,
  };
  g_set_prgname ("conifer-cli bench");
  g_autoptr (GOptionContext) context = g_option_context_new (NULL);
  g_option_context_set_summary (context, _ ("Checks each result against analytic truth, then times it."));
  g_option_context_add_main_entries (context, entries, GETTEXT_PACKAGE);
  if (!g_option_context_parse (context, &argc, &argv, error))
    return FALSE;
  if (argc > 1) {
    g_set_error (error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED,
                 _ ("“%s” is not a flag; name cases with --case"), argv[1]);
    return FALSE;
  }
  if (options->size != 0 && (options->size < SMALLEST_SIZE || options->size > LARGEST_SIZE))
    return conifer_set_setting_error (error, "size", _ ("must be from %d to %d"), SMALLEST_SIZE,
                                      LARGEST_SIZE);
  return TRUE;
}

static GPtrArray *choose_cases (const char *names, GError **error) {
  g_autoptr (GPtrArray) cases = g_ptr_array_new ();
  if (g_str_equal (names, "all")) {
    for (size_t i = 0; conifer_bench_case_at (i) != NULL; i++)
      g_ptr_array_add (cases, (gpointer) conifer_bench_case_at (i));
    return g_steal_pointer (&cases);
  }
  g_auto (GStrv) list = g_strsplit (names[0] != '\0' ? names : " ", ",", -1);
  for (char **name = list; *name != NULL; name++) {
    const ConiferBenchCase *spec = conifer_bench_case_find (g_strstrip (*name));
    if (spec == NULL) {
      conifer_set_setting_error (error, "case", _ ("there is no case “%s”; --list names them"), *name);
      return NULL;
    }
    g_ptr_array_add (cases, (gpointer) spec);
  }
  return g_steal_pointer (&cases);
}

/* All at once, so that a mistake in the flags is found before anything is timed. */
static GPtrArray *set_scenes (const Request *request, GError **error) {
  const char *usual = request->list ? "all" : "standard";
  g_autoptr (GPtrArray) cases = choose_cases (request->cases != NULL ? request->cases : usual, error);
  if (cases == NULL)
    return NULL;
  g_autoptr (GPtrArray) scenes = g_ptr_array_new_with_free_func ((GDestroyNotify) conifer_bench_scene_free);
  for (guint i = 0; i < cases->len; i++) {
    ConiferBenchScene *scene = conifer_bench_scene_new (cases->pdata[i], &request->options, error);
    if (scene == NULL)
      return NULL;
    g_ptr_array_add (scenes, scene);
  }
  return g_steal_pointer (&scenes);
}

static gboolean run_scene (const ConiferBenchScene *scene, GArray *results, GError **error) {
  static gboolean (*const work[]) (const ConiferBenchScene *, GArray *, GError **) = {
    [CONIFER_BENCH_OPERATORS] = conifer_bench_operators, [CONIFER_BENCH_FDK] = conifer_bench_fdk,
    [CONIFER_BENCH_GRADIENT] = conifer_bench_gradient,   [CONIFER_BENCH_SIRT] = conifer_bench_sirt,
    [CONIFER_BENCH_MBIR] = conifer_bench_mbir,           [CONIFER_BENCH_FILES] = conifer_bench_files,
    [CONIFER_BENCH_LIVE] = conifer_bench_live,           [CONIFER_BENCH_RECENTRE] = conifer_bench_recentre,
    [CONIFER_BENCH_ANALYSIS] = conifer_bench_analysis,   [CONIFER_BENCH_FOAM] = conifer_bench_foam,
  };
  return work[scene->spec->work](scene, results, error);
}

/* Returns an exit status. `described` is NULL for a table. */
static int run_and_report (const ConiferBenchScene *scene, JsonArray *described) {
  g_autoptr (GArray) results = g_array_new (FALSE, FALSE, sizeof (ConiferBenchResult));
  g_autoptr (GError) error = NULL;
  gboolean passed = run_scene (scene, results, &error);
  if (described != NULL)
    json_array_add_object_element (described, conifer_bench_describe (scene, results, error));
  else
    conifer_bench_print_results (scene, results);
  return passed ? 0 : conifer_console_fail (scene->spec->name, error);
}

static int list (const ConiferBenchScene *scene, JsonArray *described) {
  if (described != NULL)
    json_array_add_object_element (described, conifer_bench_describe (scene, NULL, NULL));
  else
    g_print ("%-15s N = %-5d %s\n", scene->spec->name, scene->size, _ (scene->spec->summary));
  return 0;
}

int conifer_cli_bench (int argc, char **argv) {
  g_auto (Request)
      request = { .options = { .repeats = -1, .cancellable = conifer_console_open (TRUE)->cancellable } };
  g_autoptr (GError) error = NULL;
  g_autoptr (GPtrArray) scenes = parse (&request, argc, argv, &error) ? set_scenes (&request, &error) : NULL;
  if (scenes == NULL)
    return conifer_console_fail (NULL, error);
  g_autoptr (JsonArray) described = request.json ? json_array_new () : NULL;
  if (!request.json && !request.list)
    conifer_bench_print_heading (scenes->pdata[0]);
  int status = 0;
  /* A case that fails does not stop the others. */
  for (guint i = 0; i < scenes->len && status != CONIFER_EXIT_INTERRUPTED; i++) {
    int outcome = (request.list ? list : run_and_report) (scenes->pdata[i], described);
    status = outcome != 0 ? outcome : status;
  }
  if (request.json && !conifer_bench_print_json (described, &error))
    return conifer_console_fail (NULL, error);
  return status;
}
