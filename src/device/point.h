/* How a step is written: once, for one element, in the C that every back end compiles. It stands beside the
 * code that uses it, and engine/step.h says how to run it.
 *
 *   CONIFER_STEP (axpby, (y, x), "ur", 0, float a, b) {
 *     v->y = a->a * v->x + a->b * v->y;
 *   }
 *
 * After the name, which is unique in the program, come the arrays, a letter for each, the number of sums,
 * and any arguments. The body has this element's values in `v`, the arguments in `a`, and the point in `p`.
 * CONIFER_STENCIL also takes a radius, after the name. The letters, in the order that they must come in:
 *
 *   n        read with its neighbours; their number times the radius is at most CONIFER_STEP_HALO
 *   r, w, u  read, written, or updated (both), in any order
 *   b, s     beside projections, an array over the pixels or the views: broadcast to every element that
 *            shares the pixel or the view, or given the sum of what those elements write
 *
 * Values are true floats, whatever the storage. In half precision a step runs twice, first only to find the
 * range of what it writes, so it must have no other effect. Loops over neighbours need constant bounds.
 * OpenCL compiles it too, so it has no doubles, and no tables outside its functions.
 *
 * Where a voxel sums over the eight cells of 2 x 2 x 2 voxels that it is a corner of, CONIFER_CELL_STENCIL
 * works each cell out once. It takes no radius. CONIFER_CELL (name) { ... } then returns what the cell whose
 * first voxel is `p` gives its corners, from the neighbours -1 to 2, and the body finds the sums in `p`. */
#pragma once

#include "base/portable.h"

#include <math.h>

enum {
  CONIFER_STEP_ARRAYS = 8,
  CONIFER_STEP_ARGUMENTS = 25, /* floats or ints */
  CONIFER_STEP_SUMS = 4,
  CONIFER_STEP_RADIUS = 2,
  CONIFER_STEP_HALO = 4,
};

typedef struct {
  float own[2][2][2]; /* by the corner's plane, row and column */
  float common;       /* to each of them */
} ConiferCellShares;

typedef struct {
  float value[CONIFER_STEP_ARRAYS];         /* what `v` names */
  float sum[CONIFER_STEP_SUMS];             /* set: this element's terms, which are added up in double */
  float own_shares, common_shares;          /* from its cells */
  int column, row, plane;                   /* in the whole array; a plane is a slice or a view */
  int columns, rows, planes;                /* of the whole array */
  CONIFER_LOCAL const float *neighbourhood; /* these four are for conifer_near () */
  int row_stride, plane_stride, array_stride;
} ConiferPoint;

/* A neighbour, within the radius, of a value marked n: conifer_near (p, &v->x, -1, 0, 0). Beyond a face the
 * outermost element repeats. In projections only the neighbours in the same row may be used. */
CONIFER_PORTABLE float conifer_near (const ConiferPoint *p, const float *value, int columns, int rows,
                                     int planes) {
  return p->neighbourhood[(int) (value - p->value) * p->array_stride + planes * p->plane_stride
                          + rows * p->row_stride + columns];
}

CONIFER_PORTABLE float conifer_at_least (float value, float least) {
  return value > least ? value : least;
}

#define CONIFER_UNWRAP(...) __VA_ARGS__

#define CONIFER_STEP_TYPES(name, arrays, ...)                                                                \
  typedef struct __attribute__ ((may_alias)) {                                                               \
    float CONIFER_UNWRAP arrays;                                                                             \
  } name##_values;                                                                                           \
  typedef struct __attribute__ ((may_alias)) {                                                               \
    __VA_ARGS__;                                                                                             \
    int terminator;                                                                                          \
  } name##_arguments;

#define CONIFER_STEP_BODY(name)                                                                              \
  CONIFER_PORTABLE void name##_body (ConiferPoint *p, name##_values *v, const name##_arguments *a)
#define CONIFER_CELL(name)                                                                                   \
  CONIFER_PORTABLE ConiferCellShares name##_cell (const ConiferPoint *p, const name##_values *v,             \
                                                  const name##_arguments *a)

#define CONIFER_STEP_AT(name, point, arguments)                                                              \
  name##_body (point, (name##_values *) (point)->value, (const name##_arguments *) (arguments))
#define CONIFER_CELL_AT(name, point, arguments)                                                              \
  name##_cell (point, (const name##_values *) (point)->value, (const name##_arguments *) (arguments))

/* Each back end defines CONIFER_STEP_KERNEL, to make its loop or kernel around CONIFER_STEP_AT, and likewise
 * CONIFER_CELL_KERNEL, whose result it is given as `cells`. */
#define CONIFER_STENCIL(name, radius, arrays, access, sums, ...)                                             \
  CONIFER_STEP_TYPES (name, arrays, __VA_ARGS__)                                                             \
  CONIFER_STEP_BODY (name);                                                                                  \
  CONIFER_STEP_KERNEL (name, radius, CONIFER_NO_CELLS, arrays, access, sums, __VA_ARGS__)                    \
  CONIFER_STEP_BODY (name)

#define CONIFER_CELL_STENCIL(name, arrays, access, sums, ...)                                                \
  CONIFER_STEP_TYPES (name, arrays, __VA_ARGS__)                                                             \
  CONIFER_STEP_BODY (name);                                                                                  \
  CONIFER_CELL (name);                                                                                       \
  CONIFER_CELL_KERNEL (name)                                                                                 \
  CONIFER_STEP_KERNEL (name, 2, name##_cells, arrays, access, sums, __VA_ARGS__)                             \
  CONIFER_STEP_BODY (name)

#define CONIFER_STEP(name, ...) CONIFER_STENCIL (name, 0, __VA_ARGS__)
