/* The pictures of the projection browser, and where the rotation axis lies on them. */
#pragma once

#include "run/run.h"
#include "setup/setup.h"
#include "view/image.h"

/* In the order of the browser's buttons. */
typedef enum {
  CONIFER_BROWSE_RAW,
  CONIFER_BROWSE_CORRECTED,
  CONIFER_BROWSE_BEFORE_AFTER,
  CONIFER_BROWSE_RESIDUAL,
  CONIFER_N_BROWSE_MODES
} ConiferBrowseMode;

typedef struct {
  ConiferDataset *dataset;
  ConiferSettings *settings;
  ConiferRun *run; /* for a residual */
  ConiferBrowseMode mode;
  gboolean sinogram;
  int index;
  ConiferImage *image, *before; /* the results */
  ConiferSetup *run_setup;      /* of a residual, whose run may have other settings than the document */
} ConiferFrameRequest;

/* Blocks. */
gboolean conifer_frame_request_run (ConiferFrameRequest *request, const ConiferMonitor *monitor,
                                    GError **error);
void conifer_frame_request_free (ConiferFrameRequest *request);

/* The ends of the axis on the request's image. The setup may be NULL. FALSE where it is not known. */
gboolean conifer_frame_find_axis (const ConiferFrameRequest *request, const ConiferSettings *complete,
                                  const ConiferSetup *setup, ConiferVec2 ends[2]);
