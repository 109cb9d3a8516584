#include "run/workspace.h"

#include "base/error.h"
#include "base/parallel.h"
#include "prepare/feed.h"
#include "setup/planning.h"
#include "setup/setup.h"
#include "solvers/fdk.h"

#include <glib/gi18n-lib.h>

ConiferWorkspace *conifer_workspace_new (const ConiferSetup *setup, ConiferEngineOptions options,
                                         const ConiferMonitor *monitor, GError **error) {
  g_autoptr (ConiferWorkspace) self = g_new0 (ConiferWorkspace, 1);
  self->setup = conifer_setup_ref (setup);
  self->snapshots = conifer_snapshot_pool_new ();
  options.cancellable = conifer_monitor_cancellable (monitor);
  self->engine = conifer_setup_make_engine (setup, options, error);
  if (!self->engine)
    return NULL;
  if (setup->plan->needs.projections == 0) {
    self->volume = conifer_array_new (self->engine, CONIFER_SPACE_VOLUME, error);
    return self->volume ? g_steal_pointer (&self) : NULL;
  }
  conifer_monitor_update (monitor, _ ("Reading projections"), 0, NULL);
  self->measured = conifer_array_new (self->engine, CONIFER_SPACE_PROJECTIONS, error);
  if (!self->measured
      || !conifer_preparation_load (setup->preparation, self->measured, &self->repaired_pixels, monitor,
                                    error))
    return NULL;
  return g_steal_pointer (&self);
}

void conifer_workspace_free (ConiferWorkspace *self) {
  if (!self)
    return;
  conifer_snapshot_pool_free (self->snapshots);
  g_clear_pointer (&self->solver, conifer_solver_free);
  g_clear_pointer (&self->volume, conifer_array_free);
  g_clear_pointer (&self->measured, conifer_array_free);
  g_clear_pointer (&self->engine, conifer_engine_free);
  conifer_setup_unref (self->setup);
  g_free (self);
}

static gboolean has_room (const ConiferWorkspace *self, ConiferArraysNeeded arrays) {
  return arrays.volumes + self->can_undo <= self->setup->plan->needs.volumes
         && arrays.projections <= self->setup->plan->needs.projections;
}

gboolean conifer_workspace_can_run (const ConiferWorkspace *self, const ConiferSolverOptions *options) {
  return options->method == CONIFER_METHOD_FDK
         || has_room (self, self->setup->plans_for_likely_prior ? conifer_solver_arrays_likely (options)
                                                                : conifer_solver_arrays_needed (options));
}

static void drop_image (ConiferWorkspace *self) {
  g_clear_pointer (&self->solver, conifer_solver_free);
  g_clear_pointer (&self->volume, conifer_array_free);
}

gboolean conifer_workspace_steer (ConiferWorkspace *self, const ConiferSolverOptions *options,
                                  GError **error) {
  if (self->solver)
    return conifer_solver_set_options (self->solver, options, error);
  self->solver = conifer_solver_new (self->engine, self->measured, options, error);
  if (self->solver && self->can_undo)
    conifer_solver_allow_undo (self->solver);
  if (self->solver && self->volume)
    conifer_solver_take_fdk (self->solver, g_steal_pointer (&self->volume));
  return self->solver != NULL;
}

gboolean conifer_workspace_renew_solver (ConiferWorkspace *self, const ConiferSolverOptions *options,
                                         GError **error) {
  drop_image (self);
  return conifer_workspace_steer (self, options, error);
}

gboolean conifer_workspace_fdk (ConiferWorkspace *self, ConiferFilterWindow window, GError **error) {
  drop_image (self);
  self->volume = conifer_array_new (self->engine, CONIFER_SPACE_VOLUME, error);
  return self->volume
         && conifer_fdk (&(ConiferFilteredBackprojection){ self->volume, self->measured }, window, error);
}

gboolean conifer_workspace_stream_fdk (ConiferWorkspace *self, ConiferFilterWindow window, ConiferSink sink,
                                       const ConiferMonitor *monitor, GError **error) {
  ConiferMonitor silent = { conifer_monitor_cancellable (monitor) };
  ConiferFeed *feed = conifer_feed_new (self->setup->preparation, self->setup->plan, &silent);
  ConiferFilteredBackprojection job = {
    .volume = self->volume,
    .source = conifer_feed_get_source (feed),
    .sink = sink,
    .discard = sink.write != NULL,
    .monitor = monitor,
  };
  conifer_monitor_update (monitor, _ ("Reconstructing"), 0, NULL);
  gboolean done = conifer_fdk (&job, window, error);
  self->repaired_pixels = conifer_feed_finish (feed);
  return done;
}

ConiferArray *conifer_workspace_image (const ConiferWorkspace *self) {
  return self->solver ? conifer_solver_image (self->solver) : self->volume;
}

