/* The arrays that a method, a prior and a model work in. Each declares its own, and the solver counts them
 * for the plan, allocates them as zeros and saves them. */
#pragma once

#include "engine/array.h"

/* Lists of these end with a NULL name. */
typedef struct {
  const char *name; /* of a saved array, part of the checkpoint's format */
  ConiferSpace space;
  gboolean saved; /* else it holds nothing between iterations */
} ConiferWorkArray;

enum { CONIFER_MOST_WORK = 24, CONIFER_MOST_OWN_ARRAYS = 6 };

typedef struct {
  ConiferWorkArray declared[CONIFER_MOST_WORK];
  ConiferArray *arrays[CONIFER_MOST_WORK];
  int count;
} ConiferWork;

/* Returns where those arrays will be. */
ConiferArray **conifer_work_declare (ConiferWork *self, const ConiferWorkArray *list);
gboolean conifer_work_allocate (ConiferWork *self, ConiferEngine *engine, GError **error);
void conifer_work_clear (ConiferWork *self);

/* The first array of this space that is not saved. */
ConiferArray *conifer_work_scratch (const ConiferWork *self, ConiferSpace space);
