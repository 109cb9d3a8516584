#include "device/ray-views.h"

#include <float.h>

static void store (float to[3], ConiferVec3 from) {
  to[0] = (float) from.x;
  to[1] = (float) from.y;
  to[2] = (float) from.z;
}

/* A displacement in columns, rows and slices. */
static ConiferVec3 in_voxels (const ConiferGrid *grid, ConiferVec3 step_mm) {
  return conifer_vec3_scale ((ConiferVec3){ step_mm.x, -step_mm.y, -step_mm.z }, 1 / grid->voxel_mm);
}

static ConiferRayField field (const ConiferGrid *grid, const ConiferView *view, ConiferVec3 at_first_pixel,
                              double spread) {
  ConiferRayField result;
  store (result.at_first_pixel, at_first_pixel);
  store (result.per_column, conifer_vec3_scale (in_voxels (grid, view->column_step_mm), spread));
  store (result.per_row, conifer_vec3_scale (in_voxels (grid, view->row_step_mm), spread));
  return result;
}

static ConiferRayFan fan_of (const ConiferGeometry *geometry, const ConiferGrid *grid, int index) {
  const ConiferView *view = &geometry->views[index];
  gboolean cone = geometry->beam == CONIFER_BEAM_CONE;
  ConiferVec3 pixel_mm = conifer_geometry_pixel_mm (geometry, index, 0, 0);
  ConiferVec3 origin_mm = cone ? view->source_mm : pixel_mm;
  ConiferVec3 along_mm = cone ? conifer_vec3_sub (pixel_mm, origin_mm) : conifer_vec3_unit (view->source_mm);
  ConiferVec3 normal = conifer_vec3_cross (view->column_step_mm, view->row_step_mm);
  /* Where the rays meet the plane through the grid's centre that is parallel to the detector. */
  double centre_t = conifer_vec3_dot (normal, conifer_vec3_sub (grid->centre_mm, origin_mm))
                    / conifer_vec3_dot (normal, along_mm);
  ConiferVec3 point = conifer_grid_index (grid, conifer_vec3_step (origin_mm, centre_t, along_mm));
  return (ConiferRayFan){
    .point = field (grid, view, point, cone ? centre_t : 1),
    .direction = field (grid, view, in_voxels (grid, along_mm), cone ? 1 : 0),
    .source_t = cone ? (float) -centre_t : -FLT_MAX,
  };
}

/* A voxel's share of the transpose is its volume over the cross-section of one pixel's bundle of rays. */
static double transpose_weight_mm (const ConiferGeometry *geometry, const ConiferGrid *grid, int index) {
  const ConiferView *view = &geometry->views[index];
  ConiferVec3 pixel_area_mm2 = conifer_vec3_cross (view->column_step_mm, view->row_step_mm);
  ConiferVec3 along =
      geometry->beam == CONIFER_BEAM_CONE
          ? conifer_vec3_scale (conifer_vec3_sub (view->detector_mm, view->source_mm), 1 / grid->voxel_mm)
          : conifer_vec3_unit (view->source_mm);
  return pow (grid->voxel_mm, 3) / fabs (conifer_vec3_dot (pixel_area_mm2, along));
}

static ConiferRayCamera camera_of (const ConiferGeometry *geometry, const ConiferGrid *grid, int index) {
  ConiferRayCamera camera = { .weight_mm = (float) transpose_weight_mm (geometry, grid, index) };
  store (camera.source, conifer_grid_index (grid, geometry->views[index].source_mm));
  double matrix[3][4];
  conifer_geometry_camera (geometry, index, matrix);
  ConiferVec3 first_voxel_mm = conifer_grid_voxel_mm (grid, 0, 0, 0);
  for (int k = 0; k < 3; k++) {
    ConiferVec3 per_mm = { matrix[k][0], matrix[k][1], matrix[k][2] };
    store (camera.matrix[k],
           conifer_vec3_scale ((ConiferVec3){ per_mm.x, -per_mm.y, -per_mm.z }, grid->voxel_mm));
    camera.matrix[k][3] = (float) (matrix[k][3] + conifer_vec3_dot (per_mm, first_voxel_mm));
  }
  return camera;
}

ConiferRayFan *conifer_ray_fans_new (const ConiferGeometry *geometry, const ConiferGrid *grid) {
  ConiferRayFan *fans = g_new (ConiferRayFan, geometry->n_views);
  for (int view = 0; view < geometry->n_views; view++)
    fans[view] = fan_of (geometry, grid, view);
  return fans;
}

ConiferRayCamera *conifer_ray_cameras_new (const ConiferGeometry *geometry, const ConiferGrid *grid) {
  ConiferRayCamera *cameras = g_new (ConiferRayCamera, geometry->n_views);
  for (int view = 0; view < geometry->n_views; view++)
    cameras[view] = camera_of (geometry, grid, view);
  return cameras;
}

ConiferRayWeighting conifer_ray_weighting (ConiferBeam beam, ConiferDirection direction) {
  if (direction == CONIFER_BACKPROJECT_FDK)
    return CONIFER_RAY_WEIGHT_FDK;
  return beam == CONIFER_BEAM_CONE ? CONIFER_RAY_WEIGHT_CONE : CONIFER_RAY_WEIGHT_PARALLEL;
}

ConiferRayBox conifer_ray_box_of (const ConiferBlock *volume) {
  return (ConiferRayBox){
    .first = { 0, 0, volume->first_plane },
    .end = { volume->width, volume->rows, volume->first_plane + volume->planes },
  };
}

ConiferInterpolation conifer_resampling_kernel (ConiferProjectorKind kind) {
  return (ConiferInterpolation) (kind - CONIFER_PROJECTOR_NEAREST);
}

const char *conifer_resampling_form (ConiferProjectorKind kind) {
  static const char *const forms[] = { "ray-nearest", "ray-linear", "ray-cubic" };
  return forms[conifer_resampling_kernel (kind)];
}

float conifer_resampling_scale (const ConiferProjection *call, float voxel_mm) {
  const ConiferBlock *input = call->direction == CONIFER_PROJECT ? &call->volume : &call->projections;
  return call->gain * input->unit * (call->direction == CONIFER_BACKPROJECT_FDK ? 1 : voxel_mm);
}
