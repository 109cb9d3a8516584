#include "io/writing/atomic-file.h"

#include "io/file-error.h"
#include "io/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <unistd.h>

struct ConiferAtomicFile {
  char *name, *draft_path;
  int descriptor;
  atomic_int write_errno;
};

ConiferAtomicFile *conifer_atomic_file_new (const char *draft_path, const char *name, GError **error) {
  int descriptor = open (draft_path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (descriptor < 0) {
    conifer_fail_writing (error, name);
    return NULL;
  }
  ConiferAtomicFile file = { g_strdup (name), g_strdup (draft_path), descriptor };
  return g_memdup2 (&file, sizeof file);
}

void conifer_atomic_file_free (ConiferAtomicFile *file) {
  if (file == NULL)
    return;
  if (file->descriptor >= 0)
    close (file->descriptor);
  g_free (file->name);
  g_free (file->draft_path);
  g_free (file);
}

gboolean conifer_atomic_file_reserve (ConiferAtomicFile *file, guint64 n_bytes, GError **error) {
  if (!conifer_check_free_space (file->draft_path, file->name, n_bytes, error))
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

gboolean conifer_atomic_file_close (ConiferAtomicFile *file, GError **error) {
  /* Network file systems report a full disk only now. */
  if (file->descriptor >= 0 && close (file->descriptor) != 0 && file->write_errno == 0)
    file->write_errno = errno;
  file->descriptor = -1;
  errno = file->write_errno;
  return errno == 0 || conifer_fail_writing (error, file->name);
}

const char *conifer_atomic_file_get_name (const ConiferAtomicFile *file) {
  return file->name;
}

const char *conifer_atomic_file_get_draft_path (const ConiferAtomicFile *file) {
  return file->draft_path;
}
