/* The sections are described in docs/analysis.md. */
#include "analysis/worksheet.h"

#include "base/error.h"
#include "io/file-error.h"
#include "io/files.h"
#include "io/text/text.h"

#include <glib/gi18n-lib.h>

#define VERSION 1
#define MAIN_GROUP "Measurements"
#define FRAME_GROUP "Frame"
#define GAUGE_GROUP_PREFIX "Measurement "

static const char *const POINT_KEYS[] = { "point-1", "point-2", "point-3" };
/* Far beyond any sample, and far below where arithmetic overflows. */
static const double LARGEST = 1e12;

char *conifer_worksheet_path_beside (const char *path) {
  g_autofree char *project = conifer_path_ends_with (path, CONIFER_PROJECT_SUFFIX, NULL)
                                 ? g_strdup (path)
                                 : conifer_project_path_beside (path);
  project[strlen (project) - strlen (CONIFER_PROJECT_SUFFIX)] = '\0';
  return g_strconcat (project, ".measurements", NULL);
}

static void store_number (GKeyFile *file, const char *group, const char *key, double number) {
  char digits[G_ASCII_DTOSTR_BUF_SIZE];
  g_key_file_set_value (file, group, key, conifer_text_from_number (digits, number));
}

static void store_vector (GKeyFile *file, const char *group, const char *key, ConiferVec3 vector) {
  char digits[3][G_ASCII_DTOSTR_BUF_SIZE];
  g_autofree char *text = g_strjoin (" ", conifer_text_from_number (digits[0], vector.x),
                                     conifer_text_from_number (digits[1], vector.y),
                                     conifer_text_from_number (digits[2], vector.z), NULL);
  g_key_file_set_value (file, group, key, text);
}

static void store_gauge (GKeyFile *file, guint index, const ConiferGauge *gauge) {
  g_autofree char *group = g_strdup_printf (GAUGE_GROUP_PREFIX "%u", index + 1);
  g_key_file_set_string (file, group, "name", gauge->name);
  g_key_file_set_string (file, group, "kind", conifer_gauge_kind_key (gauge->kind));
  for (int i = 0; i < conifer_gauge_kind_points (gauge->kind); i++)
    store_vector (file, group, POINT_KEYS[i], gauge->points_mm[i]);
  store_vector (file, group, "right", gauge->right);
  store_vector (file, group, "up", gauge->up);
  if (gauge->length_mm > 0)
    store_number (file, group, "length", gauge->length_mm);
  g_key_file_set_boolean (file, group, "snap", gauge->snaps);
}

gboolean conifer_worksheet_write (const ConiferWorksheet *sheet, const char *path, gboolean overwrite,
                                  GError **error) {
  if (conifer_worksheet_is_empty (sheet) && !g_file_test (path, G_FILE_TEST_EXISTS))
    return TRUE;
  g_autoptr (GKeyFile) file = g_key_file_new ();
  g_key_file_set_integer (file, MAIN_GROUP, "version", VERSION);
  if (isfinite (sheet->threshold))
    store_number (file, MAIN_GROUP, "threshold", sheet->threshold);
  g_key_file_set_integer (file, MAIN_GROUP, "smallest", sheet->fewest_voxels);
  g_key_file_set_string (file, MAIN_GROUP, "count", conifer_count_names[sheet->count]);
  if (!conifer_pose_is_identity (&sheet->pose)) {
    store_vector (file, FRAME_GROUP, "origin", sheet->pose.origin_mm);
    store_vector (file, FRAME_GROUP, "right", sheet->pose.axes[0]);
    store_vector (file, FRAME_GROUP, "up", sheet->pose.axes[1]);
  }
  for (guint i = 0; i < sheet->gauges->len; i++)
    store_gauge (file, i, conifer_worksheet_gauge (sheet, i));
  g_autofree char *data = g_key_file_to_data (file, NULL, NULL);
  g_autofree char *text = g_strconcat ("# " CONIFER_SIGNATURE "\n", data, NULL);
  return conifer_draft_save (path, text, -1, overwrite, error);
}

