/* Single projections and sinograms. */
#pragma once

#include "scan/dataset.h"
#include "volume/picture.h"

typedef enum {
  CONIFER_PIXELS_RAW,        /* as stored; the index counts stored views or rows; needs no settings */
  CONIFER_PIXELS_NORMALISED, /* line integrals, binned and cropped, without the optional corrections */
  CONIFER_PIXELS_CORRECTED,  /* as the solver gets them */
} ConiferPixels;

/* Neither needs the distances. Past CONIFER_PIXELS_RAW, indices count the views and rows in use. */
ConiferPicture *conifer_dataset_projection (ConiferDataset *dataset, const ConiferSettings *settings,
                                            ConiferPixels kind, int view, const ConiferMonitor *monitor,
                                            GError **error);
ConiferPicture *conifer_dataset_sinogram (ConiferDataset *dataset, const ConiferSettings *settings,
                                          ConiferPixels kind, int row, const ConiferMonitor *monitor,
                                          GError **error);
