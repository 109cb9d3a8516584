/* The corrected rows of every view that a trial slice needs, kept from one trial to the next. Immutable. */
#pragma once

#include "engine/array.h"
#include "scan/dataset.h"
#include "setup/setup.h"

typedef struct {
  ConiferPreparation *preparation;
  int columns, n_views;
  ConiferRange rows; /* none, where they are too many to keep */
  float *values;
} ConiferSliceBand;

/* For a setup of one slice. The bytes are a ConiferSliceBand. */
GBytes *conifer_slice_band_find (ConiferDataset *dataset, const ConiferSetup *setup,
                                 GCancellable *cancellable, GError **error);

gboolean conifer_slice_band_holds (const ConiferSliceBand *band, ConiferRange rows);
ConiferBlock conifer_slice_band_block (const ConiferSliceBand *band);

/* Reads rows that the band lacks from the scan. */
ConiferSource conifer_slice_band_source (const ConiferSliceBand *band);
