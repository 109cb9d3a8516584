#include "state.h"
#include "wait.h"

#include <glib/gi18n-lib.h>
#include <string.h>

static cudaError_t grow (ConiferCudaTable *table, size_t bytes, cudaStream_t stream) {
  cudaError_t status = conifer_cuda_wait_for_stream (stream);
  conifer_cuda_table_clear (table);
  table->on_host = g_try_malloc (bytes);
  if (status == cudaSuccess)
    status = table->on_host != NULL ? cudaMalloc (&table->data, bytes) : cudaErrorMemoryAllocation;
  if (status == cudaSuccess)
    status = cudaEventCreateWithFlags (&table->uploaded, cudaEventBlockingSync | cudaEventDisableTiming);
  table->bytes = status == cudaSuccess ? bytes : 0;
  return status;
}

gboolean conifer_cuda_table_set (ConiferCudaState *state, ConiferCudaTable *table, const void *values,
                                 size_t bytes, GError **error) {
  cudaStream_t stream = state->context.stream;
  cudaError_t status =
      bytes > table->bytes ? grow (table, bytes, stream) : conifer_cuda_wait_for_event (table->uploaded);
  if (status == cudaSuccess)
    status = cudaMemcpyAsync (table->data, memcpy (table->on_host, values, bytes), bytes,
                              cudaMemcpyHostToDevice, stream);
  if (status == cudaSuccess)
    status = cudaEventRecord (table->uploaded, stream);
  return conifer_cuda_check (status, _ ("copying"), error);
}

void conifer_cuda_table_clear (ConiferCudaTable *table) {
  if (table->data != NULL)
    cudaFree (table->data);
  if (table->uploaded != NULL)
    cudaEventDestroy (table->uploaded);
  g_free (table->on_host);
  *table = (ConiferCudaTable){ 0 };
}
