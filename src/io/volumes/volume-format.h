/* The formats that volumes are written in. To add one, define a ConiferVolumeFormat and list it in
 * volume-format.c. Voxels are stored in this machine's byte order, in the order that they have in memory. */
#pragma once

#include "io/images/image-file.h"
#include "io/volumes/volume-file.h"
#include "io/writing/atomic-file.h"

/* An output while it is written. */
typedef struct {
  const char *path;
  ConiferVolumeInfo info;    /* the grey range is final only after `begin` */
  ConiferAtomicFile *file;   /* of the voxels; in a folder of slices, that of the slice being written */
  ConiferAtomicFile *header; /* where it is a file of its own */
  const char *data_name;     /* what that header calls the file of the voxels */
  const char *folder;        /* the draft, if the output is a folder */
  guint64 slices_offset;     /* for conifer_volume_store_slice () */
  guint64 n_bytes;           /* the room to claim; that of the voxels, until `begin` adds to it */
  void *state;               /* the format's own, for g_free () */
} ConiferVolumeTarget;

typedef struct {
  const char *name;       /* for people; not translated */
  const char *endings[4]; /* in any case; the first is the usual one */
  gboolean volumes_only;  /* not for stacks of projections */
  gboolean only_16_bit;   /* has no other depth */
  gboolean only_values;   /* floats, with no voxel size or place */
  gboolean shows_range;   /* for floats, `finish` gets the least and the greatest value as black and white */

  /* A format is one file, unless it sets one of these. */
  const char *data_ending;  /* a header with the first ending, and the voxels in a file with this one */
  const char *slice_ending; /* a folder with a file for each slice */
  const char *tree_entries; /* a folder whose entries match this pattern, filled by the format... */
  const char *tree_signed;  /* ...of which this one holds the signature */

  /* Before the computation: refuses what the format cannot hold, and lays the file out. May be NULL. */
  gboolean (*begin) (ConiferVolumeTarget *target, GError **error);
  /* Slices come in any order, and from several threads at once. */
  gboolean (*write) (const ConiferVolumeTarget *target, int slice, const float *values, GError **error);
  /* After the last slice. May be NULL. */
  gboolean (*finish) (const ConiferVolumeTarget *target, GError **error);
} ConiferVolumeFormat;

extern const ConiferVolumeFormat conifer_tiff_volume, conifer_tiff_slices, conifer_nrrd_volume,
    conifer_hdf5_volume, conifer_nifti_volume, conifer_nifti_gzip_volume, conifer_mha_volume,
    conifer_mhd_volume, conifer_vgi_volume, conifer_zarr_volume, conifer_npy_volume, conifer_dicom_volume;

/* NULL-terminated, in the order to offer them. */
const ConiferVolumeFormat *const *conifer_volume_formats (void);
/* By the ending. A folder, or a name without an ending, is a folder of TIFF slices. */
const ConiferVolumeFormat *conifer_volume_format_for (const char *path, GError **error);
/* Where a format's ending, such as ".nii.gz", starts in the path of a file or of a folder; or NULL. */
const char *conifer_volume_ending (const char *path, gboolean folder);
/* The usual ones, for a message. To be freed. */
char *conifer_volume_list_endings (void);
/* The file of the voxels, if the path names only their header; else NULL. To be freed. */
char *conifer_volume_data_path (const char *path);

/* What the formats share. */

ConiferGreyScale conifer_volume_grey_scale (const ConiferVolumeInfo *info);
gboolean conifer_volume_is_scaled (const ConiferVolumeInfo *info);
int conifer_depth_bytes (ConiferDepth depth);
/* The largest stored value of an integer depth. */
double conifer_depth_full_scale (ConiferDepth depth);
guint64 conifer_volume_slice_bytes (const ConiferVolumeInfo *info);

/* Turns values into what is stored, at any depth. */
void conifer_volume_quantise (const ConiferVolumeInfo *info, const float *values, size_t count, void *stored);
/* A `write` for slices that lie uncompressed one after another, from the target's slices_offset. */
gboolean conifer_volume_store_slice (const ConiferVolumeTarget *target, int slice, const float *values,
                                     GError **error);
/* Writes a small file in the target's folder. */
gboolean conifer_volume_save_text (const ConiferVolumeTarget *target, const char *name, const char *text,
                                   GError **error);

/* Appends a line of a header: the text, then the numbers with spaces between them. */
#define conifer_header_add(header, text, ...)                                                                \
  conifer_header_add_numbers (header, text, (const double[]){ __VA_ARGS__ },                                 \
                              sizeof ((const double[]){ __VA_ARGS__ }) / sizeof (double))
void conifer_header_add_numbers (GString *header, const char *text, const double *numbers, size_t count);
/* Up to max_count numbers of a text such as "1 2 3" or "(1,0,0) (0,-1,0)"; returns how many. */
int conifer_header_numbers (const char *text, double *numbers, int max_count);
