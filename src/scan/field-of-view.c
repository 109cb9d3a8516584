#include "scan/field-of-view.h"

#include "base/setting-error.h"
#include "geometry/ray.h"
#include "io/input-limits.h"
#include "settings/options.h"
#include "solvers/fdk-weights.h"

#include <glib/gi18n-lib.h>

/* As a share of the height: less than this is misalignment, not a helix or a raised detector. */
#define SLIGHT 0.05
/* Nor does the grid grow for an axis that is only a little off the middle. */
#define OFFSET_DETECTOR_GAIN 1.25

/* The height at which the ray to the detector's middle passes the axis. */
static double height_at_axis_mm (const ConiferGeometry *geometry, int view) {
  ConiferVec3 middle = geometry->views[view].detector_mm, ray = conifer_geometry_ray (geometry, view, middle);
  double level = ray.x * ray.x + ray.y * ray.y;
  return level > 0 ? middle.z - ray.z * (ray.x * middle.x + ray.y * middle.y) / level : 0;
}

static double demagnification (const ConiferGeometry *geometry, int view, double z_mm) {
  double camera[3][4];
  conifer_geometry_camera (geometry, view, camera);
  return fabs (camera[2][2] * z_mm + camera[2][3]);
}

static double radius_in_shadow_mm (const ConiferGeometry *geometry, double width_mm) {
  if (geometry->beam == CONIFER_BEAM_PARALLEL)
    return width_mm / 2;
  double source_mm = hypot (geometry->views[0].source_mm.x, geometry->views[0].source_mm.y);
  return source_mm * sin (atan2 (width_mm / 2, source_mm));
}

ConiferFieldOfView conifer_field_of_view (const ConiferGeometry *geometry) {
  double lowest_mm = INFINITY, highest_mm = -INFINITY, width_mm = 0, height_mm = 0;
  for (int i = 0; i < geometry->n_views; i++) {
    const ConiferView *view = &geometry->views[i];
    double z_mm = height_at_axis_mm (geometry, i),
           scale = demagnification (geometry, i, z_mm) / geometry->n_views;
    lowest_mm = MIN (lowest_mm, z_mm);
    highest_mm = MAX (highest_mm, z_mm);
    width_mm += scale * conifer_vec3_length (view->column_step_mm);
    height_mm += scale * conifer_vec3_length (view->row_step_mm);
  }
  ConiferFieldOfView field = {
    .voxel_mm = conifer_round_to_digits (width_mm, 9),
    .width_mm = width_mm * geometry->columns,
    .height_mm = height_mm * geometry->rows,
    .middle_z_mm = (lowest_mm + highest_mm) / 2,
  };
  if (highest_mm - lowest_mm > 4 * SLIGHT * field.height_mm)
    field.height_mm += highest_mm - lowest_mm;
  g_autofree ConiferFdkWeights *weights =
      conifer_fdk_obstacle (geometry) ? NULL : conifer_fdk_weights_new (geometry);
  field.radius_mm = weights ? weights->field_radius_mm : radius_in_shadow_mm (geometry, field.width_mm);
  if (2 * field.radius_mm > OFFSET_DETECTOR_GAIN * field.width_mm)
    field.width_mm = 2 * field.radius_mm;
  return field;
}

static gboolean check_source_outside (const ConiferGeometry *geometry, const ConiferGrid *grid,
                                      GError **error) {
  for (int view = 0; geometry->beam == CONIFER_BEAM_CONE && view < geometry->n_views; view++) {
    ConiferVec3 offset_mm = conifer_vec3_sub (geometry->views[view].source_mm, grid->centre_mm);
    double half_mm = grid->voxel_mm / 2;
    if (fabs (offset_mm.x) < grid->size[0] * half_mm && fabs (offset_mm.y) < grid->size[1] * half_mm
        && fabs (offset_mm.z) < grid->size[2] * half_mm)
      return conifer_set_setting_error (
          error, "size",
          _ ("the source would pass through a volume %.4g mm wide. Check size, voxel and source-axis"),
          MAX (grid->size[0], grid->size[1]) * grid->voxel_mm);
  }
  return TRUE;
}

gboolean conifer_grid_choose (const ConiferGeometry *geometry, ConiferSettings *settings, ConiferGrid *grid,
                              GError **error) {
  ConiferFieldOfView field = conifer_field_of_view (geometry);
  double voxel_mm = conifer_settings_number (settings, CONIFER_KEY_VOXEL, field.voxel_mm);
  double across = MAX (round (field.width_mm / voxel_mm), 1);
  double size[3] = { across, across, MAX (round (field.height_mm / voxel_mm), 1) }, centre_mm[3] = { 0 };
  if (!conifer_settings_text (settings, CONIFER_KEY_VOXEL)
      && !conifer_settings_set_numbers (settings, CONIFER_KEY_VOXEL, &voxel_mm, 1, CONIFER_ORIGIN_DEFAULT,
                                        error))
    return FALSE;
  if (!conifer_settings_numbers (settings, CONIFER_KEY_SIZE, size)) {
    if (!conifer_settings_set_numbers (settings, CONIFER_KEY_SIZE, size, 3, CONIFER_ORIGIN_DEFAULT, NULL))
      return conifer_set_setting_error (error, "voxel",
                                        _ ("the field of view would be %.0f voxels across, and the most is "
                                           "%d. Give a larger voxel, or a size"),
                                        MAX (size[0], size[2]), CONIFER_MAX_IMAGE_SIDE);
    if (fabs (field.middle_z_mm) > SLIGHT * field.height_mm)
      centre_mm[2] = conifer_round_to_digits (field.middle_z_mm, 9);
  }
  if (!conifer_settings_numbers (settings, CONIFER_KEY_VOLUME_CENTRE, centre_mm)
      && !conifer_settings_set_numbers (settings, CONIFER_KEY_VOLUME_CENTRE, centre_mm, 3,
                                        CONIFER_ORIGIN_DEFAULT, error))
    return FALSE;
  const char *vectors = conifer_settings_text (settings, CONIFER_KEY_VECTORS);
  gboolean has_pitch =
      conifer_settings_origin (settings, CONIFER_KEY_PIXEL) || (vectors && g_path_is_absolute (vectors));
  *grid = (ConiferGrid){ { (int) size[0], (int) size[1], (int) size[2] },
                         voxel_mm,
                         { centre_mm[0], centre_mm[1], centre_mm[2] },
                         .in_pixels = !has_pitch };
  return check_source_outside (geometry, grid, error);
}
