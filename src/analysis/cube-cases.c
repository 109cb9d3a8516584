#include "analysis/cube-cases.h"

static int edge_between (int a, int b) {
  int edge = 4 * __builtin_ctz ((unsigned) (a ^ b));
  while (conifer_cube_edge_start (edge) != (a & b))
    edge++;
  return edge;
}

/* On each face the outline runs from where a walk round the face enters the material to where it next leaves.
 * That depends on the face alone, so the two cubes that share it agree, and the surface closes. */
static void trace_faces (int inside, int next[12], int faces[12]) {
  for (int face = 0; face < 6; face++) {
    int axis = face / 2, side = face % 2, u = 1 << (axis + 2 - side) % 3, v = 1 << (axis + 1 + side) % 3;
    const int corners[4] = { side << axis, side << axis | u, side << axis | u | v, side << axis | v };
    for (int i = 0; i < 4; i++) {
      int entry = edge_between (corners[i], corners[(i + 1) % 4]), j = i + 1;
      faces[entry] |= 1 << face;
      if (inside >> corners[i] & 1 || !(inside >> corners[j % 4] & 1))
        continue;
      while (inside >> corners[(j + 1) % 4] & 1)
        j++;
      next[entry] = edge_between (corners[j % 4], corners[(j + 1) % 4]);
    }
  }
}

/* A diagonal that lay in a face could meet the neighbour's, and four triangles would share it. */
static gboolean fan_stays_inside (const int *loop, int length, int hub, const int faces[12]) {
  for (int i = 2; i < length - 1; i++)
    if (faces[loop[hub]] & faces[loop[(hub + i) % length]])
      return FALSE;
  return TRUE;
}

static ConiferCubeCase work_out (int inside) {
  ConiferCubeCase result = { 0 };
  int next[12], faces[12] = { 0 };
  memset (next, -1, sizeof next);
  trace_faces (inside, next, faces);
  for (int start = 0; start < 12; start++) {
    int loop[12], length = 0, hub = 0;
    for (int edge = start; next[edge] >= 0;) {
      loop[length++] = edge;
      edge = next[edge];
      next[loop[length - 1]] = -1;
    }
    while (hub + 1 < length && !fan_stays_inside (loop, length, hub, faces))
      hub++;
    for (int i = 1; i + 1 < length; i++) {
      guint8 *edges = result.edges[result.n_triangles++];
      edges[0] = (guint8) loop[hub];
      edges[1] = (guint8) loop[(hub + i) % length];
      edges[2] = (guint8) loop[(hub + i + 1) % length];
    }
  }
  return result;
}

const ConiferCubeCase *conifer_cube_cases (void) {
  static ConiferCubeCase cases[256];
  static gsize ready;
  if (g_once_init_enter (&ready)) {
    for (int inside = 0; inside < 256; inside++)
      cases[inside] = work_out (inside);
    g_once_init_leave (&ready, TRUE);
  }
  return cases;
}
