/* A volume as a series of CT images (PS3.3, A.3), a file for each slice. */
#include "config.h"
#include "io/dicom/dicom-image.h"
#include "io/file-error.h"
#include "io/volumes/volume-format.h"
#include "io/writing/authorship.h"

#include <glib/gi18n-lib.h>

enum { DECIMAL_CHARACTERS = 16 }; /* the most in a decimal string */

typedef struct {
  const ConiferDicomModule *module;
  char uid[48], date[9], time[7];
} Series;

/* PS3.5, B.2: a random UUID, as one decimal number under the root 2.25. */
static void make_uid (char *uid, size_t size) {
  g_autofree char *uuid = g_uuid_string_random ();
  unsigned __int128 number = 0;
  for (const char *digit = uuid; *digit != '\0'; digit++)
    number = *digit == '-' ? number : number << 4 | (unsigned) g_ascii_xdigit_value (*digit);
  g_autoptr (GString) digits = g_string_new (NULL);
  for (; number > 0; number /= 10)
    g_string_prepend_c (digits, (char) ('0' + number % 10));
  g_snprintf (uid, size, "2.25.%s", digits->str);
}

static gboolean begin (ConiferVolumeTarget *target, GError **error) {
  const int *size = target->info.grid.size;
  if (MAX (size[0], size[1]) > G_MAXUINT16)
    return conifer_fail_input (error, target->path, _ ("a DICOM image has at most %d pixels a side"),
                               G_MAXUINT16);
  g_return_val_if_fail (target->info.depth == CONIFER_DEPTH_16_BIT, FALSE);
  Series *series = target->state = g_new0 (Series, 1);
  g_autoptr (GDateTime) now = g_date_time_new_now_local ();
  g_snprintf (series->date, sizeof series->date, "%04d%02d%02d", g_date_time_get_year (now),
              g_date_time_get_month (now), g_date_time_get_day_of_month (now));
  g_snprintf (series->time, sizeof series->time, "%02d%02d%02d", g_date_time_get_hour (now),
              g_date_time_get_minute (now), g_date_time_get_second (now));
  make_uid (series->uid, sizeof series->uid);
  target->n_bytes += (guint64) size[2] * 4096;
  series->module = conifer_dicom_module_get (target->path, error);
  return series->module != NULL;
}

/* Each with as many digits as fit, which is at least nine. */
static const char *decimals (GStringChunk *texts, int count, const double *numbers) {
  g_autoptr (GString) all = g_string_new (NULL);
  for (int i = 0; i < count; i++) {
    char format[8], text[G_ASCII_DTOSTR_BUF_SIZE];
    int digits = 15;
    do
      g_snprintf (format, sizeof format, "%%.%dg", digits--);
    while (strlen (g_ascii_formatd (text, sizeof text, format, numbers[i])) > DECIMAL_CHARACTERS);
    g_string_append_printf (all, "%s%s", i > 0 ? "\\" : "", text);
  }
  return g_string_chunk_insert (texts, all->str);
}

#define NUMBERS(...) decimals (texts, G_N_ELEMENTS (((double[]){ __VA_ARGS__ })), (double[]){ __VA_ARGS__ })

