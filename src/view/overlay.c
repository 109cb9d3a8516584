#include "view/overlay.h"

#include "base/parallel.h"
#include "base/rounding.h"

/* 40 MB, which one frame can upload. */
enum { MOST_TEXELS_A_SIDE = 216 };
static const double paint_strength = 0.7;

/* The most opaque of a few of its voxels, so that a small pore is not averaged away. */
static ConiferColour reduce_texel (const ConiferOverlay *self, const int texel[3]) {
  int stride = MAX (self->reduction / 2, 1), first[3], end[3];
  for (int axis = 0; axis < 3; axis++) {
    first[axis] = texel[axis] * self->reduction;
    end[axis] = MIN (first[axis] + self->reduction, self->grid.size[axis]);
  }
  ConiferColour best = { 0 };
  for (int slice = first[2]; slice < end[2]; slice += stride)
    for (int row = first[1]; row < end[1]; row += stride)
      for (int column = first[0]; column < end[0] && best.alpha < UINT8_MAX; column += stride) {
        ConiferColour colour = self->colour_at (self->data, column, row, slice);
        best = colour.alpha > best.alpha ? colour : best;
      }
  return (ConiferColour){ (uint8_t) (best.red * best.alpha / UINT8_MAX),
                          (uint8_t) (best.green * best.alpha / UINT8_MAX),
                          (uint8_t) (best.blue * best.alpha / UINT8_MAX), best.alpha };
}

static void reduce_slice (size_t slice, void *data) {
  const ConiferOverlay *self = data;
  ConiferColour *texel = self->texels + slice * (size_t) self->size[0] * (size_t) self->size[1];
  for (int row = 0; row < self->size[1]; row++)
    for (int column = 0; column < self->size[0]; column++)
      *texel++ = reduce_texel (self, (const int[]){ column, row, (int) slice });
}

ConiferOverlay *conifer_overlay_new (const ConiferGrid *grid, ConiferOverlayFunc colour_at, void *data,
                                     GDestroyNotify free_data, const ConiferMonitor *monitor,
                                     GError **error) {
  g_autoptr (ConiferOverlay) self = g_atomic_rc_box_new (ConiferOverlay);
  int longest = MAX (grid->size[0], MAX (grid->size[1], grid->size[2]));
  *self = (ConiferOverlay){ *grid, colour_at, data, free_data,
                            .reduction = CONIFER_DIVIDE_UP (longest, MOST_TEXELS_A_SIDE) };
  for (int axis = 0; axis < 3; axis++)
    self->size[axis] = CONIFER_DIVIDE_UP (grid->size[axis], self->reduction);
  self->texels =
      g_new (ConiferColour, (size_t) self->size[0] * (size_t) self->size[1] * (size_t) self->size[2]);

  GCancellable *cancellable = conifer_monitor_cancellable (monitor);
  conifer_parallel_watch (cancellable);
  conifer_parallel_for ((size_t) self->size[2], reduce_slice, self);
  conifer_parallel_watch (NULL);
  return g_cancellable_set_error_if_cancelled (cancellable, error) ? NULL : g_steal_pointer (&self);
}

ConiferOverlay *conifer_overlay_ref (const ConiferOverlay *overlay) {
  return g_atomic_rc_box_acquire ((ConiferOverlay *) overlay);
}

static void clear_overlay (void *data) {
  ConiferOverlay *self = data;
  g_free (self->texels);
  if (self->free_data)
    self->free_data (self->data);
}

void conifer_overlay_unref (ConiferOverlay *overlay) {
  g_atomic_rc_box_release_full (overlay, clear_overlay);
}

static ConiferColour colour_near (const ConiferOverlay *self, ConiferVec3 index) {
  const int *size = self->grid.size;
  ConiferVec3 from_corner = { index.x + 0.5, index.y + 0.5, index.z + 0.5 };
  gboolean inside = from_corner.x >= 0 && from_corner.x < size[0] && from_corner.y >= 0
                    && from_corner.y < size[1] && from_corner.z >= 0 && from_corner.z < size[2];
  return inside ? self->colour_at (self->data, (int) from_corner.x, (int) from_corner.y, (int) from_corner.z)
                : (ConiferColour){ 0 };
}

void conifer_overlay_paint (const ConiferOverlay *overlay, const ConiferPlanePicture *picture) {
  const ConiferGrid *grid = &overlay->grid;
  ConiferVec3 step = conifer_vec3_sub (conifer_grid_index (grid, picture->right_mm),
                                       conifer_grid_index (grid, (ConiferVec3){ 0 }));
  ConiferColour *pixel = picture->pixels;
  for (int row = 0; row < picture->height; row++) {
    ConiferVec3 first =
        conifer_grid_index (grid, conifer_vec3_step (picture->first_mm, row, picture->down_mm));
    for (int column = 0; column < picture->width; column++, pixel++) {
      ConiferColour colour = colour_near (overlay, conifer_vec3_step (first, column, step));
      if (colour.alpha > 0 && pixel->alpha > 0)
        *pixel = conifer_colour_tint (*pixel, colour, (int) (paint_strength * colour.alpha));
    }
  }
}
