/* A thin slab of a large problem, to try weights on. Private to this folder; uses the engine's thread. */
#pragma once

#include "solvers/method.h"

typedef struct {
  ConiferEngine *engine;                 /* NULL where the whole problem is to be used */
  ConiferArray *measured, *data, *image; /* `data` is NULL where it equals `measured` */
  /* The rows to judge by. The prior weighs more on the others, through the slices that no ray reaches. */
  ConiferRange core;
} ConiferSlab;

/* Leaves the slab empty where the problem is small, or no band of rows sees only a few slices. */
gboolean conifer_slab_init (ConiferSlab *slab, const ConiferProblem *problem, GError **error);
void conifer_slab_clear (ConiferSlab *slab);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (ConiferSlab, conifer_slab_clear)

/* About the share of a circular scan's volume that its slab is. */
double conifer_slab_share (const ConiferGrid *grid);
