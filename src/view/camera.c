#include "view/camera.h"

static const double distance = 4.5;

ConiferCamera conifer_camera_default (void) {
  /* As close as lets a cube's nearest corner stay in the picture. */
  return (ConiferCamera){ .azimuth_deg = 30, .elevation_deg = 18, .zoom = 1.1 };
}

void conifer_camera_orbit (ConiferCamera *camera, double azimuth_deg, double elevation_deg) {
  double turned = camera->azimuth_deg + azimuth_deg;
  camera->azimuth_deg = turned - 360 * floor (turned / 360);
  camera->elevation_deg = CLAMP (camera->elevation_deg + elevation_deg, -90, 90);
}

void conifer_camera_zoom (ConiferCamera *camera, double factor) {
  camera->zoom = CLAMP (camera->zoom * factor, 0.4, 40);
}

/* Zooming narrows the view and never moves the eye, which therefore stays outside the volume. */
static double pixel_angle (const ConiferCamera *camera, double width, double height) {
  return 2 / (distance * camera->zoom * fmax (fmin (width, height), 1));
}

void conifer_camera_pan (ConiferCamera *camera, ConiferVec2 pixels, double width, double height) {
  double scale = distance * pixel_angle (camera, width, height);
  camera->shift.x = CLAMP (camera->shift.x + pixels.x * scale, -1, 1);
  camera->shift.y = CLAMP (camera->shift.y + pixels.y * scale, -1, 1);
}

ConiferLens conifer_camera_lens (const ConiferCamera *camera, double width, double height) {
  double azimuth = camera->azimuth_deg * G_PI / 180, elevation = camera->elevation_deg * G_PI / 180;
  ConiferLens lens = {
    .forward = conifer_vec3_turn_about_z ((ConiferVec3){ 0, cos (elevation), -sin (elevation) }, azimuth),
    .right = conifer_vec3_turn_about_z ((ConiferVec3){ 1, 0, 0 }, azimuth),
    .pixel_angle = pixel_angle (camera, width, height),
  };
  lens.up = conifer_vec3_cross (lens.right, lens.forward);
  lens.eye = conifer_vec3_scale (lens.forward, -distance);
  lens.eye = conifer_vec3_step (lens.eye, -camera->shift.x, lens.right);
  lens.eye = conifer_vec3_step (lens.eye, camera->shift.y, lens.up);
  return lens;
}

ConiferVec2 conifer_lens_project (const ConiferLens *lens, ConiferVec3 on_stage) {
  ConiferVec3 ray = conifer_vec3_sub (on_stage, lens->eye);
  double pixel = conifer_vec3_dot (ray, lens->forward) * lens->pixel_angle;
  return (ConiferVec2){ conifer_vec3_dot (ray, lens->right) / pixel,
                        -conifer_vec3_dot (ray, lens->up) / pixel };
}

ConiferVec3 conifer_stage_from_mm (const ConiferGrid *grid, ConiferVec3 point_mm) {
  double radius_mm = conifer_vec3_length (conifer_cuboid_extent (conifer_cuboid_of_grid (grid))) / 2;
  return conifer_vec3_scale (conifer_vec3_sub (point_mm, grid->centre_mm), 1 / radius_mm);
}

double conifer_camera_pixels_per_mm (const ConiferCamera *camera, const ConiferGrid *grid, double width,
                                     double height) {
  ConiferVec3 beside_mm = conifer_vec3_step (grid->centre_mm, grid->voxel_mm, (ConiferVec3){ 1, 0, 0 });
  return conifer_stage_from_mm (grid, beside_mm).x / grid->voxel_mm
         / (distance * pixel_angle (camera, width, height));
}
