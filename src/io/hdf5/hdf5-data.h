/* A dataset's numbers, read so that none is made up. Called with the library locked.
 *
 * Left to itself, the library gives zeros for what lies past the end of a file or in a missing source of a
 * virtual dataset, and keeps every source open with a cache of its own. */
#pragma once

#include "io/hdf5/hdf5-file.h"

typedef struct ConiferHdf5Data ConiferHdf5Data;

/* NULL if there is no such dataset. */
ConiferHdf5Data *conifer_hdf5_data_open (hid_t parent, const char *name);
void conifer_hdf5_data_free (ConiferHdf5Data *data);

/* From the selection in the dataset to that in memory. An error names the file at fault. */
gboolean conifer_hdf5_data_read (ConiferHdf5Data *data, hid_t selection, hid_t memory, float *values,
                                 GError **error);
/* The paths of its own file and of its sources, valid as long as it is. */
GPtrArray *conifer_hdf5_data_files (const ConiferHdf5Data *data);
