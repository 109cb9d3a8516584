/* Copies, on this host, of the pieces of other ranks' parts that the next task will read. All ranks call it
 * together, between tasks. Each works out every rank's needs from the plan, so nothing is ever requested. */
#pragma once

#include "engine/array-private.h"

/* The elements that a share will read. All such shapes have one plane_step. */
typedef ConiferBlock (*ConiferNeedFunc) (int share, const void *data);

/* Errors are kept in the engine. */
void conifer_ghosts_exchange (ConiferArray *array, ConiferNeedFunc need, const void *data);
void conifer_ghosts_clear (ConiferArray *array);
