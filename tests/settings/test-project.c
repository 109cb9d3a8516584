#include "base/error.h"
#include "settings/paths.h"
#include "settings/project.h"
#include "support/cli.h"

static char *random_text (const ConiferSettingInfo *info) {
  static const char *const PATHS[] = { "plain.txt",   "sub/a b.txt", "../it's \"odd\"; $(x).txt",
                                       "caf\xe9.txt", "back\\slash", " spaced ",
                                       "./none",      "file:x",      "run #2",
                                       "'quoted'",    "line\nbreak" };
  guint n_words = info->words ? g_strv_length ((char **) info->words) : 0;
  if (n_words > 0 && (info->type == CONIFER_SETTING_CHOICE || g_test_rand_bit ()))
    return g_strdup (info->words[g_test_rand_int_range (0, (int) n_words)]);
  if (info->type == CONIFER_SETTING_PATH)
    return g_strdup (PATHS[g_test_rand_int_range (0, G_N_ELEMENTS (PATHS))]);
  if (info->type == CONIFER_SETTING_TEXT)
    return g_strdup ("1,3-5");
  GString *text = g_string_new (NULL);
  for (int i = 0; i < info->max_count; i++) {
    char buffer[G_ASCII_DTOSTR_BUF_SIZE];
    double number = g_test_rand_double_range (info->minimum, info->maximum);
    g_string_append_printf (text, "%s%s", i ? "," : "",
                            g_ascii_dtostr (buffer, sizeof buffer,
                                            info->type == CONIFER_SETTING_NUMBER ? number : ceil (number)));
  }
  return g_string_free (text, FALSE);
}

static ConiferProject *random_project (void) {
  ConiferProject *project = conifer_project_new ("some/scan", NULL);
  for (ConiferKey key = 0; key < CONIFER_N_KEYS; key++) {
    g_autofree char *text = random_text (conifer_setting_info (key));
    if (g_test_rand_bit ())
      g_assert_true (conifer_settings_set (project->settings, key, text, CONIFER_ORIGIN_TYPED, NULL));
  }
  return project;
}

static void test_round_trip (void) {
  for (int trial = 0; trial < 100; trial++) {
    g_autoptr (ConiferProject) project = random_project ();
    conifer_project_add_edit (project, 12, CONIFER_KEY_PRIOR, "");
    conifer_project_add_edit (project, 3, CONIFER_KEY_PRIOR, "tv");
    g_assert_true (conifer_project_write (project, "random.conifer", TRUE, NULL));
    g_autoptr (GError) error = NULL;
    g_autoptr (ConiferProject) read = conifer_project_read ("random.conifer", &error);
    g_assert_no_error (error);
    g_assert_cmpstr (read->input, ==, project->input);
    for (ConiferKey key = 0; key < CONIFER_N_KEYS; key++)
      g_assert_cmpstr (conifer_settings_text (read->settings, key), ==,
                       conifer_settings_text (project->settings, key));
    g_assert_cmpuint (read->edits->len, ==, 2);
    g_assert_cmpint (g_array_index (read->edits, ConiferEdit, 0).iteration, ==, 3);
    g_assert_cmpstr (g_array_index (read->edits, ConiferEdit, 1).text, ==, "");
  }
}

/* A real shell takes the line apart. */
static void test_command_line (void) {
  for (int trial = 0; trial < 20; trial++) {
    g_autoptr (ConiferProject) project = random_project ();
    g_autofree char *line = conifer_project_command_line (project, "out put.tif");
    g_autofree char *script = g_strconcat ("printf '%s\\001' ", line, NULL);
    test_write_file ("line.sh", script);
    g_auto (GStrv) words = g_strsplit (test_command (0, "sh line.sh"), "\001", -1);
    int argc = (int) g_strv_length (words) - 1;
    g_autofree char **argv = g_memdup2 (words, (gsize) (argc + 1) * sizeof *words);
    g_autoptr (ConiferSettings) typed = conifer_settings_new ();
    g_assert_true (conifer_settings_take_flags (typed, &argc, argv, NULL));
    g_assert_cmpint (argc, ==, 5);
    g_assert_cmpstr (argv[2], ==, project->input);
    g_assert_cmpstr (argv[4], ==, "out put.tif");
    for (ConiferKey key = 0; key < CONIFER_N_KEYS; key++)
      if (conifer_settings_applies (project->settings, key))
        g_assert_cmpstr (conifer_settings_text (typed, key), ==,
                         conifer_settings_text (project->settings, key));
  }
}

static void test_as_people_save_it (void) {
  test_write_file ("typed.conifer",
                   "\xef\xbb\xbf# by hand\r\n[conifer]\r\nVersion = 1\r\nINPUT = \"scan\" ; the folder "
                   "\r\n\r\n[SETTINGS]\r\nVoxel = 0,5 # mm\r\n  method=MBIR  ");
  g_autoptr (ConiferProject) project = conifer_project_read ("typed.conifer", NULL);
  g_autofree char *input = conifer_path_absolute ("scan", NULL);
  g_assert_cmpstr (project->input, ==, input);
  g_assert_true (conifer_settings_is (project->settings, CONIFER_KEY_VOXEL, "0.5"));
  g_assert_true (conifer_settings_is (project->settings, CONIFER_KEY_METHOD, "mbir"));
}

static void test_refusals (void) {
  static const char *const CASES[][2] = {
    { "", "version" },
    { "just words", "just words" },
    { "[Conifer]\nversion=7\n[Future]\n", "newer" },
    { "[Conifer]\nversion=1\n[Settings]\nvoxels=1\n", "voxels" },
    { "[Conifer]\nversion=1\n[Settings]\nbin=two\n", "bin" },
    { "[Conifer]\nversion=1\n[After iteration 2]\ncentre=3\n", "centre" },
    { "[Conifer]\nversion=1\n[After lunch]\n", "After lunch" },
    { "[Conifer]\nversion=1\n[After iteration 2]\ncheckpoint=x\n", "checkpoint" },
  };
  for (size_t i = 0; i < G_N_ELEMENTS (CASES); i++) {
    g_autoptr (GError) error = NULL;
    test_write_file ("bad.conifer", CASES[i][0]);
    g_assert_null (conifer_project_read ("bad.conifer", &error));
    g_assert_error (error, CONIFER_ERROR, CONIFER_ERROR_INPUT);
    test_assert_contains (error->message, "bad.conifer");
    test_assert_contains (error->message, CASES[i][1]);
  }
}

int main (int argc, char **argv) {
  test_cli_init (&argc, &argv);
  g_test_add_func ("/project/round-trip", test_round_trip);
  g_test_add_func ("/project/command-line", test_command_line);
  g_test_add_func ("/project/as-people-save-it", test_as_people_save_it);
  g_test_add_func ("/project/refusals", test_refusals);
  return test_cli_run_tests ();
}
