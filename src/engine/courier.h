/* Threads that take one finished slab of floats from a card to a sink, while its worker goes on. */
#pragma once

#include "engine/engine-private.h"

typedef struct ConiferCourier ConiferCourier;

/* Errors go to the worker. All couriers of a worker share one buffer, so only one may be under way. */
ConiferCourier *conifer_courier_new (ConiferWorker *worker, ConiferBlock slab, const ConiferSink *sink);
/* The slab must be finished. Does nothing if the worker has an error. */
void conifer_courier_start (ConiferCourier *self);
/* Waits for it, gives its error to the worker and frees it. Takes NULL. */
void conifer_courier_join (ConiferCourier *self);
