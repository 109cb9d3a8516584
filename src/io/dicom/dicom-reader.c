/* Opening a DICOM file: what its attributes say of its pixels, and of where they lie. */
#include "io/dicom/dicom-image.h"
#include "io/file-error.h"
#include "io/text/text.h"

#include <glib/gi18n-lib.h>

/* Positions are rounded text, so a slice may be out of its place by this share of a step. */
#define PLACE_TOLERANCE 0.02

typedef struct {
  const ConiferDicomModule *module;
  ConiferDicomFile *file;
  const char *bad_keyword; /* of a needed attribute that holds nonsense */
} Header;

static char *get_text (const Header *header, const char *keyword) {
  return header->module->get_text (header->file, 0, keyword);
}

static gboolean text_starts_with (const Header *header, const char *keyword, const char *start) {
  g_autofree char *text = get_text (header, keyword);
  return text != NULL && g_str_has_prefix (text, start);
}

typedef enum { ABSENT, SOUND, NONSENSE } Finding;

/* Leaves the numbers alone unless there are exactly that many. */
static Finding get_numbers (const Header *header, int frame, const char *keyword, double *numbers,
                            int count) {
  g_autofree char *text = header->module->get_text (header->file, frame, keyword);
  if (text == NULL || text[strspn (text, "\\ ")] == '\0')
    return ABSENT;
  g_auto (GStrv) parts = g_strsplit (text, "\\", count);
  g_autofree double *found = g_new (double, count);
  for (int i = 0; i < count; i++)
    if (parts[i] == NULL || !conifer_text_to_number (parts[i], &found[i]))
      return NONSENSE;
  memcpy (numbers, found, (size_t) count * sizeof (double));
  return SOUND;
}

static double get_number (const Header *header, int frame, const char *keyword, double fallback) {
  get_numbers (header, frame, keyword, &fallback, 1);
  return fallback;
}

/* For attributes without which the values or their places would be wrong. */
static gboolean need_numbers (Header *header, int frame, const char *keyword, double *numbers, int count) {
  Finding finding = get_numbers (header, frame, keyword, numbers, count);
  if (finding == NONSENSE)
    header->bad_keyword = keyword;
  return finding == SOUND;
}

static int need_count (Header *header, const char *keyword, int fallback, int least, int most) {
  double count = fallback;
  need_numbers (header, 0, keyword, &count, 1);
  if (count >= least && count <= most && count == floor (count))
    return (int) count;
  header->bad_keyword = header->bad_keyword != NULL ? header->bad_keyword : keyword;
  return least;
}

static gboolean check_header (const Header *header, const char *path, GError **error) {
  return header->bad_keyword == NULL
         || conifer_fail_input (error, path, _ ("its attribute %s is missing or wrong"), header->bad_keyword);
}

static gboolean add_pages (ConiferImageFile *file, Header *header, const ConiferDicomPixels *pixels,
                           GError **error) {
  ConiferDicomImage *image = file->state;
  ConiferDicomShape *shape = &image->shape;
  shape->columns = need_count (header, "Columns", 0, 1, G_MAXUINT16);
  shape->rows = need_count (header, "Rows", 0, 1, G_MAXUINT16);
  shape->n_frames = need_count (header, "NumberOfFrames", 1, 1, G_MAXINT);
  int bits = shape->bits_allocated = need_count (header, "BitsAllocated", 0, 1, 64);
  image->bits_stored = need_count (header, "BitsStored", bits, 1, bits);
  image->high_bit = need_count (header, "HighBit", image->bits_stored - 1, image->bits_stored - 1, bits - 1);
  image->is_signed = need_count (header, "PixelRepresentation", 0, 0, 1);
  image->offset = pixels->offset;
  if (!check_header (header, file->path, error))
    return FALSE;
  if (get_number (header, 0, "SamplesPerPixel", 1) != 1
      || text_starts_with (header, "PhotometricInterpretation", "PALETTE"))
    return conifer_fail_input (error, file->path, _ ("is a colour picture; only grey DICOM images are read"));
  if (bits != 8 && bits != 16 && bits != 32)
    return conifer_fail_input (error, file->path, _ ("has pixels of %d bits, not of 8, 16 or 32"), bits);
  if (bits == 32 && pixels->big_endian)
    return conifer_fail_input (error, file->path,
                               _ ("programs differ on the byte order of 32-bit pixels in big-endian DICOM; "
                                  "save it as little-endian"));
  if (!pixels->decodable)
    return conifer_fail_input (error, file->path,
                               _ ("its compression, %s, is not read; save it uncompressed"), pixels->syntax);
  double size[3] = { shape->columns, shape->rows, shape->n_frames };
  double n_bytes = size[0] * size[1] * size[2] * bits / 8;
  /* Spare bytes are padding, unless there are so many that the size must be wrong. */
  if (pixels->n_fragments > 0
          ? pixels->n_fragments < size[2]
          : pixels->n_bytes < n_bytes || pixels->n_bytes >= n_bytes + MAX (size[0] * bits / 8, 2) + 512)
    return conifer_fail_input (error, file->path,
                               _ ("its pixel data do not make %d images of %d × %d pixels"), shape->n_frames,
                               shape->columns, shape->rows);
  gboolean rescaled =
      get_number (header, 0, "RescaleSlope", 1) != 1 || get_number (header, 0, "RescaleIntercept", 0) != 0;
  ConiferSampleKind kind = rescaled           ? CONIFER_SAMPLE_FLOAT
                           : image->is_signed ? CONIFER_SAMPLE_SIGNED
                                              : CONIFER_SAMPLE_UNSIGNED;
  ConiferPage page = { .format = { .kind = kind, .bits = image->bits_stored, .channels = 1 } };
  return conifer_image_file_add_pages (file, page, size, error);
}

