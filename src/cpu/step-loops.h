/* Each step as a loop over part of a row of floats. */
#pragma once

#include "device/steps.h"

/* Work goes by tiles, whose surroundings are copied out so that a stencil has no edge cases. */
enum {
  CONIFER_TILE_COLUMNS = 256,
  CONIFER_TILE_ROWS = 8,
  CONIFER_TILE_PLANES = 8,
  CONIFER_NEAR_ROW = CONIFER_TILE_COLUMNS + 2 * CONIFER_STEP_RADIUS,
  CONIFER_NEAR_PLANE = CONIFER_NEAR_ROW * (CONIFER_TILE_ROWS + 2 * CONIFER_STEP_RADIUS),
  CONIFER_NEAR_ARRAY = CONIFER_NEAR_PLANE * (CONIFER_TILE_PLANES + 2 * CONIFER_STEP_RADIUS),
};

typedef struct {
  ConiferPoint first; /* its position, scalars, table and neighbourhood */
  int count;
  const float *read[CONIFER_STEP_ARRAYS];
  float *written[CONIFER_STEP_ARRAYS];
  float terms[CONIFER_STEP_SUMS][CONIFER_TILE_COLUMNS];
  float largest[CONIFER_TILE_COLUMNS];
} ConiferStepRow;

void conifer_cpu_run_step (ConiferStepKind kind, ConiferStepRow *run);
