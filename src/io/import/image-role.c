#include "io/import/image-role.h"

/* Each list is matched against whole words, in lower case. */
static const char *const derived_words[] = { "arc",    "iif",    "mask",   "overview", "*preview", "preview*",
                                             "rec",    "recon*", "slice",  "slices",   "snapshot", "spr",
                                             "thumb*", "vol",    "volume", NULL };
static const char *const dark_words[] = { "dark*", "*dark", "*darks", "black",  "dc",
                                          "df",    "di",    "dk",     "offset", NULL };
static const char *const flat_words[] = { "flat*",     "*flat",    "*flats",     "air",    "blank",
                                          "bright*",   "ff",       "gain",       "io",     "ob",
                                          "open",      "openbeam", "ref",        "refs",   "refhst",
                                          "reference", "white",    "whitefield", "whites", NULL };
static const char *const after_words[] = { "after", "*after", "after*", "*end",
                                           "final", "post*",  "*post",  NULL };
static const char *const calibration_words[] = { "cal", "calib*", "correction*", NULL };
static const char *const projection_words[] = { "ct",     "data", "images", "proj*", "radio*", "raw",
                                                "sample", "scan", "tif",    "tiff",  "tomo*",  NULL };

static GStrv split_words (const char *name) {
  g_autofree char *letters = g_ascii_strdown (name, -1);
  if (g_str_has_prefix (letters, "i0")) /* the unattenuated intensity */
    letters[1] = 'o';
  for (char *at = letters; *at != '\0'; at++)
    *at = g_ascii_isalpha (*at) || (guchar) *at >= 0x80 ? *at : ' ';
  return g_strsplit (letters, " ", -1);
}

static gboolean word_matches (const char *word, const char *pattern) {
  size_t length = strlen (pattern);
  if (pattern[0] == '*')
    return g_str_has_suffix (word, pattern + 1);
  return pattern[length - 1] == '*' ? strncmp (word, pattern, length - 1) == 0 : g_str_equal (word, pattern);
}

static gboolean says (const char *name, const char *const *patterns, const char *ignored_name) {
  g_auto (GStrv) words = split_words (name);
  g_auto (GStrv) ignored = split_words (ignored_name != NULL ? ignored_name : "");
  for (char **word = words; *word != NULL; word++)
    for (const char *const *pattern = patterns; **word != '\0' && *pattern != NULL; pattern++)
      if (word_matches (*word, *pattern) && !g_strv_contains ((const char *const *) ignored, *word))
        return TRUE;
  return FALSE;
}

ConiferImageRole conifer_image_role (const char *name, const char *projection_name) {
  if (says (name, derived_words, projection_name))
    return CONIFER_ROLE_DERIVED;
  if (says (name, dark_words, projection_name))
    return CONIFER_ROLE_DARK;
  return says (name, flat_words, projection_name) ? CONIFER_ROLE_FLAT : CONIFER_ROLE_UNKNOWN;
}

gboolean conifer_name_says_after_scan (const char *name) {
  return says (name, after_words, NULL);
}

gboolean conifer_name_says_calibration (const char *name) {
  return says (name, calibration_words, NULL);
}

gboolean conifer_name_says_projections (const char *name) {
  return says (name, projection_words, NULL);
}

GPtrArray *conifer_names_without_role (const GPtrArray *names, const char *projection_name) {
  GPtrArray *plain = g_ptr_array_new ();
  for (guint i = 0; i < names->len; i++)
    if (conifer_image_role (names->pdata[i], projection_name) == CONIFER_ROLE_UNKNOWN)
      g_ptr_array_add (plain, names->pdata[i]);
  return plain;
}
