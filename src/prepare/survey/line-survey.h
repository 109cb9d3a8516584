/* The mean of each stored column and row, in a few bands of a few frames: enough to tell what the values are,
 * which files are flats, and which lines of the detector are blind. It needs no calibration. */
#pragma once

#include "prepare/preparation.h"

enum { CONIFER_LINE_BANDS = 8, CONIFER_LINE_FRAMES = 12 };

/* A cell is one band of one frame. */
typedef struct {
  int lines, bands, n_frames;
  float *means; /* by frame, then band, then line; pixels that are not finite count as 0 */
} ConiferLineMeans;

typedef struct {
  ConiferRegion region;
  ConiferLineMeans views[2], flats[2], darks[2]; /* of columns, of rows */
  double unlit_share;                            /* of the views' pixels: not finite, or not above the dark */
  double negative_share; /* of them, that are integers well below 0, but not at the least, as flags are */
} ConiferLineSurvey;

/* Of views spread over those that the framing keeps, within its crop; of every flat, and of a few darks. */
gboolean conifer_line_survey_take (ConiferLineSurvey *self, const ConiferRawScan *raw,
                                   const ConiferFraming *framing, GCancellable *cancellable, GError **error);
void conifer_line_survey_clear (ConiferLineSurvey *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (ConiferLineSurvey, conifer_line_survey_clear)

/* Over some lines of one frame, or of every frame where that is negative. 0 without frames. */
float conifer_line_means_quantile (const ConiferLineMeans *self, int frame, ConiferRange lines, double share);
/* Of one band's line over the frames; 0 without frames. */
float conifer_line_means_average (const ConiferLineMeans *self, int band, int line);

/* How much brighter the middle of the views is than their sides: above 0 where the sample is bright. */
double conifer_line_survey_relief (const ConiferLineSurvey *self);
/* The same, without the corners. */
double conifer_line_survey_inner_relief (const ConiferLineSurvey *self);
/* Of views that hold line integrals: 1, or their span where they must have been multiplied by a factor. */
float conifer_line_survey_unit (const ConiferLineSurvey *self);
/* Marks the flats that are blank, or have a shadow that the others lack. Returns how many. */
int conifer_line_survey_find_false_flats (const ConiferLineSurvey *self, guint8 *marks);
/* Whether the flats show differences between the pixels that the views do not, which are corrected already.
 */
gboolean conifer_line_survey_lacks_flats_pattern (const ConiferLineSurvey *self);
/* The stored row with most of the sample in it. */
int conifer_line_survey_busiest_row (const ConiferLineSurvey *self);
