/* Volumes and stacks of projections on disk. In memory they are floats by slice, then row, then column.
 *
 * The path chooses the format; see volume-format.h. */
#pragma once

#include "geometry/geometry.h"
#include "io/writing/draft.h"

#include <gio/gio.h>

typedef enum { CONIFER_DEPTH_FLOAT, CONIFER_DEPTH_16_BIT, CONIFER_DEPTH_8_BIT } ConiferDepth;

typedef struct {
  ConiferGrid grid; /* for projections: columns, rows and views, with the pixel pitch as voxel_mm */
  ConiferDepth depth;
  /* Integer depths: the values stored as 0 and as the largest integer, recorded in the file. Values are
   * rounded and clamped. If the two are equal, as for counts, values are stored unscaled. */
  double black, white;
  gboolean projections;     /* a stack of views: no slice spacing, position or unit of value is recorded */
  const char *slice_prefix; /* a folder's files are PREFIX0000.tif and up; NULL means "slice_" */
  gboolean overwrite;       /* as for conifer_draft_new () */
  /* May be NULL: a further file for a folder, which comes with the slices. */
  const char *note_name, *note_text;
} ConiferVolumeInfo;

/* Writing. Nothing appears under the path, and an earlier result stays, until the commit. */

typedef struct ConiferVolumeWriter ConiferVolumeWriter;

/* Creates a hidden draft and claims its disk space: call it before the computation. */
ConiferVolumeWriter *conifer_volume_writer_new (const char *path, const ConiferVolumeInfo *info,
                                                GError **error);
/* Discards what has not been committed. */
void conifer_volume_writer_free (ConiferVolumeWriter *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (ConiferVolumeWriter, conifer_volume_writer_free)

/* To add further parts, which appear with the volume. */
ConiferDraft *conifer_volume_writer_get_draft (ConiferVolumeWriter *writer);
/* For a scale that is known only after the computation. Call it before the first slab. */
void conifer_volume_writer_set_grey_range (ConiferVolumeWriter *writer, double black, double white);

/* Slabs may come in any order, and from several threads at once. */
gboolean conifer_volume_writer_write (ConiferVolumeWriter *writer, ConiferRange slices, const float *values,
                                      GError **error);
/* Fails unless every slice has been written. */
gboolean conifer_volume_writer_commit (ConiferVolumeWriter *writer, GError **error);

/* Reading, from any number of threads at once. */

/* Whether Conifer saved this file or folder as a volume, and not as projections. Reads one header. */
gboolean conifer_is_saved_volume (const char *path);

typedef struct ConiferVolumeReader ConiferVolumeReader;

ConiferVolumeReader *conifer_volume_reader_new (const char *path, GError **error);
/* For an array of any kind: also a table in text, and voxels that are not cubes, whose size is then not
 * given. If the file names no axes, it is taken to be stored as `like` is, which may be NULL. */
ConiferVolumeReader *conifer_volume_reader_new_array (const char *path, const ConiferVolumeReader *like,
                                                      GError **error);
void conifer_volume_reader_free (ConiferVolumeReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (ConiferVolumeReader, conifer_volume_reader_free)

/* voxel_mm is 0 where the file does not give it. */
const ConiferGrid *conifer_volume_reader_get_grid (const ConiferVolumeReader *reader);
/* Whether an array's voxels are not cubes. */
gboolean conifer_volume_reader_is_stretched (const ConiferVolumeReader *reader);
/* Its path, and every file that it reads. To be freed. */
GStrv conifer_volume_reader_list_files (const ConiferVolumeReader *reader);
/* Decodes on all cores, and undoes a recorded grey scale. */
gboolean conifer_volume_reader_read (const ConiferVolumeReader *reader, ConiferRange slices, float *values,
                                     GCancellable *cancellable, GError **error);