static ConiferVec3 to_vector (const double patient[3]) {
  return conifer_dicom_turn ((ConiferVec3){ patient[0], patient[1], patient[2] });
}

static void read_axes (ConiferImageFile *file, Header *header) {
  double cosines[6], spacing_mm[2] = { 0 };
  if (need_numbers (header, 0, "ImageOrientationPatient", cosines, 6)) {
    file->axes[0] = to_vector (cosines);
    file->axes[1] = to_vector (cosines + 3);
    file->axes[2] = conifer_vec3_cross (file->axes[0], file->axes[1]);
  }
  /* Each pair gives the distance between rows first. */
  get_numbers (header, 0, "PixelSpacing", spacing_mm, 2);
  file->spacing_mm[0] = MAX (spacing_mm[1], 0);
  file->spacing_mm[1] = MAX (spacing_mm[0], 0);
  double step_mm = get_number (header, 0, "SpacingBetweenSlices", 0);
  file->spacing_mm[2] = fabs (step_mm);
  file->axes[2] = conifer_vec3_scale (file->axes[2], step_mm < 0 ? -1 : 1);
  file->in_pixels = text_starts_with (header, "RescaleType", CONIFER_DICOM_PER_PIXEL);
}

static void read_frames (ConiferImageFile *file, Header *header) {
  ConiferDicomImage *image = file->state;
  image->frames = g_new0 (ConiferDicomFrame, image->shape.n_frames);
  /* Older files of many slices give one position, then offsets along the normal. */
  g_autofree double *offsets_mm = g_new (double, image->shape.n_frames);
  gboolean has_offsets = need_numbers (header, 0, "GridFrameOffsetVector", offsets_mm, image->shape.n_frames);
  for (int i = 0; i < image->shape.n_frames && header->bad_keyword == NULL; i++) {
    ConiferDicomFrame *frame = &image->frames[i];
    double position_mm[3] = { NAN, NAN, NAN };
    *frame = (ConiferDicomFrame){ .index = i, .slope = 1 };
    need_numbers (header, i, "RescaleSlope", &frame->slope, 1);
    need_numbers (header, i, "RescaleIntercept", &frame->intercept, 1);
    need_numbers (header, i, "ImagePositionPatient", position_mm, 3);
    if (frame->slope == 0)
      header->bad_keyword = "RescaleSlope";
    frame->position_mm =
        conifer_vec3_step (to_vector (position_mm), has_offsets ? offsets_mm[i] - offsets_mm[0] : 0,
                           conifer_vec3_cross (file->axes[0], file->axes[1]));
    frame->height_mm = conifer_vec3_dot (frame->position_mm, file->axes[2]);
    frame->angle_deg =
        get_number (header, i, "PositionerPrimaryAngle", get_number (header, i, "GantryAngle", NAN));
  }
}

static int compare_heights (const void *a, const void *b) {
  double first = ((const ConiferDicomFrame *) a)->height_mm,
         second = ((const ConiferDicomFrame *) b)->height_mm;
  return (first > second) - (first < second);
}

/* Frames at different heights are slices, which may be stored in any order. */
static gboolean place_frames (ConiferImageFile *file, GError **error) {
  ConiferDicomImage *image = file->state;
  int count = image->shape.n_frames;
  ConiferDicomFrame *first = image->frames, *last = first + count - 1;
  double rise_mm = last->height_mm - first->height_mm;
  gboolean stacked = FALSE;
  for (int i = 1; i < count; i++)
    stacked |= fabs (first[i].height_mm - first->height_mm) > 0;
  if (stacked) {
    file->axes[2] = conifer_vec3_scale (file->axes[2], copysign (1, rise_mm));
    for (ConiferDicomFrame *frame = first; frame <= last; frame++)
      frame->height_mm *= copysign (1, rise_mm);
    qsort (first, (size_t) count, sizeof *first, compare_heights);
    double step_mm = file->spacing_mm[2] = (last->height_mm - first->height_mm) / (count - 1);
    for (int i = 0; i < count; i++) {
      ConiferVec3 due_mm = conifer_vec3_step (first->position_mm, i * step_mm, file->axes[2]);
      if (!(conifer_vec3_length (conifer_vec3_sub (first[i].position_mm, due_mm))
            <= PLACE_TOLERANCE * step_mm))
        return conifer_fail_input (error, file->path,
                                   _ ("its slices are not evenly spaced, or some are missing"));
    }
  }
  file->has_origin = isfinite (first->height_mm) && conifer_vec3_length (file->axes[2]) > 0;
  if (file->has_origin)
    file->origin_mm = first->position_mm;
  return TRUE;
}

