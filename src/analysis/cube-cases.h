/* The triangles of marching cubes (Lorensen and Cline, 1987), worked out from the cube's faces. Any thread.
 *
 * Bits 0, 1 and 2 of a corner's number are its place along axes 0, 1 and 2. Edge 4 a + k runs along axis a,
 * and the bits of k are its place along the two other axes, the lower axis first. */
#pragma once

#include <glib.h>

enum { CONIFER_MOST_CUBE_TRIANGLES = 5 };

typedef struct {
  guint8 n_triangles;
  guint8 edges[CONIFER_MOST_CUBE_TRIANGLES][3]; /* anticlockwise seen from outside */
} ConiferCubeCase;

/* 256 of them, indexed by a bit for each corner that is inside. */
const ConiferCubeCase *conifer_cube_cases (void);

/* The corner at which an edge starts. */
static inline int conifer_cube_edge_start (int edge) {
  int axis = edge / 4, k = edge % 4;
  return (k & ((1 << axis) - 1)) | (k >> axis << (axis + 1));
}
