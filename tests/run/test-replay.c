/* A project means what it says: on its own scan, on one that has changed, and as a recipe for others. */
#include "scan/dataset.h"
#include "settings/recipe.h"
#include "settings/scan-print.h"
#include "setup/record.h"
#include "support/cli.h"

#define SIMULATE                                                                                             \
  "simulate --phantom pine-cone --detector 40,8 --views 48 --photons 20000 --output-type uint16"
#define SMALL "--size 16,16,2 --voxel 3 --devices cpu"
#define DISTANCES "--source-axis 205 --source-detector 410 --pixel 2.56"

static const char *shell (const char *script) {
  test_write_file ("script.sh", script);
  return test_command (0, "sh -e script.sh");
}

/* Without the project that `simulate` writes. */
static void make_scan (const char *folder, double centre) {
  test_cli (0, SIMULATE " --centre %g -o %s", centre, folder);
  g_autofree char *script = g_strdup_printf ("rm %s/scan.conifer", folder);
  shell (script);
}

/* The output of `info`, or with "reconstruct" its report. */
static JsonNode *report_of (const char *command, const char *arguments) {
  if (g_str_equal (command, "info"))
    return test_json (test_cli (0, "info %s --json", arguments));
  test_cli (0, "reconstruct %s -o reported.tif --report reported.json", arguments);
  return test_json ("reported.json");
}

static double reported (const char *command, const char *arguments, const char *path) {
  g_autoptr (JsonNode) report = report_of (command, arguments);
  return test_json_number (report, path);
}

static void assert_reported (const char *arguments, const char *path, const char *ending) {
  g_autoptr (JsonNode) report = report_of ("info", arguments);
  const char *text = test_json_text (report, path);
  g_assert_cmpstr (text && g_str_has_suffix (text, ending) ? ending : text, ==, ending);
}

static void test_choice_and_finding (void) {
  make_scan ("found", 21.3);
  test_cli (0, "reconstruct found " DISTANCES " " SMALL
               " --centre auto --tilt auto --direction auto --rings auto "
               "--zingers auto --drift auto --beam-hardening auto --method cg --strength auto --iterations 2 "
               "-o first.tif");
  g_autoptr (ConiferProject) project = conifer_project_read ("first.conifer", NULL);
  const ConiferKey measured[] = { CONIFER_KEY_CENTRE,      CONIFER_KEY_TILT,          CONIFER_KEY_DIRECTION,
                                  CONIFER_KEY_WHITE_LEVEL, CONIFER_KEY_RINGS,         CONIFER_KEY_ZINGERS,
                                  CONIFER_KEY_STRENGTH,    CONIFER_KEY_BEAM_HARDENING };
  for (size_t i = 0; i < G_N_ELEMENTS (measured); i++) {
    g_assert_cmpstr (conifer_settings_text (project->settings, measured[i]), ==, "auto");
    g_assert_nonnull (conifer_found_recall (project->found, measured[i], project->settings, project->input));
  }
  test_cli (0, "reconstruct first.conifer -o again.tif");
  g_assert_cmpfloat (test_files_difference ("again.tif", "first.tif"), ==, 0);
  shell ("cmp first.conifer again.conifer");

  /* Values that no measurement would give show which findings are used. */
  shell ("sed -E 's/^centre=[0-9.]+/centre=18/; s/^white-level=[0-9.]+/white-level=25000/; "
         "/^.Found/,/^$/s/^strength=.*/strength=77/' first.conifer > marked.conifer;"
         "sed s/source-axis=205/source-axis=206/ marked.conifer > edited.conifer");
  static const struct {
    const char *arguments;
    gboolean keeps_centre, keeps_white_level, keeps_strength;
  } CASES[] = {
    { "marked.conifer --iterations 1 --output-type uint8", TRUE, TRUE, TRUE },
    { "marked.conifer --voxel 2.9", TRUE, TRUE, FALSE },
    { "marked.conifer --bin 2", TRUE, FALSE, FALSE },
    { "marked.conifer --tilt 0", FALSE, FALSE, FALSE },
    { "edited.conifer", FALSE, FALSE, FALSE },
    { "found --recipe marked.conifer", FALSE, FALSE, FALSE },
  };
  for (size_t i = 0; i < G_N_ELEMENTS (CASES); i++) {
    g_test_message ("%s", CASES[i].arguments);
    g_autoptr (JsonNode) report = report_of ("reconstruct", CASES[i].arguments);
    g_assert_cmpfloat_with_epsilon (test_json_number (report, "settings.centre"),
                                    CASES[i].keeps_centre ? 18 : 21.3, 0.2);
    g_assert_cmpfloat_with_epsilon (test_json_number (report, "settings.white-level"),
                                    CASES[i].keeps_white_level ? 25000 : 20000, 300);
    g_assert_cmpint (test_json_number (report, "settings.strength") == 77, ==, CASES[i].keeps_strength);
    g_assert_cmpstr (test_json_text (report, "origins.centre"), ==, "measured");
  }
}

