/* Waygate, formerly GE phoenix: NAME.pca, and NAME.pcr once the scan has been reconstructed. */
#include "io/files.h"
#include "io/scanners/scanner.h"

static double geometry (ConiferFields *fields, const char *key) {
  return conifer_fields_number (fields, "Geometry", key, NAN);
}

static double read_pitch_mm (ConiferFields *fields, const char *voxel_key, const char *detector_key) {
  double pitch_mm = geometry (fields, voxel_key) * geometry (fields, "FDD") / geometry (fields, "FOD");
  double physical_mm = conifer_fields_number (fields, "Detector", detector_key, NAN);
  if (isnan (pitch_mm))
    return conifer_fields_number (fields, "Detector", "Binning", 0) == 0 ? physical_mm : NAN;
  /* The voxel size has few digits; the pitch is a multiple of the physical one. */
  double multiple_mm = round (pitch_mm / physical_mm) * physical_mm;
  return fabs (multiple_mm / pitch_mm - 1) < 1e-4 ? multiple_mm : pitch_mm;
}

/* The shift that the vendor's reconstruction used, which starts out as the calibrated one. */
static double read_axis_shift (ConiferImport *import, ConiferFields *fields, const char *stem) {
  g_autofree char *name = g_strconcat (stem, ".pcr", NULL);
  g_autofree char *path = conifer_folder_find (import->folder, name);
  double calibrated = geometry (fields, "CalibValue");
  return path != NULL ? conifer_import_companion_number (import, path, NULL, "CorrectionValue", calibrated)
                      : calibrated;
}

static gboolean read_pca (ConiferImport *import, GError **error) {
  g_autoptr (ConiferFields) fields = conifer_fields_load (import->path, '=', error);
  if (fields == NULL)
    return FALSE;
  g_autofree char *stem = conifer_path_stem (import->path);
  ConiferExpected expected = {
    .prefix = stem,
    .first_number = 1,
    .columns = conifer_fields_count (fields, "Image", "DimX"),
    .rows = conifer_fields_count (fields, "Image", "DimY"),
    .n_views = conifer_fields_count (fields, "CT", "NumberImages"),
    .flat_corrected = TRUE,
  };
  if (!conifer_import_stated_images (import, fields, &expected, "[CT] NumberImages", error))
    return FALSE;

  conifer_import_set_distances (import, geometry (fields, "FOD"), geometry (fields, "FDD"));
  conifer_import_set_pixel (import, read_pitch_mm (fields, "VoxelSizeX", "PixelsizeX"),
                            read_pitch_mm (fields, "VoxelSizeY", "PixelsizeY"));
  conifer_import_set_centre (import, read_axis_shift (import, fields, stem),
                             geometry (fields, "cy") - (expected.rows - 1) / 2.0);
  conifer_import_set_number (import, "angle-step",
                             conifer_fields_number (fields, "CT", "RotationSector", 360) / expected.n_views);
  conifer_import_set_number (import, "white-level", conifer_fields_number (fields, "Image", "FreeRay", NAN));
  import->scan->doubts |= CONIFER_DOUBT_DIRECTION;
  conifer_import_set_tilt (import, geometry (fields, "DetectorRot"), CONIFER_DOUBT_TILT_APPLIES);
  if (isnormal (geometry (fields, "Tilt"))) /* about which axis is not known, so only the images can tell */
    conifer_import_set_text (import, "tilt", "auto");
  return conifer_fields_check (fields, error);
}

const ConiferScanner conifer_waygate = {
  .name = "waygate",
  .endings = { ".pca" },
  .companions = { ".pcp", ".pcr", ".pcj" },
  .read = read_pca,
};