/* Trilinear. The outer voxels reach to the image's faces, and beyond those it is 0. */
static float interpolate (const ConiferResult *image, ConiferVec3 index) {
  const int *size = image->grid.size;
  double place[3] = { index.x, index.y, index.z }, weight[3];
  size_t corner = 0, step[3], stride = 1;
  for (int axis = 0; axis < 3; axis++) {
    if (place[axis] < -0.5 || place[axis] > size[axis] - 0.5)
      return 0;
    double inside = CLAMP (place[axis], 0, size[axis] - 1);
    int low = (int) inside;
    weight[axis] = inside - low;
    corner += (size_t) low * stride;
    step[axis] = low + 1 < size[axis] ? stride : 0;
    stride *= (size_t) size[axis];
  }
  double sum = 0;
  for (unsigned bits = 0; bits < 8; bits++) {
    double share = 1;
    size_t offset = corner;
    for (unsigned axis = 0; axis < 3; axis++) {
      share *= bits >> axis & 1 ? weight[axis] : 1 - weight[axis];
      offset += bits >> axis & 1 ? step[axis] : 0;
    }
    sum += share * image->voxels[offset];
  }
  return (float) sum;
}

typedef struct {
  const ConiferResult *image;
  const ConiferGrid *grid;
  ConiferBox box;
  float *values;
} Resampling;

static void resample_row (size_t index, void *data) {
  const Resampling *job = data;
  int row = job->box.rows.first + (int) (index % (size_t) job->box.rows.count);
  int slice = job->box.planes.first + (int) (index / (size_t) job->box.rows.count);
  ConiferVec3 first =
      conifer_grid_index (&job->image->grid, conifer_grid_voxel_mm (job->grid, 0, row, slice));
  ConiferVec3 along = { job->grid->voxel_mm / job->image->grid.voxel_mm, 0, 0 };
  float *values = job->values + index * (size_t) job->grid->size[0];
  for (int column = 0; column < job->grid->size[0]; column++)
    values[column] = interpolate (job->image, conifer_vec3_step (first, column, along));
}

static gboolean resample_box (ConiferBox box, float *values, void *data, GError **error) {
  const Resampling *whole = data;
  conifer_parallel_for ((size_t) box.rows.count * (size_t) box.planes.count, resample_row,
                        &(Resampling){ whole->image, whole->grid, box, values });
  return TRUE;
}

static gboolean is_same_grid (const ConiferGrid *a, const ConiferGrid *b) {
  return memcmp (a->size, b->size, sizeof a->size) == 0 && a->voxel_mm == b->voxel_mm
         && conifer_vec3_length (conifer_vec3_sub (a->centre_mm, b->centre_mm)) == 0;
}

gboolean conifer_workspace_set_image (ConiferWorkspace *self, const ConiferResult *image, GError **error) {
  ConiferArray *array = conifer_solver_image (self->solver);
  ConiferSource source = { .read = resample_box, .data = &(Resampling){ image, &self->setup->grid } };
  if (is_same_grid (&image->grid, &self->setup->grid)
          ? !conifer_array_set_values (array, image->voxels, error)
          : !conifer_array_load (array, &source, error))
    return FALSE;
  conifer_solver_image_changed (self->solver);
  return TRUE;
}

ConiferResult *conifer_workspace_copy_image (const ConiferWorkspace *self, GError **error) {
  g_autoptr (ConiferResult) result = conifer_result_new (&self->setup->grid, error);
  return result && conifer_array_get_values (conifer_workspace_image (self), result->voxels, error)
             ? g_steal_pointer (&result)
             : NULL;
}

static gboolean can_spare_projections (const ConiferWorkspace *self) {
  if (!self->measured)
    return FALSE;
  ConiferSolverOptions options = self->solver ? conifer_solver_options_used (self->solver)
                                              : conifer_solver_options_default (CONIFER_METHOD_FDK);
  ConiferArraysNeeded arrays = conifer_solver_arrays_needed (&options);
  arrays.projections++;
  return has_room (self, arrays);
}

ConiferPicture *conifer_workspace_residual (const ConiferWorkspace *self, gboolean sinogram, int index,
                                            GError **error) {
  const ConiferGeometry *geometry = self->setup->geometry;
  if (!can_spare_projections (self)) {
    g_set_error_literal (error, CONIFER_ERROR, CONIFER_ERROR_MEMORY,
                         _ ("This run leaves no memory for the residual"));
    return NULL;
  }
  g_autoptr (ConiferPicture) picture =
      conifer_picture_new (geometry->columns, sinogram ? geometry->n_views : geometry->rows, error);
  g_autoptr (ConiferArray) residual =
      picture ? conifer_array_new (self->engine, CONIFER_SPACE_PROJECTIONS, error) : NULL;
  if (!residual)
    return NULL;
  ConiferSample sample = { .count = { geometry->columns, geometry->rows, geometry->n_views },
                           .unit = 1,
                           .values = picture->pixels };
  int across = sinogram ? 1 : 2;
  sample.first[across] = CLAMP (index, 0, sample.count[across] - 1);
  sample.count[across] = 1;
  ConiferViews views = sinogram ? CONIFER_ALL_VIEWS : (ConiferViews){ sample.first[2], geometry->n_views };
  if (self->solver)
    conifer_solver_residual (self->solver, residual, views);
  else {
    conifer_array_copy (residual, self->measured);
    conifer_project (residual, self->volume, views, -1, 1);
  }
  return conifer_array_sample (residual, &sample, 1, error) ? g_steal_pointer (&picture) : NULL;
}
