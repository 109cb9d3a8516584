#include "engine/step.h"

CONIFER_STEP (subscan_mask, (x), "u", 0, int by_planes, first, end; float within) {
  int index = a->by_planes ? p->plane : p->row;
  v->x *= index >= a->first && index < a->end ? a->within : 1 - a->within;
}

#ifndef CONIFER_STEPS_ONLY
#include "solvers/subscan.h"

#include "base/error.h"
#include "base/parallel.h"
#include "engine/region.h"

#include <string.h>

#define FARTHEST_SLICE 1e6

ConiferGeometry *conifer_subscan_geometry_new (const ConiferGeometry *whole, ConiferRange rows) {
  ConiferGeometry *subscan = conifer_geometry_new (whole->beam, whole->columns, rows.count, whole->n_views);
  for (int v = 0; v < whole->n_views; v++) {
    subscan->views[v] = whole->views[v];
    subscan->views[v].detector_mm =
        conifer_geometry_pixel_mm (whole, v, (whole->columns - 1) / 2.0, rows.first + (rows.count - 1) / 2.0);
  }
  return subscan;
}

ConiferSubscan conifer_subscan_of_rows (const ConiferPlan *plan, ConiferRange rows) {
  const ConiferGeometry *geometry = plan->geometry;
  const ConiferGrid *grid = &plan->grid;
  double first = FARTHEST_SLICE, last = -FARTHEST_SLICE;
  for (int v = 0; v < geometry->n_views; v++) {
    double camera[3][4];
    conifer_geometry_camera (geometry, v, camera);
    for (int i = 0; i < 8; i++) { /* the height at which each upright edge of the grid meets each end row */
      ConiferVec3 at =
          conifer_grid_voxel_mm (grid, i & 1 ? grid->size[0] - 1 : 0, i & 2 ? grid->size[1] - 1 : 0, 0);
      double row = i & 4 ? rows.first + rows.count - 0.5 : rows.first - 0.5, plane[4];
      for (int k = 0; k < 4; k++)
        plane[k] = camera[1][k] - row * camera[2][k];
      at.z = fabs (plane[2]) > 1e-9 ? -(plane[0] * at.x + plane[1] * at.y + plane[3]) / plane[2] : INFINITY;
      double slice = conifer_grid_index (grid, at).z;
      if (!(fabs (slice) < FARTHEST_SLICE))
        return (ConiferSubscan){ rows };
      first = MIN (first, slice);
      last = MAX (last, slice);
    }
  }
  int from = (int) floor (first) - 2;
  return (ConiferSubscan){ rows, { from, (int) ceil (last) + 2 - from + 1 } };
}

static ConiferGrid grid_of (const ConiferPlan *plan, ConiferSubscan subscan) {
  ConiferGrid grid = plan->grid;
  grid.centre_mm.z =
      conifer_grid_voxel_mm (&grid, 0, 0, subscan.slices.first + (subscan.slices.count - 1) / 2.0).z;
  grid.size[2] = subscan.slices.count;
  return grid;
}

ConiferEngine *conifer_subscan_engine_new (ConiferEngine *whole, ConiferSubscan subscan,
                                           ConiferArraysNeeded arrays, GError **error) {
  const ConiferPlan *plan = conifer_engine_get_plan (whole);
  g_autoptr (ConiferGeometry) geometry = conifer_subscan_geometry_new (plan->geometry, subscan.rows);
  ConiferGrid grid = grid_of (plan, subscan);
  return conifer_engine_new_like (whole, geometry, &grid,
                                  (ConiferNeeds){ arrays.volumes, arrays.projections }, error);
}

/* Some rows of every view, on the host, on their way to another array. */
typedef struct {
  float *values;
  size_t columns;
  int first, count; /* as the other array numbers its rows; beyond them the end ones repeat */
} Rows;

typedef struct {
  const Rows *rows;
  ConiferBox box;
  float *values;
} Reading;

static void read_view (size_t plane, void *context) {
  const Reading *job = context;
  const Rows *rows = job->rows;
  size_t view = (size_t) job->box.planes.first + plane;
  const float *from = rows->values + view * (size_t) rows->count * rows->columns;
  float *to = job->values + plane * (size_t) job->box.rows.count * rows->columns;
  for (int i = 0; i < job->box.rows.count; i++, to += rows->columns) {
    int nearest = CLAMP (job->box.rows.first + i - rows->first, 0, rows->count - 1);
    memcpy (to, from + (size_t) nearest * rows->columns, rows->columns * sizeof *to);
  }
}

static gboolean read_rows (ConiferBox box, float *values, void *data, GError **error) {
  conifer_parallel_for ((size_t) box.planes.count, read_view, &(Reading){ data, box, values });
  return TRUE;
}

/* Row r of the new array is row r + offset of the given one. Rows beyond that repeat its ends, or are zero.
 */
static ConiferArray *shifted_copy (ConiferEngine *engine, ConiferArray *from, int offset, gboolean repeats,
                                   GError **error) {
  const int *size = conifer_array_get_size (from);
  int first = CLAMP (offset, 0, size[1] - 1);
  int count = CLAMP (offset + conifer_engine_get_plan (engine)->geometry->rows, first + 1, size[1]) - first;
  g_autofree float *values =
      conifer_allocate ((size_t) size[0] * (size_t) count * (size_t) size[2], sizeof (float), error);
  ConiferSample sample = {
    .first = { 0, first, 0 }, .count = { size[0], count, size[2] }, .unit = 1, .values = values
  };
  if (values == NULL || !conifer_array_sample (from, &sample, 1, error))
    return NULL;
  Rows rows = { values, (size_t) size[0], first - offset, count };
  ConiferRange loaded = { 0, conifer_engine_get_plan (engine)->geometry->rows };
  loaded = repeats ? loaded : conifer_range_overlap (loaded, (ConiferRange){ rows.first, rows.count });
  g_autoptr (ConiferArray) copy = conifer_array_new (engine, CONIFER_SPACE_PROJECTIONS, error);
  return copy != NULL
                 && conifer_array_load_rows (copy, loaded,
                                             &(ConiferSource){ .read = read_rows, .data = &rows }, error)
             ? g_steal_pointer (&copy)
             : NULL;
}

ConiferArray *conifer_subscan_extract (ConiferEngine *engine, ConiferSubscan subscan, ConiferArray *whole,
                                       GError **error) {
  return shifted_copy (engine, whole, subscan.rows.first, TRUE, error);
}

gboolean conifer_subscan_add (ConiferArray *whole, ConiferSubscan subscan, ConiferArray *part,
                              GError **error) {
  ConiferEngine *engine = conifer_array_get_engine (whole);
  g_autoptr (ConiferArray) spread = shifted_copy (engine, part, -subscan.rows.first, FALSE, error);
  if (spread == NULL)
    return FALSE;
  conifer_array_axpby (whole, 1, spread, 1);
  return conifer_engine_check (engine, error);
}

void conifer_subscan_mask (ConiferArray *array, ConiferRange range, float within) {
  CONIFER_APPLY (subscan_mask, .x = array,
                 .by_planes = conifer_array_get_space (array) == CONIFER_SPACE_VOLUME, .first = range.first,
                 .end = range.first + range.count, .within = within);
}
#endif
