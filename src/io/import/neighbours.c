/* A batch asks about one folder for every stack in it, so the latest folder's names are kept, sorted by
 * stack. */
#include "io/import/neighbours.h"

#include "io/files.h"
#include "io/images/image-file.h"
#include "io/import/image-role.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* A folder's time of change has ticks of 10 ms at most, or of 2 s where it has no fraction; some mounts keep
 * none. */
enum { FINE_TICK_US = 20000, COARSE_TICK_US = 2 * G_USEC_PER_SEC, LONGEST_KEPT_US = G_USEC_PER_SEC };

static struct {
  GMutex lock;
  struct stat status;
  gint64 first_seen_us, listed_us;
  GHashTable *by_stem; /* a stack's stem, or "" for no stack -> GPtrArray of names */
} latest;

static void add_name (GHashTable *by_stem, const char *stem, const char *name) {
  if (!g_hash_table_contains (by_stem, stem))
    g_hash_table_insert (by_stem, g_strdup (stem), g_ptr_array_new_with_free_func (g_free));
  g_ptr_array_add (g_hash_table_lookup (by_stem, stem), g_strdup (name));
}

/* Cuts the name back to the next stem in the table from which it goes on. FALSE when only "" is left. */
static gboolean shorten_to_stem (GHashTable *by_stem, char *name) {
  for (size_t length = strlen (name); length-- > 0;) {
    gboolean at_break = !g_ascii_isalnum (name[length]);
    name[length] = '\0';
    if (at_break && length > 0 && g_hash_table_contains (by_stem, name))
      return TRUE;
  }
  return FALSE;
}

static GHashTable *sort_by_stem (const char *folder) {
  GHashTable *by_stem =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_ptr_array_unref);
  g_autoptr (GPtrArray) names = conifer_folder_list (folder, NULL);
  g_autoptr (GPtrArray) with_roles = g_ptr_array_new ();
  for (guint i = 0; names != NULL && i < names->len; i++) {
    char *name = names->pdata[i];
    const ConiferImageFormat *format = conifer_image_format_named (name);
    g_autofree char *stem = conifer_path_stem (name);
    if (conifer_image_role (name, NULL) != CONIFER_ROLE_UNKNOWN || conifer_name_says_calibration (name))
      g_ptr_array_add (with_roles, name);
    else if (format != NULL ? !format->is_picture && !format->volumes_only : conifer_path_is_raw (name))
      add_name (by_stem, stem, name);
  }
  for (guint i = 0; i < with_roles->len; i++) {
    g_autofree char *stem = g_strdup (with_roles->pdata[i]);
    shorten_to_stem (by_stem, stem);
    add_name (by_stem, stem, with_roles->pdata[i]);
  }
  return by_stem;
}

/* A listing holds until the time of change moves, provided that it was made after that time's tick had
 * passed. */
static void refresh (const char *folder) {
  struct stat status = { 0 };
  int descriptor = open (folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC); /* NFS asks the server on opening */
  gboolean same = descriptor >= 0 && fstat (descriptor, &status) == 0 && status.st_dev == latest.status.st_dev
                  && status.st_ino == latest.status.st_ino
                  && memcmp (&status.st_ctim, &latest.status.st_ctim, sizeof status.st_ctim) == 0
                  && memcmp (&status.st_mtim, &latest.status.st_mtim, sizeof status.st_mtim) == 0;
  if (descriptor >= 0)
    close (descriptor);
  gint64 now_us = g_get_monotonic_time (),
         tick_us = status.st_mtim.tv_nsec != 0 ? FINE_TICK_US : COARSE_TICK_US;
  if (same && latest.listed_us - latest.first_seen_us > tick_us
      && now_us - latest.listed_us < LONGEST_KEPT_US)
    return;
  g_clear_pointer (&latest.by_stem, g_hash_table_unref);
  latest.by_stem = sort_by_stem (folder);
  latest.status = status;
  latest.first_seen_us = same ? latest.first_seen_us : now_us;
  latest.listed_us = now_us;
}

GPtrArray *conifer_list_neighbours (const char *folder, const char *stack_name) {
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&latest.lock);
  refresh (folder);
  GPtrArray *names = g_ptr_array_new_with_free_func (g_free);
  g_autofree char *stem = g_strdup (stack_name);
  for (gboolean more = TRUE; more;) {
    more = shorten_to_stem (latest.by_stem, stem);
    const GPtrArray *found = g_hash_table_lookup (latest.by_stem, stem);
    for (guint i = 0; found != NULL && i < found->len; i++)
      g_ptr_array_add (names, g_strdup (found->pdata[i]));
  }
  return names;
}