/* Each value is taken out of the file as it is read, so that what is left is unknown. The first error stays.
 */
typedef struct {
  GKeyFile *file;
  const char *path, *group;
  GError *error;
} Loader;

static void refuse (Loader *loader, const char *key, const char *why) {
  if (!loader->error)
    conifer_fail_input (&loader->error, loader->path, "[%s] %s: %s", loader->group, key, why);
}

/* The key may be in any case. */
static char *take_text (Loader *loader, const char *key) {
  g_auto (GStrv) keys = g_key_file_get_keys (loader->file, loader->group, NULL, NULL);
  for (char **spelt = keys; spelt && *spelt; spelt++)
    key = g_ascii_strcasecmp (*spelt, key) == 0 ? *spelt : key;
  g_autofree char *typed = g_key_file_get_value (loader->file, loader->group, key, NULL);
  gboolean is_escaped = typed && g_regex_match_simple ("^([^\\\\]|\\\\[sntr\\\\])*+$", typed, G_REGEX_RAW, 0);
  char *text = is_escaped ? g_key_file_get_string (loader->file, loader->group, key, NULL) : NULL;
  g_key_file_remove_key (loader->file, loader->group, key, NULL);
  return text ? text : g_steal_pointer (&typed);
}

/* A word or numbers, without the quotes or the comment that people add. */
static char *take (Loader *loader, const char *key) {
  char *text = take_text (loader, key);
  if (text)
    text[strcspn (text, "#;")] = '\0';
  return text ? g_strstrip (g_strdelimit (text, "\"'", ' ')) : NULL;
}

static double take_number (Loader *loader, const char *key, double otherwise) {
  g_autofree char *text = take (loader, key);
  double number = otherwise;
  if (text && g_ascii_strcasecmp (text, "auto") != 0
      && (!conifer_text_to_number (text, &number) || fabs (number) > LARGEST))
    refuse (loader, key, _ ("a number is needed"));
  return number;
}

static gboolean take_switch (Loader *loader, const char *key, gboolean otherwise) {
  g_autofree char *text = take (loader, key);
  if (text && !conifer_text_matches ("^(true|false)$", text))
    refuse (loader, key, _ ("“true” or “false” is needed"));
  return text ? conifer_text_matches ("true", text) : otherwise;
}

static ConiferVec3 take_vector (Loader *loader, const char *key, const ConiferVec3 *otherwise) {
  g_autofree char *text = take (loader, key);
  if (!text && otherwise)
    return *otherwise;
  g_auto (GStrv) words = g_regex_split_simple (",?\\s+", text ? text : "", 0, 0);
  double numbers[3] = { 0 };
  for (int i = 0; i < 3; i++)
    if (g_strv_length (words) != 3 || !conifer_text_to_number (words[i], &numbers[i])
        || fabs (numbers[i]) > LARGEST)
      refuse (loader, key, _ ("three numbers are needed, with spaces between them"));
  return (ConiferVec3){ numbers[0], numbers[1], numbers[2] };
}

/* Vectors that are square already keep every bit. */
static void take_plane (Loader *loader, ConiferVec3 *right, ConiferVec3 *up) {
  *right = take_vector (loader, "right", &(ConiferVec3){ 1, 0, 0 });
  *up = take_vector (loader, "up", &(ConiferVec3){ 0, 1, 0 });
  ConiferVec3 normal = conifer_vec3_cross (*right, *up);
  if (!(conifer_vec3_length (normal) > 1e-9))
    refuse (loader, "up", _ ("the two directions span no plane"));
  else if (fabs (conifer_vec3_length (*right) - 1) + fabs (conifer_vec3_length (*up) - 1)
               + fabs (conifer_vec3_dot (*right, *up))
           > 1e-12) {
    *right = conifer_vec3_unit (*right);
    *up = conifer_vec3_unit (conifer_vec3_cross (normal, *right));
  }
}

