#include "io/writing/atomic-file.h"

#include "io/file-error.h"
#include "io/files.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n-lib.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

struct ConiferAtomicFile {
  char *name;        /* for messages */
  char *target_path; /* with links followed */
  char *draft_path;
  int descriptor;
  guint64 appended_bytes;
  atomic_int write_errno;
};

static gboolean check_target (const char *path, GError **error) {
  struct stat status;
  if (path[0] == '\0' || g_str_has_suffix (path, "/"))
    return conifer_fail_output (error, path, _ ("is not the name of a file"));
  if (stat (path, &status) != 0)
    return errno == ENOENT || conifer_fail_writing (error, path);
  if (!S_ISREG (status.st_mode))
    return conifer_fail_output (error, path, _ ("exists and is not a regular file"));
  /* Renaming would ignore the protection that the owner has asked for. */
  return access (path, W_OK) == 0 || conifer_fail_writing (error, path);
}

/* Whether the descriptor now holds the only claim on the file that has this name. */
static gboolean claim (int descriptor, const char *path) {
  struct flock lock = { .l_type = F_WRLCK, .l_whence = SEEK_SET };
  struct stat opened, named;
  return fcntl (descriptor, F_OFD_SETLK, &lock) == 0 && fstat (descriptor, &opened) == 0
         && lstat (path, &named) == 0 && opened.st_ino == named.st_ino;
}

/* A draft that no process has claimed was left by one that was killed, and may be as large as a volume. */
static void remove_if_abandoned (const char *draft_path) {
  int descriptor = open (draft_path, O_WRONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
  if (descriptor < 0)
    return;
  if (claim (descriptor, draft_path))
    unlink (draft_path);
  close (descriptor);
}

static gboolean create_draft (ConiferAtomicFile *file, GError **error) {
  g_autofree char *folder = g_path_get_dirname (file->target_path);
  for (int attempt = 0;; attempt++) {
    g_autofree char *draft_path = conifer_path_of_draft (file->target_path, folder, attempt);
    remove_if_abandoned (draft_path);
    file->descriptor = open (draft_path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file->descriptor < 0 && errno != EEXIST)
      return conifer_fail_writing (error, file->name);
    if (file->descriptor >= 0) {
      claim (file->descriptor, draft_path); /* where there are no locks, no one else can remove it either */
      file->draft_path = g_steal_pointer (&draft_path);
      return TRUE;
    }
  }
}

ConiferAtomicFile *conifer_atomic_file_new (const char *path, GError **error) {
  return conifer_atomic_file_new_named (path, path, error);
}

ConiferAtomicFile *conifer_atomic_file_new_named (const char *path, const char *name, GError **error) {
  if (!check_target (path, error))
    return NULL;
  g_autoptr (ConiferAtomicFile) file = g_new0 (ConiferAtomicFile, 1);
  char *resolved = realpath (path, NULL);
  file->descriptor = -1;
  file->name = g_strdup (name);
  file->target_path = g_strdup (resolved != NULL ? resolved : path);
  free (resolved);
  return create_draft (file, error) ? g_steal_pointer (&file) : NULL;
}

void conifer_atomic_file_free (ConiferAtomicFile *file) {
  if (file == NULL)
    return;
  if (file->draft_path != NULL)
    unlink (file->draft_path);
  if (file->descriptor >= 0)
    close (file->descriptor);
  g_free (file->name);
  g_free (file->target_path);
  g_free (file->draft_path);
  g_free (file);
}

gboolean conifer_atomic_file_check (const char *path, GError **error) {
  g_autoptr (ConiferAtomicFile) file = conifer_atomic_file_new (path, error);
  return file != NULL && conifer_atomic_file_append (file, "", 1, error);
}

gboolean conifer_atomic_file_save (const char *path, const void *bytes, gssize n_bytes, GError **error) {
  g_autoptr (ConiferAtomicFile) file = conifer_atomic_file_new (path, error);
  return file != NULL
         && conifer_atomic_file_append (file, bytes, n_bytes < 0 ? strlen (bytes) : (size_t) n_bytes, error)
         && conifer_atomic_file_commit (file, error);
}

gboolean conifer_atomic_file_reserve (ConiferAtomicFile *file, guint64 n_bytes, GError **error) {
  g_autofree char *folder = g_path_get_dirname (file->target_path);
  if (!conifer_check_free_space (folder, file->name, n_bytes, error))
    return FALSE;
  /* Not posix_fallocate (), which writes every block where the file system cannot reserve. */
  if (n_bytes == 0 || fallocate (file->descriptor, 0, 0, (off_t) n_bytes) == 0)
    return TRUE;
  return (errno != ENOSPC && errno != EDQUOT && errno != EFBIG) || conifer_fail_writing (error, file->name);
}

gboolean conifer_atomic_file_write_at (ConiferAtomicFile *file, guint64 offset, const void *bytes,
                                       size_t n_bytes, GError **error) {
  for (size_t done = 0; done < n_bytes;) {
    ssize_t written =
        pwrite (file->descriptor, (const char *) bytes + done, n_bytes - done, (off_t) (offset + done));
    if (written < 0 && errno != EINTR) {
      file->write_errno = errno;
      return conifer_fail_writing (error, file->name);
    }
    done += (size_t) MAX (written, 0);
  }
  return TRUE;
}

gboolean conifer_atomic_file_append (ConiferAtomicFile *file, const void *bytes, size_t n_bytes,
                                     GError **error) {
  file->appended_bytes += n_bytes;
  return conifer_atomic_file_write_at (file, file->appended_bytes - n_bytes, bytes, n_bytes, error);
}

/* Network file systems report a full disk on closing. A duplicate is closed so that the claim stays. */
static gboolean flush (int descriptor) {
  int duplicate = dup (descriptor);
  return duplicate >= 0 && close (duplicate) == 0;
}

gboolean conifer_atomic_file_commit (ConiferAtomicFile *file, GError **error) {
  g_return_val_if_fail (file->draft_path != NULL, FALSE);
  if (file->write_errno != 0) {
    errno = file->write_errno;
    return conifer_fail_writing (error, file->name);
  }
  /* Waiting for the disk can take longer than a reconstruction, so it is done only where a power cut could
   * lose an earlier result. */
  struct stat earlier;
  gboolean replaces = stat (file->target_path, &earlier) == 0;
  if (replaces)
    fchmod (file->descriptor, earlier.st_mode & 0777);
  if (!flush (file->descriptor) || (replaces && fsync (file->descriptor) != 0 && errno != EINVAL)
      || rename (file->draft_path, file->target_path) != 0)
    return conifer_fail_writing (error, file->name);
  g_clear_pointer (&file->draft_path, g_free);
  return TRUE;
}

const char *conifer_atomic_file_get_name (const ConiferAtomicFile *file) {
  return file->name;
}

const char *conifer_atomic_file_get_draft_path (const ConiferAtomicFile *file) {
  return file->draft_path;
}
