/* One contiguous dataset: /volume, or for projections /exchange/data, so that it opens as a scan. */
#include "io/file-error.h"
#include "io/hdf5/hdf5-file.h"
#include "io/volumes/volume-format.h"

#include <glib/gi18n-lib.h>

static const char *dataset_name (const ConiferVolumeInfo *info) {
  return info->projections ? "/exchange/data" : "/volume";
}

static gboolean fail (const ConiferVolumeTarget *target, GError **error) {
  return conifer_fail_output (error, target->path,
                              _ ("the HDF5 library could not write it; the disk may be full"));
}

/* Creates the attribute, or changes it in place. */
static gboolean set_attribute (hid_t dataset, const char *name, hid_t type, const void *values,
                               hsize_t count) {
  g_auto (ConiferHdf5Id) space = count == 1 ? H5Screate (H5S_SCALAR) : H5Screate_simple (1, &count, NULL);
  g_auto (ConiferHdf5Id) attribute = H5Aexists (dataset, name) > 0
                                         ? H5Aopen (dataset, name, H5P_DEFAULT)
                                         : H5Acreate2 (dataset, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
  return H5Awrite (attribute, type, values) >= 0;
}

static gboolean set_text (hid_t dataset, const char *name, const char *text) {
  g_auto (ConiferHdf5Id) type = H5Tcopy (H5T_C_S1);
  return H5Tset_size (type, H5T_VARIABLE) >= 0
         && set_attribute (dataset, name, type, (const void *) &text, 1);
}

static gboolean set_grey_scale (hid_t dataset, const ConiferVolumeInfo *info) {
  ConiferGreyScale scale = conifer_volume_grey_scale (info);
  return info->depth == CONIFER_DEPTH_FLOAT
         || (set_attribute (dataset, "add_offset", H5T_NATIVE_DOUBLE, &scale.offset, 1)
             && set_attribute (dataset, "scale_factor", H5T_NATIVE_DOUBLE, &scale.step, 1));
}

static gboolean set_space (hid_t dataset, const ConiferGrid *grid) {
  double voxel_um[3] = { 1000 * grid->voxel_mm, 1000 * grid->voxel_mm, 1000 * grid->voxel_mm };
  double centre_mm[3] = { grid->centre_mm.x, grid->centre_mm.y, grid->centre_mm.z };
  if (grid->in_pixels)
    return set_attribute (dataset, "voxel_pixels", H5T_NATIVE_DOUBLE, &grid->voxel_mm, 1)
           && set_attribute (dataset, "centre_pixels", H5T_NATIVE_DOUBLE, centre_mm, 3)
           && set_text (dataset, "units", "1/pixel");
  return set_attribute (dataset, "voxel_mm", H5T_NATIVE_DOUBLE, &grid->voxel_mm, 1)
         && set_attribute (dataset, "centre_mm", H5T_NATIVE_DOUBLE, centre_mm, 3)
         && set_attribute (dataset, "element_size_um", H5T_NATIVE_DOUBLE, voxel_um, 3) /* for Fiji */
         && set_text (dataset, "units", "1/mm");
}

static hid_t create_dataset (hid_t root, const ConiferVolumeInfo *info) {
  const int *size = info->grid.size;
  const hid_t types[] = { [CONIFER_DEPTH_FLOAT] = H5T_NATIVE_FLOAT,
                          [CONIFER_DEPTH_16_BIT] = H5T_NATIVE_UINT16,
                          [CONIFER_DEPTH_8_BIT] = H5T_NATIVE_UINT8 };
  hsize_t shape[3] = { (hsize_t) size[2], (hsize_t) size[1], (hsize_t) size[0] };
  g_auto (ConiferHdf5Id) space = H5Screate_simple (3, shape, NULL);
  g_auto (ConiferHdf5Id) link = H5Pcreate (H5P_LINK_CREATE);
  g_auto (ConiferHdf5Id) creation = H5Pcreate (H5P_DATASET_CREATE);
  H5Pset_create_intermediate_group (link, TRUE);
  H5Pset_alloc_time (creation, H5D_ALLOC_TIME_EARLY);
  H5Pset_fill_time (creation, H5D_FILL_TIME_NEVER);
  H5Pset_obj_track_times (creation, FALSE); /* so that a repeated run gives the same bytes */
  return H5Dcreate2 (root, dataset_name (info), types[info->depth], space, link, creation, H5P_DEFAULT);
}

/* The draft is locked already, and the library's own lock fails on some network file systems. */
static hid_t access_without_locks (void) {
  hid_t access = H5Pcreate (H5P_FILE_ACCESS);
  H5Pset_file_locking (access, FALSE, TRUE);
  return access;
}

static gboolean begin (ConiferVolumeTarget *target, GError **error) {
  const ConiferVolumeInfo *info = &target->info;
  /* The library cannot close a file after a failed write, so the room is tried first. */
  if (!conifer_atomic_file_reserve (target->file, target->n_bytes + (1 << 16), error))
    return FALSE;
  CONIFER_HDF5_LOCKED;
  g_auto (ConiferHdf5Id) access = access_without_locks ();
  g_auto (ConiferHdf5Id) root =
      H5Fcreate (conifer_atomic_file_get_draft_path (target->file), H5F_ACC_TRUNC, H5P_DEFAULT, access);
  H5Oset_comment (root, CONIFER_SIGNATURE); /* first, so that it lies near the start */
  g_auto (ConiferHdf5Id) dataset = create_dataset (root, info);
  target->slices_offset = H5Dget_offset (dataset);
  target->n_bytes += target->slices_offset;
  return (target->slices_offset != HADDR_UNDEF && (info->projections || set_space (dataset, &info->grid))
          && set_grey_scale (dataset, info) && H5Fflush (root, H5F_SCOPE_LOCAL) >= 0)
         || fail (target, error);
}

static gboolean finish (const ConiferVolumeTarget *target, GError **error) {
  const ConiferVolumeInfo *info = &target->info;
  CONIFER_HDF5_LOCKED;
  g_auto (ConiferHdf5Id) access = access_without_locks ();
  g_auto (ConiferHdf5Id) root =
      H5Fopen (conifer_atomic_file_get_draft_path (target->file), H5F_ACC_RDWR, access);
  g_auto (ConiferHdf5Id) dataset = H5Dopen2 (root, dataset_name (info), H5P_DEFAULT);
  return (dataset >= 0 && set_grey_scale (dataset, info) && H5Fflush (root, H5F_SCOPE_LOCAL) >= 0)
         || fail (target, error);
}

const ConiferVolumeFormat conifer_hdf5_volume = {
  "HDF5", { ".h5", ".hdf5", ".hdf" }, .begin = begin, .write = conifer_volume_store_slice, .finish = finish,
};

/* Reading. */

static gboolean open_hdf5 (ConiferImageFile *file, GError **error) {
  CONIFER_HDF5_LOCKED;
  g_auto (ConiferHdf5Id) root = conifer_hdf5_open (file->path, error);
  if (root < 0)
    return FALSE;
  const char *name = conifer_hdf5_rank (root, "/exchange/data") == 3 ? "/exchange/data" : "/volume";
  double centre[3] = { 0, 0, 0 };
  conifer_hdf5_number_attribute (root, name, "voxel_pixels", file->spacing_mm, 1);
  file->in_pixels = file->spacing_mm[0] != 0;
  conifer_hdf5_number_attribute (root, name, "voxel_mm", file->spacing_mm, 1);
  conifer_hdf5_number_attribute (root, name, file->in_pixels ? "centre_pixels" : "centre_mm", centre, 3);
  conifer_hdf5_number_attribute (root, name, "add_offset", &file->scale.offset, 1);
  conifer_hdf5_number_attribute (root, name, "scale_factor", &file->scale.step, 1);
  file->centre_mm = (ConiferVec3){ centre[0], centre[1], centre[2] };
  const ConiferFrames *frames = file->state = conifer_hdf5_frames (root, name, NULL, file->path, error);
  file->free_state = (GDestroyNotify) conifer_frames_free;
  ConiferPage page = { .format = { CONIFER_SAMPLE_FLOAT, 32, .channels = 1 } };
  return frames != NULL
         && conifer_image_file_add_pages (file, page,
                                          (double[]){ frames->columns, frames->rows, frames->count }, error);
}

static gboolean decode (const ConiferImageFile *file, int page, ConiferRange rows, float *pixels,
                        GError **error) {
  const ConiferFrames *frames = file->state;
  return frames->read (frames, page, rows, pixels, error);
}

const ConiferImageFormat conifer_hdf5_format = {
  "HDF5", { ".h5", ".hdf5", ".hdf" }, .volumes_only = TRUE, .open = open_hdf5, .decode = decode,
};
