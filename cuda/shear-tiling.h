/* Chooses how the tensor-core kernel's blocks share their loads. Neighbouring slabs, and neighbouring views
 * of a dense scan, read nearly the same window, so a block takes the same tile of eight. Views further apart
 * share less, and a block takes more tiles of fewer. Their rays part as they go through the slabs, so a
 * forward projection goes in legs, and lines the tiles up again in the middle of each. */
#pragma once

#include "device/shear-schedule.h"
#include "shear-kernels.h"

typedef struct {
  int processors;
  size_t shared_bytes; /* that one block may have */
  bool has_teams;
} ConiferCardLimits;

#define CONIFER_MAX_LEGS 8

typedef struct {
  ConiferRange slabs, slots;
  int extent[2]; /* that the tiles must cover */
} ConiferLeg;

typedef struct {
  ConiferTensorTiling tiling;
  ConiferLeg legs[CONIFER_MAX_LEGS];
  int n_legs;
  GArray *slots; /* of ConiferSlot, in a forward projection; the caller's */
} ConiferShearTiles;

void conifer_shear_tile_for_tensor_cores (ConiferShearTiles *tiles, const ConiferShearBatch *batch,
                                          ConiferCardLimits card);
void conifer_shear_tile_for_float (ConiferShearTiles *tiles, const ConiferShearBatch *batch);
