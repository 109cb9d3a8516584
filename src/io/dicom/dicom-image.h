/* What an open DICOM file records beyond ConiferImageFile, whose `state` this is. */
#pragma once

#include "io/dicom/dicom-module.h"
#include "io/images/image-file.h"

/* NAN stands for what the file does not say. */
typedef struct {
  int index; /* in the file */
  double slope, intercept;
  ConiferVec3 position_mm;
  double height_mm; /* of that position along the normal */
  double angle_deg; /* of the source about the patient */
} ConiferDicomFrame;

typedef struct {
  const ConiferDicomModule *module;
  ConiferDicomShape shape;
  int bits_stored, high_bit;
  gboolean is_signed;
  guint64 offset;            /* of the pixels, where they can be read without DCMTK; else 0 */
  ConiferDicomFrame *frames; /* for each page */
  GAsyncQueue *idle;         /* parsed copies of a file of many frames, whose header may be long */
  double source_axis_mm, source_detector_mm;
  gboolean lossy, not_intensity;
} ConiferDicomImage;

/* Both ways between our axes, taken as right, anterior and superior, and DICOM's left, posterior, superior.
 */
static inline ConiferVec3 conifer_dicom_turn (ConiferVec3 vector) {
  return (ConiferVec3){ 0 - vector.x, 0 - vector.y, vector.z };
}

/* The RescaleType of a volume whose lengths are pixels. */
#define CONIFER_DICOM_PER_PIXEL "1/pixel"

/* The format's `decode`. */
gboolean conifer_dicom_decode (const ConiferImageFile *file, int page, ConiferRange rows, float *pixels,
                               GError **error);
