/* Writes MetaImage, the format of ITK and RTK: lines of "Key = value", of which ElementDataFile is the last.
 */
#include "io/file-error.h"
#include "io/text/text.h"
#include "io/volumes/volume-format.h"
#include "io/writing/authorship.h"

#include <glib/gi18n-lib.h>

static void add_space (GString *header, const ConiferVolumeInfo *info) {
  const ConiferGrid *grid = &info->grid;
  ConiferVec3 first_mm = conifer_grid_voxel_mm (grid, 0, 0, 0);
  if (info->projections) { /* RTK's second axis runs up the detector */
    g_string_append (header, "TransformMatrix = 1 0 0 0 -1 0 0 0 1\n");
    conifer_header_add (header, "Offset = ", first_mm.x, first_mm.y, 0);
  } else { /* ITK's x and y are the reverse of NRRD's and NIfTI's, which are ours */
    g_string_append (header, "TransformMatrix = -1 0 0 0 1 0 0 0 -1\n");
    conifer_header_add (header, "Offset = ", -first_mm.x, -first_mm.y, first_mm.z);
  }
  conifer_header_add (header, "ElementSpacing = ", grid->voxel_mm, grid->voxel_mm,
                      info->projections ? 1 : grid->voxel_mm);
  g_string_append_printf (header, "DistanceUnits = %s\n", grid->in_pixels ? "?" : "mm");
}

/* Its length does not depend on the grey range, which may come after the file is laid out. */
static GString *describe (const ConiferVolumeInfo *info, const char *data_name) {
  static const char *const types[] = {
    [CONIFER_DEPTH_FLOAT] = "FLOAT", [CONIFER_DEPTH_16_BIT] = "USHORT", [CONIFER_DEPTH_8_BIT] = "UCHAR"
  };
  const int *size = info->grid.size;
  /* Not a Comment, which ITK would copy into the files that people make from this one. */
  GString *header = g_string_new ("ObjectType = Image\nNDims = 3\nName = " CONIFER_SIGNATURE "\n");
  g_string_append_printf (header, "BinaryData = True\nBinaryDataByteOrderMSB = %s\nCompressedData = False\n",
                          G_BYTE_ORDER == G_BIG_ENDIAN ? "True" : "False");
  add_space (header, info);
  conifer_header_add (header, "DimSize = ", size[0], size[1], size[2]);
  ConiferGreyScale scale = conifer_volume_grey_scale (info);
  char step[G_ASCII_DTOSTR_BUF_SIZE], offset[sizeof step];
  if (info->depth != CONIFER_DEPTH_FLOAT)
    g_string_append_printf (
        header, "ElementToIntensityFunctionSlope = %-*s\nElementToIntensityFunctionOffset = %-*s\n",
        (int) sizeof step, conifer_text_from_number (step, scale.step), (int) sizeof offset,
        conifer_text_from_number (offset, scale.offset));
  g_string_append_printf (header, "ElementType = MET_%s\nElementDataFile = %s\n", types[info->depth],
                          data_name);
  return header;
}

static gboolean begin_mha (ConiferVolumeTarget *target, GError **error) {
  g_autoptr (GString) header = describe (&target->info, "LOCAL");
  target->slices_offset = header->len;
  target->n_bytes += header->len;
  return TRUE;
}

static gboolean finish_mha (const ConiferVolumeTarget *target, GError **error) {
  g_autoptr (GString) header = describe (&target->info, "LOCAL");
  return conifer_atomic_file_write_at (target->file, 0, header->str, header->len, error);
}

static gboolean begin_mhd (ConiferVolumeTarget *target, GError **error) {
  return (strchr (target->data_name, '%') == NULL && !g_str_has_prefix (target->data_name, "LIST"))
         || conifer_fail_input (
             error, target->path,
             _ ("MetaImage takes a name that holds “%%” or starts with “LIST” for a series "
                "of files: choose another, or end it in .mha"));
}

static gboolean finish_mhd (const ConiferVolumeTarget *target, GError **error) {
  g_autoptr (GString) header = describe (&target->info, target->data_name);
  return conifer_atomic_file_write_at (target->header, 0, header->str, header->len, error);
}

const ConiferVolumeFormat conifer_mha_volume = {
  "MetaImage", { ".mha" }, .begin = begin_mha, .write = conifer_volume_store_slice, .finish = finish_mha,
};

const ConiferVolumeFormat conifer_mhd_volume = {
  "MetaImage + raw",
  { ".mhd" },
  .data_ending = ".raw",
  .begin = begin_mhd,
  .write = conifer_volume_store_slice,
  .finish = finish_mhd,
};
