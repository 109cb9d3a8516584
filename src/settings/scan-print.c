#include "settings/scan-print.h"

#include "base/digest.h"
#include "base/parallel.h"
#include "config.h"
#include "io/files.h"

#include <glib/gi18n-lib.h>
#include <unistd.h>

#define BLOCK_BYTES 4096
#define FEWEST_BLOCKS 3
#define MOST_BLOCKS 16384 /* for all the files with one ending */
/* Another release may rightly read a scanner's file otherwise, so each compares only its own reading. */
#define READING "read-by-" CONIFER_VERSION

static const ConiferKey LISTS[] = { CONIFER_KEY_ANGLES, CONIFER_KEY_SHIFTS, CONIFER_KEY_VECTORS };

/* Of the length and the whole file if that has at most n_blocks; else of so many, spread from end to end. */
static guint64 digest_file (const char *path, guint64 n_blocks) {
  guint64 n_bytes = 0;
  int descriptor = conifer_file_open (path, &n_bytes, NULL);
  if (descriptor < 0)
    return 0; /* reading the scan will say why */
  gboolean whole = n_bytes <= n_blocks * BLOCK_BYTES;
  guint64 digest = n_bytes;
  char block[BLOCK_BYTES];
  for (guint64 i = 0; i < n_blocks && i * BLOCK_BYTES < n_bytes; i++) {
    guint64 offset = whole ? i * BLOCK_BYTES : (n_bytes - BLOCK_BYTES) * i / (n_blocks - 1);
    size_t length = MIN (BLOCK_BYTES, n_bytes - offset);
    if (conifer_file_read_at (descriptor, path, offset, block, length, NULL))
      digest = conifer_digest (block, length, digest);
  }
  close (descriptor);
  return digest;
}

typedef struct {
  const GPtrArray *paths;
  GHashTable *n_alike; /* by ending, so that a log among thousands of images is still read whole */
  guint64 *digests;
} Printing;

static const char *ending_of (const char *path) {
  const char *dot = strrchr (path, '.');
  return dot && dot[1] && g_ascii_isalpha (dot[1]) && !strchr (dot, '/') ? dot : "";
}

static void print_file (size_t index, void *data) {
  const Printing *printing = data;
  const char *path = printing->paths->pdata[index];
  guint n_alike = *(const guint *) g_hash_table_lookup (printing->n_alike, ending_of (path));
  printing->digests[index] = digest_file (path, MAX (MOST_BLOCKS / n_alike, FEWEST_BLOCKS));
}

/* "COUNT,SUM,WEIGHTED SUM". When one file changes, the ratio of the sums' changes is its place in the list.
 */
static GStrv add_files (GStrv print, const char *part, const GPtrArray *paths) {
  g_autoptr (GHashTable) n_alike = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, g_free);
  for (guint i = 0; i < paths->len; i++) {
    const char *ending = ending_of (paths->pdata[i]);
    if (!g_hash_table_contains (n_alike, ending))
      g_hash_table_insert (n_alike, (void *) ending, g_new0 (guint, 1));
    ++*(guint *) g_hash_table_lookup (n_alike, ending);
  }
  g_autofree guint64 *digests = g_new0 (guint64, paths->len + 1);
  conifer_parallel_for (paths->len, print_file, &(Printing){ paths, n_alike, digests });
  guint64 sum = 0, weighted = 0;
  for (guint i = 0; i < paths->len; i++) {
    sum += digests[i];
    weighted += digests[i] * (i + 1);
  }
  g_autofree char *text =
      g_strdup_printf ("%u,%" G_GINT64_MODIFIER "x,%" G_GINT64_MODIFIER "x", paths->len, sum, weighted);
  return g_environ_setenv (print, part, text, TRUE);
}

/* The images and the scanner's own files. */
static GPtrArray *list_main_files (const ConiferScan *scan) {
  g_autoptr (GHashTable) seen = g_hash_table_new (g_str_hash, g_str_equal);
  const GPtrArray *references[] = { scan->flat_files, scan->dark_files };
  for (size_t kind = 0; kind < G_N_ELEMENTS (references); kind++)
    for (guint i = 0; i < references[kind]->len; i++)
      g_hash_table_add (seen, references[kind]->pdata[i]);
  GPtrArray *paths = g_ptr_array_new ();
  for (guint i = 0; i < scan->files->len; i++)
    if (g_hash_table_add (seen, scan->files->pdata[i]))
      g_ptr_array_add (paths, scan->files->pdata[i]);
  return paths;
}

/* In a large file, the scanner's values would fall between the blocks. */
static GStrv add_reading (GStrv print, const ConiferScan *scan) {
  guint64 digest = 0;
  GHashTableIter settings;
  g_hash_table_iter_init (&settings, scan->settings);
  for (void *name, *text; g_hash_table_iter_next (&settings, &name, &text);)
    digest += conifer_digest (text, strlen (text), g_str_hash (name));
  for (int view = 0; view < scan->n_views; view++) {
    ConiferShift shift = scan->shifts ? scan->shifts[view] : (ConiferShift){ 0 };
    float numbers[] = { scan->angles_deg ? (float) scan->angles_deg[view] : 0, (float) shift.columns,
                        (float) shift.rows };
    digest = conifer_digest (numbers, sizeof numbers, digest);
  }
  g_autofree char *text = g_strdup_printf ("%" G_GINT64_MODIFIER "x", digest);
  return g_environ_setenv (print, READING, text, TRUE);
}

