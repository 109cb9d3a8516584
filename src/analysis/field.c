#include "analysis/field.h"

#include "analysis/progress.h"
#include "base/error.h"
#include "base/half.h"

#include <glib/gi18n-lib.h>

/* Its last voxels may overhang the grid. */
static ConiferGrid reduced_grid (const ConiferGrid *grid, int factor) {
  ConiferGrid reduced = *grid;
  int *size = reduced.size;
  for (int axis = 0; axis < 3; axis++)
    size[axis] = (size[axis] + factor - 1) / factor;
  reduced.voxel_mm *= factor;
  reduced.centre_mm = conifer_grid_voxel_mm (grid, (size[0] * factor - 1) / 2.0, (size[1] * factor - 1) / 2.0,
                                             (size[2] * factor - 1) / 2.0);
  return reduced;
}

ConiferField conifer_field_of_result (const ConiferResult *result) {
  return (ConiferField){ result->grid, .voxels = result->voxels };
}

gboolean conifer_field_of_snapshot (const ConiferSnapshot *snapshot, ConiferField *field) {
  if (snapshot->result) {
    *field = conifer_field_of_result (snapshot->result);
    return TRUE;
  }
  const ConiferPreview *preview = &snapshot->preview;
  if (!preview->halves)
    return FALSE;
  *field = (ConiferField){ reduced_grid (&snapshot->grid, preview->reduction), .halves = preview->halves,
                           .unit = preview->unit, .coarse = preview->reduction > 1 };
  return TRUE;
}

ConiferField conifer_field_of_reader (const ConiferVolumeReader *reader) {
  ConiferField field = { *conifer_volume_reader_get_grid (reader), .reader = reader };
  if (field.grid.voxel_mm == 0)
    field.grid.voxel_mm = 1;
  return field;
}

const float *conifer_field_slice (const ConiferField *field, int slice, float **buffer, GError **error) {
  size_t count = (size_t) field->grid.size[0] * (size_t) field->grid.size[1];
  if (field->voxels)
    return field->voxels + (size_t) slice * count;
  if (!*buffer)
    *buffer = conifer_allocate (count, sizeof (float), error);
  float *values = *buffer;
  if (!values)
    return NULL;
  if (field->reader)
    return conifer_volume_reader_read (field->reader, (ConiferRange){ slice, 1 }, values, NULL, error)
               ? values
               : NULL;
  const uint16_t *halves = field->halves + (size_t) slice * count;
  for (size_t i = 0; i < count; i++)
    values[i] = conifer_half_to_float (halves[i]) * field->unit;
  return values;
}

typedef struct {
  const ConiferField *field;
  ConiferResult *reduced;
  int factor;
} Reduction;

static gboolean reduce_slice (size_t index, void *data, GError **error) {
  const Reduction *reduction = data;
  const int *size = reduction->field->grid.size, *small = reduction->reduced->grid.size,
            factor = reduction->factor;
  int first = (int) index * factor, slices = MIN (factor, size[2] - first);
  size_t count = (size_t) small[0] * (size_t) small[1];
  float *means = memset (reduction->reduced->voxels + index * count, 0, count * sizeof (float));
  g_autofree float *buffer = NULL;
  for (int slice = first; slice < first + slices; slice++) {
    const float *values = conifer_field_slice (reduction->field, slice, &buffer, error);
    if (!values)
      return FALSE;
    for (int row = 0; row < size[1]; row++) {
      float *mean = means + (size_t) (row / factor) * (size_t) small[0];
      int lines = slices * MIN (factor, size[1] - row / factor * factor);
      for (int column = 0; column < size[0]; column += factor, mean++)
        for (int i = 0, columns = MIN (factor, size[0] - column); i < columns; i++)
          *mean += *values++ / (float) (lines * columns);
    }
  }
  return TRUE;
}

ConiferResult *conifer_field_reduce (const ConiferField *field, size_t most_voxels,
                                     const ConiferMonitor *monitor, GError **error) {
  ConiferGrid grid = field->grid;
  int factor = 1;
  while (conifer_grid_voxels (&grid) > most_voxels)
    grid = reduced_grid (&field->grid, ++factor);
  g_autoptr (ConiferResult) reduced = conifer_result_new (&grid, error);
  return reduced
                 && conifer_watched_for (grid.size[2], reduce_slice, &(Reduction){ field, reduced, factor },
                                         _ ("Reading the volume"), monitor, error)
             ? g_steal_pointer (&reduced)
             : NULL;
}

static inline float stored (const ConiferField *field, size_t at) {
  return field->voxels ? field->voxels[at] : conifer_half_to_float (field->halves[at]) * field->unit;
}

static inline float blend (float a, float b, float share) {
  return share > 0 ? a + share * (b - a) : a;
}

float conifer_field_at_index (const ConiferField *field, ConiferVec3 index) {
  const int *size = field->grid.size;
  const double place[3] = { index.x, index.y, index.z };
  size_t at = 0, stride = 1, next[3];
  float share[3];
  for (int axis = 0; axis < 3; axis++) {
    if (!(place[axis] >= -0.5 && place[axis] <= size[axis] - 0.5))
      return NAN;
    double inside = CLAMP (place[axis], 0, size[axis] - 1);
    int whole = (int) inside;
    share[axis] = (float) (inside - whole);
    next[axis] = whole + 1 < size[axis] ? stride : 0;
    at += (size_t) whole * stride;
    stride *= (size_t) size[axis];
  }
  float lines[4];
  for (int i = 0; i < 4; i++) {
    size_t start = at + (i & 1 ? next[1] : 0) + (i & 2 ? next[2] : 0);
    lines[i] = blend (stored (field, start), stored (field, start + next[0]), share[0]);
  }
  return blend (blend (lines[0], lines[1], share[1]), blend (lines[2], lines[3], share[1]), share[2]);
}

float conifer_field_interpolate (const ConiferField *field, ConiferVec3 point_mm) {
  return conifer_field_at_index (field, conifer_grid_index (&field->grid, point_mm));
}

float conifer_field_nearest (const ConiferField *field, ConiferVec3 point_mm) {
  ConiferVec3 index = conifer_grid_index (&field->grid, point_mm);
  return conifer_field_at_index (
      field, (ConiferVec3){ floor (index.x + 0.5), floor (index.y + 0.5), floor (index.z + 0.5) });
}
