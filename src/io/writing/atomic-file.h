/* Files that appear whole or not at all. The data goes to a hidden file beside the target, which takes the
 * target's name on commit; until then an earlier file of that name is untouched.
 * Errors are CONIFER_ERROR_OUTPUT and name the target. */
#pragma once

#include <glib.h>

typedef struct ConiferAtomicFile ConiferAtomicFile;

/* Whether a file could be written at the path. Leaves nothing behind. */
gboolean conifer_atomic_file_check (const char *path, GError **error);

/* Writes a small file in one go. A negative length means up to the NUL. */
gboolean conifer_atomic_file_save (const char *path, const void *bytes, gssize n_bytes, GError **error);

ConiferAtomicFile *conifer_atomic_file_new (const char *path, GError **error);
/* Its errors give that name in place of the path. */
ConiferAtomicFile *conifer_atomic_file_new_named (const char *path, const char *name, GError **error);
/* Discards what has not been committed. */
void conifer_atomic_file_free (ConiferAtomicFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (ConiferAtomicFile, conifer_atomic_file_free)

/* Claims disk space now, so that a full disk is found before the computation. */
gboolean conifer_atomic_file_reserve (ConiferAtomicFile *file, guint64 n_bytes, GError **error);
/* Continues where the last append ended. One thread at a time. */
gboolean conifer_atomic_file_append (ConiferAtomicFile *file, const void *bytes, size_t n_bytes,
                                     GError **error);
/* From any number of threads at once. */
gboolean conifer_atomic_file_write_at (ConiferAtomicFile *file, guint64 offset, const void *bytes,
                                       size_t n_bytes, GError **error);
/* Fails if any write has failed. */
gboolean conifer_atomic_file_commit (ConiferAtomicFile *file, GError **error);

const char *conifer_atomic_file_get_name (const ConiferAtomicFile *file);
/* The hidden file, for a library or another process to write into. */
const char *conifer_atomic_file_get_draft_path (const ConiferAtomicFile *file);
