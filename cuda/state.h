/* Everything that one logical device owns on its card. Streams, events and the FFT plan exist nowhere else,
 * so none can be used on another device. */
#pragma once

#include "context.h"
#include "device/back-end.h"

#include <cufft.h>

/* A fence older than this many marks stands for a later one on its queue, which is only more careful. */
enum { CONIFER_FENCE_RING = 32 };

typedef struct {
  cudaStream_t stream;
  cudaEvent_t events[CONIFER_FENCE_RING];
  guint64 marks;
  cudaEvent_t joint; /* with a stream of the calling program's; made when it is first needed */
} ConiferCudaQueue;

/* A kernel's parameters that are too many for its arguments. Small, and not counted against the cap. */
typedef struct {
  void *data;
  size_t bytes;
  void *on_host; /* CUDA does not promise to have read it before `uploaded` */
  cudaEvent_t uploaded;
} ConiferCudaTable;

typedef struct {
  cufftHandle plan;
  int length, pairs, pairs_wanted; /* 0 without a plan */
  void *signals, *work_area;
  ConiferCudaTable response, views;
} ConiferCudaFilter;

typedef struct {
  ConiferCudaContext context; /* first, so that its callbacks can find the rest */
  ConiferDevice *device;
  ConiferCudaQueue queues[CONIFER_N_QUEUES];
  ConiferTotals *totals; /* pinned; kernels write it directly */
  ConiferCudaTable step_table;
  ConiferCudaFilter filter;
} ConiferCudaState;

extern const ConiferBackEnd conifer_cuda_back_end;

/* Queues the upload behind the kernels that use the table's old contents. The values may then be freed. */
gboolean conifer_cuda_table_set (ConiferCudaState *state, ConiferCudaTable *table, const void *values,
                                 size_t bytes, GError **error);
void conifer_cuda_table_clear (ConiferCudaTable *table);

gboolean conifer_cuda_filter (ConiferDevice *device, const ConiferFilterCall *call, GError **error);
void conifer_cuda_filter_clear (ConiferCudaState *state);

gboolean conifer_cuda_connect (ConiferDevice *device, ConiferDevice *other);
gboolean conifer_cuda_copy (ConiferDevice *device, ConiferDeviceQueue queue, const ConiferCopy *copy,
                            GError **error);
gboolean conifer_cuda_copy_now (ConiferDevice *device, const ConiferCopy *copy, GError **error);
