/* Helpers over libhdf5, which is not thread-safe in every build and prints its errors unless told not to. */
#pragma once

#include "io/images/frames.h"

#include <hdf5.h>

/* Every call into the library, the functions below included, is made while one of these is alive:
 *   CONIFER_HDF5_LOCKED;  */
typedef gboolean ConiferHdf5Lock;
ConiferHdf5Lock conifer_hdf5_lock (void);
void conifer_hdf5_unlock (const ConiferHdf5Lock *lock);
#define CONIFER_HDF5_LOCKED                                                                                  \
  __attribute__ ((cleanup (conifer_hdf5_unlock), unused)) const ConiferHdf5Lock hdf5_lock =                  \
      conifer_hdf5_lock ()

/* An identifier of any kind for g_auto (). Negative ones are failures, which every function passes on. */
typedef hid_t ConiferHdf5Id;
void conifer_hdf5_close (ConiferHdf5Id *id);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (ConiferHdf5Id, conifer_hdf5_close)

/* For reading. */
hid_t conifer_hdf5_open (const char *path, GError **error);
/* The names of a group's links. */
GPtrArray *conifer_hdf5_list (hid_t parent, const char *group_name);
/* The number of dimensions of a dataset, or -1 if there is none of that name. */
int conifer_hdf5_rank (hid_t parent, const char *name);

/* A dataset as an array of doubles; NULL if it is missing, not numbers, or longer than a scan. */
GArray *conifer_hdf5_numbers (hid_t parent, const char *name);
/* A string attribute of the named object, to be freed, or NULL. */
char *conifer_hdf5_text_attribute (hid_t parent, const char *name, const char *attribute);
/* Leaves the numbers as they are unless the attribute has exactly that many. */
void conifer_hdf5_number_attribute (hid_t parent, const char *name, const char *attribute, double *numbers,
                                    int count);

/* The images of a dataset of (frame, row, column) or (row, column): those listed as ints, or all. The frames
 * keep the file open and take the lock themselves. */
ConiferFrames *conifer_hdf5_frames (hid_t parent, const char *name, GArray *chosen, const char *path,
                                    GError **error);
/* The paths of the file that holds them, and of the sources of a virtual dataset, which may be missing. */
GPtrArray *conifer_hdf5_frames_files (const ConiferFrames *frames);
/* The path of the file that holds the object, which a link may have left the parent's for. To be freed. */
char *conifer_hdf5_file_of (hid_t parent, const char *name);
