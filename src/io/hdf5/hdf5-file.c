#include "io/hdf5/hdf5-file.h"

#include "io/file-error.h"
#include "io/files.h"
#include "io/input-limits.h"

#include <glib/gi18n-lib.h>
#include <pthread.h>
#include <unistd.h>

enum { MAX_TEXT_BYTES = 256 };

static pthread_mutex_t library_lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

ConiferHdf5Lock conifer_hdf5_lock (void) {
  pthread_mutex_lock (&library_lock);
  H5Eset_auto2 (H5E_DEFAULT, NULL, NULL); /* holds for this thread only */
  return TRUE;
}

void conifer_hdf5_unlock (const ConiferHdf5Lock *lock) {
  H5Eclear2 (H5E_DEFAULT);
  pthread_mutex_unlock (&library_lock);
}

void conifer_hdf5_close (ConiferHdf5Id *id) {
  if (*id > 0)
    H5Idec_ref (*id);
  *id = H5I_INVALID_HID;
}

hid_t conifer_hdf5_open (const char *path, GError **error) {
  int descriptor = conifer_file_open (path, NULL, error);
  if (descriptor < 0)
    return H5I_INVALID_HID;
  close (descriptor);
  g_auto (ConiferHdf5Id) access = H5Pcreate (H5P_FILE_ACCESS);
  H5Pset_file_locking (access, FALSE, TRUE); /* beamlines' file systems often have no locks */
  hid_t file = H5Fopen (path, H5F_ACC_RDONLY, access);
  if (file < 0)
    conifer_fail_input (error, path, _ ("is cut short, damaged or not an HDF5 file"));
  return file;
}

static herr_t add_name (hid_t group, const char *name, const H5L_info_t *info, void *names) {
  g_ptr_array_add (names, g_strdup (name));
  return 0;
}

GPtrArray *conifer_hdf5_list (hid_t parent, const char *group_name) {
  GPtrArray *names = g_ptr_array_new_with_free_func (g_free);
  g_auto (ConiferHdf5Id) group = H5Gopen2 (parent, group_name, H5P_DEFAULT);
  H5Literate (group, H5_INDEX_NAME, H5_ITER_INC, NULL, add_name, names);
  return names;
}

int conifer_hdf5_rank (hid_t parent, const char *name) {
  g_auto (ConiferHdf5Id) dataset = H5Dopen2 (parent, name, H5P_DEFAULT);
  g_auto (ConiferHdf5Id) space = H5Dget_space (dataset);
  return MAX (H5Sget_simple_extent_ndims (space), -1);
}

GArray *conifer_hdf5_numbers (hid_t parent, const char *name) {
  g_auto (ConiferHdf5Id) dataset = H5Dopen2 (parent, name, H5P_DEFAULT);
  g_auto (ConiferHdf5Id) space = H5Dget_space (dataset);
  hssize_t count = H5Sget_simple_extent_npoints (space);
  if (count < 1 || count > CONIFER_MAX_VIEWS)
    return NULL;
  g_autoptr (GArray) numbers = g_array_set_size (g_array_new (FALSE, TRUE, sizeof (double)), (guint) count);
  if (H5Dread (dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, numbers->data) < 0)
    return NULL;
  return g_steal_pointer (&numbers);
}

static hid_t open_attribute (hid_t parent, const char *name, const char *attribute, int count) {
  ConiferHdf5Id opened = H5Aopen_by_name (parent, name, attribute, H5P_DEFAULT, H5P_DEFAULT);
  g_auto (ConiferHdf5Id) space = H5Aget_space (opened);
  if (H5Sget_simple_extent_npoints (space) != count)
    conifer_hdf5_close (&opened);
  return opened;
}

char *conifer_hdf5_text_attribute (hid_t parent, const char *name, const char *attribute) {
  g_auto (ConiferHdf5Id) opened = open_attribute (parent, name, attribute, 1);
  g_auto (ConiferHdf5Id) type = H5Aget_type (opened);
  char fixed[MAX_TEXT_BYTES] = "", *variable = NULL;
  if (H5Tget_class (type) != H5T_STRING)
    return NULL;
  if (H5Tis_variable_str (type) > 0) {
    if (H5Aread (opened, type, (void *) &variable) >= 0 && variable != NULL)
      g_strlcpy (fixed, variable, sizeof fixed);
    H5free_memory (variable);
  } else if (H5Tget_size (type) >= sizeof fixed || H5Aread (opened, type, fixed) < 0) {
    return NULL;
  }
  return g_utf8_make_valid (g_strstrip (fixed), -1);
}

void conifer_hdf5_number_attribute (hid_t parent, const char *name, const char *attribute, double *numbers,
                                    int count) {
  g_auto (ConiferHdf5Id) opened = open_attribute (parent, name, attribute, count);
  H5Aread (opened, H5T_NATIVE_DOUBLE, numbers);
}

char *conifer_hdf5_file_of (hid_t parent, const char *name) {
  g_auto (ConiferHdf5Id) object = H5Oopen (parent, name, H5P_DEFAULT);
  char path[PATH_MAX] = "";
  H5Fget_name (object, path, sizeof path);
  return g_strdup (path);
}
