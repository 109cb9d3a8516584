#include "analysis/pose.h"

#include "analysis/threshold.h"
#include "base/error.h"
#include "io/parallel-try.h"

#include <glib/gi18n-lib.h>

enum { MOST_VOXELS_WEIGHED = 1 << 22, JACOBI_SWEEPS = 12 };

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

/* The material's count and first moments, and the sum of g g^T over the gradients g. The surface tells the
 * axes better than the bulk does: it is blind to where the volume cuts the part off. */
typedef struct {
  double count, tensor[3][3];
  ConiferVec3 moment_mm;
} Moments;

typedef struct {
  const ConiferResult *shares; /* of material in each voxel, from 0 to 1 */
  Moments *slices;
} Weighing;

/* Scharr's weights, which favour no direction. */
static ConiferVec3 gradient_at (const float *voxel, const int size[3]) {
  static const double ACROSS[3] = { 3, 10, 3 };
  ConiferVec3 sum = { 0 };
  for (int i = 0; i < 27; i++) {
    int x = i % 3, y = i / 3 % 3, z = i / 9;
    ConiferVec3 weights = { (x - 1) * ACROSS[y] * ACROSS[z], (1 - y) * ACROSS[x] * ACROSS[z],
                            (1 - z) * ACROSS[x] * ACROSS[y] };
    sum = conifer_vec3_step (sum, voxel[((ptrdiff_t) (z - 1) * size[1] + y - 1) * size[0] + x - 1], weights);
  }
  return sum;
}

static gboolean weigh_slice (size_t index, void *data, GError **error) {
  const Weighing *weighing = data;
  const ConiferGrid *grid = &weighing->shares->grid;
  const int *size = grid->size, slice = (int) index;
  const float *voxel = weighing->shares->voxels + index * (size_t) size[0] * (size_t) size[1];
  Moments sums = { 0 };
  for (int row = 0; row < size[1]; row++)
    for (int column = 0; column < size[0]; column++, voxel++) {
      sums.count += *voxel;
      sums.moment_mm =
          conifer_vec3_step (sums.moment_mm, *voxel, conifer_grid_voxel_mm (grid, column, row, slice));
      if (MIN (column, MIN (row, slice)) == 0 || column + 1 == size[0] || row + 1 == size[1]
          || slice + 1 == size[2])
        continue;
      ConiferVec3 gradient = gradient_at (voxel, size);
      const double g[3] = { gradient.x, gradient.y, gradient.z };
      for (int i = 0; i < 9; i++)
        sums.tensor[i / 3][i % 3] += g[i / 3] * g[i % 3];
    }
  weighing->slices[index] = sums;
  return TRUE;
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

/* The part is longest along the axis that the least of its surface faces. */
static ConiferPose principal_pose (Moments *moments) {
  ConiferPose found = diagonalise (moments->tensor);
  double facing[3];
  int longest = 2, middle = 0, shortest = 1; /* so that a ball keeps the sample's axes */
  for (int i = 0; i < 3; i++)
    facing[i] = form (moments->tensor, found.axes[i], found.axes[i]);
  for (int i = 0; i < 3; i++) { /* a bubble sort */
    int *first = i == 1 ? &middle : &longest, *second = i == 1 ? &shortest : &middle, kept = *first;
    if (facing[*first] > facing[*second]) {
      *first = *second;
      *second = kept;
    }
  }
  gboolean is_rod = facing[middle] - facing[longest] >= facing[shortest] - facing[middle];
  ConiferVec3 x = found.axes[is_rod ? middle : longest];
  return square_up (conifer_vec3_scale (moments->moment_mm, 1 / moments->count),
                    conifer_vec3_scale (x, x.x < 0 ? -1 : 1),
                    upward (found.axes[is_rod ? longest : shortest]));
}

gboolean conifer_pose_of_part (const ConiferField *field, ConiferPose *pose, const ConiferMonitor *monitor,
                               GError **error) {
  ConiferThreshold levels;
  g_autoptr (ConiferResult) shares = conifer_threshold_find (field, NAN, &levels, monitor, error)
                                         ? conifer_field_reduce (field, MOST_VOXELS_WEIGHED, monitor, error)
                                         : NULL;
  if (!shares)
    return FALSE;
  /* A tenth at either end is cut off, and most of the noise with it. */
  for (size_t i = 0; i < conifer_grid_voxels (&shares->grid); i++)
    shares->voxels[i] = (float) fmin (
        fmax (0.5 + 1.25 * (shares->voxels[i] - levels.value) / (levels.material - levels.air), 0), 1);
  size_t n_slices = (size_t) shares->grid.size[2];
  g_autofree Moments *slices = g_new0 (Moments, n_slices);
  if (!conifer_parallel_try (n_slices, weigh_slice, &(Weighing){ shares, slices },
                             conifer_monitor_cancellable (monitor), error))
    return FALSE;
  for (size_t slice = 1; slice < n_slices; slice++) {
    slices->count += slices[slice].count;
    slices->moment_mm = conifer_vec3_step (slices->moment_mm, 1, slices[slice].moment_mm);
    for (int i = 0; i < 9; i++)
      slices->tensor[i / 3][i % 3] += slices[slice].tensor[i / 3][i % 3];
  }
  if (slices->count < 4) {
    g_set_error_literal (error, CONIFER_ERROR, CONIFER_ERROR_INPUT,
                         _ ("the volume holds too little material to have axes"));
    return FALSE;
  }
  *pose = principal_pose (slices);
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