static GBytes *encode_header (const ConiferVolumeTarget *target, int slice, char **cause) {
  const Series *series = target->state;
  const ConiferGrid *grid = &target->info.grid;
  g_autoptr (GStringChunk) texts = g_string_chunk_new (512);
  ConiferGreyScale scale = conifer_volume_grey_scale (&target->info);
  ConiferVec3 corner_mm = conifer_dicom_turn (conifer_grid_voxel_mm (grid, 0, 0, slice));
  g_autofree char *study_uid = g_strconcat (series->uid, ".1", NULL);
  g_autofree char *series_uid = g_strconcat (series->uid, ".2", NULL);
  g_autofree char *space_uid = g_strconcat (series->uid, ".3", NULL);
  g_autofree char *slice_uid = g_strdup_printf ("%s.%d", series_uid, slice + 1);
  /* clang-format off */
  const char *const attributes[][2] = {
    { "SOPClassUID", "1.2.840.10008.5.1.4.1.1.2" }, { "SOPInstanceUID", slice_uid }, { "Modality", "CT" },
    { "StudyInstanceUID", study_uid }, { "StudyID", "1" }, { "StudyDate", series->date }, { "StudyTime", series->time },
    { "SeriesInstanceUID", series_uid }, { "SeriesNumber", "1" }, { "InstanceNumber", NUMBERS (slice + 1) },
    /* An archive would file all samples of one PatientID together. */
    { "PatientName", "Sample^" }, { "PatientID", series->uid },
    { "Manufacturer", "Conifer" }, { "SoftwareVersions", CONIFER_VERSION },
    { "DerivationDescription", CONIFER_SIGNATURE " " CONIFER_VERSION },
    { "SeriesDescription", grid->in_pixels ? "Attenuation per pixel; lengths are pixels, not mm" : "Attenuation in 1/mm" },
    /* An ORIGINAL image would have to be in Hounsfield units. */
    { "ImageType", "DERIVED\\SECONDARY\\AXIAL" }, { "RescaleType", grid->in_pixels ? CONIFER_DICOM_PER_PIXEL : "1/mm" },
    { "RescaleIntercept", NUMBERS (scale.offset) }, { "RescaleSlope", NUMBERS (scale.step) },
    /* The default function allows no window narrower than 1. */
    { "VOILUTFunction", "LINEAR_EXACT" }, { "WindowWidth", NUMBERS (scale.step * G_MAXUINT16) },
    { "WindowCenter", NUMBERS (scale.offset + scale.step * G_MAXUINT16 / 2) },
    { "FrameOfReferenceUID", space_uid }, { "ImageOrientationPatient", "-1\\0\\0\\0\\1\\0" },
    { "ImagePositionPatient", NUMBERS (corner_mm.x, corner_mm.y, corner_mm.z) },
    { "PixelSpacing", NUMBERS (grid->voxel_mm, grid->voxel_mm) }, { "SliceThickness", NUMBERS (grid->voxel_mm) },
    { "SpacingBetweenSlices", NUMBERS (grid->voxel_mm) },
    { "Columns", NUMBERS (grid->size[0]) }, { "Rows", NUMBERS (grid->size[1]) },
    { "SamplesPerPixel", "1" }, { "PhotometricInterpretation", "MONOCHROME2" }, { "PixelRepresentation", "0" },
    { "BitsAllocated", "16" }, { "BitsStored", "16" }, { "HighBit", "15" },
    /* These must be there, and are empty when not known. */
    { "PatientBirthDate", "" }, { "PatientSex", "" }, { "PatientPosition", "" }, { "Laterality", "" },
    { "ReferringPhysicianName", "" }, { "AccessionNumber", "" }, { "AcquisitionNumber", "" }, { "KVP", "" },
    { "PositionReferenceIndicator", "" }, { NULL },
  };
  /* clang-format on */
  return series->module->encode_header (attributes, (guint32) conifer_volume_slice_bytes (&target->info),
                                        cause);
}

static gboolean write_slice (const ConiferVolumeTarget *target, int slice, const float *values,
                             GError **error) {
  g_autofree char *cause = NULL;
  g_autoptr (GBytes) header = encode_header (target, slice, &cause);
  if (header == NULL)
    return conifer_fail_output (error, target->path, _ ("cannot be written: %s"), cause);
  ConiferVolumeTarget after_header = *target;
  after_header.slices_offset = g_bytes_get_size (header);
  return conifer_atomic_file_write_at (target->file, 0, g_bytes_get_data (header, NULL),
                                       g_bytes_get_size (header), error)
         && conifer_volume_store_slice (&after_header, 0, values, error);
}

const ConiferVolumeFormat conifer_dicom_volume = {
  .name = "DICOM series",
  .endings = { ".dcm", ".dicom" },
  .volumes_only = TRUE,
  .only_16_bit = TRUE,
  .slice_ending = ".dcm",
  .begin = begin,
  .write = write_slice,
};
