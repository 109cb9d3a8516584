/* Threads that take one finished slab of floats from a card to a sink, while its worker goes on. */
#pragma once

#include "engine/engine-private.h"

typedef struct ConiferSlabWriter ConiferSlabWriter;

/* Errors go to the worker. All writers of a worker share one buffer, so only one may be under way. */
ConiferSlabWriter *conifer_slab_writer_new (ConiferWorker *worker, ConiferBlock slab,
                                            const ConiferSink *sink);
/* The slab must be finished. Does nothing if the worker has an error. */
void conifer_slab_writer_start (ConiferSlabWriter *self);
/* Waits for it, gives its error to the worker and frees it. Takes NULL. */
void conifer_slab_writer_join (ConiferSlabWriter *self);
