#include "engine/step.h"

CONIFER_STEP (subscan_mask, (x), "u", 0, int by_planes, first, end; float within) {
  int index = a->by_planes ? p->plane : p->row;
  v->x *= index >= a->first && index < a->end ? a->within : 1 - a->within;
}

CONIFER_STEP (subscan_lengthen, (g, factor), "ub", 0, ) {
  v->g *= v->factor;
}

#ifndef CONIFER_STEPS_ONLY
#include "solvers/subscan.h"

#include "base/error.h"
#include "base/parallel.h"
#include "engine/region.h"
#include "solvers/outside-grid.h"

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

/* A box of one array on its way to another, as dense floats. The block lies where the other will have it. */
typedef struct {
  ConiferBlock block;
  ConiferDevice *device; /* NULL for the host */
} Parcel;

static void parcel_clear (Parcel *parcel) {
  if (parcel->device != NULL)
    conifer_device_release (parcel->device, parcel->block.data);
  else
    g_free (parcel->block.data);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Parcel, parcel_clear)

/* A solver has no work arrays while it uses a subscan, so a lone card has a volume's room to spare. The way
 * over the host takes several times as long as reconstructing a slab. */
static ConiferDevice *card_with_room (ConiferEngine *whole, size_t bytes) {
  const ConiferPlan *plan = conifer_engine_get_plan (whole);
  size_t element_bytes = conifer_element_bytes (conifer_plan_element (plan));
  gboolean has_room = plan->volumes_stay && bytes <= conifer_grid_voxels (&plan->grid) * element_bytes;
  return plan->n_shares == 1 && plan->shares[0].device.is_gpu && has_room
             ? conifer_engine_get_device (whole, 0)
             : NULL;
}

static gboolean parcel_pack (Parcel *parcel, ConiferEngine *whole, ConiferArray *from, ConiferBox box,
                             GError **error) {
  int width = conifer_array_get_size (from)[0];
  ConiferBlock shape = {
    .width = width, .rows = box.rows.count, .planes = box.planes.count, .plane_step = 1
  };
  ConiferBlock *block = &parcel->block;
  *block = conifer_block_dense (shape, NULL, CONIFER_ELEMENT_FLOAT);
  ConiferDevice *card = card_with_room (whole, conifer_block_bytes (block));
  block->data = card != NULL ? conifer_device_allocate (card, conifer_block_bytes (block), NULL) : NULL;
  parcel->device = block->data != NULL ? card : NULL;
  if (block->data == NULL)
    block->data = conifer_allocate (conifer_block_bytes (block), 1, error);
  ConiferSample sample = { .first = { 0, box.rows.first, box.planes.first },
                           .count = { width, box.rows.count, box.planes.count },
                           .values = block->data,
                           .device = parcel->device };
  return block->data != NULL && conifer_array_sample (from, &sample, 1, error);
}

/* Beyond the parcel's rows its end ones repeat. */
static gboolean fill_from_parcel (ConiferDevice *device, const ConiferBlock *block, void *data,
                                  GError **error) {
  const Parcel *parcel = data;
  ConiferRange wanted = conifer_block_rows (block), held = conifer_block_rows (&parcel->block);
  ConiferRange planes = conifer_block_span (block), both = conifer_range_overlap (wanted, held);
  for (int row = wanted.first, count = 1; row < conifer_range_end (wanted); row += count) {
    count = row == both.first && both.count > 0 ? both.count : 1;
    int nearest = CLAMP (row, held.first, conifer_range_end (held) - 1);
    ConiferCopy copy = { conifer_block_crop (*block, (ConiferRange){ row, count }, planes),
                         conifer_block_crop (parcel->block, (ConiferRange){ nearest, count }, planes), device,
                         parcel->device };
    if (!conifer_device_copy (device, CONIFER_QUEUE_COMPUTE, &copy, error))
      return FALSE;
  }
  return TRUE;
}

static gboolean parcel_deliver (Parcel *parcel, ConiferArray *to, ConiferBox box, GError **error) {
  return conifer_array_load_box (to, box, &(ConiferSource){ .fill = fill_from_parcel, .data = parcel },
                                 error);
}

