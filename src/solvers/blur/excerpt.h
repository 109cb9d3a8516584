/* The engine's view of a blurred array, and a part of a large one to try weights on. */
#pragma once

#include "solvers/slab.h"

/* To plan with: a "scan" whose views are the planes of data of this size, and the grid that the kernel
 * reaches from them. The plan's needs must say that it only convolves. Any thread. */
ConiferGeometry *conifer_blurred_geometry_new (const int size[3], const ConiferKernel *kernel,
                                               ConiferGrid *grid);

/* Takes the box that varies most. Leaves the slab empty where the problem is small. Uses the engine's thread.
 */
gboolean conifer_excerpt_init (ConiferSlab *slab, const ConiferProblem *problem, GError **error);
