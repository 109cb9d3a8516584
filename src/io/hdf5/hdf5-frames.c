/* The images of a dataset, as frames. */
#include "io/file-error.h"
#include "io/hdf5/hdf5-data.h"
#include "io/input-limits.h"

#include <glib/gi18n-lib.h>

typedef struct {
  ConiferFrames base;
  char *name; /* the file's and the dataset's */
  ConiferHdf5Data *data;
  hid_t space;
  int rank;
  GArray *chosen;
} Hdf5Frames;

static int stored_index (const Hdf5Frames *frames, int index) {
  return frames->chosen != NULL ? g_array_index (frames->chosen, int, index) : index;
}

static char *name_frame (const ConiferFrames *base, int index) {
  const Hdf5Frames *frames = (const Hdf5Frames *) base;
  return g_strdup_printf ("%s[%d]", frames->name, stored_index (frames, index));
}

static gboolean read_frame (const ConiferFrames *base, int index, ConiferRange rows, float *pixels,
                            GError **error) {
  const Hdf5Frames *frames = (const Hdf5Frames *) base;
  hsize_t start[3] = { (hsize_t) stored_index (frames, index), (hsize_t) rows.first, 0 };
  hsize_t count[3] = { 1, (hsize_t) rows.count, (hsize_t) base->columns };
  int skipped = 3 - frames->rank;
  CONIFER_HDF5_LOCKED;
  g_auto (ConiferHdf5Id) band = H5Scopy (frames->space);
  g_auto (ConiferHdf5Id) memory = H5Screate_simple (frames->rank, count + skipped, NULL);
  H5Sselect_hyperslab (band, H5S_SELECT_SET, start + skipped, NULL, count + skipped, NULL);
  g_autoptr (GError) cause = NULL;
  if (conifer_hdf5_data_read (frames->data, band, memory, pixels, &cause))
    return TRUE;
  g_autofree char *name = name_frame (base, index);
  return conifer_fail_input (error, name, "%s", cause->message);
}

static void free_frames (ConiferFrames *base) {
  Hdf5Frames *frames = (Hdf5Frames *) base;
  CONIFER_HDF5_LOCKED;
  g_clear_pointer (&frames->data, conifer_hdf5_data_free);
  conifer_hdf5_close (&frames->space);
  g_clear_pointer (&frames->chosen, g_array_unref);
  g_free (frames->name);
  g_free (frames);
}

static gboolean measure (Hdf5Frames *frames, hid_t dataset, GError **error) {
  g_auto (ConiferHdf5Id) type = H5Dget_type (dataset);
  hid_t space = frames->space = H5Dget_space (dataset);
  H5T_class_t kind = H5Tget_class (type);
  hsize_t size[3] = { 1, 1, 1 };
  frames->rank = H5Sget_simple_extent_ndims (space);
  if ((frames->rank != 2 && frames->rank != 3) || (kind != H5T_INTEGER && kind != H5T_FLOAT))
    return conifer_fail_input (error, frames->name, _ ("is missing, or is not a stack of images"));
  H5Sget_simple_extent_dims (space, size + 3 - frames->rank, NULL);
  if (!conifer_check_image_size (frames->name, (double) size[2], (double) size[1], error))
    return FALSE;
  if (size[0] > CONIFER_MAX_VIEWS)
    return conifer_fail_input (error, frames->name, _ ("holds more than %d images"), CONIFER_MAX_VIEWS);
  frames->base.count = frames->chosen != NULL ? (int) frames->chosen->len : (int) size[0];
  if (frames->base.count == 0 || stored_index (frames, frames->base.count - 1) >= (int) size[0])
    return conifer_fail_input (error, frames->name, _ ("holds too few images"));
  frames->base.columns = (int) size[2];
  frames->base.rows = (int) size[1];
  if (kind == H5T_INTEGER)
    frames->base.full_scale =
        ldexp (1, (int) H5Tget_precision (type) - (H5Tget_sign (type) == H5T_SGN_2)) - 1;
  return TRUE;
}

ConiferFrames *conifer_hdf5_frames (hid_t parent, const char *name, GArray *chosen, const char *path,
                                    GError **error) {
  g_autofree char *shown_path = g_filename_display_name (path);
  Hdf5Frames *frames = g_new0 (Hdf5Frames, 1);
  g_autoptr (ConiferFrames) owner = &frames->base;
  frames->base = (ConiferFrames){ .read = read_frame, .name = name_frame, .free = free_frames };
  frames->name = g_strdup_printf ("%s:%s", shown_path, name);
  frames->data = conifer_hdf5_data_open (parent, name);
  frames->chosen = chosen != NULL ? g_array_ref (chosen) : NULL;
  g_auto (ConiferHdf5Id) dataset = H5Dopen2 (parent, name, H5P_DEFAULT);
  return measure (frames, dataset, error) ? g_steal_pointer (&owner) : NULL;
}

GPtrArray *conifer_hdf5_frames_files (const ConiferFrames *frames) {
  return conifer_hdf5_data_files (((const Hdf5Frames *) frames)->data);
}
