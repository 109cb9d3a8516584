#include "io/images/imagej.h"

#include "io/text/text.h"

static char *find_value (const char *description, const char *key) {
  g_autofree char *start = g_strdup_printf ("\n%s=", key);
  const char *line = g_str_has_prefix (description, "ImageJ=") ? strstr (description, start) : NULL;
  if (line == NULL)
    return NULL;
  line += strlen (start);
  return g_strndup (line, strcspn (line, "\r\n"));
}

double conifer_imagej_number (const char *description, const char *key, double fallback) {
  g_autofree char *value = find_value (description, key);
  double number;
  return value != NULL && conifer_text_to_number (value, &number) ? number : fallback;
}

char *conifer_imagej_describe (const ConiferVolumeInfo *info) {
  const ConiferGrid *grid = &info->grid;
  GString *text = g_string_new ("ImageJ=1.11a\n");
  const char *unit = grid->in_pixels ? "pixel" : "mm";
  g_string_append_printf (text, "images=%d\nslices=%d\nunit=%s\nloop=false\n", grid->size[2], grid->size[2],
                          unit);
  if (!info->projections) {
    conifer_header_add (text, "spacing=", grid->voxel_mm);
    /* Ours: ImageJ's own origin cannot say that rows and slices run against y and z. */
    conifer_header_add (text, "centre_x=", grid->centre_mm.x);
    conifer_header_add (text, "centre_y=", grid->centre_mm.y);
    conifer_header_add (text, "centre_z=", grid->centre_mm.z);
  }
  if (conifer_volume_is_scaled (info)) {
    ConiferGreyScale scale = conifer_volume_grey_scale (info);
    g_string_append (text, "cf=0\n"); /* the calibration function is a straight line */
    conifer_header_add (text, "c0=", scale.offset);
    conifer_header_add (text, "c1=", scale.step);
    g_string_append_printf (text, info->projections ? "vunit=value\n" : "vunit=1/%s\n", unit);
  }
  g_string_append (text, "remark=" CONIFER_SIGNATURE "\n");
  return g_string_free (text, FALSE);
}

void conifer_imagej_parse (const char *description, double pixels_per_unit, ConiferGrid *grid,
                           ConiferGreyScale *scale) {
  g_autofree char *unit = find_value (description, "unit");
  grid->in_pixels = g_strcmp0 (unit, "pixel") == 0;
  double unit_mm = grid->in_pixels ? 1 : unit != NULL ? conifer_text_unit_mm (unit) : 0;
  double spacing = conifer_imagej_number (description, "spacing", 0);
  /* The spacing is the more exact, as libtiff gives the resolution as a float. */
  gboolean cubic = fabs (spacing * pixels_per_unit - 1) < 1e-5;
  double voxel_mm = unit_mm * (pixels_per_unit > 0 && !cubic ? 1 / pixels_per_unit : spacing);
  grid->voxel_mm = isfinite (voxel_mm) && voxel_mm > 0 ? voxel_mm : 0;
  grid->centre_mm = (ConiferVec3){ conifer_imagej_number (description, "centre_x", 0),
                                   conifer_imagej_number (description, "centre_y", 0),
                                   conifer_imagej_number (description, "centre_z", 0) };
  if (conifer_imagej_number (description, "cf", -1) == 0)
    *scale = (ConiferGreyScale){ conifer_imagej_number (description, "c0", 0),
                                 conifer_imagej_number (description, "c1", 1) };
}
