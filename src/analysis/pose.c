#include "analysis/pose.h"

#include "analysis/threshold.h"
#include "base/error.h"
#include "io/parallel-try.h"

#include <glib/gi18n-lib.h>

enum { MOST_SAMPLES_ALONG = 256, JACOBI_SWEEPS = 12 };

gboolean conifer_pose_is_identity (const ConiferPose *pose) {
  return conifer_vec3_length (pose->origin_mm) == 0 && pose->axes[0].x == 1 && pose->axes[1].y == 1;
}

ConiferVec3 conifer_pose_direction_to_space (const ConiferPose *pose, ConiferVec3 direction) {
  ConiferVec3 sum = conifer_vec3_scale (pose->axes[0], direction.x);
  return conifer_vec3_step (conifer_vec3_step (sum, direction.y, pose->axes[1]), direction.z, pose->axes[2]);
}

ConiferVec3 conifer_pose_direction_from_space (const ConiferPose *pose, ConiferVec3 direction) {
  return (ConiferVec3){ conifer_vec3_dot (direction, pose->axes[0]),
                        conifer_vec3_dot (direction, pose->axes[1]),
                        conifer_vec3_dot (direction, pose->axes[2]) };
}

ConiferVec3 conifer_pose_to_space (const ConiferPose *pose, ConiferVec3 point_mm) {
  return conifer_vec3_step (pose->origin_mm, 1, conifer_pose_direction_to_space (pose, point_mm));
}

ConiferVec3 conifer_pose_from_space (const ConiferPose *pose, ConiferVec3 point_mm) {
  return conifer_pose_direction_from_space (pose, conifer_vec3_sub (point_mm, pose->origin_mm));
}

/* Rodrigues' formula. */
static ConiferVec3 turn (ConiferVec3 vector, ConiferVec3 axis, double angle_rad) {
  ConiferVec3 turned = conifer_vec3_step (conifer_vec3_scale (vector, cos (angle_rad)), sin (angle_rad),
                                          conifer_vec3_cross (axis, vector));
  return conifer_vec3_step (turned, (1 - cos (angle_rad)) * conifer_vec3_dot (axis, vector), axis);
}

/* z is kept, and x made square to it. */
static ConiferPose square_up (ConiferVec3 origin_mm, ConiferVec3 x, ConiferVec3 z) {
  z = conifer_vec3_unit (z);
  ConiferVec3 y = conifer_vec3_unit (conifer_vec3_cross (z, x));
  return (ConiferPose){ origin_mm, { conifer_vec3_cross (y, z), y, z } };
}

static ConiferVec3 upward (ConiferVec3 axis) {
  return conifer_vec3_scale (axis, axis.z < 0 ? -1 : 1);
}

ConiferPose conifer_pose_turn (const ConiferPose *pose, ConiferVec3 pivot_mm, ConiferVec3 axis,
                               double angle_rad) {
  axis = conifer_vec3_unit (axis);
  ConiferVec3 arm_mm = turn (conifer_vec3_sub (pose->origin_mm, pivot_mm), axis, angle_rad);
  return square_up (conifer_vec3_step (pivot_mm, 1, arm_mm), turn (pose->axes[0], axis, angle_rad),
                    turn (pose->axes[2], axis, angle_rad));
}

gboolean conifer_pose_from_points (const ConiferVec3 points_mm[3], ConiferPose *pose) {
  ConiferVec3 x = conifer_vec3_sub (points_mm[1], points_mm[0]);
  ConiferVec3 other = conifer_vec3_sub (points_mm[2], points_mm[0]), z = conifer_vec3_cross (x, other);
  if (!(conifer_vec3_length (z) > 1e-6 * conifer_vec3_length (x) * conifer_vec3_length (other)))
    return FALSE;
  *pose = square_up (points_mm[0], x, upward (z));
  return TRUE;
}

ConiferPose conifer_pose_along (ConiferVec3 origin_mm, ConiferVec3 axis) {
  gboolean is_along_x = fabs (axis.x) > 0.99 * conifer_vec3_length (axis);
  return square_up (origin_mm, (ConiferVec3){ !is_along_x, is_along_x, 0 }, upward (axis));
}

/* The sums of p p^T over the material, with p = (x, y, z, 1) about the grid's centre. */
typedef struct {
  double sums[4][4];
} Moments;

typedef struct {
  const ConiferField *field;
  double threshold;
  int stride;
  Moments *slices;
} Weighing;

