#include "setup/self-check/round-body.h"

#include "geometry/course.h"
#include "geometry/ray.h"
#include "prepare/statistics.h"

#include <math.h>

/* From view to view, as an RMS over the pictures' contrast. */
#define MOST_CHANGE 0.1
#define SLIGHT_CHANGE 0.005
#define ROUNDING 1e-4

#define AIR_DEPTH 0.05f /* as a share of the body's */

static float *mean_picture_new (const ConiferMiniature *miniature) {
  return conifer_mean_picture_new (miniature->softened, miniature->n_views,
                                   conifer_miniature_cells (miniature));
}

static gboolean changes_less (const ConiferMiniature *miniature, const float *mean, double noise,
                              double share) {
  size_t cells = conifer_miniature_cells (miniature);
  double change = -noise * (double) cells, sum = 0;
  for (int view = 0; view < miniature->n_views; view++)
    change += conifer_squared_distance (conifer_miniature_soft_row (miniature, view, 0), mean, cells)
              / miniature->n_views;
  for (size_t cell = 0; cell < cells; cell++)
    sum += mean[cell];
  return change < share * share * (conifer_dot (mean, mean, cells) - sum * sum / (double) cells);
}

gboolean conifer_views_are_alike (const ConiferMiniature *miniature) {
  g_autofree float *mean = mean_picture_new (miniature);
  return changes_less (miniature, mean, 0, ROUNDING);
}

gboolean conifer_views_are_still (const ConiferMiniature *miniature) {
  g_autofree float *mean = mean_picture_new (miniature);
  return changes_less (miniature, mean, miniature->mean_noise, SLIGHT_CHANGE);
}

/* In proportion to how far beside the axis the ray to a cell passes. */
static double miss_of (const ConiferMiniature *miniature, const ConiferGeometry *geometry, double x,
                       double y) {
  int view = miniature->views[0];
  ConiferVec3 pixel = conifer_geometry_pixel_mm (geometry, view, (x + 0.5) * miniature->bin - 0.5,
                                                 (y + 0.5) * miniature->row_bin - 0.5);
  return conifer_vec3_cross (conifer_geometry_ray (geometry, view, pixel), pixel).z;
}

/* Any picture that the axis mirrors is the shadow of some round body. */
float *conifer_round_body_new (const ConiferMiniature *miniature, const ConiferGeometry *geometry) {
  g_autofree float *mean = mean_picture_new (miniature);
  if (!changes_less (miniature, mean, miniature->mean_noise, MOST_CHANGE)
      || !conifer_course_is_circle (geometry))
    return NULL;
  double corner = miss_of (miniature, geometry, 0, 0), across = miss_of (miniature, geometry, 1, 0) - corner,
         down = miss_of (miniature, geometry, 0, 1) - corner;
  size_t cells = conifer_miniature_cells (miniature);
  float air = AIR_DEPTH * conifer_quantile_of_copy (mean, cells, 1), *body = g_new (float, cells);
  for (int y = 0, cell = 0; y < miniature->rows; y++)
    for (int x = 0; x < miniature->columns; x++, cell++) {
      double leap = 2 * (corner + x * across + y * down) / (across * across + down * down);
      double twin_x = x - leap * across;
      float twin = conifer_miniature_sample (miniature, mean, twin_x, y - leap * down);
      /* An offset detector may not see it. Beyond a side that shows air lies more air. */
      gboolean is_unseen = (twin_x < 0 || twin_x > miniature->columns - 1) && twin > air;
      body[cell] = is_unseen ? mean[cell] : (mean[cell] + twin) / 2;
    }
  return body;
}
