/* The ray pair on a GPU: the input passes through a texture, in batches of planes that fit the scratch.
 * The pairs of device/resampling.h share its tables. */
#include "base/rounding.h"
#include "context.h"
#include "device/ray-views.h"
#include "ray-kernels.h"
#include "throttle.h"

#include <glib/gi18n-lib.h>

typedef struct {
  ConiferProjector base;
  ConiferCudaContext *context;
  ConiferProjectorKind kind;
  ConiferBeam beam;
  float voxel_mm;
  ConiferRayFan *fans; /* both tables are on the device */
  ConiferRayCamera *cameras;
  size_t texture_budget_bytes;
  ConiferRayTexture slices, views; /* kept between calls while both fit */
  ConiferCudaThrottle throttle;
  GCancellable *cancellable; /* of the current call */
} RayProjector;

static size_t texture_bytes (const ConiferRayTexture *texture) {
  return (size_t) texture->width * (size_t) texture->rows * (size_t) texture->planes * sizeof (float);
}

static void drop_texture (RayProjector *self, ConiferRayTexture *texture) {
  if (texture->array != NULL) {
    cudaStreamSynchronize (self->context->stream);
    if (texture->texture != 0)
      cudaDestroyTextureObject (texture->texture);
    if (texture->surface != 0)
      cudaDestroySurfaceObject (texture->surface);
    cudaFreeArray (texture->array);
  }
  self->context->unreserve (self->context, texture_bytes (texture));
  *texture = (ConiferRayTexture){ 0 };
}

static cudaError_t create_texture (ConiferRayTexture *texture) {
  struct cudaChannelFormatDesc format = { .x = 32, .f = cudaChannelFormatKindFloat };
  struct cudaExtent extent = { (size_t) texture->width, (size_t) texture->rows, (size_t) texture->planes };
  cudaError_t status =
      cudaMalloc3DArray (&texture->array, &format, extent,
                         cudaArraySurfaceLoadStore | (texture->layered ? cudaArrayLayered : 0));
  struct cudaResourceDesc resource = { .resType = cudaResourceTypeArray, .res.array.array = texture->array };
  struct cudaTextureDesc sampling = {
    .addressMode = { cudaAddressModeBorder, cudaAddressModeBorder, cudaAddressModeBorder },
    .filterMode = cudaFilterModeLinear,
    .readMode = cudaReadModeElementType,
  };
  if (status == cudaSuccess)
    status = cudaCreateTextureObject (&texture->texture, &resource, &sampling, NULL);
  if (status == cudaSuccess)
    status = cudaCreateSurfaceObject (&texture->surface, &resource);
  return status;
}

/* The shape that takes the input in the fewest batches, all about equal. */
static ConiferRayTexture texture_shape (const RayProjector *self, const ConiferBlock *input,
                                        gboolean layered) {
  const struct cudaDeviceProp *card = &self->context->properties;
  ConiferRayTexture shape = {
    .width = input->width, .rows = MAX (input->rows, 1), .planes = 1, .layered = layered
  };
  size_t limit = (size_t) (layered ? card->maxTexture2DLayered[2] : card->maxTexture3D[2]);
  int most = (int) CLAMP (self->texture_budget_bytes / texture_bytes (&shape), 1, limit);
  int planes = MAX (input->planes, 1), batches = CONIFER_DIVIDE_UP (planes, most);
  shape.planes = CONIFER_DIVIDE_UP (planes, batches);
  return shape;
}

static const ConiferRayTexture *texture_for (RayProjector *self, const ConiferBlock *input, gboolean layered,
                                             GError **error) {
  ConiferRayTexture *texture = layered ? &self->views : &self->slices;
  ConiferRayTexture *other = layered ? &self->slices : &self->views;
  ConiferRayTexture shape = texture_shape (self, input, layered);
  if (texture->width == shape.width && texture->rows >= shape.rows && texture->planes >= shape.planes)
    return texture;
  drop_texture (self, texture);
  if (texture_bytes (other) + texture_bytes (&shape) > self->texture_budget_bytes)
    drop_texture (self, other);
  if (!self->context->reserve (self->context, texture_bytes (&shape), error))
    return NULL;
  *texture = shape;
  if (conifer_cuda_check (create_texture (texture), _ ("making the ray projector's texture"), error))
    return texture;
  drop_texture (self, texture);
  return NULL;
}

static ConiferBlock batch_of (const ConiferBlock *block, int first, int most) {
  ConiferBlock batch = *block;
  batch.data = (char *) block->data
               + conifer_block_offset (block, 0, 0, first) * conifer_element_bytes (block->element);
  batch.planes = MIN (most, block->planes - first);
  return batch;
}

/* A failure here stays in cudaGetLastError (), where the launcher finds it. */
static int may_go_on (void *data) {
  RayProjector *self = data;
  return conifer_cuda_throttle_step (&self->throttle, self->context->stream) == cudaSuccess
         && !g_cancellable_is_cancelled (self->cancellable);
}

