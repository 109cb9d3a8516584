/* What a solver needs to know of data that are a blurred array, and not a scan: their scales, a first image,
 * and how well an image predicts them. Uses the engine's thread. */
#pragma once

#include "solvers/model.h"

typedef struct {
  double mean, deviation; /* of the values */
  double noise;           /* its standard deviation */
  gboolean is_signed;     /* some values lie further below zero than noise would put them */
} ConiferBlurredScales;

/* These three take one more array like the data meanwhile, and the last also a volume. */
gboolean conifer_blurred_measure (ConiferArray *data, const ConiferKernel *kernel,
                                  ConiferBlurredScales *scales, GError **error);
gboolean conifer_blurred_survey (ConiferArray *data, const ConiferKernel *kernel, ConiferSurvey *survey,
                                 GError **error);
/* Each voxel starts as the mean of the data that it reaches, but for those held out. */
gboolean conifer_blurred_start (const ConiferModel *model, const ConiferKernel *kernel, ConiferArray *image,
                                GError **error);

/* How many times a scan's iterations to spend: more on a small array, where they cost next to nothing. */
int conifer_blurred_patience (const ConiferArray *data);

/* The norm of the residual in the elements that are held out, over that of their deviations from the mean. */
double conifer_blurred_held_out_error (ConiferModel *model, ConiferArray *image, ConiferArray *scratch);
