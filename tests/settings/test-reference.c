/* docs/settings.md is the table of settings. With CONIFER_UPDATE_DOCS set, this writes it. */
#include "settings/settings.h"

static const char INTRODUCTION[] =
    "# Settings\n\n"
    "<!-- Generated from src/settings/setting-table.c: CONIFER_UPDATE_DOCS=1 meson test -C build reference "
    "-->\n\n"
    "Each setting is a flag (`--voxel 0.1` or `--voxel=0.1`), a key of the project file and a control in the "
    "window.\n"
    "A flag overrides the project, which overrides the scanner's file, which overrides the default.\n"
    "Columns and rows count from 0 at the pixel centres of the images as stored, before any binning or "
    "cropping.\n\n"
    "A setting marked *live* takes effect at the next iteration of a running solve, from the current image.\n"
    "Changing any other that affects the volume restarts the run.\n";

static void append_row (GString *page, ConiferKey key) {
  const ConiferSettingInfo *info = conifer_setting_info (key);
  g_autofree char *syntax = conifer_setting_syntax (key);
  g_autoptr (GString) takes = g_string_new (syntax);
  g_string_replace (takes, "|", "`, `", 0);
  g_string_append_printf (page, "| `%s`%s | `%s`", info->name,
                          info->stale == CONIFER_STALE_STEP ? " *live*" : "", takes->str);
  if (info->unit)
    g_string_append_printf (page, " (%s)", info->unit);
  if (info->default_text)
    g_string_append_printf (page, " | `%s`", info->default_text);
  else
    g_string_append_printf (page, " | %s", info->default_hint ? info->default_hint : "");
  g_string_append_printf (page, " | %s |\n", info->tooltip);
}

static void test_page_is_current (void) {
  g_autoptr (GString) page = g_string_new (INTRODUCTION);
  for (ConiferKey key = 0; key < CONIFER_N_KEYS; key++) {
    ConiferGroup group = conifer_setting_info (key)->group;
    if (key == 0 || group != conifer_setting_info (key - 1)->group)
      g_string_append_printf (page,
                              "\n## %s\n\n| Key | Takes | Default | Meaning |\n| --- | --- | --- | --- |\n",
                              conifer_group_label (group));
    append_row (page, key);
  }
  g_autofree char *folder = g_test_build_filename (G_TEST_DIST, "..", "docs", NULL);
  g_autofree char *path = g_build_filename (folder, "settings.md", NULL);
  if (!g_file_test (folder, G_FILE_TEST_IS_DIR)) {
    g_test_skip ("the source tree is not here");
    return;
  }
  if (g_getenv ("CONIFER_UPDATE_DOCS"))
    g_assert_true (g_file_set_contents (path, page->str, -1, NULL));
  g_autofree char *present = NULL;
  g_assert_true (g_file_get_contents (path, &present, NULL, NULL));
  g_assert_cmpstr (present, ==, page->str);
}

int main (int argc, char **argv) {
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/reference/page-is-current", test_page_is_current);
  return g_test_run ();
}