static gboolean weigh_slice (size_t index, void *data, GError **error) {
  const Weighing *weighing = data;
  ConiferGrid grid = weighing->field->grid;
  grid.centre_mm = (ConiferVec3){ 0 };
  int slice = (int) index * weighing->stride;
  g_autofree float *buffer = NULL;
  const float *values = conifer_field_slice (weighing->field, slice, &buffer, error);
  for (int row = 0; values && row < grid.size[1]; row += weighing->stride)
    for (int column = 0; column < grid.size[0]; column += weighing->stride) {
      if (!(values[(size_t) row * (size_t) grid.size[0] + (size_t) column] >= weighing->threshold))
        continue;
      ConiferVec3 point_mm = conifer_grid_voxel_mm (&grid, column, row, slice);
      const double p[4] = { point_mm.x, point_mm.y, point_mm.z, 1 };
      for (int i = 0; i < 16; i++)
        weighing->slices[index].sums[i / 4][i % 4] += p[i / 4] * p[i % 4];
    }
  return values != NULL;
}

static double form (double matrix[3][3], ConiferVec3 a, ConiferVec3 b) {
  const double left[3] = { a.x, a.y, a.z }, right[3] = { b.x, b.y, b.z };
  double sum = 0;
  for (int i = 0; i < 9; i++)
    sum += left[i / 3] * matrix[i / 3][i % 3] * right[i % 3];
  return sum;
}

/* Jacobi's method: each pair of axes turns, by 45 degrees at most, until the matrix does not couple them. */
static ConiferPose diagonalise (double matrix[3][3]) {
  ConiferPose pose = CONIFER_POSE_IDENTITY;
  for (int i = 0; i < 3 * JACOBI_SWEEPS; i++) {
    ConiferVec3 a = pose.axes[i % 3], b = pose.axes[(i + 1) % 3];
    double coupling = form (matrix, a, b), difference = form (matrix, a, a) - form (matrix, b, b);
    if (fabs (coupling) > 1e-12 * form (matrix, a, a))
      pose = conifer_pose_turn (&pose, pose.origin_mm, pose.axes[(i + 2) % 3],
                                atan (2 * coupling / difference) / 2);
  }
  return pose;
}

static ConiferPose principal_pose (const Moments *moments, ConiferVec3 grid_centre_mm) {
  const double *first = moments->sums[3], count = first[3];
  double covariance[3][3], spread[3];
  for (int i = 0; i < 9; i++)
    covariance[i / 3][i % 3] = (moments->sums[i / 3][i % 3] - first[i / 3] * first[i % 3] / count) / count;
  ConiferPose found = diagonalise (covariance);
  int longest = 0, shortest = 2;
  for (int i = 0; i < 3; i++)
    spread[i] = form (covariance, found.axes[i], found.axes[i]);
  for (int i = 0; i < 3; i++) {
    longest = spread[i] > spread[longest] ? i : longest;
    shortest = spread[i] < spread[shortest] ? i : shortest;
  }
  int middle = 3 - longest - shortest;
  gboolean is_rod = spread[longest] * spread[shortest] > spread[middle] * spread[middle];
  ConiferVec3 x = found.axes[is_rod ? middle : longest];
  ConiferVec3 centre_mm =
      conifer_vec3_step (grid_centre_mm, 1 / count, (ConiferVec3){ first[0], first[1], first[2] });
  return square_up (centre_mm, conifer_vec3_scale (x, x.x < 0 ? -1 : 1),
                    upward (found.axes[is_rod ? longest : shortest]));
}

gboolean conifer_pose_of_part (const ConiferField *field, ConiferPose *pose, const ConiferMonitor *monitor,
                               GError **error) {
  ConiferThreshold threshold;
  if (!conifer_threshold_find (field, NAN, &threshold, monitor, error))
    return FALSE;
  int stride = (int) ceil (cbrt ((double) conifer_grid_voxels (&field->grid)) / MOST_SAMPLES_ALONG);
  size_t n_slices = (size_t) ((field->grid.size[2] + stride - 1) / stride);
  g_autofree Moments *slices = g_new0 (Moments, n_slices);
  if (!conifer_parallel_try (n_slices, weigh_slice, &(Weighing){ field, threshold.value, stride, slices },
                             conifer_monitor_cancellable (monitor), error))
    return FALSE;
  for (size_t i = 16; i < 16 * n_slices; i++)
    slices->sums[i / 4 % 4][i % 4] += slices[i / 16].sums[i / 4 % 4][i % 4];
  if (slices->sums[3][3] < 4) {
    g_set_error_literal (error, CONIFER_ERROR, CONIFER_ERROR_INPUT,
                         _ ("the volume holds too little material to have axes"));
    return FALSE;
  }
  *pose = principal_pose (slices, field->grid.centre_mm);
  return TRUE;
}

ConiferGrid conifer_pose_grid (const ConiferPose *pose, const ConiferGrid *grid) {
  ConiferGrid posed = *grid;
  posed.centre_mm = conifer_pose_from_space (pose, grid->centre_mm);
  for (int i = 0; i < 3; i++) {
    ConiferVec3 axis = pose->axes[i];
    double extent =
        fabs (axis.x) * grid->size[0] + fabs (axis.y) * grid->size[1] + fabs (axis.z) * grid->size[2];
    posed.size[i] = (int) ceil (extent - 1e-6);
  }
  return posed;
}
