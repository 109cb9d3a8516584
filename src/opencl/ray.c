/* The ray pair and the matched pairs of device/resampling.h. They take no scratch memory. */
#include "device/ray-views.h"
#include "opencl/launch.h"

/* Against the shear. */
#define SLOWDOWN 8

typedef struct {
  ConiferProjector parent;
  ConiferClState *state;
  ConiferProjectorKind kind;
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

static gboolean gathers (const RayProjector *self, const ConiferProjection *call) {
  return self->kind != CONIFER_PROJECTOR_RAY && call->direction == CONIFER_BACKPROJECT;
}

/* How many planes of the output make a piece of work. */
static int planes_at_once (const RayProjector *self, const ConiferProjection *call,
                           const ConiferBlock *output) {
  int samples = call->direction == CONIFER_PROJECT ? MAX (call->volume.width, call->volume.rows)
                                                   : call->projections.planes;
  double slowdown =
      SLOWDOWN * (self->kind == CONIFER_PROJECTOR_CUBIC ? 4 : 1) * (gathers (self, call) ? 4 : 1);
  double updates = slowdown * output->width * output->rows * samples;
  return (int) CLAMP (conifer_cl_updates_per_piece (self->state) / updates, 1, output->planes);
}

static gboolean apply (ConiferProjector *projector, const ConiferProjection *call, GError **error) {
  RayProjector *self = (RayProjector *) projector;
  gboolean forward = call->direction == CONIFER_PROJECT, matched = self->kind != CONIFER_PROJECTOR_RAY;
  const ConiferBlock *output = forward ? &call->projections : &call->volume;
  /* The ray pair's cameras hold the voxel's size in their weights. */
  ConiferClRays rays = { call->volume, call->projections, conifer_ray_weighting (self->beam, call->direction),
                         conifer_resampling_scale (call, forward || matched ? self->voxel_mm : 1),
                         call->keep };
  g_autofree char *options = g_strdup_printf (
      "-DINTERPOLATION=%d", matched ? conifer_resampling_kernel (self->kind) : CONIFER_LINEAR);
  ConiferClLaunch launch = { "ray.cl",
                             forward                ? "project_rays"
                             : gathers (self, call) ? "gather_rays"
                                                    : "land_voxels",
                             options, CONIFER_CL_CALL (&rays),
                             .buffers = { self->fans.data, self->cameras.data, call->volume.data,
                                          call->projections.data } };
  int run = planes_at_once (self, call, output);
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
    .parent = { .apply = apply,
                .free = free_projector,
                .form = info->kind == CONIFER_PROJECTOR_RAY ? "ray-opencl"
                                                            : conifer_resampling_form (info->kind) },
    .state = state,
    .kind = info->kind,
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
