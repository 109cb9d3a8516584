#pragma once

#include "engine/engine-private.h"

typedef enum {
  CONIFER_HOME_DEVICE,
  CONIFER_HOME_HOST,
  CONIFER_HOME_FILE,
  CONIFER_HOME_REMOTE, /* another rank; engine/mpi/ghosts.h brings what an operation needs of it to this host
                        */
} ConiferHome;

/* One share of an array. */
typedef struct {
  ConiferHome home;
  ConiferBlock block;    /* all of it; without data in a file or on another rank */
  ConiferBlock ghost;    /* of a remote part */
  ConiferDevice *device; /* which holds it or allocated it */
  int descriptor;
} ConiferPart;

struct ConiferArray {
  ConiferEngine *engine;
  ConiferSpace space;
  int size[3];
  ConiferPart *parts; /* one for each share of the plan */
  ConiferBlock whole; /* of a small array, which has no parts: floats on this host */
  gint8 *exponents;   /* half precision: see engine/scaling.h */
};

static inline gboolean conifer_array_is_small (const ConiferArray *self) {
  return self->space == CONIFER_SPACE_PIXELS || self->space == CONIFER_SPACE_VIEWS;
}

/* The whole array, or these views of it, as a shape. */
ConiferBlock conifer_array_shape (const ConiferArray *self, ConiferViews views);

/* The part of a shape that lies in a share. */
ConiferBlock conifer_array_share_of (const ConiferArray *self, int share, ConiferBlock shape);
