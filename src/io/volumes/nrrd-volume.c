/* NRRD with an attached header (teem.sourceforge.net/nrrd/format.html). */
#include "io/file-error.h"
#include "io/text/fields.h"
#include "io/text/text.h"
#include "io/volumes/volume-format.h"
#include "io/writing/authorship.h"

#include <glib/gi18n-lib.h>

enum { WRITTEN_HEADER_BYTES = 1024, MAX_HEADER_BYTES = 1 << 16 };

static gboolean begin (ConiferVolumeTarget *target, GError **error) {
  target->slices_offset = WRITTEN_HEADER_BYTES;
  target->n_bytes += WRITTEN_HEADER_BYTES;
  return TRUE;
}

static void append_space (GString *header, const ConiferGrid *grid) {
  char voxel[G_ASCII_DTOSTR_BUF_SIZE], x[sizeof voxel], y[sizeof voxel], z[sizeof voxel];
  ConiferVec3 origin_mm = conifer_grid_voxel_mm (grid, 0, 0, 0);
  conifer_text_from_number (voxel, grid->voxel_mm);
  g_string_append_printf (header,
                          "space: right-anterior-superior\nkinds: domain domain domain\n"
                          "space directions: (%s,0,0) (0,-%s,0) (0,0,-%s)\nspace origin: (%s,%s,%s)\n",
                          voxel, voxel, voxel, conifer_text_from_number (x, origin_mm.x),
                          conifer_text_from_number (y, origin_mm.y),
                          conifer_text_from_number (z, origin_mm.z));
  const char *unit = grid->in_pixels ? "pixel" : "mm";
  g_string_append_printf (header, "space units: \"%s\" \"%s\" \"%s\"\n", unit, unit, unit);
}

static gboolean finish (const ConiferVolumeTarget *target, GError **error) {
  static const char *const types[] = {
    [CONIFER_DEPTH_FLOAT] = "float", [CONIFER_DEPTH_16_BIT] = "uint16", [CONIFER_DEPTH_8_BIT] = "uint8"
  };
  const ConiferVolumeInfo *info = &target->info;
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
  g_string_append (header, "# " CONIFER_SIGNATURE);
  while (header->len < WRITTEN_HEADER_BYTES - 2)
    g_string_append (header, header->len % 64 == 0 ? "\n#" : " ");
  g_string_append (header, "\n\n");
  return conifer_atomic_file_write_at (target->file, 0, header->str, header->len, error);
}

const ConiferVolumeFormat conifer_nrrd_volume = {
  "NRRD", { ".nrrd" }, .begin = begin, .write = conifer_volume_store_slice, .finish = finish,
};

/* Reading. */

static ConiferFields *load_header (const char *path, guint64 *header_bytes, GError **error) {
  g_autofree char *start = g_malloc0 (MAX_HEADER_BYTES + 1);
  if (conifer_read_start (path, start, MAX_HEADER_BYTES, error) < 0)
    return NULL;
  const char *line_end = g_str_has_prefix (start, "NRRD000") ? strchr (start, '\n') : NULL;
  while (line_end != NULL && line_end[1 + (line_end[1] == '\r')] != '\n')
    line_end = strchr (line_end + 1, '\n');
  if (line_end == NULL) {
    conifer_fail_input (error, path, _ ("is not an NRRD file with an attached header"));
    return NULL;
  }
  *header_bytes = (guint64) (strchr (line_end + 1, '\n') + 1 - start);
  g_autofree char *text = conifer_text_decode (start, *header_bytes, path, error);
  /* The format ignores the case of every value that is read here. */
  g_autofree char *lower = text != NULL ? g_ascii_strdown (text, -1) : NULL;
  return lower != NULL ? conifer_fields_parse (lower, ':', path) : NULL;
}

static int get_numbers (ConiferFields *fields, const char *key, double *numbers, int max_count) {
  return conifer_header_numbers (conifer_fields_text (fields, "", key, ""), numbers, max_count);
}

static gboolean refuse_field (ConiferFields *fields, const char *key, const char *path, GError **error) {
  g_autofree char *line = g_strdup_printf ("%s: %.60s", key, conifer_fields_text (fields, "", key, ""));
  return conifer_fail_input (error, path, _ ("NRRD volumes with “%s” cannot be read"), line);
}

