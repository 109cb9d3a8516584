/* A scan's frames as stored, from files, from a simulation or from memory. Any thread. */
#pragma once

#include "base/monitor.h"
#include "io/scan.h"
#include "prepare/raw-scan.h"
#include "scan/simulation.h"

typedef struct ConiferFrameStore ConiferFrameStore;

/* One of the two is NULL; the other outlives the store. */
ConiferFrameStore *conifer_frame_store_new (const ConiferScan *scan, const ConiferSimulation *simulation);
ConiferFrameStore *conifer_frame_store_new_copy (const float *views, int columns, int rows, int n_views,
                                                 GError **error);
void conifer_frame_store_free (ConiferFrameStore *store);

/* Before the store is shared; see ConiferRawScan. */
void conifer_frame_store_set_room (ConiferFrameStore *store, size_t room_bytes);

const ConiferRawScan *conifer_frame_store_raw (const ConiferFrameStore *store);

/* Brings every view into memory, unless that would take more than budget_bytes. */
gboolean conifer_frame_store_load (ConiferFrameStore *store, size_t budget_bytes,
                                   const ConiferMonitor *monitor, GError **error);

/* A band of every stored view. A missing view is zeros. */
gboolean conifer_frame_store_read_views (ConiferFrameStore *store, ConiferRange views, ConiferRange rows,
                                         float *pixels, GCancellable *cancellable, GError **error);
