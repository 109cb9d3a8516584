#include "io/hdf5/hdf5-data.h"

#include "io/file-error.h"
#include "io/input-limits.h"

#include <glib/gi18n-lib.h>
#include <sys/stat.h>

enum { CHUNK_CACHE_BYTES = 64 << 20, CHUNK_CACHE_SLOTS = 10007, MOST_NESTED = 8 };

/* A part of a virtual dataset. */
typedef struct {
  char *path, *name;
  hid_t here, there;   /* the selections in the virtual dataset and in the source */
  hsize_t first, last; /* along the first dimension here */
  ConiferHdf5Data *open;
} Source;

struct ConiferHdf5Data {
  char *path;
  hid_t dataset;
  int descriptor, depth;
  off_t file_bytes;
  hid_t space;
  GArray *sources; /* NULL unless it is virtual */
  float fill;      /* for the gaps between a detector's modules */
};

static void clear_source (void *element) {
  Source *source = element;
  g_clear_pointer (&source->open, conifer_hdf5_data_free);
  conifer_hdf5_close (&source->here);
  conifer_hdf5_close (&source->there);
  g_free (source->path);
  g_free (source->name);
}

void conifer_hdf5_data_free (ConiferHdf5Data *data) {
  g_clear_pointer (&data->sources, g_array_unref);
  conifer_hdf5_close (&data->dataset);
  conifer_hdf5_close (&data->space);
  g_free (data->path);
  g_free (data);
}

/* “%b” stands for the number of the block, in a mapping that repeats. */
static char *get_name (ssize_t (*get) (hid_t, size_t, char *, size_t), hid_t layout, size_t index,
                       int block) {
  char name[PATH_MAX] = "", number[16];
  get (layout, index, name, sizeof name - 1);
  g_snprintf (number, sizeof number, "%d", block);
  g_auto (GStrv) pieces = g_strsplit (name, "%%", -1);
  for (char **piece = pieces; *piece != NULL; piece++) {
    g_auto (GStrv) parts = g_strsplit (*piece, "%b", -1);
    g_free (*piece);
    *piece = g_strjoinv (number, parts);
  }
  return g_strjoinv ("%", pieces);
}

static gboolean is_endless (hid_t selection) {
  return H5Sget_select_npoints (selection) < 0;
}

/* Gives the selection the size of the dataset. An endless one keeps only so many frames from the first. */
static gboolean fit_selection (hid_t selection, hid_t space, hsize_t first, hsize_t count) {
  hsize_t start[H5S_MAX_RANK] = { first }, size[H5S_MAX_RANK] = { 0 };
  int rank = H5Sget_simple_extent_dims (space, size, NULL);
  size[0] = MIN (size[0] - MIN (first, size[0]), count);
  if (rank < 0
      || (H5Sget_select_type (selection) != H5S_SEL_ALL && H5Sget_simple_extent_ndims (selection) != rank))
    return FALSE;
  if (is_endless (selection))
    H5Sselect_hyperslab (selection, H5S_SELECT_AND, start, NULL, size, NULL);
  return H5Sextent_copy (selection, space) >= 0 && H5Sselect_valid (selection) > 0;
}

/* Where the library would look: under a whole path, beside the holder or what that links to, then here. */
static char *find_source (const char *holder, const char *name) {
  if (g_str_equal (name, "."))
    return g_strdup (holder);
  gboolean whole = g_path_is_absolute (name);
  g_autofree char *real = realpath (holder, NULL);
  g_autofree char *tail = whole ? g_path_get_basename (name) : g_strdup (name);
  g_autofree char *folder = g_path_get_dirname (holder),
                  *real_folder = g_path_get_dirname (real ? real : holder);
  g_autofree char *beside = g_build_filename (folder, tail, NULL),
                  *beside_real = g_build_filename (real_folder, tail, NULL);
  const char *places[] = { whole ? name : beside, beside, beside_real, tail };
  for (size_t i = 0; i < G_N_ELEMENTS (places); i++)
    if (g_file_test (places[i], G_FILE_TEST_EXISTS))
      return g_strdup (places[i]);
  return g_strdup (places[0]);
}

static void add_sources (ConiferHdf5Data *data, hid_t layout, size_t index, hid_t space) {
  g_auto (ConiferHdf5Id) here = H5Pget_virtual_vspace (layout, index);
  g_auto (ConiferHdf5Id) there = H5Pget_virtual_srcspace (layout, index);
  hsize_t start[H5S_MAX_RANK] = { 0 }, stride[H5S_MAX_RANK] = { CONIFER_MAX_VIEWS },
          size[H5S_MAX_RANK] = { 0 };
  hsize_t first[H5S_MAX_RANK] = { 0 }, last[H5S_MAX_RANK] = { 0 };
  H5Sget_simple_extent_dims (space, size, NULL);
  if (is_endless (here) && !is_endless (there)) /* a file for each block */
    H5Sget_regular_hyperslab (here, start, stride, NULL, NULL);
  for (int block = 0; start[0] < size[0] && data->sources->len < CONIFER_MAX_VIEWS;
       block++, start[0] += MAX (stride[0], 1)) {
    g_autofree char *file = get_name (H5Pget_virtual_filename, layout, index, block);
    Source source = { find_source (data->path, file),
                      get_name (H5Pget_virtual_dsetname, layout, index, block), H5Scopy (here),
                      H5Scopy (there) };
    if (fit_selection (source.here, space, start[0], stride[0])
        && H5Sget_select_bounds (source.here, first, last) >= 0) {
      source.first = first[0];
      source.last = last[0];
      g_array_append_val (data->sources, source);
    } else {
      clear_source (&source);
    }
  }
}

