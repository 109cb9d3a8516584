/* NIfTI-1 in one file, plain or through gzip. nifti1.h is the standard; its space (RAS) is ours. The rest of
 * that library is not used, as it prints its errors and wants a whole volume in memory. */
#include "io/file-error.h"
#include "io/files.h"
#include "io/volumes/gzip-slices.h"
#include "io/writing/authorship.h"

#include <glib/gi18n-lib.h>
#include <nifti/nifti1.h>
#include <unistd.h>
#include <zlib.h>

#define IN_PIXELS "Lengths are in pixels"

/* The signature is in the gap before the voxels: programs copy the header's own texts into their results. */
typedef struct {
  nifti_1_header header;
  nifti1_extender no_extensions;
  char signature[32];
} Start;

static Start describe (const ConiferVolumeInfo *info) {
  static const short types[] = {
    [CONIFER_DEPTH_FLOAT] = DT_FLOAT32, [CONIFER_DEPTH_16_BIT] = DT_UINT16, [CONIFER_DEPTH_8_BIT] = DT_UINT8
  };
  const ConiferGrid *grid = &info->grid;
  ConiferGreyScale scale = conifer_volume_grey_scale (info);
  ConiferVec3 first_mm = conifer_grid_voxel_mm (grid, 0, 0, 0);
  float voxel = (float) grid->voxel_mm, x = (float) first_mm.x, y = (float) first_mm.y,
        z = (float) first_mm.z;
  short space = info->projections ? NIFTI_XFORM_UNKNOWN : NIFTI_XFORM_SCANNER_ANAT;
  nifti_1_header header = {
    .sizeof_hdr = sizeof header,
    .dim = { 3, (short) grid->size[0], (short) grid->size[1], (short) grid->size[2], 1, 1, 1, 1 },
    .datatype = types[info->depth],
    .bitpix = (short) (8 * conifer_depth_bytes (info->depth)),
    .pixdim = { 1, voxel, voxel, info->projections ? 1 : voxel },
    .vox_offset = sizeof (Start),
    .scl_slope = (float) scale.step,
    .scl_inter = (float) scale.offset,
    .xyzt_units = grid->in_pixels ? NIFTI_UNITS_UNKNOWN : NIFTI_UNITS_MM,
    .qform_code = space,
    .sform_code = space,
    .quatern_b = 1, /* half a turn about x */
    .qoffset_x = x,
    .qoffset_y = y,
    .qoffset_z = z,
    .srow_x = { voxel, 0, 0, x },
    .srow_y = { 0, -voxel, 0, y },
    .srow_z = { 0, 0, -voxel, z },
    .magic = "n+1",
  };
  g_strlcpy (header.descrip, grid->in_pixels ? IN_PIXELS : "", sizeof header.descrip);
  return (Start){ header, .signature = CONIFER_SIGNATURE };
}

static gboolean begin (ConiferVolumeTarget *target, GError **error) {
  const int *size = target->info.grid.size;
  target->slices_offset = sizeof (Start);
  target->n_bytes += sizeof (Start);
  return MAX (MAX (size[0], size[1]), size[2]) <= G_MAXINT16
         || conifer_fail_input (error, target->path, _ ("NIfTI holds at most %d voxels a side"), G_MAXINT16);
}

static gboolean finish (const ConiferVolumeTarget *target, GError **error) {
  Start start = describe (&target->info);
  return conifer_atomic_file_write_at (target->file, 0, &start, sizeof start, error);
}

static gboolean begin_gzip (ConiferVolumeTarget *target, GError **error) {
  if (!begin (target, error))
    return FALSE;
  conifer_gzip_slices_begin (target, sizeof (Start));
  return TRUE;
}

static gboolean finish_gzip (const ConiferVolumeTarget *target, GError **error) {
  Start start = describe (&target->info);
  return conifer_gzip_slices_finish (target, &start, sizeof start, error);
}

const ConiferVolumeFormat conifer_nifti_volume = {
  "NIfTI", { ".nii" }, .begin = begin, .write = conifer_volume_store_slice, .finish = finish,
};

const ConiferVolumeFormat conifer_nifti_gzip_volume = {
  "NIfTI + gzip",        { ".nii.gz" }, .begin = begin_gzip, .write = conifer_gzip_slices_write,
  .finish = finish_gzip,
};

/* Reading. */

static void swap (void *fields, size_t n_bytes, size_t field_bytes) {
  for (guint8 *field = fields; field < (guint8 *) fields + n_bytes; field += field_bytes)
    for (size_t low = 0, high = field_bytes - 1; low < high; low++, high--) {
      guint8 byte = field[low];
      field[low] = field[high];
      field[high] = byte;
    }
}

/* The numbers come in runs of one width. */
static void swap_header (nifti_1_header *header) {
#define SWAP_RUN(first, after, type)                                                                         \
  swap ((guint8 *) header + offsetof (nifti_1_header, first),                                                \
        offsetof (nifti_1_header, after) - offsetof (nifti_1_header, first), sizeof (type))
  SWAP_RUN (sizeof_hdr, data_type, int);
  SWAP_RUN (dim, intent_p1, short);
  SWAP_RUN (intent_code, pixdim, short);
  SWAP_RUN (pixdim, slice_end, float);
  SWAP_RUN (qform_code, quatern_b, short);
  SWAP_RUN (quatern_b, intent_name, float);
#undef SWAP_RUN
}

