/* What the parts of a preparation share. Views and rows are prepared ones unless they are called stored. */
#pragma once

#include "device/correction.h"
#include "prepare/preparation.h"
#include "prepare/survey/tile-survey.h"

/* One way to treat the frames. It owns nothing. */
typedef struct {
  const float *dark; /* a stored frame, or NULL */
  const ConiferExposure *exposures;
  const float *rings; /* a prepared frame, or NULL */
  float zinger_threshold, beam_hardening;
  float isolated_threshold; /* the same for zingers that the neighbouring views must lack */
  float phase_length[2];    /* in columns and in rows; 0: off */
  ConiferFlattening flattening;
} ConiferRecipe;

struct ConiferPreparation {
  ConiferRawScan raw;
  ConiferPrepareOptions options; /* its framing's skipped views are a copy */
  ConiferFrameMap map;
  int n_views;
  int *stored_views;

  int n_flats;  /* means of the flats that were taken together */
  float *flats; /* stored frames, less the dark */
  float open_beam, mean_dark;
  float *dark, *marked_dark; /* the second has NaN at dead pixels */
  ConiferExposure *exposures, *steadied_exposures;
  float *shading, *rings; /* prepared frames; the second includes the first */

  ConiferTileSurvey survey;
  ConiferRecipe recipes[2]; /* by ConiferStage */
  ConiferCalibration calibration;
};

static inline size_t conifer_preparation_stored_pixels (const ConiferPreparation *self) {
  return (size_t) self->raw.columns * (size_t) self->raw.rows;
}

/* Its mean count above the dark. */
static inline float conifer_preparation_open_beam (const ConiferPreparation *self) {
  double exposure = self->options.flat_exposure > 0 ? self->options.flat_exposure : 1;
  return self->n_flats > 0 ? (float) ((self->calibration.white_level - self->mean_dark) / exposure)
                           : self->open_beam;
}

/* Gives one of `take` and `each`, which are told places in the list of views. */
typedef struct {
  const int *views; /* NULL: from the first on */
  int n_views;
  ConiferRange rows;
  void (*take) (const float *frames, int first, int count, void *data); /* a batch at a time, in order */
  void *data;
  void (*each) (const float *frame, int place, void *data); /* on all cores, in no order */
} ConiferFramePass;

/* Passes over line integrals in batches. */
gboolean conifer_preparation_pass (const ConiferPreparation *self, const ConiferRecipe *recipe,
                                   const ConiferFramePass *pass, GCancellable *cancellable, GError **error);
/* Passes over stored rows as signals (see device/correction.h), with NaN left in. */
gboolean conifer_preparation_pass_signals (const ConiferPreparation *self, const ConiferFramePass *pass,
                                           GCancellable *cancellable, GError **error);

/* The steps of conifer_preparation_new (), in order. Each leaves its result in the corrected stage's recipe
 * and in the calibration. */
gboolean conifer_average_flats (ConiferPreparation *self, GCancellable *cancellable, GError **error);
/* Where it finds any, the raw scan changes, and must be normalised again. */
gboolean conifer_bridge_dead_patches (ConiferPreparation *self, GCancellable *cancellable, GError **error);
gboolean conifer_mark_dead_pixels (ConiferPreparation *self, GCancellable *cancellable, GError **error);
gboolean conifer_measure_drift (ConiferPreparation *self, GCancellable *cancellable, GError **error);
gboolean conifer_measure_shading (ConiferPreparation *self, GCancellable *cancellable, GError **error);
gboolean conifer_measure_rings (ConiferPreparation *self, GCancellable *cancellable, GError **error);
gboolean conifer_measure_beam_hardening (ConiferPreparation *self, const ConiferGeometry *geometry,
                                         GCancellable *cancellable, GError **error);
