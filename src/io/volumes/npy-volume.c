/* Writes NumPy's .npy, version 1. It has no place for a voxel's size or a grey scale. */
#include "io/file-error.h"
#include "io/volumes/volume-format.h"
#include "io/writing/authorship.h"

#include <glib/gi18n-lib.h>

enum { HEADER_BYTES = 192, PRELUDE_BYTES = 10 };

static gboolean begin (ConiferVolumeTarget *target, GError **error) {
  target->slices_offset = HEADER_BYTES;
  target->n_bytes += HEADER_BYTES;
  return target->info.depth == CONIFER_DEPTH_FLOAT
         || conifer_fail_input (error, target->path,
                                _ ("%s cannot record a grey scale; save floats, or choose another format"),
                                "NumPy");
}

/* A single slice has two dimensions, and a single row one. The signature is a comment after the dictionary.
 */
static gboolean finish (const ConiferVolumeTarget *target, GError **error) {
  const int *size = target->info.grid.size;
  g_autoptr (GString) header = g_string_new_len ("\x93NUMPY\1\0\0\0", PRELUDE_BYTES);
  header->str[PRELUDE_BYTES - 2] = (char) (HEADER_BYTES - PRELUDE_BYTES);
  g_string_append_printf (header, "{'descr': '%cf4', 'fortran_order': False, 'shape': (",
                          G_BYTE_ORDER == G_BIG_ENDIAN ? '>' : '<');
  for (int axis = size[2] > 1 ? 2 : size[1] > 1; axis >= 0; axis--)
    g_string_append_printf (header, "%d,", size[axis]);
  g_string_append (header, "), } # " CONIFER_SIGNATURE);
  g_string_append_printf (header, "%*s", HEADER_BYTES - (int) header->len, "\n");
  return conifer_atomic_file_write_at (target->file, 0, header->str, header->len, error);
}

const ConiferVolumeFormat conifer_npy_volume = {
  "NumPy",          { ".npy" }, .only_values = TRUE, .begin = begin, .write = conifer_volume_store_slice,
  .finish = finish,
};