static void list_sources (ConiferHdf5Data *data, hid_t layout) {
  data->sources = g_array_new (FALSE, TRUE, sizeof (Source));
  g_array_set_clear_func (data->sources, clear_source);
  size_t count = 0;
  H5Pget_virtual_count (layout, &count);
  for (size_t i = 0; i < count; i++)
    add_sources (data, layout, i, data->space);
  conifer_hdf5_close (&data->dataset); /* and with it any source that the library opened */
}

static ConiferHdf5Data *open_data (hid_t parent, const char *name, int depth) {
  hid_t dataset = H5Dopen2 (parent, name, H5P_DEFAULT);
  g_auto (ConiferHdf5Id) layout = H5Dget_create_plist (dataset);
  g_auto (ConiferHdf5Id) file = H5Iget_file_id (dataset);
  int *descriptor = NULL;
  struct stat status;
  if (H5Fget_vfd_handle (file, H5P_DEFAULT, (void **) &descriptor) < 0 || fstat (*descriptor, &status) != 0) {
    conifer_hdf5_close (&dataset);
    return NULL;
  }
  ConiferHdf5Data *data = g_new (ConiferHdf5Data, 1);
  *data =
      (ConiferHdf5Data){ conifer_hdf5_file_of (dataset, "."), dataset, *descriptor, depth, status.st_size };
  data->space = H5Dget_space (dataset);
  H5Pget_fill_value (layout, H5T_NATIVE_FLOAT, &data->fill);
  if (H5Pget_layout (layout) == H5D_VIRTUAL)
    list_sources (data, layout);
  hsize_t chunk[H5S_MAX_RANK];
  if (H5Pget_chunk (layout, H5S_MAX_RANK, chunk) == 3 && chunk[0] > 1) {
    /* A chunk that spans many frames would otherwise be inflated again for each. */
    g_auto (ConiferHdf5Id) access = H5Pcreate (H5P_DATASET_ACCESS);
    H5Pset_chunk_cache (access, CHUNK_CACHE_SLOTS, CHUNK_CACHE_BYTES, 1);
    conifer_hdf5_close (&data->dataset);
    data->dataset = H5Dopen2 (parent, name, access);
  }
  return data;
}

ConiferHdf5Data *conifer_hdf5_data_open (hid_t parent, const char *name) {
  return open_data (parent, name, 0);
}

static gboolean open_source (Source *source, int depth, GError **error) {
  g_auto (ConiferHdf5Id) file = conifer_hdf5_open (source->path, error);
  if (file < 0)
    return FALSE;
  source->open = depth < MOST_NESTED ? open_data (file, source->name, depth + 1) : NULL;
  if (source->open != NULL && fit_selection (source->there, source->open->space, 0, CONIFER_MAX_VIEWS)
      && H5Sget_select_npoints (source->there) == H5Sget_select_npoints (source->here))
    return TRUE;
  g_clear_pointer (&source->open, conifer_hdf5_data_free);
  conifer_fail_input (error, source->path, _ ("lacks %s, or some of its images"), source->name);
  return FALSE;
}

static gboolean read_sources (ConiferHdf5Data *data, hid_t selection, hid_t memory, float *values,
                              GError **error) {
  hsize_t first[H5S_MAX_RANK] = { 0 }, last[H5S_MAX_RANK] = { 0 };
  gboolean found = FALSE;
  H5Sget_select_bounds (selection, first, last);
  H5Dfill (&data->fill, H5T_NATIVE_FLOAT, values, H5T_NATIVE_FLOAT, memory);
  for (guint i = 0; i < data->sources->len; i++) {
    Source *source = &g_array_index (data->sources, Source, i);
    gboolean near = source->first <= last[0] && source->last >= first[0];
    g_auto (ConiferHdf5Id) place =
        near ? H5Sselect_project_intersection (selection, memory, source->here) : H5I_INVALID_HID;
    found |= near;
    if (!near || H5Sget_select_npoints (place) == 0) {
      g_clear_pointer (&source->open, conifer_hdf5_data_free);
      continue;
    }
    if (source->open == NULL && !open_source (source, data->depth, error))
      return FALSE;
    g_auto (ConiferHdf5Id) part = H5Sselect_project_intersection (source->here, source->there, selection);
    if (!conifer_hdf5_data_read (source->open, part, place, values, error))
      return FALSE;
  }
  return found || conifer_fail_input (error, data->path, _ ("names no source for this image"));
}

gboolean conifer_hdf5_data_read (ConiferHdf5Data *data, hid_t selection, hid_t memory, float *values,
                                 GError **error) {
  if (data->sources != NULL)
    return read_sources (data, selection, memory, values, error);
  gboolean done = H5Dread (data->dataset, H5T_NATIVE_FLOAT, memory, selection, H5P_DEFAULT, values) >= 0;
  struct stat status;
  if (fstat (data->descriptor, &status) != 0 || status.st_size < data->file_bytes)
    return conifer_fail_input (error, data->path, _ ("was cut short while it was being read"));
  return done
         || conifer_fail_input (error, data->path,
                                _ ("is damaged, or compressed with an HDF5 plug-in that is not installed"));
}

GPtrArray *conifer_hdf5_data_files (const ConiferHdf5Data *data) {
  GPtrArray *paths = g_ptr_array_new ();
  g_ptr_array_add (paths, data->path);
  for (guint i = 0; data->sources != NULL && i < data->sources->len; i++)
    g_ptr_array_add (paths, g_array_index (data->sources, Source, i).path);
  return paths;
}