static gboolean parse_type (int code, ConiferSampleFormat *format) {
  static const struct {
    int code;
    const char *name;
  } types[] = {
    { DT_UINT8, "uint8" },   { DT_INT8, "int8" },   { DT_UINT16, "uint16" },   { DT_INT16, "int16" },
    { DT_UINT32, "uint32" }, { DT_INT32, "int32" }, { DT_FLOAT32, "float32" }, { DT_FLOAT64, "float64" },
  };
  for (size_t i = 0; i < G_N_ELEMENTS (types); i++)
    if (types[i].code == code)
      return conifer_sample_format_parse (types[i].name, format);
  return FALSE;
}

/* A float as it was typed, so that a voxel of 0.1 mm does not come back as 0.10000000149. */
static double widen (float number) {
  char text[G_ASCII_DTOSTR_BUF_SIZE];
  double shorter = g_ascii_strtod (g_ascii_formatd (text, sizeof text, "%.6g", number), NULL);
  return (float) shorter == number ? shorter : number;
}

/* The step along an axis by the quaternion, whose first term is implied. */
static ConiferVec3 turn_axis (const nifti_1_header *header, int axis) {
  ConiferVec3 rest = { header->quatern_b, header->quatern_c, header->quatern_d };
  double first = sqrt (MAX (1 - conifer_vec3_dot (rest, rest), 0));
  double length = widen (header->pixdim[axis + 1]) * (axis == 2 && header->pixdim[0] < 0 ? -1 : 1);
  ConiferVec3 step = { length * (axis == 0), length * (axis == 1), length * (axis == 2) };
  ConiferVec3 twice = conifer_vec3_scale (conifer_vec3_cross (rest, step), 2);
  return conifer_vec3_step (conifer_vec3_step (step, first, twice), 1, conifer_vec3_cross (rest, twice));
}

static ConiferVec3 matrix_column (const nifti_1_header *header, int column) {
  return (ConiferVec3){ widen (header->srow_x[column]), widen (header->srow_y[column]),
                        widen (header->srow_z[column]) };
}

static void parse_space (const nifti_1_header *header, ConiferImageFile *file) {
  int unit = XYZT_TO_SPACE (header->xyzt_units);
  double unit_mm = unit == NIFTI_UNITS_METER ? 1e3 : unit == NIFTI_UNITS_MICRON ? 1e-3 : 1;
  gboolean has_matrix = header->sform_code > 0;
  file->has_origin = has_matrix || header->qform_code > 0;
  for (int axis = 0; axis < 3; axis++) {
    ConiferVec3 step = has_matrix ? matrix_column (header, axis) : turn_axis (header, axis);
    file->spacing_mm[axis] = unit_mm * conifer_vec3_length (step);
    if (file->has_origin)
      file->axes[axis] = conifer_vec3_unit (step);
  }
  /* Most programs name no unit, and mean millimetres. */
  file->in_pixels =
      unit == NIFTI_UNITS_UNKNOWN
      && (file->spacing_mm[0] == 1 || memcmp (header->descrip, IN_PIXELS, sizeof IN_PIXELS) == 0);
  ConiferVec3 offset = { header->qoffset_x, header->qoffset_y, header->qoffset_z };
  file->origin_mm = conifer_vec3_scale (has_matrix ? matrix_column (header, 3) : offset, unit_mm);
}

static gboolean parse_header (nifti_1_header *header, gboolean plain, ConiferImageFile *file,
                              GError **error) {
  gboolean swapped = header->sizeof_hdr != sizeof *header;
  if (swapped)
    swap_header (header);
  if (header->sizeof_hdr != sizeof *header || memcmp (header->magic, "n+1", 4) != 0
      || !(header->vox_offset >= sizeof *header && header->vox_offset < G_MAXINT32))
    return conifer_fail_input (error, file->path, _ ("is damaged, or not a NIfTI-1 file"));
  ConiferPage page = { .plain = TRUE, .offset = (guint64) header->vox_offset };
  gboolean is_one = header->dim[0] >= 3 && header->dim[0] <= 7;
  for (int axis = 4; is_one && axis <= header->dim[0]; axis++)
    is_one = header->dim[axis] == 1;
  if (!is_one || !parse_type (header->datatype, &page.format))
    return conifer_fail_input (error, file->path, _ ("is not a single volume of grey values"));
  page.format.swapped = swapped;
  if (isfinite (header->scl_slope) && header->scl_slope != 0)
    file->scale =
        (ConiferGreyScale){ isfinite (header->scl_inter) ? header->scl_inter : 0, header->scl_slope };
  parse_space (header, file);
  const double size[3] = { header->dim[1], header->dim[2], header->dim[3] };
  return plain ? conifer_image_file_add_pages (file, page, size, error)
               : conifer_image_file_add_deflated_pages (file, page, size, 0, error);
}

static gboolean open_nifti (ConiferImageFile *file, GError **error) {
  int descriptor = conifer_file_open (file->path, NULL, error);
  if (descriptor < 0)
    return FALSE;
  gzFile stream = gzdopen (descriptor, "r"); /* which reads plain files too */
  if (stream == NULL) {
    close (descriptor);
    return conifer_fail_reading (error, file->path);
  }
  nifti_1_header header = { 0 };
  gzread (stream, &header, sizeof header); /* the magic number, at its end, shows whether it is whole */
  gboolean plain = gzdirect (stream);
  gzclose (stream);
  return parse_header (&header, plain, file, error);
}

const ConiferImageFormat conifer_nifti_format = { "NIfTI", { ".nii", ".nii.gz" }, .open = open_nifti };
