/* The checkpoint on disk: a prelude with the version, arrays of floats, then a dictionary that describes
 * them. Each part has a digest, so that damage is noticed. Errors name the file. */
#pragma once

#include "base/monitor.h"
#include "engine/array.h"

typedef struct {
  const char *name;
  ConiferArray *array;
} ConiferNamedArray;

/* `arrays` are ConiferNamedArray. `description` is an a{sv}, to which the file adds their names and sizes.
 * With a NULL path it takes part in a cluster's calls, but writes nothing. */
gboolean conifer_checkpoint_file_write (const char *path, gboolean overwrite, const GArray *arrays,
                                        GVariant *description, const ConiferMonitor *monitor, GError **error);

typedef struct ConiferCheckpointFile ConiferCheckpointFile;

ConiferCheckpointFile *conifer_checkpoint_file_open (const char *path, GError **error);
void conifer_checkpoint_file_free (ConiferCheckpointFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (ConiferCheckpointFile, conifer_checkpoint_file_free)

GVariant *conifer_checkpoint_file_description (const ConiferCheckpointFile *file);
/* Whether it has an array of each one's name and size. */
gboolean conifer_checkpoint_file_holds (const ConiferCheckpointFile *file, const GArray *arrays);
/* Fills each array by its name. */
gboolean conifer_checkpoint_file_read (const ConiferCheckpointFile *file, const GArray *arrays,
                                       GCancellable *cancellable, GError **error);
/* Returns FALSE. */
gboolean conifer_checkpoint_fail_damaged (GError **error, const char *path);
/* Whether there is a file that starts as a checkpoint does. */
gboolean conifer_checkpoint_file_exists (const char *path);
