#include "analysis/fit.h"

#include "analysis/pose.h"
#include "analysis/profile.h"
#include "base/quantile.h"

enum { MOST_UNKNOWNS = 5, ITERATIONS = 12, TRIMMINGS = 3, RAYS_ON_CIRCLE = 120, RAYS_ON_SURFACE = 600 };

/* The radius, the centre along the round's own x and y, and then its z or the axis's lean. */
static const int N_UNKNOWNS[] = {
  [CONIFER_ROUND_CIRCLE] = 3, [CONIFER_ROUND_SPHERE] = 4, [CONIFER_ROUND_CYLINDER] = 5
};

/* Returns the point's distance from the round, and fills in its derivatives by the unknowns. */
static double residual (const ConiferRound *round, const ConiferPose *pose, ConiferVec3 point_mm,
                        double slopes[MOST_UNKNOWNS]) {
  ConiferVec3 p = conifer_pose_from_space (pose, point_mm);
  gboolean is_sphere = round->kind == CONIFER_ROUND_SPHERE;
  double distance = fmax (is_sphere ? conifer_vec3_length (p) : hypot (p.x, p.y), 1e-30);
  slopes[0] = -1;
  slopes[1] = -p.x / distance;
  slopes[2] = -p.y / distance;
  slopes[3] = is_sphere ? -p.z / distance : p.z * slopes[1];
  slopes[4] = p.z * slopes[2];
  return distance - round->radius_mm;
}

/* Gauss-Jordan on a positive definite system, whose right side is its last column. */
static gboolean solve (double system[MOST_UNKNOWNS][MOST_UNKNOWNS + 1], int count, double *solution) {
  for (int i = 0; i < count; i++) {
    if (!(system[i][i] > 1e-14))
      return FALSE;
    for (int row = 0; row < count; row++) {
      double factor = row == i ? 0 : system[row][i] / system[i][i];
      for (int column = 0; column <= MOST_UNKNOWNS; column++)
        system[row][column] -= factor * system[i][column];
    }
  }
  for (int i = 0; i < count; i++)
    solution[i] = system[i][MOST_UNKNOWNS] / system[i][i];
  return TRUE;
}

/* One Gauss-Newton step. */
static gboolean improve (ConiferRound *round, const ConiferVec3 *points_mm, int n_points) {
  ConiferPose pose = conifer_pose_along (round->centre_mm, round->axis);
  int count = N_UNKNOWNS[round->kind];
  double system[MOST_UNKNOWNS][MOST_UNKNOWNS + 1] = { 0 }, slopes[MOST_UNKNOWNS], step[MOST_UNKNOWNS] = { 0 };
  for (int point = 0; point < n_points; point++) {
    double distance = residual (round, &pose, points_mm[point], slopes);
    for (int i = 0; i < count; i++) {
      for (int j = 0; j < count; j++)
        system[i][j] += slopes[i] * slopes[j];
      system[i][MOST_UNKNOWNS] -= slopes[i] * distance;
    }
  }
  if (n_points < count || !solve (system, count, step))
    return FALSE;
  round->radius_mm += step[0];
  round->centre_mm = conifer_pose_to_space (
      &pose, (ConiferVec3){ step[1], step[2], round->kind == CONIFER_ROUND_SPHERE ? step[3] : 0 });
  if (round->kind == CONIFER_ROUND_CYLINDER)
    round->axis =
        conifer_vec3_unit (conifer_pose_direction_to_space (&pose, (ConiferVec3){ step[3], step[4], 1 }));
  return TRUE;
}

/* Copies the points that lie near enough into `kept_mm`, and notes their residuals. */
static void trim (ConiferFit *fit, const ConiferVec3 *points_mm, int n_points, double tolerance_mm,
                  ConiferVec3 *kept_mm) {
  ConiferPose pose = conifer_pose_along (fit->round.centre_mm, fit->round.axis);
  double slopes[MOST_UNKNOWNS], squares = 0;
  g_autofree float *sizes = g_new (float, n_points);
  for (int i = 0; i < n_points; i++)
    sizes[i] = (float) fabs (residual (&fit->round, &pose, points_mm[i], slopes));
  double limit_mm = fmax (tolerance_mm, 4 * 1.4826 * conifer_quantile (sizes, (size_t) n_points, 0.5));
  *fit = (ConiferFit){ fit->round, .least_mm = INFINITY, .most_mm = -INFINITY };
  for (int i = 0; i < n_points; i++) {
    double distance = residual (&fit->round, &pose, points_mm[i], slopes);
    if (fabs (distance) > limit_mm)
      continue;
    kept_mm[fit->n_points++] = points_mm[i];
    squares += distance * distance;
    fit->least_mm = fmin (fit->least_mm, distance);
    fit->most_mm = fmax (fit->most_mm, distance);
  }
  fit->n_left_out = n_points - fit->n_points;
  fit->rms_mm = sqrt (squares / fit->n_points);
}

