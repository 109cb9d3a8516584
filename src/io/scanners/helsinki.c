/* The University of Helsinki's scan parameter file. Its scanner turns the sample clockwise. */
#include "io/scanners/scanner.h"
#include "io/text/text.h"

static double length_mm (ConiferFields *fields, const char *section, const char *key, const char *unit_key) {
  return conifer_fields_number (fields, section, key, NAN)
         * conifer_text_unit_mm (conifer_fields_text (fields, section, unit_key, "mm"));
}

static gboolean read_parameters (ConiferImport *import, GError **error) {
  g_autoptr (ConiferFields) fields = conifer_fields_load (import->path, '=', error);
  if (fields == NULL)
    return FALSE;
  ConiferExpected expected = { .first_number = 1,
                               .n_views = conifer_fields_count (fields, "Acquisition", "NumberImages") };
  if (!conifer_import_stated_images (import, fields, &expected, "[ACQUISITION] NumberImages", error))
    return FALSE;

  double binning = g_ascii_strtod (conifer_fields_text (fields, "Detector", "Binning", "1x1"), NULL);
  conifer_import_set_distances (import,
                                length_mm (fields, "Geometry", "DistanceSourceOrigin", "DistanceUnit"),
                                length_mm (fields, "Geometry", "DistanceSourceDetector", "DistanceUnit"));
  conifer_import_set_pixel (import, binning * length_mm (fields, "Detector", "PixelSize", "PixelSizeUnit"),
                            NAN);
  conifer_import_set_number (import, "angle-start",
                             -conifer_fields_number (fields, "Acquisition", "AngleFirst", 0));
  conifer_import_set_number (import, "angle-step",
                             -conifer_fields_number (fields, "Acquisition", "AngleInterval", NAN));
  import->scan->doubts |= CONIFER_DOUBT_DIRECTION;
  return conifer_fields_check (fields, error);
}

const ConiferScanner conifer_helsinki = {
  .name = "helsinki",
  .endings = { ".txt" },
  .signatures = { "distancesourceorigin" },
  .read = read_parameters,
};
