/* The steps that belong to no method. engine/array.h says what they do. */
#include "engine/step.h"

CONIFER_STEP (fill, (y), "w", 0, float value) {
  v->y = a->value;
}

CONIFER_STEP (copy, (y, x), "wr", 0, float gain) {
  v->y = a->gain * v->x;
}

CONIFER_STEP (add, (y, x), "ur", 0, float gain) {
  v->y += a->gain * v->x;
}

CONIFER_STEP (axpby, (y, x), "ur", 0, float a, b) {
  v->y = a->a * v->x + a->b * v->y;
}

CONIFER_STEP (scale, (y), "u", 0, float factor) {
  v->y *= a->factor;
}

CONIFER_STEP (scale_rows, (y, factor), "ub", 0, ) {
  v->y *= v->factor;
}

CONIFER_STEP (dot, (x, y), "rr", 1, ) {
  p->sum[0] = v->x * v->y;
}

CONIFER_STEP (moments, (x), "r", 2, ) {
  p->sum[0] = v->x;
  p->sum[1] = v->x * v->x;
}

CONIFER_STENCIL (wide_laplacian, 2, (x, y), "nw", 1, ) {
  const float *x = &v->x;
  v->y = conifer_near (p, x, -2, 0, 0) + conifer_near (p, x, 2, 0, 0) + conifer_near (p, x, 0, -2, 0)
         + conifer_near (p, x, 0, 2, 0) + conifer_near (p, x, 0, 0, -2) + conifer_near (p, x, 0, 0, 2)
         - 6 * *x;
  p->sum[0] = v->x * v->y;
}

CONIFER_STEP (add_broadcast, (y, small), "ub", 0, float gain) {
  v->y += a->gain * v->small;
}

CONIFER_STEP (add_sums, (x, small), "rs", 0, float gain) {
  v->small = a->gain * v->x;
}

#ifndef CONIFER_STEPS_ONLY
void conifer_array_fill (ConiferArray *y, float value) {
  CONIFER_APPLY (fill, .y = y, .value = value);
}

void conifer_array_scale (ConiferArray *y, float factor) {
  CONIFER_APPLY (scale, .y = y, .factor = factor);
}

void conifer_array_axpby (ConiferArray *y, float a, ConiferArray *x, float b) {
  if (b == 0)
    CONIFER_APPLY (copy, .y = y, .x = x, .gain = a);
  else
    CONIFER_APPLY (axpby, .y = y, .x = x, .a = a, .b = b);
}

double conifer_array_dot (ConiferArray *x, ConiferArray *y) {
  return CONIFER_SUM (dot, .x = x, .y = y);
}

ConiferMoments conifer_array_moments (ConiferArray *x, ConiferViews views) {
  ConiferTotals totals = CONIFER_REDUCE (moments, .x = x, .views = views);
  return (ConiferMoments){ totals.sum[0], totals.sum[1] };
}

void conifer_array_wide_laplacian (ConiferArray *y, ConiferArray *x, double *dot) {
  if (dot != NULL)
    *dot = CONIFER_SUM (wide_laplacian, .x = x, .y = y);
  else
    CONIFER_APPLY (wide_laplacian, .x = x, .y = y);
}

void conifer_array_add (ConiferArray *y, float gain, ConiferArray *x, ConiferViews views) {
  if (conifer_array_get_space (y) == conifer_array_get_space (x))
    CONIFER_APPLY (add, .y = y, .x = x, .gain = gain, .views = views);
  else if (conifer_array_get_space (y) == CONIFER_SPACE_PROJECTIONS)
    CONIFER_APPLY (add_broadcast, .y = y, .small = x, .gain = gain, .views = views);
  else
    CONIFER_APPLY (add_sums, .small = y, .x = x, .gain = gain, .views = views);
}
#endif
