/* NRRD with an attached header and raw encoding (teem.sourceforge.net/nrrd/format.html). */
#include "io/file-error.h"
#include "io/files.h"
#include "io/text/fields.h"
#include "io/text/text.h"
#include "io/volumes/volume-format.h"

#include <glib/gi18n-lib.h>
#include <unistd.h>

enum { WRITTEN_HEADER_BYTES = 1024, MAX_HEADER_BYTES = 1 << 16 };

static gboolean begin (ConiferAtomicFile *file, const ConiferVolumeInfo *info, guint64 *slices_offset,
                       guint64 *file_bytes, GError **error) {
  *slices_offset = WRITTEN_HEADER_BYTES;
  *file_bytes = WRITTEN_HEADER_BYTES + conifer_volume_slice_bytes (info) * (guint64) info->grid.size[2];
  return TRUE;
}

static void append_space (GString *header, const ConiferGrid *grid) {
  char voxel[G_ASCII_DTOSTR_BUF_SIZE], x[sizeof voxel], y[sizeof voxel], z[sizeof voxel];
  ConiferVec3 origin_mm = conifer_grid_voxel_mm (grid, 0, 0, 0);
  conifer_text_from_number (voxel, grid->voxel_mm);
  g_string_append_printf (header,
                          "space: right-anterior-superior\nkinds: domain domain domain\n"
                          "space directions: (%s,0,0) (0,-%s,0) (0,0,-%s)\nspace origin: (%s,%s,%s)\n"
                          "space units: \"mm\" \"mm\" \"mm\"\n",
                          voxel, voxel, voxel, conifer_text_from_number (x, origin_mm.x),
                          conifer_text_from_number (y, origin_mm.y),
                          conifer_text_from_number (z, origin_mm.z));
}

static gboolean finish (ConiferAtomicFile *file, const ConiferVolumeInfo *info, GError **error) {
  static const char *const types[] = {
    [CONIFER_DEPTH_FLOAT] = "float", [CONIFER_DEPTH_16_BIT] = "uint16", [CONIFER_DEPTH_8_BIT] = "uint8"
  };
  const int *size = info->grid.size;
  char black[G_ASCII_DTOSTR_BUF_SIZE], white[sizeof black];
  g_autoptr (GString) header = g_string_new ("NRRD0004\n");
  g_string_append_printf (header, "type: %s\ndimension: 3\nsizes: %d %d %d\nendian: %s\nencoding: raw\n",
                          types[info->depth], size[0], size[1], size[2],
                          G_BYTE_ORDER == G_BIG_ENDIAN ? "big" : "little");
  if (!info->projections)
    append_space (header, &info->grid);
  if (conifer_volume_is_scaled (info))
    g_string_append_printf (header, "old min: %s\nold max: %s\n",
                            conifer_text_from_number (black, info->black),
                            conifer_text_from_number (white, info->white));
  /* Comments fill the room that was left, in lines short enough for any reader. */
  g_string_append (header, "#");
  while (header->len < WRITTEN_HEADER_BYTES - 2)
    g_string_append (header, header->len % 64 == 0 ? "\n#" : " ");
  g_string_append (header, "\n\n");
  return conifer_atomic_file_write_at (file, 0, header->str, header->len, error);
}

static ConiferFields *load_header (const char *path, guint64 *header_bytes, guint64 *file_bytes,
                                   GError **error) {
  int descriptor = conifer_file_open (path, file_bytes, error);
  if (descriptor < 0)
    return NULL;
  g_autofree char *start = g_malloc0 (MAX_HEADER_BYTES + 1);
  gboolean loaded =
      conifer_file_read_at (descriptor, path, 0, start, MIN (*file_bytes, MAX_HEADER_BYTES), error);
  close (descriptor);
  if (!loaded)
    return NULL;
  const char *blank_line = g_str_has_prefix (start, "NRRD000") ? strstr (start, "\n\n") : NULL;
  if (blank_line == NULL) {
    conifer_fail_input (error, path, _ ("is not an NRRD file with an attached header"));
    return NULL;
  }
  *header_bytes = (guint64) (blank_line - start) + 2;
  start[*header_bytes] = '\0';
  return conifer_fields_parse (start, ':', path);
}

/* Up to max_count numbers of a field such as "(1,0,0) (0,-1,0)"; returns how many. */
static int get_numbers (ConiferFields *fields, const char *key, double *numbers, int max_count) {
  const char *text = conifer_fields_text (fields, "", key, "");
  int count = 0;
  for (char *end; count < max_count; text = end, count++) {
    text += strspn (text, " (),");
    numbers[count] = g_ascii_strtod (text, &end);
    if (end == text || !isfinite (numbers[count]))
      break;
  }
  return count;
}