static ConiferFit no_fit (const ConiferRound *guess, int n_points) {
  return (ConiferFit){ *guess, 0, n_points, NAN, NAN, NAN };
}

/* Leaves out points further off than both `tolerance_mm` and four robust deviations. */
static ConiferFit fit_points (const ConiferRound *guess, const ConiferVec3 *points_mm, int n_points,
                              double tolerance_mm) {
  g_autofree ConiferVec3 *kept_mm = g_memdup2 (points_mm, (size_t) n_points * sizeof (ConiferVec3));
  ConiferFit fit = { *guess, n_points };
  for (int round = 0; round < TRIMMINGS; round++) {
    for (int i = 0; i < ITERATIONS; i++)
      if (!improve (&fit.round, kept_mm, fit.n_points))
        return no_fit (guess, n_points);
    trim (&fit, points_mm, n_points, tolerance_mm, kept_mm);
  }
  return fit.round.radius_mm > 0 && isfinite (fit.rms_mm) ? fit : no_fit (guess, n_points);
}

/* Rays go round a circle evenly, and cover a surface in a golden spiral. */
static double seek_edge (const ConiferRound *round, const ConiferField *field, int ray, int n_rays,
                         double reach_mm, int sign, ConiferVec3 *edge_mm) {
  ConiferPose pose = conifer_pose_along (round->centre_mm, round->axis);
  gboolean is_sphere = round->kind == CONIFER_ROUND_SPHERE;
  double height = round->kind == CONIFER_ROUND_CIRCLE ? 0 : (2 * ray + 1.0) / n_rays - 1;
  double angle_rad =
      2 * G_PI * ray * (round->kind == CONIFER_ROUND_CIRCLE ? 1.0 / n_rays : 0.6180339887498949);
  double across = is_sphere ? sqrt (1 - height * height) : 1;
  ConiferVec3 outward = { across * cos (angle_rad), across * sin (angle_rad), is_sphere ? height : 0 };
  ConiferVec3 foot_mm = { 0, 0, is_sphere ? 0 : height * round->length_mm / 2 };
  return conifer_edge_find (
      field, conifer_pose_to_space (&pose, conifer_vec3_step (foot_mm, round->radius_mm, outward)),
      conifer_pose_direction_to_space (&pose, outward), reach_mm, sign, edge_mm);
}

/* Whether most of the edges near the guess rise or fall outward. A wall has both, and the nearer wins. */
static int prevailing_sign (const ConiferRound *guess, const ConiferField *field, double reach_mm) {
  double sum = 0;
  ConiferVec3 edge_mm;
  for (int ray = 0; ray < RAYS_ON_CIRCLE; ray++)
    sum += seek_edge (guess, field, ray, RAYS_ON_CIRCLE, reach_mm, 0, &edge_mm);
  return sum > 0 ? 1 : -1;
}

ConiferFit conifer_fit_edges (const ConiferRound *guess, const ConiferField *field) {
  int n_rays = guess->kind == CONIFER_ROUND_CIRCLE ? RAYS_ON_CIRCLE : RAYS_ON_SURFACE;
  double voxel_mm = field->grid.voxel_mm;
  double reach_mm = fmin (fmax (0.25 * guess->radius_mm, 3 * voxel_mm), 0.8 * guess->radius_mm);
  if (!(guess->radius_mm > 0))
    return no_fit (guess, n_rays);
  int sign = prevailing_sign (guess, field, reach_mm);
  g_autofree ConiferVec3 *edges_mm = g_new (ConiferVec3, n_rays);
  g_autofree float *slopes = g_new (float, n_rays), *sorted = g_new (float, n_rays);
  ConiferFit fit = { *guess };
  for (int pass = 0; pass < 3; pass++) { /* each looks more squarely, and more narrowly, than the last */
    for (int ray = 0; ray < n_rays; ray++)
      sorted[ray] = slopes[ray] =
          (float) fabs (seek_edge (&fit.round, field, ray, n_rays, reach_mm, sign, &edges_mm[ray]));
    float least = 0.3f * conifer_quantile (sorted, (size_t) n_rays, 0.85);
    int found = 0;
    for (int ray = 0; ray < n_rays; ray++)
      if (slopes[ray] > least)
        edges_mm[found++] = edges_mm[ray];
    fit = fit_points (&fit.round, edges_mm, found, voxel_mm);
    if (fit.n_points < n_rays / 5 || fabs (log (fit.round.radius_mm / guess->radius_mm)) > G_LN2)
      return no_fit (guess, n_rays);
    reach_mm = fmin (reach_mm, fmax (2 * voxel_mm, 4 * fit.rms_mm));
  }
  fit.n_left_out = n_rays - fit.n_points;
  return fit;
}
