/* Which slices and which pixels reach each other, from a survey of the volume in a few thin slabs. Any thread
 * may read it. */
#pragma once

#include "device/block.h"
#include "engine/plan.h"

enum { CONIFER_VISIBILITY_SLABS = 64 };

typedef struct {
  ConiferRange slices, rows, views;
} ConiferSlabShadow;

typedef struct {
  const ConiferPlan *plan;
  ConiferSlabShadow slabs[CONIFER_VISIBILITY_SLABS];
  int count;
} ConiferVisibility;

/* The plan outlives the survey. */
void conifer_visibility_survey (ConiferVisibility *self, const ConiferPlan *plan);

/* The slices that reach a shape of projections. */
ConiferRange conifer_visibility_slices_seen (const ConiferVisibility *self, const ConiferBlock *projections);
/* The part of a block of projections that these slices reach. */
ConiferBlock conifer_visibility_crop_to_shadow (const ConiferVisibility *self, ConiferBlock projections,
                                                ConiferRange slices);
