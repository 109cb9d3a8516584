#include "app/model/frames.h"

#include "preview/browse.h"

static ConiferImage *read_image (const ConiferFrameRequest *request, ConiferPixels pixels,
                                 const ConiferMonitor *monitor, GError **error) {
  g_autoptr (ConiferPicture) picture =
      request->mode == CONIFER_BROWSE_RESIDUAL
          ? conifer_run_residual (request->run, request->sinogram, request->index, monitor, error)
          : (request->sinogram ? conifer_dataset_sinogram : conifer_dataset_projection) (
              request->dataset, request->settings, pixels, request->index, monitor, error);
  return picture ? conifer_image_new (picture->width, picture->height, picture->pixels) : NULL;
}

gboolean conifer_frame_request_run (ConiferFrameRequest *request, const ConiferMonitor *monitor,
                                    GError **error) {
  request->run_setup = request->run ? conifer_run_dup_setup (request->run) : NULL;
  request->image = read_image (
      request, request->mode == CONIFER_BROWSE_RAW ? CONIFER_PIXELS_RAW : CONIFER_PIXELS_CORRECTED, monitor,
      error);
  if (!request->image || request->mode != CONIFER_BROWSE_BEFORE_AFTER)
    return request->image != NULL;
  request->before = read_image (request, CONIFER_PIXELS_NORMALISED, monitor, error);
  return request->before != NULL;
}

void conifer_frame_request_free (ConiferFrameRequest *request) {
  g_clear_pointer (&request->image, conifer_image_unref);
  g_clear_pointer (&request->before, conifer_image_unref);
  g_clear_pointer (&request->run_setup, conifer_setup_unref);
  g_clear_pointer (&request->run, conifer_run_unref);
  conifer_settings_free (request->settings);
  conifer_dataset_unref (request->dataset);
  g_free (request);
}

/* Both fill line[] so that the axis is at column line[0] + line[1] x row. */

static gboolean axis_as_stored (const ConiferDatasetInfo *info, const ConiferSettings *settings,
                                double line[2]) {
  if (!conifer_settings_applies (settings, CONIFER_KEY_CENTRE)
      || conifer_settings_is (settings, CONIFER_KEY_CENTRE, "auto")
      || conifer_settings_choice (settings, CONIFER_KEY_TURN) > 0
      || conifer_settings_choice (settings, CONIFER_KEY_FLIP) > 0)
    return FALSE;
  line[1] = -tan (conifer_settings_number (settings, CONIFER_KEY_TILT, 0) * G_PI / 180);
  line[0] = conifer_settings_number (settings, CONIFER_KEY_CENTRE, (info->columns - 1) / 2.0)
            - line[1] * conifer_settings_number (settings, CONIFER_KEY_CENTRE_ROW, (info->rows - 1) / 2.0);
  return TRUE;
}

static gboolean axis_in_use (const ConiferSetup *setup, int view, double line[2]) {
  double camera[3][4], points[2][2];
  conifer_geometry_camera (setup->geometry, CLAMP (view, 0, setup->geometry->n_views - 1), camera);
  for (int i = 0; i < 2; i++)
    for (int axis = 0; axis < 2; axis++) {
      double z_mm = setup->grid.centre_mm.z + i * setup->grid.voxel_mm;
      points[i][axis] = (camera[axis][2] * z_mm + camera[axis][3]) / (camera[2][2] * z_mm + camera[2][3]);
    }
  line[1] = (points[1][0] - points[0][0]) / (points[1][1] - points[0][1]);
  line[0] = points[0][0] - line[1] * points[0][1];
  return isfinite (line[0]);
}

gboolean conifer_frame_find_axis (const ConiferFrameRequest *request, const ConiferSettings *complete,
                                  const ConiferSetup *setup, ConiferVec2 ends[2]) {
  double line[2];
  if (request->mode == CONIFER_BROWSE_RESIDUAL)
    setup = request->run_setup;
  if (request->mode == CONIFER_BROWSE_RAW
          ? !axis_as_stored (conifer_dataset_info (request->dataset), complete, line)
          : !setup || !axis_in_use (setup, request->sinogram ? 0 : request->index, line))
    return FALSE;
  for (int i = 0; i < 2; i++) {
    double y = i * request->image->height - 0.5;
    ends[i] = (ConiferVec2){ line[0] + line[1] * (request->sinogram ? request->index : y), y };
  }
  return TRUE;
}
