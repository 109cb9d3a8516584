/* Raw voxels with the text file that describes them to VGSTUDIO, in the form that scanners write. That form
 * has no published field for a centre in millimetres or a grey scale, so these go in its description. */
#include "io/file-error.h"
#include "io/text/fields.h"
#include "io/text/text.h"
#include "io/volumes/volume-format.h"
#include "io/writing/authorship.h"

#include <glib/gi18n-lib.h>

G_STATIC_ASSERT (G_BYTE_ORDER == G_LITTLE_ENDIAN); /* as the voxels must be */

/* The section of the file spells with capitals what that of the representation spells without. */
static void add_layout (GString *header, const ConiferVolumeInfo *info, gboolean capitals) {
  const int *size = info->grid.size;
  gboolean floats = info->depth == CONIFER_DEPTH_FLOAT;
  conifer_header_add (header, capitals ? "Size = " : "size = ", size[0], size[1], size[2]);
  g_string_append_printf (header, "%s = %s\n", capitals ? "Datatype" : "datatype",
                          floats ? "float" : "unsigned integer");
  conifer_header_add (header, "datarange = ", floats ? info->black : 0,
                      floats ? info->white : conifer_depth_full_scale (info->depth));
  conifer_header_add (
      header, capitals ? "BitsPerElement = " : "bitsperelement = ", 8 * conifer_depth_bytes (info->depth));
}

static gboolean finish (const ConiferVolumeTarget *target, GError **error) {
  const ConiferGrid *grid = &target->info.grid;
  ConiferGreyScale scale = conifer_volume_grey_scale (&target->info);
  g_autoptr (GString) header = g_string_new ("{volume1}\n[representation]\n");
  add_layout (header, &target->info, FALSE);
  g_string_append_printf (header, "[file1]\nSkipHeader = 0\nFileFormat = raw\nName = %s\n",
                          target->data_name);
  add_layout (header, &target->info, TRUE);
  conifer_header_add (header, "{volumeprimitive1}\n[geometry]\nresolution = ", grid->voxel_mm, grid->voxel_mm,
                      grid->voxel_mm);
  g_string_append (header, grid->in_pixels ? "" : "unit = mm\n");
  conifer_header_add (header,
                      "[volume]\nvolume = volume1\n[description]\ntext = " CONIFER_SIGNATURE
                      ". Centre x, y, z, value of level 0, step between levels: ",
                      grid->centre_mm.x, grid->centre_mm.y, grid->centre_mm.z, scale.offset, scale.step);
  return conifer_atomic_file_write_at (target->header, 0, header->str, header->len, error);
}

const ConiferVolumeFormat conifer_vgi_volume = {
  "VGSTUDIO",
  { ".vgi" },
  .volumes_only = TRUE,
  .shows_range = TRUE,
  .data_ending = ".vol",
  .write = conifer_volume_store_slice,
  .finish = finish,
};

/* Reading. */

static gboolean parse_layout (ConiferFields *fields, ConiferPage *page, double size[3]) {
  const char *type = conifer_fields_text (fields, "file1", "Datatype", "");
  const char *kind = g_ascii_strcasecmp (type, "float") == 0              ? "float"
                     : g_ascii_strcasecmp (type, "unsigned integer") == 0 ? "uint"
                     : g_ascii_strcasecmp (type, "signed integer") == 0   ? "int"
                                                                          : "";
  g_autofree char *name =
      g_strdup_printf ("%s%dle", kind, conifer_fields_count (fields, "file1", "BitsPerElement"));
  page->offset = (guint64) conifer_fields_count (fields, "file1", "SkipHeader");
  return conifer_sample_format_parse (name, &page->format)
         && conifer_header_numbers (conifer_fields_text (fields, "file1", "Size", ""), size, 3) == 3
         && g_ascii_strcasecmp (conifer_fields_text (fields, "file1", "FileFormat", "raw"), "raw") == 0
         && strpbrk (conifer_fields_text (fields, NULL, "mirror", ""), "1") == NULL
         && conifer_fields_text (fields, "file2", "Name", NULL) == NULL;
}

static void parse_space (ConiferFields *fields, ConiferImageFile *file) {
  const char *unit = conifer_fields_text (fields, "geometry", "unit", "");
  const char *description = conifer_fields_text (fields, "description", "text", "");
  double *spacing = file->spacing_mm, ours[5];
  file->in_pixels = conifer_text_unit_mm (unit) == 0;
  conifer_header_numbers (conifer_fields_text (fields, "geometry", "resolution", ""), spacing, 3);
  for (int axis = 0; axis < 3 && !file->in_pixels; axis++)
    spacing[axis] *= conifer_text_unit_mm (unit);
  const char *colon = g_str_has_prefix (description, CONIFER_SIGNATURE) ? strchr (description, ':') : NULL;
  if (colon == NULL || conifer_header_numbers (colon + 1, ours, 5) != 5)
    return;
  file->centre_mm = (ConiferVec3){ ours[0], ours[1], ours[2] };
  file->scale = (ConiferGreyScale){ ours[3], ours[4] };
}

/* Scanners write the whole path that the voxels had on their own computer. */
static char *find_data (const char *path, const char *name) {
  g_autofree char *folder = g_path_get_dirname (path);
  g_autofree char *slashed = g_strdelimit (g_strdup (name), "\\", '/');
  g_autofree char *base = g_path_get_basename (slashed);
  return g_build_filename (folder, base, NULL);
}

static gboolean open_vgi (ConiferImageFile *file, GError **error) {
  g_autoptr (ConiferFields) fields = conifer_fields_load (file->path, '=', error);
  if (fields == NULL)
    return FALSE;
  ConiferPage page = { .plain = TRUE };
  double size[3];
  const char *name = conifer_fields_text (fields, "file1", "Name", NULL);
  if (name == NULL || !parse_layout (fields, &page, size))
    return conifer_fail_input (error, file->path,
                               _ ("does not describe a single raw file of grey values, without mirroring"));
  file->data_path = find_data (file->path, name);
  if (!conifer_fields_check (fields, error) || !conifer_image_file_add_pages (file, page, size, error))
    return FALSE;
  parse_space (fields, file);
  return TRUE;
}

const ConiferImageFormat conifer_vgi_format = {
  "VGSTUDIO", { ".vgi" }, .volumes_only = TRUE, .open = open_vgi
};
