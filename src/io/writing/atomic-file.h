/* A file of a draft, being written. Errors are CONIFER_ERROR_OUTPUT and name the result. */
#pragma once

#include <glib.h>

typedef struct ConiferAtomicFile ConiferAtomicFile;

/* Creates a file inside a draft's folder. Its errors give `name`. */
ConiferAtomicFile *conifer_atomic_file_new (const char *draft_path, const char *name, GError **error);
void conifer_atomic_file_free (ConiferAtomicFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (ConiferAtomicFile, conifer_atomic_file_free)

/* Claims disk space now, so that a full disk is found before the computation. */
gboolean conifer_atomic_file_reserve (ConiferAtomicFile *file, guint64 n_bytes, GError **error);
/* From any number of threads at once. */
gboolean conifer_atomic_file_write_at (ConiferAtomicFile *file, guint64 offset, const void *bytes,
                                       size_t n_bytes, GError **error);
/* Fails if any write has failed. */
gboolean conifer_atomic_file_close (ConiferAtomicFile *file, GError **error);

const char *conifer_atomic_file_get_name (const ConiferAtomicFile *file);
/* For a library or another process to write into. */
const char *conifer_atomic_file_get_draft_path (const ConiferAtomicFile *file);