static cudaError_t apply_batch (RayProjector *self, const ConiferProjection *call,
                                const ConiferRayTexture *texture, int first) {
  gboolean forward = call->direction == CONIFER_PROJECT;
  ConiferRayLaunch launch = {
    .stream = self->context->stream,
    .multiprocessors = self->context->properties.multiProcessorCount,
    .texture = texture->texture,
    .volume = call->volume,
    .projections = call->projections,
    .scale = call->gain * (forward ? self->voxel_mm : 1),
    .keep = first == 0 ? call->keep : 1,
    .may_go_on = may_go_on,
    .data = self,
  };
  ConiferBlock *input = forward ? &launch.volume : &launch.projections;
  *input = batch_of (input, first, texture->planes);
  input->first_plane += forward ? first : first * input->plane_step;
  cudaError_t status = conifer_ray_fill_texture (texture, input, launch.stream);
  if (status != cudaSuccess)
    return status;
  if (forward)
    return conifer_ray_project (&launch, self->fans, conifer_ray_box_of (input));
  return conifer_ray_backproject (&launch, self->cameras,
                                  conifer_ray_weighting (self->beam, call->direction));
}

static gboolean apply (ConiferProjector *projector, const ConiferProjection *call, GError **error) {
  RayProjector *self = (RayProjector *) projector;
  gboolean forward = call->direction == CONIFER_PROJECT;
  const ConiferBlock *input = forward ? &call->volume : &call->projections;
  const ConiferRayTexture *texture = texture_for (self, input, !forward, error);
  if (texture == NULL)
    return FALSE;
  self->cancellable = call->cancellable;
  /* An empty input still takes one batch, which applies `keep`. */
  for (int first = 0; first < MAX (input->planes, 1); first += texture->planes)
    if (!conifer_cuda_check (apply_batch (self, call, texture, first), _ ("running the ray projector"), error)
        || g_cancellable_set_error_if_cancelled (call->cancellable, error))
      return FALSE;
  return TRUE;
}

static gboolean apply_matched (ConiferProjector *projector, const ConiferProjection *call, GError **error) {
  RayProjector *self = (RayProjector *) projector;
  ConiferRayLaunch launch = {
    .stream = self->context->stream,
    .multiprocessors = self->context->properties.multiProcessorCount,
    .volume = call->volume,
    .projections = call->projections,
    .scale = conifer_resampling_scale (call, self->voxel_mm),
    .keep = call->keep,
    .may_go_on = may_go_on,
    .data = self,
  };
  self->cancellable = call->cancellable;
  return conifer_cuda_check (conifer_ray_resample (&launch, conifer_resampling_kernel (self->kind),
                                                   call->direction, self->fans, self->cameras),
                             _ ("running the ray projector"), error)
         && !g_cancellable_set_error_if_cancelled (call->cancellable, error);
}

static void free_projector (ConiferProjector *projector) {
  RayProjector *self = (RayProjector *) projector;
  drop_texture (self, &self->slices);
  drop_texture (self, &self->views);
  conifer_cuda_throttle_clear (&self->throttle);
  if (self->fans != NULL)
    self->context->release (self->context, self->fans);
  if (self->cameras != NULL)
    self->context->release (self->context, self->cameras);
  g_free (self);
}

static void *upload_table (ConiferCudaContext *context, const void *table, size_t bytes, GError **error) {
  void *copy = context->allocate (context, bytes, error);
  if (copy == NULL)
    return NULL;
  cudaError_t status = cudaMemcpyAsync (copy, table, bytes, cudaMemcpyHostToDevice, context->stream);
  if (status == cudaSuccess)
    status = cudaStreamSynchronize (context->stream);
  if (conifer_cuda_check (status, _ ("sending the geometry to the GPU"), error))
    return copy;
  context->release (context, copy);
  return NULL;
}

ConiferProjector *conifer_cuda_ray_new (ConiferCudaContext *context, const ConiferProjectorInfo *info,
                                        GError **error) {
  g_autofree ConiferRayFan *fans = conifer_ray_fans_new (info->geometry, &info->grid);
  g_autofree ConiferRayCamera *cameras = conifer_ray_cameras_new (info->geometry, &info->grid);
  size_t views = (size_t) info->geometry->n_views, table_bytes = views * (sizeof *fans + sizeof *cameras);
  RayProjector *self = g_new (RayProjector, 1);
  *self = (RayProjector){
    .base = { .apply = apply, .free = free_projector, .form = "ray-texture" },
    .context = context,
    .kind = info->kind,
    .beam = info->geometry->beam,
    .voxel_mm = (float) info->grid.voxel_mm,
    .fans = upload_table (context, fans, views * sizeof *fans, error),
    .texture_budget_bytes = info->scratch_bytes - MIN (table_bytes, info->scratch_bytes),
  };
  if (info->kind != CONIFER_PROJECTOR_RAY) {
    self->base.apply = apply_matched;
    self->base.form = conifer_resampling_form (info->kind);
  }
  if (self->fans != NULL)
    self->cameras = upload_table (context, cameras, views * sizeof *cameras, error);
  if (self->cameras != NULL)
    return &self->base;
  free_projector (&self->base);
  return NULL;
}