static gboolean parse_format (ConiferFields *fields, const char *path, ConiferSampleFormat *format,
                              GError **error) {
  static const char *const types[][2] = {
    { "float(32)?", "float32" },
    { "double|float64", "float64" },
    { "signed char|int8(_t)?", "int8" },
    { "(u|unsigned )char|uint8(_t)?", "uint8" },
    { "(signed )?short( int)?|int16(_t)?", "int16" },
    { "(u|unsigned )short( int)?|uint16(_t)?", "uint16" },
    { "(signed )?int|int32(_t)?", "int32" },
    { "(u|unsigned )int|uint32(_t)?", "uint32" },
    { "(signed )?long ?long( int)?|int64(_t)?", "int64" },
    { "(u|unsigned )long ?long( int)?|uint64(_t)?", "uint64" },
  };
  const char *endian = conifer_fields_text (fields, "", "endian", "little");
  gboolean big_endian = g_str_equal (endian, "big");
  if (!big_endian && !g_str_equal (endian, "little"))
    return refuse_field (fields, "endian", path, error);
  for (size_t i = 0; i < G_N_ELEMENTS (types); i++) {
    g_autofree char *pattern = g_strdup_printf ("^(%s)$", types[i][0]);
    if (conifer_text_matches (pattern, conifer_fields_text (fields, "", "type", ""))
        && conifer_sample_format_parse (types[i][1], format)) {
      format->swapped = big_endian != (G_BYTE_ORDER == G_BIG_ENDIAN);
      return TRUE;
    }
  }
  return refuse_field (fields, "type", path, error);
}

/* ITK and 3D Slicer write "left-posterior-superior", and name no unit for millimetres. */
static void parse_space (ConiferFields *fields, ConiferImageFile *file) {
  const char *space = conifer_fields_text (fields, "", "space", "");
  g_auto (GStrv) units = g_strsplit (conifer_fields_text (fields, "", "space units", ""), "\"", 3);
  double unit_mm = g_strv_length (units) == 3 && units[1][0] != '\0' ? conifer_text_unit_mm (units[1]) : 1;
  file->in_pixels = unit_mm == 0;
  unit_mm = unit_mm > 0 ? unit_mm : 1;
  double x = space[0] == 'l' ? -unit_mm : unit_mm,
         y = g_str_has_prefix (space, "left-p") || g_str_equal (space, "lps") ? -unit_mm : unit_mm;
  double steps[9], origin[3] = { 0 };
  for (int axis = get_numbers (fields, "spacings", steps, 3) - 1; axis >= 0; axis--)
    file->spacing_mm[axis] = fabs (steps[axis]);
  if (get_numbers (fields, "space directions", steps, 9) < 9)
    return;
  for (size_t axis = 0; axis < 3; axis++) {
    ConiferVec3 step_mm = { x * steps[3 * axis], y * steps[3 * axis + 1], unit_mm * steps[3 * axis + 2] };
    file->spacing_mm[axis] = conifer_vec3_length (step_mm);
    file->axes[axis] = conifer_vec3_unit (step_mm);
  }
  file->has_origin = get_numbers (fields, "space origin", origin, 3) == 3;
  file->origin_mm = (ConiferVec3){ x * origin[0], y * origin[1], unit_mm * origin[2] };
}

static gboolean check_nothing_skipped (ConiferFields *fields, const char *path, GError **error) {
  static const char *const keys[] = { "byte skip", "byteskip", "line skip", "lineskip" };
  for (size_t i = 0; i < G_N_ELEMENTS (keys); i++)
    if (!g_str_equal (conifer_fields_text (fields, "", keys[i], "0"), "0"))
      return refuse_field (fields, keys[i], path, error);
  return TRUE;
}

static gboolean open_nrrd (ConiferImageFile *file, GError **error) {
  guint64 header_bytes;
  g_autoptr (ConiferFields) fields = load_header (file->path, &header_bytes, error);
  if (fields == NULL)
    return FALSE;
  const char *encoding = conifer_fields_text (fields, "", "encoding", "");
  gboolean plain = g_str_equal (encoding, "raw");
  ConiferPage page = { .plain = TRUE, .offset = plain ? header_bytes : 0 };
  double size[4], black, white;
  if (get_numbers (fields, "sizes", size, 4) != 3 || !(plain || g_str_has_prefix (encoding, "gz")))
    return conifer_fail_input (
        error, file->path,
        _ ("only NRRD volumes of three dimensions, raw or with gzip compression, can be read"));
  if (!parse_format (fields, file->path, &page.format, error))
    return FALSE;
  parse_space (fields, file);
  if (page.format.kind == CONIFER_SAMPLE_UNSIGNED && get_numbers (fields, "old min", &black, 1) == 1
      && get_numbers (fields, "old max", &white, 1) == 1)
    file->scale =
        (ConiferGreyScale){ black, (white - black) / conifer_sample_format_full_scale (&page.format) };
  return check_nothing_skipped (fields, file->path, error)
         && (plain ? conifer_image_file_add_pages (file, page, size, error)
                   : conifer_image_file_add_deflated_pages (file, page, size, header_bytes, error));
}

const ConiferImageFormat conifer_nrrd_format = { "NRRD", { ".nrrd" }, .open = open_nrrd };
