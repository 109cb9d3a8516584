/* The last answer of a pure function of a geometry. The parts of a setup each ask the same few questions, and
 * a dragged slice would feel every pass over the views. Geometries are told apart by what they hold. Any
 * thread. */
#pragma once

#include "geometry/geometry.h"

#include <pthread.h>

/* Static, and begun as { PTHREAD_MUTEX_INITIALIZER }. */
typedef struct {
  pthread_mutex_t lock;
  char *kept; /* the geometry, the arguments and the answer */
  size_t kept_bytes;
} ConiferMemo;

typedef struct {
  const ConiferGeometry *geometry;
  void *answer;
  size_t answer_bytes;
  const double *arguments; /* whatever else the answer depends on */
  size_t n_arguments;
} ConiferQuestion;

/* Fills in the answer, if this was the last question. */
gboolean conifer_memo_recall (ConiferMemo *memo, const ConiferQuestion *question);
void conifer_memo_keep (ConiferMemo *memo, const ConiferQuestion *question);