/* PS3.3, C.8.7.5.1.3: one value is the step, and a value for each frame is its offset from the first. */
static void add_angle_increments (ConiferDicomImage *image, const Header *header) {
  static const char keyword[] = "PositionerPrimaryAngleIncrement";
  int count = image->shape.n_frames;
  g_autofree double *offsets_deg = g_new (double, count);
  gboolean listed = count > 1 && get_numbers (header, 0, keyword, offsets_deg, count) == SOUND;
  double step_deg = get_number (header, 0, keyword, 0);
  for (ConiferDicomFrame *frame = image->frames; frame < image->frames + count; frame++)
    frame->angle_deg += listed ? offsets_deg[frame->index] : frame->index * step_deg;
}

static void read_acquisition (ConiferImageFile *file, const Header *header) {
  ConiferDicomImage *image = file->state;
  /* Not PixelSpacing, which may be the size of a pixel at the sample. */
  double pitch_mm[2] = { 0 };
  if (get_numbers (header, 0, "ImagerPixelSpacing", pitch_mm, 2) != SOUND)
    get_numbers (header, 0, "ImagePlanePixelSpacing", pitch_mm, 2);
  file->pixel_mm[0] = pitch_mm[1];
  file->pixel_mm[1] = pitch_mm[0];
  /* In radiography the distance to the patient is that to the table. */
  gboolean turns = text_starts_with (header, "Modality", "XA") || text_starts_with (header, "Modality", "CT");
  double to_patient_mm = turns ? get_number (header, 0, "DistanceSourceToPatient", NAN) : NAN;
  image->source_axis_mm = get_number (header, 0, "DistanceSourceToIsocenter",
                                      get_number (header, 0, "RadiationMachineSAD", to_patient_mm));
  image->source_detector_mm =
      get_number (header, 0, "DistanceSourceToDetector", get_number (header, 0, "RTImageSID", NAN));
  image->lossy = text_starts_with (header, "LossyImageCompression", "01");
  image->not_intensity = text_starts_with (header, "PixelIntensityRelationship", "LOG")
                         || text_starts_with (header, "PixelIntensityRelationship", "DISP")
                         || get_number (header, 0, "PixelIntensityRelationshipSign", 1) < 0;
  add_angle_increments (image, header);

  g_autofree char *uid = get_text (header, "SeriesInstanceUID");
  g_autofree char *description = get_text (header, "SeriesDescription");
  file->series = description != NULL ? g_strdup_printf ("%s, %s", description, uid != NULL ? uid : "")
                                     : g_strdup (uid != NULL ? uid : "");
  file->order = get_number (header, 0, "InstanceNumber", NAN);
}

static void free_image (void *state) {
  ConiferDicomImage *image = state;
  g_clear_pointer (&image->idle, g_async_queue_unref);
  g_free (image->frames);
  g_free (image);
}

static gboolean read_header (ConiferImageFile *file, Header *header, const ConiferDicomPixels *pixels,
                             GError **error) {
  if (!pixels->present)
    return !pixels->expected
           || conifer_fail_input (error, file->path, _ ("has no integer pixel data; it may be cut short"));
  ConiferDicomImage *image = file->state = g_new0 (ConiferDicomImage, 1);
  file->free_state = free_image;
  image->module = header->module;
  if (!add_pages (file, header, pixels, error))
    return FALSE;
  if (image->shape.n_frames > 1)
    image->idle = g_async_queue_new_full ((GDestroyNotify) header->module->close);
  read_axes (file, header);
  read_frames (file, header);
  if (!check_header (header, file->path, error) || !place_frames (file, error))
    return FALSE;
  read_acquisition (file, header);
  return TRUE;
}

static gboolean open_dicom (ConiferImageFile *file, GError **error) {
  g_autofree char *cause = NULL;
  ConiferDicomPixels pixels;
  Header header = { conifer_dicom_module_get (file->path, error) };
  if (header.module == NULL)
    return FALSE;
  header.file = header.module->open (file->path, &pixels, &cause);
  if (header.file == NULL)
    return conifer_fail_input (error, file->path, _ ("is damaged, cut short or not DICOM: %s"), cause);
  gboolean done = read_header (file, &header, &pixels, error);
  header.module->close (header.file);
  return done;
}

static gboolean recognise (const guint8 *start, size_t n_bytes) {
  return n_bytes >= 132 && memcmp (start + 128, "DICM", 4) == 0;
}

const ConiferImageFormat conifer_dicom_format = {
  .name = "DICOM",
  .endings = { ".dcm", ".dicom", ".ima" },
  .recognise = recognise,
  .orders_itself = TRUE,
  .open = open_dicom,
  .decode = conifer_dicom_decode,
};