static void load_gauge (Loader *loader, ConiferWorksheet *sheet) {
  g_autofree char *kind = take (loader, "kind"), *name = take_text (loader, "name");
  ConiferGauge gauge = { .name = name };
  while (gauge.kind < CONIFER_N_GAUGE_KINDS
         && !(kind && g_ascii_strcasecmp (kind, conifer_gauge_kind_key (gauge.kind)) == 0))
    gauge.kind++;
  if (gauge.kind == CONIFER_N_GAUGE_KINDS) {
    refuse (loader, "kind", _ ("it must be ruler, angle, circle, sphere, cylinder, region or background"));
    return;
  }
  for (int i = 0; i < conifer_gauge_kind_points (gauge.kind); i++)
    gauge.points_mm[i] = take_vector (loader, POINT_KEYS[i], NULL);
  take_plane (loader, &gauge.right, &gauge.up);
  gauge.length_mm = fabs (take_number (loader, "length", 0));
  gauge.snaps = take_switch (loader, "snap", TRUE);
  conifer_worksheet_add (sheet, &gauge);
}

static void load_group (Loader *loader, ConiferWorksheet *sheet) {
  ConiferVec3 *axes = sheet->pose.axes;
  if (g_str_equal (loader->group, MAIN_GROUP)) {
    sheet->threshold = take_number (loader, "threshold", NAN);
    double fewest = take_number (loader, "smallest", CONIFER_USUAL_FEWEST_VOXELS);
    sheet->fewest_voxels = (int) CLAMP (ceil (fewest), 1, CONIFER_MOST_FEWEST_VOXELS);
    g_autofree char *count = take (loader, "count");
    if (count && !conifer_count_from_name (count, &sheet->count))
      refuse (loader, "count", _ ("it must be pores, grains or parted-grains"));
  } else if (g_str_equal (loader->group, FRAME_GROUP)) {
    sheet->pose.origin_mm = take_vector (loader, "origin", &(ConiferVec3){ 0 });
    take_plane (loader, &axes[0], &axes[1]);
    axes[2] = conifer_vec3_cross (axes[0], axes[1]);
  } else if (g_str_has_prefix (loader->group, GAUGE_GROUP_PREFIX)) {
    load_gauge (loader, sheet);
  }
  g_auto (GStrv) left = g_key_file_get_keys (loader->file, loader->group, NULL, NULL);
  if (left[0])
    refuse (loader, left[0], _ ("this key does not belong here"));
}

ConiferWorksheet *conifer_worksheet_read (const char *path, GError **error) {
  g_autoptr (ConiferWorksheet) sheet = conifer_worksheet_new ();
  if (!g_file_test (path, G_FILE_TEST_EXISTS))
    return g_steal_pointer (&sheet);
  g_autofree char *text = conifer_text_load (path, error);
  if (!text)
    return NULL;
  g_autoptr (GKeyFile) file = g_key_file_new ();
  g_autoptr (GError) cause = NULL;
  if (!g_key_file_load_from_data (file, text, (gsize) -1, G_KEY_FILE_NONE, &cause)) {
    g_autofree char *brief = g_utf8_make_valid (cause->message, (gssize) MIN (strlen (cause->message), 400));
    conifer_fail_input (error, path, "%s", brief);
    return NULL;
  }
  Loader loader = { file, path, MAIN_GROUP };
  double version = take_number (&loader, "version", 0);
  if (version != VERSION)
    refuse (&loader, "version",
            version > VERSION ? _ ("a newer Conifer wrote this file. Please update Conifer to open it")
                              : _ ("a number is needed"));
  g_auto (GStrv) groups = g_key_file_get_groups (file, NULL);
  for (char **group = groups; *group && !loader.error; group++) {
    loader.group = *group;
    load_group (&loader, sheet);
  }
  if (!loader.error)
    return g_steal_pointer (&sheet);
  g_propagate_error (error, loader.error);
  return NULL;
}
