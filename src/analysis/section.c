#include "analysis/section.h"

#include "base/parallel.h"

#include <glib/gi18n-lib.h>

ConiferSection conifer_section_of_grid (const ConiferPose *pose, const ConiferGrid *grid, int across,
                                        int index) {
  int right = across == 0 ? 1 : 0, up = across == 2 ? 1 : 2;
  int first[3] = { 0, across == 0 ? grid->size[1] - 1 : 0, 0 }; /* rows run along -y */
  first[across] = index;
  return (ConiferSection){
    .width = grid->size[right],
    .height = grid->size[up],
    .first_mm = conifer_pose_to_space (pose, conifer_grid_voxel_mm (grid, first[0], first[1], first[2])),
    .column_step_mm = conifer_vec3_scale (pose->axes[right], grid->voxel_mm),
    .row_step_mm = conifer_vec3_scale (pose->axes[up], -grid->voxel_mm),
  };
}

/* A section in (column, row, slice). */
typedef struct {
  const ConiferField *field;
  const ConiferSection *section;
  ConiferVec3 first, column_step, row_step, layer_step;
  int n_layers;
  float *pixels;
} Cut;

static float combine (ConiferSlabMode mode, float so_far, float value) {
  if (mode == CONIFER_SLAB_MEAN)
    return so_far + value;
  return (mode == CONIFER_SLAB_MAXIMUM) == (value > so_far) ? value : so_far;
}

static void sample_row (size_t row, void *data) {
  const Cut *cut = data;
  int width = cut->section->width;
  float *pixels = cut->pixels + row * (size_t) width;
  g_autofree int *counts = g_new0 (int, width);
  for (int layer = 0; layer < cut->n_layers; layer++) {
    ConiferVec3 start = conifer_vec3_step (conifer_vec3_step (cut->first, (double) row, cut->row_step), layer,
                                           cut->layer_step);
    for (int column = 0; column < width; column++) {
      float value = conifer_field_at_index (cut->field, conifer_vec3_step (start, column, cut->column_step));
      if (!isnan (value))
        pixels[column] = counts[column]++ ? combine (cut->section->mode, pixels[column], value) : value;
    }
  }
  for (int column = 0; column < width; column++)
    if (counts[column] == 0)
      pixels[column] = NAN;
    else if (cut->section->mode == CONIFER_SLAB_MEAN)
      pixels[column] /= (float) counts[column];
}

static ConiferVec3 step_in_voxels (const ConiferGrid *grid, ConiferVec3 step_mm) {
  return conifer_vec3_scale ((ConiferVec3){ step_mm.x, -step_mm.y, -step_mm.z }, 1 / grid->voxel_mm);
}

void conifer_section_sample (const ConiferField *field, const ConiferSection *section, float *pixels) {
  const ConiferGrid *grid = &field->grid;
  ConiferVec3 behind = conifer_vec3_unit (conifer_vec3_cross (section->column_step_mm, section->row_step_mm));
  double most_layers = 2.0 * (grid->size[0] + grid->size[1] + grid->size[2]);
  Cut cut = {
    .field = field,
    .section = section,
    .column_step = step_in_voxels (grid, section->column_step_mm),
    .row_step = step_in_voxels (grid, section->row_step_mm),
    .layer_step = step_in_voxels (grid, conifer_vec3_scale (behind, grid->voxel_mm)),
    .n_layers = (int) fmin (fmax (round (section->thickness_mm / grid->voxel_mm), 1), most_layers),
    .pixels = pixels,
  };
  int in_front = (cut.n_layers - 1) / 2;
  cut.first = conifer_vec3_step (conifer_grid_index (grid, section->first_mm), -in_front, cut.layer_step);
  conifer_parallel_for ((size_t) section->height, sample_row, &cut);
}

ConiferResult *conifer_resample (const ConiferField *field, const ConiferPose *pose,
                                 const ConiferMonitor *monitor, GError **error) {
  ConiferGrid grid = conifer_pose_grid (pose, &field->grid);
  g_autoptr (ConiferResult) result = conifer_result_new (&grid, error);
  size_t count = (size_t) grid.size[0] * (size_t) grid.size[1];
  for (int slice = 0; result && slice < grid.size[2]; slice++) {
    if (!conifer_monitor_update (monitor, _ ("Resampling the volume"), (double) slice / grid.size[2], error))
      return NULL;
    float *voxels = result->voxels + (size_t) slice * count;
    ConiferSection section = conifer_section_of_grid (pose, &grid, 2, slice);
    conifer_section_sample (field, &section, voxels);
    for (size_t i = 0; i < count; i++)
      voxels[i] = isnan (voxels[i]) ? 0 : voxels[i];
  }
  return g_steal_pointer (&result);
}
