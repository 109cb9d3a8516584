/* From stored frames to corrected line integrals.
 *
 * A preparation holds what is measured once: the mean flats and dark, the white level, the dead pixels, the
 * rings. It is not changed afterwards and may be used from several threads at once. Every call here reads
 * frames, so none belongs on the main thread. */
#pragma once

#include "prepare/framing.h"
#include "prepare/raw-scan.h"

#include <gio/gio.h>

typedef enum { CONIFER_AMOUNT_OFF, CONIFER_AMOUNT_AUTO, CONIFER_AMOUNT_GIVEN } ConiferAmountMode;

/* A setting that is `off`, `auto` or a number. */
typedef struct {
  ConiferAmountMode mode;
  double value;
} ConiferAmount;

typedef struct {
  ConiferRange columns, rows; /* as stored */
} ConiferRegion;

/* All zeros: counts, normalised by the flats or else by a measured white level, and nothing more. */
typedef struct {
  ConiferFraming framing;
  gboolean attenuation; /* the frames are line integrals already */
  double white_level;   /* the open beam's count, dark included; 0 measures it. Unused with flats */
  double flat_exposure; /* of the flats, in views' exposures; 0 counts as 1 */

  gboolean drift;           /* scale each view so that its air transmits 1 */
  ConiferRegion air_region; /* empty: find the air */
  gboolean shading;         /* take off the smooth surface that makes the air even */
  gboolean dead_pixels;
  gboolean isolated_dead_pixels; /* only those that the sample could not draw; and whole patches */
  ConiferAmount zingers;         /* the excess over the neighbours' median, as a share of the open beam */
  gboolean isolated_zingers;     /* only those that the neighbouring views lack */
  ConiferAmount rings;           /* the widest ring, in prepared pixels */
  gboolean rings_as_in_0_1;      /* which its projects' volumes and checkpoints have */
  ConiferAmount beam_hardening;  /* c in p + c p^2 */

  /* Paganin's phase retrieval. */
  double delta_over_beta; /* 0: off */
  double energy_kev;
  double propagation_mm; /* sample to detector; 0: from the cone's geometry */
} ConiferPrepareOptions;

/* What `auto` came to, and what is known of the noise. */
typedef struct {
  double white_level;     /* with flats, their mean; 0 for attenuation */
  double brightest_count; /* in a typical view; 0 with flats and for attenuation */
  ConiferRegion air_region;
  int n_dead_pixels;
  double zinger_threshold, ring_width, beam_hardening; /* 0 where off */
  gboolean beam_hardening_unknown; /* `auto` had no whole slice of an even material to go by */
  /* Photons in a prepared pixel of the open beam, from the noise: a line integral p has a variance of about
   * exp (p) / photons. 0 where the scan shows no noise. */
  double photons;
} ConiferCalibration;

typedef struct ConiferPreparation ConiferPreparation;

/* Copies raw and options. Only phase retrieval and `beam-hardening auto` need stored_geometry; without them
 * it may be NULL, and the preparation stays valid when the geometry changes. */
ConiferPreparation *conifer_preparation_new (const ConiferRawScan *raw, const ConiferPrepareOptions *options,
                                             const ConiferGeometry *stored_geometry,
                                             GCancellable *cancellable, GError **error);
ConiferPreparation *conifer_preparation_ref (ConiferPreparation *self);
void conifer_preparation_unref (ConiferPreparation *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (ConiferPreparation, conifer_preparation_unref)

const ConiferCalibration *conifer_preparation_get_calibration (const ConiferPreparation *self);
const ConiferFraming *conifer_preparation_get_framing (const ConiferPreparation *self);
/* The columns, rows and views of the prepared projections. */
void conifer_preparation_get_size (const ConiferPreparation *self, int size[3]);

typedef enum {
  CONIFER_STAGE_NORMALISED, /* "before": framed, flat, dark and logarithm only */
  CONIFER_STAGE_CORRECTED,  /* "after": what is reconstructed */
} ConiferStage;

/* Fills views.count x rows.count x columns prepared line integrals in host memory, on the CPU. One view with
 * all rows is a frame; all views with one row are a sinogram. */
gboolean conifer_preparation_read (const ConiferPreparation *self, ConiferStage stage, ConiferRange views,
                                   ConiferRange rows, float *line_integrals, GCancellable *cancellable,
                                   GError **error);