GStrv conifer_scan_print_new (const ConiferScan *scan) {
  g_autofree char *views = g_strdup_printf ("%d", scan->n_views - (int) scan->missing_views->len);
  g_autofree char *image = g_strdup_printf ("%d,%d", scan->columns, scan->rows);
  g_autoptr (GPtrArray) main_files = list_main_files (scan);
  GStrv print = g_environ_setenv (g_environ_setenv (NULL, "views", views, TRUE), "image", image, TRUE);
  print = add_reading (add_files (print, "files", main_files), scan);
  return add_files (add_files (print, "flat", scan->flat_files), "dark", scan->dark_files);
}

GStrv conifer_scan_print_with_lists (GStrv print, const ConiferSettings *settings) {
  print = g_strdupv (print);
  for (size_t i = 0; i < G_N_ELEMENTS (LISTS); i++) {
    const char *path = conifer_settings_text (settings, LISTS[i]);
    guint64 digest = path && g_path_is_absolute (path) ? digest_file (path, MOST_BLOCKS) : 0;
    g_autofree char *text = g_strdup_printf ("%" G_GINT64_MODIFIER "x", digest);
    if (digest)
      print = g_environ_setenv (print, conifer_setting_info (LISTS[i])->name, text, TRUE);
  }
  return print;
}

GStrv conifer_scan_print_without (GStrv print, ConiferKey key) {
  const ConiferSettingInfo *info = conifer_setting_info (key);
  if (info->type == CONIFER_SETTING_PATH)
    return g_environ_unsetenv (print, info->name);
  if (info->stale != CONIFER_STALE_SCAN || info->group != CONIFER_GROUP_SCAN)
    return print;
  return g_environ_unsetenv (g_environ_unsetenv (g_environ_unsetenv (print, "views"), "image"), READING);
}

typedef struct {
  guint64 count, sum, weighted;
} Sums;

static Sums parse_sums (const char *text) {
  char *end = NULL;
  Sums sums = { g_ascii_strtoull (text, &end, 10) };
  sums.sum = g_ascii_strtoull (end + (*end == ','), &end, 16);
  sums.weighted = g_ascii_strtoull (end + (*end == ','), NULL, 16);
  return sums;
}

static char *describe_files (const char *then, const char *now, const GPtrArray *paths, const char *kind) {
  Sums old = parse_sums (then), new = parse_sums (now);
  if (old.count != new.count)
    /* Translators: "it had 3 files of flats and now has 2". */
    return g_strdup_printf (_ ("it had %u %s and now has %u"), (guint) old.count, kind, (guint) new.count);
  for (guint i = 0; i < paths->len && old.sum != new.sum; i++)
    if ((new.sum - old.sum) * (i + 1) == new.weighted - old.weighted) {
      g_autofree char *name = g_filename_display_basename (paths->pdata[i]);
      return g_strdup_printf (_ ("“%s”, among its %s, has changed"), name, kind);
    }
  return g_strdup_printf (_ ("several of its %s have changed, or changed places"), kind);
}

static char *describe (const char *part, const char *then, const char *now, const ConiferScan *scan) {
  if (g_str_equal (part, "views"))
    return g_strdup_printf (_ ("it had %.20s views and now has %s"), then, now);
  if (g_str_equal (part, "image"))
    return g_strdup_printf (_ ("its images had %.20s pixels and now have %s"), then, now);
  if (g_str_equal (part, READING))
    return g_strdup (_ ("the geometry that its scanner recorded has changed"));
  if (g_str_equal (part, "flat"))
    return describe_files (then, now, scan->flat_files, _ ("files of flats"));
  if (g_str_equal (part, "dark"))
    return describe_files (then, now, scan->dark_files, _ ("files of darks"));
  if (!g_str_equal (part, "files"))
    return g_strdup_printf (_ ("the list that “%s” names has changed"), part);
  g_autoptr (GPtrArray) main_files = list_main_files (scan);
  return describe_files (then, now, main_files, _ ("images and scanner’s files"));
}

char *conifer_scan_print_compare (GStrv then, GStrv now, const ConiferScan *scan) {
  GString *changes = g_string_new (NULL);
  for (char **entry = now; *entry; entry++) {
    g_autofree char *part = g_strndup (*entry, strcspn (*entry, "="));
    const char *old = g_environ_getenv (then, part), *new = g_environ_getenv (now, part);
    gboolean follows = changes->len > 0 && (g_str_equal (part, "files") || g_str_equal (part, READING));
    if (!old || g_str_equal (old, new) || follows)
      continue;
    g_autofree char *change = describe (part, old, new, scan);
    g_string_append_printf (changes, "%s%s", changes->len ? "; " : "", change);
  }
  return g_string_free (changes, changes->len == 0);
}
