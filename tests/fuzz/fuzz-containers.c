/* The fuzz targets for Zeiss's and HDF5 files. Changing their bytes would try only the libraries that unpack
 * them, so an input describes the contents, a line for each, and the library packs those. */
#include "fuzz-readers.h"

#include "io/hdf5/hdf5-file.h"

#include <gsf/gsf.h>
#include <math.h>

enum { MOST_NUMBERS = 64, MOST_DIMENSIONS = 4, MOST_STREAM_NAME_BYTES = 31 };

static int parse_numbers (const char *text, double *numbers, int most) {
  int count = 0;
  for (char *end; count < most; text = end, count++) {
    numbers[count] = g_ascii_strtod (text, &end);
    if (end == text)
      break;
  }
  return count;
}

static void close_output (void *output) {
  gsf_output_close (output);
  g_object_unref (output);
}

/* "NAME=1 2" holds integers, and "NAME=1.0 2" floats. */
static void add_stream (GsfOutput *folder, const char *name, const char *values) {
  double numbers[MOST_NUMBERS];
  GsfOutput *stream = gsf_outfile_new_child (GSF_OUTFILE (folder), name, FALSE);
  for (int i = 0, count = parse_numbers (values, numbers, MOST_NUMBERS); i < count; i++) {
    float real = (float) numbers[i];
    gint32 whole = fabs (numbers[i]) <= G_MAXINT32 ? (gint32) numbers[i] : G_MININT32;
    gsf_output_write (stream, 4, strchr (values, '.') != NULL ? (void *) &real : (void *) &whole);
  }
  close_output (stream);
}

/* A line without "=" starts a folder. */
gboolean fuzz_read_txrm (const char *path) {
  g_auto (GStrv) lines = fuzz_load_lines (path);
  gsf_init ();
  GsfOutput *file = gsf_output_stdio_new (path, NULL), *folder = NULL;
  GsfOutfile *root = gsf_outfile_msole_new (file);
  for (char **line = lines; *line != NULL; line++) {
    char *values = *line;
    const char *name = strsep (&values, "=");
    if (!g_str_is_ascii (name) || strlen (name) > MOST_STREAM_NAME_BYTES)
      continue;
    if (values == NULL) {
      g_clear_pointer (&folder, close_output);
      folder = gsf_outfile_new_child (root, name, TRUE);
    } else if (folder != NULL) {
      add_stream (folder, name, values);
    }
  }
  g_clear_pointer (&folder, close_output);
  close_output (root);
  g_object_unref (file);
  return fuzz_read_scan (path);
}

static void add_attribute (hid_t root, const char *object, const char *name, const char *text) {
  g_auto (ConiferHdf5Id) type = H5Tcopy (H5T_C_S1);
  g_auto (ConiferHdf5Id) space = H5Screate (H5S_SCALAR);
  H5Tset_size (type, strlen (text) + 1);
  g_auto (ConiferHdf5Id) attribute =
      H5Acreate_by_name (root, object, name, type, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
  H5Awrite (attribute, type, text);
}

/* Without values, it holds 16-bit zeros and takes no room. */
static void add_dataset (hid_t root, const char *name, const char *shape, const char *values) {
  double lengths[MOST_DIMENSIONS], numbers[MOST_NUMBERS] = { 0 };
  hsize_t size[MOST_DIMENSIONS];
  int rank = parse_numbers (shape, lengths, MOST_DIMENSIONS);
  double count = 1;
  for (int i = 0; i < rank; i++) {
    size[i] = lengths[i] >= 0 && lengths[i] <= G_MAXUINT32 ? (hsize_t) lengths[i] : 0;
    count *= (double) size[i];
  }
  g_auto (ConiferHdf5Id) space = H5Screate_simple (rank, size, NULL);
  g_auto (ConiferHdf5Id) link = H5Pcreate (H5P_LINK_CREATE);
  H5Pset_create_intermediate_group (link, TRUE);
  g_auto (ConiferHdf5Id) dataset =
      H5Dcreate2 (root, name, values != NULL ? H5T_NATIVE_DOUBLE : H5T_NATIVE_UINT16, space, link,
                  H5P_DEFAULT, H5P_DEFAULT);
  if (values != NULL && count <= MOST_NUMBERS && parse_numbers (values, numbers, MOST_NUMBERS) > 0)
    H5Dwrite (dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, numbers);
}

/* Each line is "PATH:SHAPE", "PATH:SHAPE=NUMBERS" or "PATH@ATTRIBUTE=TEXT". */
static void write_hdf5 (const char *path, GStrv lines) {
  CONIFER_HDF5_LOCKED;
  g_auto (ConiferHdf5Id) root = H5Fcreate (path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
  for (char **line = lines; *line != NULL; line++) {
    char *values = *line, *detail = strsep (&values, "=");
    char kind = detail[strcspn (detail, ":@")];
    const char *name = strsep (&detail, ":@");
    if (kind == ':')
      add_dataset (root, name, detail, values);
    else if (kind == '@' && values != NULL)
      add_attribute (root, name, detail, values);
  }
}

gboolean fuzz_read_hdf5 (const char *path) {
  g_auto (GStrv) lines = fuzz_load_lines (path);
  write_hdf5 (path, lines);
  return fuzz_read_scan (path);
}