/* As the window holds the tilt that was found while the centre is dragged. */
static void test_held_value_stays_a_finding (void) {
  g_autoptr (ConiferProject) project = conifer_project_new ("scan", NULL);
  conifer_settings_set (project->settings, CONIFER_KEY_TILT, "0.4", CONIFER_ORIGIN_MEASURED, NULL);
  g_autoptr (ConiferProject) preset = conifer_recipe_to_preset (project);
  g_assert_cmpstr (conifer_settings_text (preset->settings, CONIFER_KEY_TILT), ==, "auto");
  g_autofree char *text = conifer_project_to_text (project, "held.conifer");
  test_write_file ("held.conifer", text);
  g_autoptr (ConiferProject) read = conifer_project_read ("held.conifer", NULL);
  g_assert_cmpstr (conifer_settings_text (read->settings, CONIFER_KEY_TILT), ==, "auto");
  g_assert_cmpstr (conifer_found_recall (read->found, CONIFER_KEY_TILT, read->settings, read->input)->text,
                   ==, "0.4");
}

static void test_recipe_measures_each_scan (void) {
  static const double CENTRES[] = { 17.4, 19.5, 22.2 };
  for (size_t i = 0; i < G_N_ELEMENTS (CENTRES); i++)
    test_cli (0, SIMULATE " --centre %g --source-axis %zu -o series%zu", CENTRES[i], 200 + 10 * i, i);
  test_write_file ("steered.conifer", "[Conifer]\nversion=2\ninput=series0\n[Settings]\nsource-axis=200\n"
                                      "source-detector=410\npixel=2.56\nmethod=cg\niterations=2\n"
                                      "[After iteration 1]\nstrength=9\n");
  test_cli (0, "reconstruct steered.conifer --centre auto " SMALL " -o tuned.tif");
  test_cli (0, "reconstruct series0 series1 series2 --recipe tuned.conifer -o all --report all");
  for (size_t i = 0; i < G_N_ELEMENTS (CENTRES); i++) {
    g_autofree char *path = g_strdup_printf ("all/series%zu.json", i);
    g_autoptr (JsonNode) report = test_json (path);
    g_assert_cmpfloat_with_epsilon (test_json_number (report, "settings.centre"), CENTRES[i], 0.2);
    g_assert_cmpfloat (test_json_number (report, "settings.source-axis"), ==, 200 + 10.0 * (double) i);
    g_assert_cmpfloat (test_json_number (report, "settings.strength"), ==, 9);
  }
  g_assert_cmpfloat (reported ("info", "series1 --recipe tuned.conifer --centre 20", "settings.centre"), ==,
                     20);
  test_assert_contains (test_cli (2, "info series1 --recipe lost.conifer"), "lost.conifer");
}

