/* The ray pair. It takes no scratch memory. */
#include "device/ray-views.h"
#include "opencl/launch.h"

/* Against the shear. */
#define SLOWDOWN 8

typedef struct {
  ConiferProjector parent;
  ConiferClState *state;
  ConiferBeam beam;
  float voxel_mm;
  ConiferClTable fans, cameras;
  ConiferClThrottle throttle;
} RayProjector;

static ConiferBlock planes_of (ConiferBlock block, int first, int count) {
  block.data = (char *) block.data
               + conifer_block_offset (&block, 0, 0, first) * conifer_element_bytes (block.element);
  block.first_plane += first * MAX (block.plane_step, 1);
  block.planes = MIN (count, block.planes - first);
  return block;
}

/* Each piece makes some planes of the output. */
static gboolean apply (ConiferProjector *projector, const ConiferProjection *call, GError **error) {
  RayProjector *self = (RayProjector *) projector;
  gboolean forward = call->direction == CONIFER_PROJECT;
  const ConiferBlock *volume = &call->volume, *output = forward ? &call->projections : volume;
  ConiferClRays rays = { *volume,
                         call->projections,
                         conifer_ray_box_of (volume),
                         conifer_ray_weighting (self->beam, call->direction),
                         call->gain * (forward ? self->voxel_mm : 1),
                         call->keep };
  ConiferClLaunch launch = { "ray.cl", forward ? "project_rays" : "backproject_rays", CONIFER_CL_CALL (&rays),
                             .buffers = { forward ? self->fans.data : self->cameras.data, volume->data,
                                          call->projections.data } };
  double per_plane = (double) output->width * output->rows
                     * (forward ? MAX (volume->width, volume->rows) : call->projections.planes);
  int run =
      (int) CLAMP (conifer_cl_updates_per_piece (self->state) / SLOWDOWN / per_plane, 1, output->planes);
  for (int first = 0; first < output->planes; first += run) {
    ConiferBlock piece = *(forward ? &rays.projections : &rays.volume) = planes_of (*output, first, run);
    launch.groups[0] = conifer_cl_groups_for (piece.width, piece.rows, piece.planes);
    conifer_cl_launch (self->state, &launch);
    if (!conifer_cl_throttle (self->state, &self->throttle, error)
        || g_cancellable_set_error_if_cancelled (call->cancellable, error))
      return FALSE;
  }
  return TRUE;
}

static void free_projector (ConiferProjector *projector) {
  RayProjector *self = (RayProjector *) projector;
  conifer_cl_table_clear (&self->fans);
  conifer_cl_table_clear (&self->cameras);
  g_free (self);
}

ConiferProjector *conifer_cl_ray_new (ConiferClState *state, const ConiferProjectorInfo *info,
                                      GError **error) {
  RayProjector *self = g_new (RayProjector, 1);
  *self = (RayProjector){
    .parent = { .apply = apply, .free = free_projector, .form = "ray-opencl" },
    .state = state,
    .beam = info->geometry->beam,
    .voxel_mm = (float) info->grid.voxel_mm,
  };
  size_t views = (size_t) info->geometry->n_views;
  g_autofree ConiferRayFan *fans = conifer_ray_fans_new (info->geometry, &info->grid);
  g_autofree ConiferRayCamera *cameras = conifer_ray_cameras_new (info->geometry, &info->grid);
  conifer_cl_table_set (state, &self->fans, fans, views * sizeof *fans);
  conifer_cl_table_set (state, &self->cameras, cameras, views * sizeof *cameras);
  if (conifer_cl_conclude (state, error))
    return &self->parent;
  free_projector (&self->parent);
  return NULL;
}
