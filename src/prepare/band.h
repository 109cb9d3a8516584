/* What it takes to prepare a band of rows, on any device. Private to this folder. */
#pragma once

#include "device/correction-phase.h"
#include "prepare/preparation-private.h"

typedef struct {
  ConiferRange rows;
  ConiferRange corrected_rows; /* with phase retrieval's margin */
  ConiferRange curved_rows;    /* and with those that flattening draws on */
  ConiferRange stored_rows;    /* with the margin for mending */
  size_t frame_floats;         /* of one view's stored rows */
  size_t table_floats;         /* the dark, the flats and the rings */
  size_t staged_floats;        /* for each view: its exposure, its repair counts and its frame */
  size_t unfiltered_floats;    /* for each view, ahead of phase retrieval; else 0 */
  size_t view_bytes;           /* the most that each view of a batch takes, if staged twice over */
  ConiferPhaseRetrieval phase; /* without its blocks */
} ConiferBand;

ConiferBand conifer_band_of_rows (const ConiferPreparation *self, const ConiferRecipe *recipe,
                                  ConiferRange rows);
/* For the first pass alone. */
ConiferBand conifer_band_of_stored_rows (const ConiferPreparation *self, const ConiferRecipe *recipe,
                                         ConiferRange stored_rows);

/* Packs table_floats into host memory. */
void conifer_band_pack_tables (const ConiferBand *band, const ConiferPreparation *self,
                               const ConiferRecipe *recipe, float *tables);

/* Reads views into count x staged_floats of host memory. */
gboolean conifer_band_stage (const ConiferBand *band, const ConiferPreparation *self,
                             const ConiferRecipe *recipe, const int *views, int count, float *staged,
                             GCancellable *cancellable, GError **error);

/* Where the repair counts of `count` views start in what was staged; each view has corrected_rows.count. */
static inline size_t conifer_band_counts_offset (int count) {
  return (size_t) count * sizeof (ConiferExposure) / sizeof (float);
}

/* In the memory of the device that will run the calls. */
typedef struct {
  const float *tables;
  float *staged, *unfiltered;
} ConiferBandMemory;

/* The calls that write the output, whose rows are the band's. Returns whether `phase` is to be run too. */
gboolean conifer_band_describe (const ConiferBand *band, const ConiferPreparation *self,
                                const ConiferRecipe *recipe, const ConiferBandMemory *memory,
                                const ConiferBlock *output, ConiferCorrection *correction,
                                ConiferPhaseRetrieval *phase);
