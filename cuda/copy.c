#include "state.h"

#include <glib/gi18n-lib.h>

/* Access is one-way, from the current card, and enabling it twice is an error that means nothing. */
gboolean conifer_cuda_connect (ConiferDevice *device, ConiferDevice *other) {
  int ordinal = device->info.ordinal, peer = other->info.ordinal, possible = 0;
  if (peer == ordinal)
    return TRUE;
  cudaError_t status = cudaDeviceCanAccessPeer (&possible, ordinal, peer);
  if (status == cudaSuccess && possible)
    status = cudaDeviceEnablePeerAccess (peer, 0);
  cudaGetLastError ();
  return possible && (status == cudaSuccess || status == cudaErrorPeerAccessAlreadyEnabled);
}

static gboolean is_card (const ConiferDevice *device) {
  return device != NULL && device->info.is_gpu;
}

/* A block's planes are the rows of a pitched copy. */
typedef struct {
  char *to, *from;
  size_t to_pitch, from_pitch, width, height;
} Pitched;

static cudaError_t copy_pitched (const ConiferCopy *copy, Pitched p, cudaStream_t stream) {
  /* Between cards without peer access, the peer calls go through the driver's pinned buffers. */
  gboolean between_cards = is_card (copy->to_device) && is_card (copy->from_device)
                           && copy->to_device->info.ordinal != copy->from_device->info.ordinal;
  if (!between_cards && p.height == 1)
    return cudaMemcpyAsync (p.to, p.from, p.width, cudaMemcpyDefault, stream);
  if (!between_cards)
    return cudaMemcpy2DAsync (p.to, p.to_pitch, p.from, p.from_pitch, p.width, p.height, cudaMemcpyDefault,
                              stream);
  int to_card = copy->to_device->info.ordinal, from_card = copy->from_device->info.ordinal;
  if (p.height == 1)
    return cudaMemcpyPeerAsync (p.to, to_card, p.from, from_card, p.width, stream);
  struct cudaMemcpy3DPeerParms peer = {
    .srcPtr = { p.from, p.from_pitch, p.width, p.height },
    .srcDevice = from_card,
    .dstPtr = { p.to, p.to_pitch, p.width, p.height },
    .dstDevice = to_card,
    .extent = { p.width, p.height, 1 },
  };
  return cudaMemcpy3DPeerAsync (&peer, stream);
}

static cudaError_t copy_block (const ConiferCudaState *state, const ConiferCopy *copy, cudaStream_t stream) {
  size_t element_bytes = conifer_element_bytes (copy->to.element);
  Pitched all = {
    .to = copy->to.data,
    .from = copy->from.data,
    .to_pitch = copy->to.plane_stride * element_bytes,
    .from_pitch = copy->from.plane_stride * element_bytes,
    .width = (size_t) copy->to.width * (size_t) copy->to.rows * element_bytes,
    .height = (size_t) copy->to.planes,
  };
  if (all.to_pitch == all.width && all.from_pitch == all.width)
    return copy_pitched (copy, (Pitched){ all.to, all.from, .width = all.width * all.height, .height = 1 },
                         stream);
  if (MAX (all.to_pitch, all.from_pitch) <= state->context.properties.memPitch)
    return copy_pitched (copy, all, stream);

  cudaError_t status = cudaSuccess;
  for (size_t plane = 0; plane < all.height && status == cudaSuccess; plane++) {
    Pitched one = { all.to + plane * all.to_pitch, all.from + plane * all.from_pitch, .width = all.width,
                    .height = 1 };
    status = copy_pitched (copy, one, stream);
  }
  return status;
}

gboolean conifer_cuda_copy (ConiferDevice *device, ConiferDeviceQueue queue, const ConiferCopy *copy,
                            GError **error) {
  const ConiferCudaState *state = device->state;
  return conifer_cuda_check (copy_block (state, copy, state->queues[queue].stream), _ ("copying"), error);
}

gboolean conifer_cuda_copy_now (ConiferDevice *device, const ConiferCopy *copy, GError **error) {
  return conifer_cuda_check (copy_block (device->state, copy, cudaStreamPerThread), _ ("copying"), error)
         && conifer_cuda_check (cudaStreamSynchronize (cudaStreamPerThread), _ ("copying"), error);
}