static void test_recipe_leaves_a_scan_its_own (void) {
  make_scan ("one", 19.5);
  shell (
      "seq 0 7.5 355 > one/turns.txt; cp -r one two; cp -r one three; rm three/turns.txt;"
      "for name in one two three; do cp one/view_0000.tif ${name}_open.tif; done; cp one/turns.txt all.txt;"
      "sed 's/.*/0 0/' all.txt > moves.txt");
  test_cli (0, "reconstruct one " DISTANCES " " SMALL
               " --angles one/turns.txt --flat one_open.tif --skip-views 3 "
               "--shifts moves.txt --filter hann -o own.tif");
  assert_reported ("two --recipe own.conifer", "settings.angles", "/two/turns.txt");
  assert_reported ("two --recipe own.conifer", "settings.flat", "/two_open.tif");
  assert_reported ("two --recipe own.conifer", "origins.shifts", "default");
  g_assert_cmpfloat (reported ("info", "two --recipe own.conifer", "used.views"), ==, 48);
  g_assert_cmpfloat (reported ("info", "one --recipe own.conifer", "used.views"), ==, 47);
  test_assert_contains (test_cli (0, "info two --recipe own.conifer"), "skip-views");
  test_assert_contains (test_cli (2, "info three --recipe own.conifer"), "three/turns.txt");
  test_cli (0, "reconstruct own.conifer --angles all.txt -o shared.tif");
  assert_reported ("three --recipe shared.conifer", "settings.angles", "/all.txt");

  g_autoptr (ConiferProject) project = conifer_project_read ("own.conifer", NULL);
  g_autoptr (ConiferProject) preset = conifer_recipe_to_preset (project);
  g_assert_cmpuint (preset->remarks->len, ==, 4);
  g_autofree char *text = conifer_project_to_text (preset, "preset.conifer");
  test_write_file ("preset.conifer", text);
  assert_reported ("three --recipe preset.conifer", "settings.filter", "hann");
  assert_reported ("three --recipe preset.conifer", "origins.flat", "default");
}

static void test_changed_scan_is_refused (void) {
  shell ("mkdir kept");
  make_scan ("kept/scan", 19.5);
  shell ("cd kept; cp scan/view_0000.tif scan/flat.tif; seq 0 7.5 355 > angles.txt;"
         "printf '[XTekCT]\\nName=view\\nProjections=48\\nSrcToObject=205\\nSrcToDetector=410\\n"
         "DetectorPixelSizeX=2.56\\nDetectorPixelSizeY=2.56\\nDetectorPixelsX=40\\nDetectorPixelsY=8\\n' "
         "> view.xtekct; cp -r scan nikon; mv view.xtekct nikon; mv nikon/view_0000.tif nikon/view_0048.tif");
  test_cli (0, "reconstruct kept/scan " DISTANCES " " SMALL " --angles kept/angles.txt -o kept/volume.tif");
  test_cli (0, "reconstruct kept/nikon " SMALL " -o kept/nikon.tif");
  static const char *const CHANGES[][3] = {
    { "rm scan/view_002?.tif", "volume", "48 views and now has 38" },
    { "rm scan/view_0047.tif", "volume", "48 views and now has 47" },
    { "cp scan/view_0000.tif scan/view_0048.tif", "volume", "48 views and now has 49" },
    { "printf '\\1\\1' | dd of=scan/view_0017.tif bs=1 seek=4400 conv=notrunc", "volume", "view_0017.tif" },
    { "cd scan; mv view_0001.tif x; mv view_0002.tif view_0001.tif; mv x view_0002.tif", "volume", "places" },
    { "cp scan/view_0001.tif scan/flat.tif", "volume", "flat.tif" },
    { "rm scan/flat.tif", "volume", "flats" },
    { "seq 1 7.5 355 > angles.txt", "volume", "angles" },
    { "sed -i s/205/206/ nikon/view.xtekct", "nikon", "view.xtekct" },
  };
  for (size_t i = 0; i < G_N_ELEMENTS (CHANGES); i++) {
    g_autofree char *script = g_strconcat ("rm -rf copy; cp -r kept copy; cd copy; ", CHANGES[i][0], NULL);
    shell (script);
    const char *message = test_cli (2, "reconstruct copy/%s.conifer -o refused.tif", CHANGES[i][1]);
    test_assert_contains (message, CHANGES[i][2]);
    test_assert_contains (message, "--recipe");
    g_assert_false (g_file_test ("refused.tif", G_FILE_TEST_EXISTS));
  }
  g_assert_cmpfloat (
      reported ("reconstruct", "copy/nikon --recipe copy/nikon.conifer", "settings.source-axis"), ==, 206);
  /* What a flag replaces is no change. */
  test_cli (0, "reconstruct copy/volume.conifer --flat none -o bare.tif");

  test_cli (0, "reconstruct kept/volume.conifer -o kept/scan/result.tif");
  test_cli (0, "reconstruct kept/volume.conifer -o kept/scan/slices");
  shell ("cp -r kept moved; rm -r kept");
  test_cli (0, "reconstruct moved/scan/result.conifer -o moved.tif");
  g_assert_cmpfloat (test_files_difference ("moved.tif", "moved/volume.tif"), ==, 0);
}

