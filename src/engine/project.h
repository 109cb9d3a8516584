/* What the ways of applying H and its transpose share. */
#pragma once

#include "engine/operation.h"

typedef struct {
  ConiferArray *volume, *projections;
  ConiferViews views;
  float gain, keep;
} ConiferProjectionTerms;

/* The most that an output element can gain from inputs of magnitude 1; for the two transposes, from one view.
 */
double conifer_projection_norm (const ConiferPlan *plan, ConiferDirection direction);

/* Forward projection of resident slabs on several devices, when the plan suits it. Returns FALSE, having done
 * nothing, when it does not. */
gboolean conifer_project_by_slabs (const ConiferProjectionTerms *terms);
