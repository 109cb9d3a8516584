#include "io/writing/claim.h"

#include "io/file-error.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <glib/gi18n-lib.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

enum { LONGEST_NAME_BYTES = 240 };

/* A folder may be a disk of its own, or the only one that the user may write to. */
static gboolean must_draft_inside (const char *target, const char *parent) {
  struct statx status;
  struct stat above;
  return statx (AT_FDCWD, target, 0, STATX_TYPE, &status) == 0 && S_ISDIR (status.stx_mode)
         && ((status.stx_attributes & STATX_ATTR_MOUNT_ROOT) || access (parent, W_OK) != 0
             || stat (parent, &above) != 0
             || above.st_dev != makedev (status.stx_dev_major, status.stx_dev_minor));
}

/* Of a path that need not exist. */
static char *follow_links (const char *path) {
  g_autofree char *name = g_path_get_basename (path), *trimmed = g_strdup (path);
  for (size_t length = strlen (trimmed); length > 1 && trimmed[length - 1] == '/'; length--)
    trimmed[length - 1] = '\0';
  g_autofree char *parent = g_path_get_dirname (trimmed), *real_parent = realpath (parent, NULL);
  char *real = realpath (trimmed, NULL);
  return real != NULL ? real : g_build_filename (real_parent != NULL ? real_parent : parent, name, NULL);
}

ConiferClaim *conifer_claim_new (const char *path) {
  ConiferClaim *claim = g_new0 (ConiferClaim, 1);
  claim->name = g_strdup (path);
  claim->target = follow_links (path);
  g_autofree char *parent = g_path_get_dirname (claim->target), *name = g_path_get_basename (claim->target);
  g_autofree char *digest = g_compute_checksum_for_string (G_CHECKSUM_SHA256, name, -1);
  claim->folder =
      g_strdup_printf ("%s/.%s.partial", must_draft_inside (claim->target, parent) ? claim->target : parent,
                       strlen (name) > LONGEST_NAME_BYTES ? digest : name);
  claim->new_path = g_build_filename (claim->folder, "new", NULL);
  claim->ready_path = g_build_filename (claim->folder, "ready", NULL);
  claim->earlier_path = g_build_filename (claim->folder, "earlier", NULL);
  claim->journal_path = g_build_filename (claim->folder, "journal", NULL);
  claim->lock = -1;
  return claim;
}

static int remove_entry (const char *path, const struct stat *status, int kind, struct FTW *place) {
  if (place->level > 1 || (place->level == 1 && !g_str_equal (path + place->base, "lock")))
    (void) remove (path);
  return 0;
}

void conifer_claim_empty (const ConiferClaim *claim) {
  nftw (claim->folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

void conifer_claim_unlock (ConiferClaim *claim) {
  if (claim->lock >= 0)
    close (claim->lock);
  claim->lock = -1;
}

void conifer_claim_free (ConiferClaim *claim) {
  conifer_atomic_file_free (claim->file);
  if (claim->lock >= 0 && !g_file_test (claim->journal_path, G_FILE_TEST_EXISTS)) {
    g_autofree char *lock_path = g_build_filename (claim->folder, "lock", NULL);
    conifer_claim_empty (claim);
    unlink (lock_path);
    conifer_claim_unlock (claim); /* first, as NFS keeps an open file in its folder */
    rmdir (claim->folder);
  }
  conifer_claim_unlock (claim);
  g_clear_pointer (&claim->entries, g_regex_unref);
  char *texts[] = { claim->name,       claim->target,       claim->folder,       claim->new_path,
                    claim->ready_path, claim->earlier_path, claim->journal_path, claim->signed_path };
  for (size_t i = 0; i < G_N_ELEMENTS (texts); i++)
    g_free (texts[i]);
  g_free (claim);
}

static gboolean is_still_named (int descriptor, const char *path) {
  struct stat opened, named;
  return fstat (descriptor, &opened) == 0 && lstat (path, &named) == 0 && opened.st_ino == named.st_ino;
}

gboolean conifer_claim_lock (ConiferClaim *claim, gboolean wait, GError **error) {
  g_autofree char *lock_path = g_build_filename (claim->folder, "lock", NULL);
  /* Again, if the last holder removes the folder meanwhile. */
  while (claim->lock < 0) {
    gboolean is_new = mkdir (claim->folder, 0777) == 0;
    if (!is_new && (errno != EEXIST || g_file_test (claim->folder, G_FILE_TEST_IS_SYMLINK)))
      return conifer_fail_writing (error, claim->name);
    int descriptor = open (lock_path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (descriptor < 0 && errno == ENOENT)
      continue;
    if (descriptor < 0) {
      conifer_fail_writing (error, claim->name);
      rmdir (claim->folder);
      return FALSE;
    }
    gboolean locked = fcntl (descriptor, wait ? F_OFD_SETLKW : F_OFD_SETLK, &(struct flock){ F_WRLCK }) == 0;
    gboolean is_held = !locked && (errno == EAGAIN || errno == EACCES);
    /* Where the file system has no locks, having made the folder is the lock. */
    if (locked ? is_still_named (descriptor, lock_path) : is_new && !is_held) {
      claim->lock = descriptor;
      break;
    }
    close (descriptor);
    if (is_held)
      return conifer_fail_input (error, claim->name, _ ("another run is writing to this name"));
    if (!locked)
      return conifer_fail_input (error, claim->name,
                                 _ ("another run may be writing to this name; if none is, remove %s"),
                                 claim->folder);
  }
  return TRUE;
}

GPtrArray *conifer_claim_list (const ConiferClaim *claim, const char *folder, gboolean belonging) {
  GPtrArray *names = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GDir) listing = g_dir_open (folder, 0, NULL);
  for (const char *name; listing != NULL && (name = g_dir_read_name (listing)) != NULL;)
    if (g_regex_match (claim->entries, name, 0, NULL) == belonging)
      g_ptr_array_add (names, g_strdup (name));
  return names;
}