/* The file is sparse. Only samples of it are read, and one image of 1 MiB cannot fall between them. */
static void test_large_scan_is_sampled (void) {
  shell ("truncate -s 300M large.raw");
  g_autoptr (ConiferProject) project = conifer_project_new ("large.raw", NULL);
  conifer_settings_set (project->settings, CONIFER_KEY_RAW_SIZE, "1024,512", CONIFER_ORIGIN_TYPED, NULL);
  g_autoptr (ConiferDataset) dataset = conifer_dataset_open (project, NULL, NULL);
  conifer_dataset_record (dataset, NULL, project);
  g_autoptr (GError) error = NULL;
  g_autoptr (ConiferDataset) same = conifer_dataset_open (project, NULL, &error);
  g_assert_no_error (error);
  shell ("yes | dd of=large.raw bs=1M seek=211 count=1 iflag=fullblock conv=notrunc");
  g_assert_null (conifer_dataset_open (project, NULL, &error));
  g_assert_error (error, CONIFER_CHANGED_SCAN_ERROR, 0);
}

/* As when an angle is edited inside a large HDF5 file, between the blocks that are read. */
static void test_recorded_angles_are_compared (void) {
  make_scan ("turned", 19.5);
  g_autoptr (ConiferScan) scan = conifer_scan_open ("turned", NULL, NULL, NULL);
  scan->angles_deg = g_new0 (double, (size_t) scan->n_views);
  g_auto (GStrv) then = conifer_scan_print_new (scan);
  scan->angles_deg[7] = 0.01;
  g_auto (GStrv) now = conifer_scan_print_new (scan);
  g_autofree char *changes = conifer_scan_print_compare (then, now, scan);
  test_assert_contains (changes, "its scanner recorded");
}

static char *find_samples (void) {
  g_autofree char *samples = g_test_build_filename (G_TEST_DIST, "samples", NULL);
  if (g_file_test (samples, G_FILE_TEST_IS_DIR))
    return g_steal_pointer (&samples);
  g_test_skip ("the source tree is not here");
  return NULL;
}

/* Each also after it has been saved in today's format. The bound allows for another processor's rounding. */
static void test_stored_projects_give_their_volumes (void) {
  static const char *const NAMES[] = { "0.1.0/fdk",  "0.1.0/gradient", "0.1.0/cg",
                                       "0.1.0/sirt", "0.1.0/os-sart",  "0.1.0/mlem",
                                       "0.1.0/mbir", "0.1.0/scanner",  "version-2" };
  g_autofree char *samples = find_samples ();
  for (size_t i = 0; samples && i < G_N_ELEMENTS (NAMES); i++) {
    g_test_message ("%s", NAMES[i]);
    g_autofree char *volume = g_strdup_printf ("%s/%s.nrrd", samples, NAMES[i]);
    test_cli (0, "reconstruct '%s/%s.conifer' -o old.nrrd --report old.json", samples, NAMES[i]);
    g_assert_cmpfloat (test_files_difference ("old.nrrd", volume), <, 1e-4);
    test_assert_contains (shell ("cat old.conifer"), "\nrings=off\n");
    test_cli (0, "reconstruct old.conifer -o new.nrrd");
    g_assert_cmpfloat (test_files_difference ("new.nrrd", "old.nrrd"), ==, 0);
  }
  g_autoptr (JsonNode) last = samples ? test_json ("old.json") : NULL;
  if (last) /* its centre was recalled, not sought */
    g_assert_null (test_json_at (last, "confidence.centre"));
}

/* Of a wound cell with crowded specks, whose rings are now corrected otherwise. */
static void test_stored_rings_stay_as_they_were (void) {
  g_autofree char *samples = find_samples ();
  if (!samples)
    return;
  g_autofree char *copy = g_strdup_printf ("cp '%s'/0.1.0/rings.* .", samples);
  shell (copy);
  test_cli (0, "reconstruct rings.conifer -o replayed.nrrd");
  g_assert_cmpfloat (test_files_difference ("replayed.nrrd", "rings.nrrd"), <, 1e-4);
  test_cli (0, "reconstruct rings.conifer --checkpoint rings.checkpoint -o resumed.nrrd");
  g_assert_cmpfloat (test_files_difference ("resumed.nrrd", "rings.nrrd"), ==, 0);
  test_cli (0, "reconstruct rings.conifer --reading current -o current.nrrd");
  g_assert_cmpfloat (test_files_difference ("current.nrrd", "rings.nrrd"), >, 1e-3);
}

