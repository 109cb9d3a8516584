/* DCMTK's decoders trust their input. Part of the module; each returns NULL, or the cause of a refusal. */
#pragma once

#include "io/dicom/dicom-module.h"

G_BEGIN_DECLS

/* DCMTK follows the offsets of the segments without looking at the frame's length. */
const char *conifer_dicom_check_rle (const GByteArray *frame);
/* DCMTK accepts a picture that is smaller or shallower than the attributes say, and hangs on a TEM marker. */
const char *conifer_dicom_check_jpeg (const GByteArray *frame, const ConiferDicomShape *shape);
/* Through CharLS itself: the old copy of it in DCMTK aborts on damaged data. */
const char *conifer_dicom_decode_jpeg_ls (GByteArray *frame, const ConiferDicomShape *shape, void *buffer,
                                          size_t n_bytes);

G_END_DECLS