/* Row r of the new array is row r + offset of the given one. Its other rows repeat the ends, or are zero. */
static ConiferArray *shifted_copy (ConiferEngine *engine, ConiferArray *from, int offset, gboolean extracts,
                                   GError **error) {
  const int *size = conifer_array_get_size (from);
  ConiferBox box = { { 0, conifer_engine_get_plan (engine)->geometry->rows }, { 0, size[2] } };
  int first = CLAMP (offset, 0, size[1] - 1);
  ConiferRange rows = { first, CLAMP (offset + box.rows.count, first + 1, size[1]) - first };
  g_auto (Parcel) parcel = { 0 };
  if (!parcel_pack (&parcel, extracts ? conifer_array_get_engine (from) : engine, from,
                    (ConiferBox){ rows, box.planes }, error))
    return NULL;
  parcel.block.first_row = first - offset;
  box.rows = extracts ? box.rows : conifer_range_overlap (box.rows, conifer_block_rows (&parcel.block));
  g_autoptr (ConiferArray) copy = conifer_array_new (engine, CONIFER_SPACE_PROJECTIONS, error);
  return copy != NULL && parcel_deliver (&parcel, copy, box, error) ? g_steal_pointer (&copy) : NULL;
}

ConiferArray *conifer_subscan_extract (ConiferEngine *engine, ConiferSubscan subscan, ConiferArray *whole,
                                       GError **error) {
  return shifted_copy (engine, whole, subscan.rows.first, TRUE, error);
}

typedef struct {
  const ConiferGeometry *geometry;
  ConiferRange measured; /* in its rows */
  float *factors;
} Lengthening;

static void find_factors (size_t row, void *data) {
  const Lengthening *job = data;
  int measured_row = CLAMP ((int) row, job->measured.first, conifer_range_end (job->measured) - 1);
  float *factors = job->factors + row * (size_t) job->geometry->columns;
  for (int column = 0; column < job->geometry->columns; column++) {
    double slant = 1, measured_slant = 1;
    conifer_ray_distance_mm (job->geometry, 0, column, (double) row, &slant);
    conifer_ray_distance_mm (job->geometry, 0, column, measured_row, &measured_slant);
    factors[column] = (float) (slant / measured_slant);
  }
}

gboolean conifer_subscan_lengthen_rays (ConiferArray *part, ConiferSubscan subscan, int detector_rows,
                                        GError **error) {
  ConiferEngine *engine = conifer_array_get_engine (part);
  const ConiferGeometry *geometry = conifer_engine_get_plan (engine)->geometry;
  g_autoptr (ConiferArray) factors = conifer_array_new (engine, CONIFER_SPACE_PIXELS, error);
  if (factors == NULL)
    return FALSE;
  Lengthening job = { geometry,
                      { -subscan.rows.first, detector_rows },
                      conifer_array_small_values (factors) };
  conifer_parallel_for ((size_t) geometry->rows, find_factors, &job);
  CONIFER_APPLY (subscan_lengthen, .g = part, .factor = factors);
  return conifer_engine_check (engine, error);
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

gboolean conifer_subscan_give_slices (ConiferArray *whole, ConiferSubscan subscan, ConiferArray *part,
                                      ConiferRange slices, GError **error) {
  ConiferRange rows = { 0, conifer_array_get_size (whole)[1] };
  ConiferBox in_part = { rows, { slices.first - subscan.slices.first, slices.count } };
  g_auto (Parcel) parcel = { 0 };
  if (!parcel_pack (&parcel, conifer_array_get_engine (whole), part, in_part, error))
    return FALSE;
  parcel.block.first_plane = slices.first;
  return parcel_deliver (&parcel, whole, (ConiferBox){ rows, slices }, error);
}

void conifer_subscan_mask (ConiferArray *array, ConiferRange range, float within) {
  CONIFER_APPLY (subscan_mask, .x = array,
                 .by_planes = conifer_array_get_space (array) == CONIFER_SPACE_VOLUME, .first = range.first,
                 .end = range.first + range.count, .within = within);
}
#endif