/* The release itself wrote the list. A default that came later must not reach an old project either. */
static void test_format_1_has_the_defaults_of_its_day (void) {
  g_autofree char *samples = find_samples ();
  if (!samples)
    return;
  g_autofree char *path = g_build_filename (samples, "0.1.0", "defaults.txt", NULL), *text = NULL;
  g_assert_true (g_file_get_contents (path, &text, NULL, NULL));
  g_auto (GStrv) released = g_strsplit (text, "\n", -1);
  test_write_file ("bare.conifer", "[Conifer]\nversion=1\n");
  g_autoptr (ConiferProject) project = conifer_project_read ("bare.conifer", NULL);
  for (ConiferKey key = 0; key < CONIFER_N_KEYS; key++) {
    const ConiferSettingInfo *info = conifer_setting_info (key);
    const char *then = g_environ_getenv (released, info->name),
               *kept = conifer_settings_text (project->settings, key);
    g_test_message ("%s", info->name);
    if (then)
      g_assert_cmpstr (kept ? kept : "", ==, then);
    else if (info->default_text)
      g_assert_nonnull (kept); /* it needs a row in project-defaults.c */
  }
}

/* As if today's defaults were other than those of the file's day. */
static void test_kept_defaults_hold (void) {
  g_autofree char *samples = find_samples ();
  if (!samples)
    return;
  g_autofree char *script = g_strdup_printf (
      "cp '%s/0.1.0/parallel.h5' .; printf "
      "'[Conifer]\\nversion=2\\ninput=parallel.h5\\n[Defaults]\\nbeam=cone\\n"
      "values=attenuation\\nbin=2\\nmethod=cg\\ncg.prior=huber\\nstrength=30\\n' > kept.conifer",
      samples);
  shell (script);
  test_cli (0, "reconstruct parallel.h5 --values attenuation --bin 2 --method cg --prior huber --strength 30 "
               "--iterations 3 -o typed.tif");

  test_cli (0, "reconstruct kept.conifer --iterations 3 -o saved.tif");
  test_cli (0, "reconstruct saved.conifer -o resaved.tif");
  g_assert_cmpfloat (test_files_difference ("resaved.tif", "typed.tif"), ==, 0);
  assert_reported ("saved.conifer", "origins.beam", "scanner");
  assert_reported ("parallel.h5 --values attenuation --recipe saved.conifer", "settings.method", "fdk");
  assert_reported ("parallel.h5 --recipe typed.tif", "settings.prior",
                   "huber"); /* a volume names its project */
}

static void test_lengths_in_pixels (void) {
  make_scan ("bare", 19.5);
  assert_reported ("bare --beam parallel", "length-unit", "pixel");
  assert_reported ("bare --beam parallel --pixel 1", "length-unit", "mm");
  g_assert_null (strstr (test_cli (0, "info bare --beam parallel"), " mm"));
  test_cli (0, "reconstruct bare --beam parallel --bin 2 -o pixels.tif");
  assert_reported ("pixels.conifer", "length-unit", "pixel");
}

int main (int argc, char **argv) {
  test_cli_init (&argc, &argv);
  g_test_add_func ("/replay/choice-and-finding", test_choice_and_finding);
  g_test_add_func ("/replay/held-value-stays-a-finding", test_held_value_stays_a_finding);
  g_test_add_func ("/replay/recipe-measures-each-scan", test_recipe_measures_each_scan);
  g_test_add_func ("/replay/recipe-leaves-a-scan-its-own", test_recipe_leaves_a_scan_its_own);
  g_test_add_func ("/replay/changed-scan-is-refused", test_changed_scan_is_refused);
  g_test_add_func ("/replay/large-scan-is-sampled", test_large_scan_is_sampled);
  g_test_add_func ("/replay/recorded-angles-are-compared", test_recorded_angles_are_compared);
  g_test_add_func ("/replay/stored-projects-give-their-volumes", test_stored_projects_give_their_volumes);
  g_test_add_func ("/replay/stored-rings", test_stored_rings_stay_as_they_were);
  g_test_add_func ("/replay/format-1-has-the-defaults-of-its-day", test_format_1_has_the_defaults_of_its_day);
  g_test_add_func ("/replay/kept-defaults-hold", test_kept_defaults_hold);
  g_test_add_func ("/replay/lengths-in-pixels", test_lengths_in_pixels);
  return test_cli_run_tests ();
}
