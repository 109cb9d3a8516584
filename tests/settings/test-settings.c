#include "base/setting-error.h"
#include "settings/settings.h"

static void test_spellings (void) {
  static const struct {
    ConiferKey key;
    const char *given, *stored; /* NULL: refused */
  } CASES[] = {
    { CONIFER_KEY_VOXEL, " 0.10 ", "0.1" },
    { CONIFER_KEY_VOXEL, "0,25", "0.25" },
    { CONIFER_KEY_VOXEL, "25e-2", "0.25" },
    { CONIFER_KEY_SOURCE_AXIS, "1,300", NULL },
    { CONIFER_KEY_VOXEL, "0", NULL },
    { CONIFER_KEY_VOXEL, "inf", NULL },
    { CONIFER_KEY_VOXEL, "0.1mm", NULL },
    { CONIFER_KEY_PIXEL, "0.2, 0.2", "0.2" },
    { CONIFER_KEY_PIXEL, "0.2,0.4", "0.2,0.4" },
    { CONIFER_KEY_PIXEL, "1,3", "1,3" },
    { CONIFER_KEY_PIXEL, "1.0,3", "1.0,3.0" },
    { CONIFER_KEY_SIZE, "8,8", NULL },
    { CONIFER_KEY_SIZE, "8,8,8,", NULL },
    { CONIFER_KEY_SIZE, "8,8,8.5", NULL },
    { CONIFER_KEY_TILT, "-0", "0" },
    { CONIFER_KEY_CENTRE, "AUTO", "auto" },
    { CONIFER_KEY_CENTRE_ROW, "auto", NULL },
    { CONIFER_KEY_METHOD, "OS-SART", "os-sart" },
    { CONIFER_KEY_MEMORY, "1.5 GiB", "1536M" },
    { CONIFER_KEY_MEMORY, "512m", "512M" },
    { CONIFER_KEY_MEMORY, "1000", "1000" },
    { CONIFER_KEY_MEMORY, "8X", NULL },
    { CONIFER_KEY_MEMORY, "-1G", NULL },
    { CONIFER_KEY_FLAT, "/no/a.tif,/no/b,c.tif", "/no/a.tif,/no/b,c.tif" },
  };
  for (size_t i = 0; i < G_N_ELEMENTS (CASES); i++) {
    g_autoptr (ConiferSettings) settings = conifer_settings_new ();
    g_autoptr (GError) error = NULL;
    gboolean taken =
        conifer_settings_set (settings, CASES[i].key, CASES[i].given, CONIFER_ORIGIN_TYPED, &error);
    g_assert_cmpstr (taken ? conifer_settings_text (settings, CASES[i].key) : NULL, ==, CASES[i].stored);
    g_assert_cmpint (conifer_settings_origin (settings, CASES[i].key), ==,
                     taken ? CONIFER_ORIGIN_TYPED : CONIFER_ORIGIN_DEFAULT);
    if (!taken)
      g_assert_cmpstr (conifer_setting_error_get_key (error), ==, conifer_setting_info (CASES[i].key)->name);
  }
}

static void test_table (void) {
  g_autoptr (ConiferSettings) defaults = conifer_settings_new ();
  for (ConiferKey key = 0; key < CONIFER_N_KEYS; key++) {
    const ConiferSettingInfo *info = conifer_setting_info (key);
    ConiferKey found = 0;
    g_assert_true (conifer_setting_find (info->name, &found));
    g_assert_cmpint (found, ==, key);
    g_assert_nonnull (info->label);
    g_assert_nonnull (info->tooltip);
    g_assert_cmpstr (conifer_settings_text (defaults, key), ==, info->default_text);
    g_assert_true (key == 0 || info->group >= conifer_setting_info (key - 1)->group);
  }
}

static void test_flags (void) {
  g_auto (GStrv) words = g_strsplit (
      "cli scan --angle-step -0.5 --voxel=2 --non-negative -o out --flat /a --flat /b -- --bin", " ", -1);
  int argc = (int) g_strv_length (words);
  g_autofree char **argv = g_memdup2 (words, (gsize) (argc + 1) * sizeof *words);
  g_autoptr (ConiferSettings) settings = conifer_settings_new ();
  g_assert_true (conifer_settings_take_flags (settings, &argc, argv, NULL));
  g_autofree char *rest = g_strjoinv (" ", argv);
  g_assert_cmpstr (rest, ==, "cli scan -o out -- --bin");
  g_assert_cmpint (argc, ==, 6);
  g_assert_cmpfloat (conifer_settings_number (settings, CONIFER_KEY_ANGLE_STEP, 0), ==, -0.5);
  g_assert_cmpfloat (conifer_settings_number (settings, CONIFER_KEY_VOXEL, 0), ==, 2);
  g_assert_true (conifer_settings_is (settings, CONIFER_KEY_NON_NEGATIVE, "on"));
  g_assert_true (conifer_settings_is (settings, CONIFER_KEY_FLAT, "/a,/b"));
}

static void test_staleness (void) {
  static const struct {
    ConiferKey key;
    const char *text;
    ConiferStale stale;
  } EDITS[] = {
    { CONIFER_KEY_METHOD, "fdk", CONIFER_STALE_NOTHING },
    { CONIFER_KEY_STRENGTH, "2", CONIFER_STALE_STEP },
    { CONIFER_KEY_CENTRE, "7", CONIFER_STALE_SOLVER },
    { CONIFER_KEY_RINGS, "auto", CONIFER_STALE_PROJECTIONS },
    { CONIFER_KEY_VIEWS, "9", CONIFER_STALE_SCAN },
  };
  g_autoptr (ConiferSettings) before = conifer_settings_new ();
  g_autoptr (ConiferSettings) after = conifer_settings_new ();
  for (size_t i = 0; i < G_N_ELEMENTS (EDITS); i++) {
    g_assert_true (conifer_settings_set (after, EDITS[i].key, EDITS[i].text, CONIFER_ORIGIN_TYPED, NULL));
    g_assert_cmpint (conifer_settings_stale (before, after), ==, EDITS[i].stale);
  }
}

int main (int argc, char **argv) {
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/settings/spellings", test_spellings);
  g_test_add_func ("/settings/table", test_table);
  g_test_add_func ("/settings/flags", test_flags);
  g_test_add_func ("/settings/staleness", test_staleness);
  return g_test_run ();
}