static gboolean parse_format (ConiferFields *fields, ConiferSampleFormat *format) {
  static const char *const aliases[][2] = {
    { "float", "float32" },       { "double", "float64" }, { "uchar", "uint8" },
    { "unsigned char", "uint8" }, { "ushort", "uint16" },  { "unsigned short", "uint16" },
    { "short", "int16" },         { "int", "int32" },
  };
  const char *type = conifer_fields_text (fields, "", "type", "");
  for (size_t i = 0; i < G_N_ELEMENTS (aliases); i++)
    if (g_str_equal (type, aliases[i][0]))
      type = aliases[i][1];
  gboolean big_endian = g_str_equal (conifer_fields_text (fields, "", "endian", ""), "big");
  g_autofree char *name = g_strconcat (type, big_endian ? "be" : "le", NULL);
  return conifer_sample_format_parse (name, format);
}

static gboolean parse_space (ConiferFields *fields, const char *path, const double size[3], ConiferGrid *grid,
                             GError **error) {
  double step[9], origin[3];
  if (get_numbers (fields, "spacings", step, 1) == 1)
    grid->voxel_mm = fabs (step[0]);
  if (get_numbers (fields, "space directions", step, 9) < 9)
    return TRUE;
  ConiferVec3 column = { step[0], step[1], step[2] }, row = { step[3], step[4], step[5] };
  if (conifer_vec3_dot (conifer_vec3_cross (column, row), (ConiferVec3){ step[6], step[7], step[8] }) < 0)
    return conifer_fail_input (error, path, _ ("its axes are left-handed, so it would be read mirrored"));
  grid->voxel_mm = conifer_vec3_length (column);
  gboolean our_axes = step[0] > 0 && step[4] == -step[0] && step[8] == -step[0];
  if (our_axes && get_numbers (fields, "space origin", origin, 3) == 3)
    grid->centre_mm =
        (ConiferVec3){ origin[0] + step[0] * (size[0] - 1) / 2, origin[1] + step[4] * (size[1] - 1) / 2,
                       origin[2] + step[8] * (size[2] - 1) / 2 };
  return TRUE;
}

static gboolean check_nothing_skipped (ConiferFields *fields, const char *path, GError **error) {
  static const char *const keys[] = { "byte skip", "byteskip", "line skip", "lineskip" };
  for (size_t i = 0; i < G_N_ELEMENTS (keys); i++)
    if (!g_str_equal (conifer_fields_text (fields, "", keys[i], "0"), "0"))
      return conifer_fail_input (error, path, _ ("NRRD volumes with “%s” cannot be read"), keys[i]);
  return TRUE;
}

static ConiferFrames *open_nrrd (const char *path, ConiferGrid *grid, ConiferGreyScale *scale,
                                 GError **error) {
  ConiferPage page = { .plain = TRUE };
  guint64 file_bytes;
  g_autoptr (ConiferFields) fields = load_header (path, &page.offset, &file_bytes, error);
  if (fields == NULL)
    return NULL;
  double size[4], black, white;
  if (get_numbers (fields, "sizes", size, 4) != 3 || size[2] < 1 || !parse_format (fields, &page.format)
      || !g_str_equal (conifer_fields_text (fields, "", "encoding", ""), "raw")) {
    conifer_fail_input (error, path,
                        _ ("only NRRD volumes of three dimensions without compression can be read"));
    return NULL;
  }
  if (!check_nothing_skipped (fields, path, error)
      || !conifer_check_image_size (path, size[0], size[1], error)
      || !parse_space (fields, path, size, grid, error))
    return NULL;
  page.columns = (int) size[0];
  page.rows = (int) size[1];
  if (page.format.kind == CONIFER_SAMPLE_UNSIGNED && get_numbers (fields, "old min", &black, 1) == 1
      && get_numbers (fields, "old max", &white, 1) == 1)
    *scale = (ConiferGreyScale){ black, (white - black) / conifer_sample_format_full_scale (&page.format) };
  g_autoptr (GArray) pages = g_array_new (FALSE, FALSE, sizeof (ConiferPage));
  if (!conifer_pages_append_run (pages, page, (guint64) MIN (size[2], G_MAXINT), path, file_bytes, error))
    return NULL;
  return conifer_frames_from_pages (path, pages, error);
}

const ConiferVolumeFormat conifer_nrrd_volume = { begin, finish, open_nrrd };
