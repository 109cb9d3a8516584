#include "io/writing/slice-folder.h"

#include "io/file-error.h"
#include "io/files.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n-lib.h>
#include <glib/gstdio.h>
#include <sys/file.h>
#include <unistd.h>

enum { MIN_DIGITS = 4 };

struct ConiferSliceFolder {
  char *path, *prefix, *draft_path;
  int digits;
  int claim; /* a descriptor that locks the draft, or -1 */
  gboolean existed;
};

static gboolean is_slice_name (const char *name, const char *prefix) {
  if (!g_str_has_prefix (name, prefix))
    return FALSE;
  size_t digits = strspn (name + strlen (prefix), "0123456789");
  return digits >= MIN_DIGITS && g_str_equal (name + strlen (prefix) + digits, ".tif");
}

static void remove_folder (const char *path) {
  g_autoptr (GDir) listing = g_dir_open (path, 0, NULL);
  for (const char *name; listing != NULL && (name = g_dir_read_name (listing)) != NULL;) {
    g_autofree char *file = g_build_filename (path, name, NULL);
    g_unlink (file);
  }
  g_rmdir (path);
}

/* Returns -1 if another process holds the claim, or the file system has no locks. */
static int claim_folder (const char *path) {
  int descriptor = open (path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  if (descriptor < 0 || flock (descriptor, LOCK_EX | LOCK_NB) == 0)
    return descriptor;
  close (descriptor);
  return -1;
}

/* A draft that no process has claimed was left by one that was killed, and may be as large as a volume. */
static void remove_if_abandoned (const char *draft_path) {
  int claim = claim_folder (draft_path);
  if (claim < 0)
    return;
  remove_folder (draft_path);
  close (claim);
}

static gboolean create_draft (ConiferSliceFolder *folder, const char *parent, GError **error) {
  for (int attempt = 0;; attempt++) {
    g_autofree char *draft_path = conifer_path_of_draft (folder->path, parent, attempt);
    remove_if_abandoned (draft_path);
    if (g_mkdir (draft_path, 0777) == 0) {
      folder->claim = claim_folder (draft_path);
      folder->draft_path = g_steal_pointer (&draft_path);
      return TRUE;
    }
    if (errno != EEXIST)
      return conifer_fail_writing (error, folder->path);
  }
}

static gboolean begin_output (ConiferSliceFolder *folder, guint64 total_bytes, GError **error) {
  folder->existed = g_file_test (folder->path, G_FILE_TEST_IS_DIR);
  if (!folder->existed && g_file_test (folder->path, G_FILE_TEST_EXISTS))
    return conifer_fail_output (error, folder->path, _ ("exists and is not a folder"));
  /* Inside an existing folder, which may be a disk of its own. */
  g_autofree char *parent = folder->existed ? g_strdup (folder->path) : g_path_get_dirname (folder->path);
  return create_draft (folder, parent, error)
         && conifer_check_free_space (parent, folder->path, total_bytes, error);
}

ConiferSliceFolder *conifer_slice_folder_new (const char *path, const char *prefix, int n_slices,
                                              guint64 total_bytes, GError **error) {
  ConiferSliceFolder *folder = g_new0 (ConiferSliceFolder, 1);
  size_t length = strlen (path);
  while (length > 1 && path[length - 1] == '/')
    length--;
  folder->path = g_strndup (path, length);
  folder->claim = -1;
  folder->prefix = g_strdup (prefix);
  folder->digits = MAX (g_snprintf (NULL, 0, "%d", n_slices - 1), MIN_DIGITS);
  if (!begin_output (folder, total_bytes, error))
    g_clear_pointer (&folder, conifer_slice_folder_free);
  return folder;
}

void conifer_slice_folder_free (ConiferSliceFolder *folder) {
  if (folder->draft_path != NULL)
    remove_folder (folder->draft_path);
  if (folder->claim >= 0)
    close (folder->claim);
  g_free (folder->path);
  g_free (folder->prefix);
  g_free (folder->draft_path);
  g_free (folder);
}

char *conifer_slice_folder_draft_path (const ConiferSliceFolder *folder, int slice) {
  return g_strdup_printf ("%s/%s%0*d.tif", folder->draft_path, folder->prefix, folder->digits, slice);
}

static gboolean move_slices (const ConiferSliceFolder *folder, const char *from, const char *to) {
  g_autoptr (GPtrArray) names = conifer_folder_list (from, NULL);
  for (guint i = 0; names != NULL && i < names->len; i++) {
    g_autofree char *source = g_build_filename (from, names->pdata[i], NULL);
    g_autofree char *target = g_build_filename (to, names->pdata[i], NULL);
    if (is_slice_name (names->pdata[i], folder->prefix) && g_rename (source, target) != 0)
      return FALSE;
  }
  return names != NULL;
}

/* The earlier slices are set aside first, so that the folder never mixes two volumes and a failure can be
 * undone. */
static gboolean replace_slices (const ConiferSliceFolder *folder, GError **error) {
  g_autofree char *earlier = g_build_filename (folder->path, ".earlier-slices.XXXXXX", NULL);
  if (g_mkdtemp (earlier) == NULL)
    return conifer_fail_writing (error, folder->path);
  gboolean set_aside = move_slices (folder, folder->path, earlier);
  if (set_aside && move_slices (folder, folder->draft_path, folder->path)) {
    remove_folder (earlier);
    return TRUE;
  }
  conifer_fail_writing (error, folder->path);
  if (set_aside)
    move_slices (folder, folder->path, folder->draft_path);
  move_slices (folder, earlier, folder->path);
  g_rmdir (earlier);
  return FALSE;
}

gboolean conifer_slice_folder_commit (ConiferSliceFolder *folder, GError **error) {
  if (!folder->existed && g_rename (folder->draft_path, folder->path) == 0) {
    g_clear_pointer (&folder->draft_path, g_free);
    return TRUE;
  }
  if (!replace_slices (folder, error))
    return FALSE;
  g_rmdir (folder->draft_path);
  g_clear_pointer (&folder->draft_path, g_free);
  return TRUE;
}
