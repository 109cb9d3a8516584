/* docs/settings.md and the Python package's keywords are the table of settings. With CONIFER_UPDATE_DOCS set,
 * this writes them. */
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
  if (info->default_text && !info->default_hint)
    g_string_append_printf (page, " | `%s`", info->default_text);
  else
    g_string_append_printf (page, " | %s", info->default_hint ? info->default_hint : "");
  g_string_append_printf (page, " | %s |\n", info->tooltip);
}

static void assert_is_current (const char *place, const char *name, const char *text) {
  g_autofree char *folder = g_test_build_filename (G_TEST_DIST, "..", place, NULL);
  g_autofree char *path = g_build_filename (folder, name, NULL);
  if (!g_file_test (folder, G_FILE_TEST_IS_DIR)) {
    g_test_skip ("the source tree is not here");
    return;
  }
  if (g_getenv ("CONIFER_UPDATE_DOCS"))
    g_assert_true (g_file_set_contents (path, text, -1, NULL));
  g_autofree char *present = NULL;
  g_assert_true (g_file_get_contents (path, &present, NULL, NULL));
  g_assert_cmpstr (present, ==, text);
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
  assert_is_current ("docs", "settings.md", page->str);
}

static const char PYTHON_INTRODUCTION[] =
    "# Generated from src/settings/setting-table.c: CONIFER_UPDATE_DOCS=1 meson test -C build reference\n"
    "# ruff: noqa: E501, RUF001\n"
    "# fmt: off\n"
    "from collections.abc import Sequence\n"
    "from os import PathLike\n"
    "from typing import Literal, TypedDict\n\n"
    "from numpy.typing import ArrayLike\n\n\n"
    "class Settings(TypedDict, total=False):\n"
    "    \"\"\"Every setting, as a keyword argument. None stands for the default.\"\"\"\n\n";

static void append_python_numbers (GString *text, const ConiferSettingInfo *info) {
  const char *number = info->type == CONIFER_SETTING_INTEGER ? "int" : "float";
  if (info->min_count == 1)
    g_string_append_printf (text, "%s | ", number);
  for (int i = 0; info->max_count > 1 && i < info->max_count; i++)
    g_string_append_printf (text, "%s%s%s", i == 0 ? "tuple[" : ", ", number,
                            i + 1 == info->max_count ? "] | " : "");
}

static void append_python_type (GString *text, const ConiferSettingInfo *info) {
  static const char *const TAKE_ARRAYS[] = { "angles", "shifts", "vectors", "flat", "dark", NULL };
  if (info->type == CONIFER_SETTING_INTEGER || info->type == CONIFER_SETTING_NUMBER)
    append_python_numbers (text, info);
  else if (info->type == CONIFER_SETTING_BYTES)
    g_string_append (text, "int | str | ");
  else if (info->type == CONIFER_SETTING_TEXT)
    g_string_append (text, "int | str | Sequence[int | str] | ");
  else if (info->type == CONIFER_SETTING_PATH)
    g_string_append_printf (text, "str | PathLike[str] | %s",
                            g_strv_contains (TAKE_ARRAYS, info->name) ? "ArrayLike | " : "");
  if (info->words != NULL) {
    g_autofree char *words = g_strjoinv ("\", \"", (char **) info->words);
    g_string_append_printf (text, "Literal[\"%s\"] | %s%s", words,
                            g_strv_contains (info->words, "on") ? "bool | " : "",
                            g_ascii_isdigit (words[0]) ? "int | " : "");
  }
  g_string_append (text, "None");
}

static void test_python_is_current (void) {
  g_autoptr (GString) text = g_string_new (PYTHON_INTRODUCTION);
  for (ConiferKey key = 0; key < CONIFER_N_KEYS; key++) {
    const ConiferSettingInfo *info = conifer_setting_info (key);
    g_autofree char *name = g_strdelimit (g_strdup (info->name), "-", '_');
    g_string_append_printf (text, "    %s%s: ", name, key == CONIFER_KEY_LAMBDA ? "_" : "");
    append_python_type (text, info);
    g_string_append_printf (text, "\n    \"\"\"%s.", info->tooltip);
    if (info->max_count > 1 && info->type != CONIFER_SETTING_PATH)
      g_string_append_printf (text, " As %s.", info->placeholder);
    if (info->unit)
      g_string_append_printf (text, " In %s.", info->unit);
    if (info->default_text || info->default_hint)
      g_string_append_printf (text, " Default: %s.",
                              info->default_text ? info->default_text : info->default_hint);
    g_string_append (text, "\"\"\"\n");
  }
  assert_is_current ("src/python/conifer", "_settings.py", text->str);
}

int main (int argc, char **argv) {
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/reference/page-is-current", test_page_is_current);
  g_test_add_func ("/reference/python-is-current", test_python_is_current);
  return g_test_run ();
}
