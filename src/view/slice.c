#include "view/slice.h"

#include "base/half.h"
#include "volume/result.h"

/* Where a slice's elements lie in an array. */
typedef struct {
  size_t first, column_step, row_step;
} Layout;

static Layout layout_in_volume (const int size[3], int across, int index) {
  size_t steps[3] = { 1, (size_t) size[0], (size_t) size[0] * (size_t) size[1] };
  return (Layout){ (size_t) index * steps[across], steps[conifer_plane_right_axis (across)],
                   steps[conifer_plane_up_axis (across)] };
}

static ConiferImage *new_slice_image (const int size[3], int across, ConiferCuboid box_mm) {
  ConiferImage *image =
      conifer_image_new (size[conifer_plane_right_axis (across)], size[conifer_plane_up_axis (across)], NULL);
  image->bounds = conifer_plane_rect (across, box_mm);
  return image;
}

/* A volume's rows run along -y, so they are reversed where y points right. */
static size_t element (const ConiferImage *image, int across, Layout layout, int column, int row) {
  int stored_column = across == 0 ? image->width - 1 - column : column;
  return layout.first + (size_t) stored_column * layout.column_step + (size_t) row * layout.row_step;
}

static ConiferImage *cut_floats (const ConiferGrid *grid, int across, const float *source, Layout layout) {
  ConiferImage *image = new_slice_image (grid->size, across, conifer_cuboid_of_grid (grid));
  float *value = image->values;
  for (int row = 0; row < image->height; row++)
    for (int column = 0; column < image->width; column++)
      *value++ = source[element (image, across, layout, column, row)];
  return image;
}

static ConiferImage *cut_preview (const ConiferGrid *grid, const ConiferPreview *preview, int across,
                                  int index) {
  ConiferImage *image = new_slice_image (preview->size, across, conifer_cuboid_of_preview (grid, preview));
  Layout layout = layout_in_volume (preview->size, across, index / preview->reduction);
  float *value = image->values;
  for (int row = 0; row < image->height; row++)
    for (int column = 0; column < image->width; column++)
      *value++ = conifer_half_to_float (preview->halves[element (image, across, layout, column, row)])
                 * preview->unit;
  return image;
}

ConiferSlice conifer_slice_cut (const ConiferSnapshot *snapshot, int across, int index) {
  const ConiferGrid *grid = &snapshot->grid;
  const ConiferPicture *ready = snapshot->slices[across];
  ConiferSlice slice = { .index = index };

  if (index < 0 || index >= grid->size[across])
    return slice;
  if (ready && snapshot->position[across] == index) {
    slice.image = cut_floats (grid, across, ready->pixels, (Layout){ 0, 1, (size_t) ready->width });
  } else if (snapshot->result) {
    slice.image =
        cut_floats (grid, across, snapshot->result->voxels, layout_in_volume (grid->size, across, index));
  } else if (snapshot->preview.halves) {
    slice.image = cut_preview (grid, &snapshot->preview, across, index);
    slice.coarse = snapshot->preview.reduction > 1;
  }
  return slice;
}

void conifer_slice_clear (ConiferSlice *slice) {
  g_clear_pointer (&slice->image, conifer_image_unref);
  slice->coarse = FALSE;
}

ConiferCuboid conifer_cuboid_of_preview (const ConiferGrid *grid, const ConiferPreview *preview) {
  ConiferCuboid box = conifer_cuboid_of_grid (grid);
  double voxel_mm = grid->voxel_mm * preview->reduction;
  box.upper.x = box.lower.x + preview->size[0] * voxel_mm;
  box.lower.y = box.upper.y - preview->size[1] * voxel_mm;
  box.lower.z = box.upper.z - preview->size[2] * voxel_mm;
  return box;
}
