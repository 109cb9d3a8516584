/* A beam that is not evenly bright, where no flat says so. Like a pixel's gain, it adds the same to every
 * view. */
#include "base/error.h"
#include "prepare/preparation-private.h"
#include "prepare/survey/air.h"

gboolean conifer_measure_shading (ConiferPreparation *self, GCancellable *cancellable, GError **error) {
  g_auto (ConiferMiniature) miniature = { 0 };
  if (!conifer_miniature_read (&miniature, self, cancellable, error))
    return FALSE;
  ConiferBeamShading shading = conifer_miniature_find_air (&miniature).shading;
  if (shading.depth == 0)
    return TRUE;
  size_t columns = (size_t) self->map.columns;
  self->shading = conifer_allocate (columns * (size_t) self->map.rows, sizeof (float), error);
  if (self->shading == NULL)
    return FALSE;
  for (int y = 0; y < self->map.rows; y++)
    for (int x = 0; x < self->map.columns; x++)
      self->shading[y * columns + x] =
          (float) conifer_shading_at (&shading, (x + 0.5) / (miniature.columns * miniature.bin),
                                      (y + 0.5) / (miniature.rows * miniature.row_bin));
  self->recipes[CONIFER_STAGE_CORRECTED].rings = self->shading;
  return TRUE;
}
