/* An array of three dimensions in Zarr 2, without compression: a folder with a file for each chunk. Bands of
 * its slices can be read and written from any number of threads at once. */
#pragma once

#include "io/volumes/volume-format.h"

typedef struct {
  char *folder;
  const char *name;      /* for messages about writing */
  int size[3], chunk[3]; /* columns, rows, slices */
  ConiferSampleFormat format;
  char separator; /* of the numbers in a chunk's name */
} ConiferZarrArray;

/* The text of its ".zarray", to be freed. */
char *conifer_zarr_array_describe (const ConiferZarrArray *array);
/* With the padding of the outer chunks. */
guint64 conifer_zarr_array_bytes (const ConiferZarrArray *array);

/* The band starts on the first row of a chunk, and ends on the last of one or of the array. The info gives
 * the grey scale. */
gboolean conifer_zarr_array_write (const ConiferZarrArray *array, const ConiferVolumeInfo *info, int slice,
                                   ConiferRange rows, const float *values, GError **error);
/* Gives the values as stored. */
gboolean conifer_zarr_array_read (const ConiferZarrArray *array, int slice, ConiferRange rows, float *values,
                                  GError **error);
