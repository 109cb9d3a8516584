/* A folder of numbered slices that takes shape in a hidden draft folder. */
#pragma once

#include <glib.h>

typedef struct ConiferSliceFolder ConiferSliceFolder;

ConiferSliceFolder *conifer_slice_folder_new (const char *path, const char *prefix, int n_slices,
                                              guint64 total_bytes, GError **error);
/* Discards what has not been committed. */
void conifer_slice_folder_free (ConiferSliceFolder *folder);

/* Where to write a slice, to be freed. From any thread. */
char *conifer_slice_folder_draft_path (const ConiferSliceFolder *folder, int slice);

/* A new folder appears at once. In an existing one, slices of the same prefix are replaced, those of an
 * earlier and longer volume removed, and other files kept. */
gboolean conifer_slice_folder_commit (ConiferSliceFolder *folder, GError **error);

#define CONIFER_DEFAULT_SLICE_PREFIX "slice_"
