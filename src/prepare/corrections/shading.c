/* A beam that is not evenly bright, or modules that are not equally keen, where no flat says so. Like a
 * pixel's gain, they add the same to every view. */
#include "base/error.h"
#include "prepare/preparation-private.h"
#include "prepare/survey/air.h"
#include "prepare/survey/blind-lines.h"

/* Only between columns of the upright picture: a layered sample has steps between its rows. */
static gboolean measure_modules (ConiferPreparation *self, gboolean *found, GCancellable *cancellable,
                                 GError **error) {
  const ConiferFrameMap *map = &self->map;
  int axis = self->options.framing.quarter_turns % 2;
  g_auto (ConiferLineSurvey) lines = { 0 };
  if (!conifer_line_survey_take (&lines, &self->raw, &self->options.framing, cancellable, error))
    return FALSE;
  ConiferRange kept = axis == 0 ? lines.region.columns : lines.region.rows;
  g_autofree float *offsets = g_new (float, (size_t) kept.count);
  *found = conifer_find_gain_steps (&lines, axis, self->options.attenuation, offsets);
  for (int x = 0; x < map->columns; x++) {
    float offset = 0;
    for (int i = x * map->bin; i < (x + 1) * map->bin; i++)
      offset += offsets[conifer_frame_map_stored (map, axis, i, 0) - kept.first] / (float) map->bin;
    for (size_t y = 0; y < (size_t) map->rows; y++)
      self->shading[y * map->columns + x] = offset;
  }
  return TRUE;
}

gboolean conifer_measure_shading (ConiferPreparation *self, GCancellable *cancellable, GError **error) {
  size_t columns = (size_t) self->map.columns;
  gboolean has_modules;
  g_auto (ConiferMiniature) miniature = { 0 };
  self->shading = conifer_allocate (columns * (size_t) self->map.rows, sizeof (float), error);
  self->recipes[CONIFER_STAGE_CORRECTED].rings = self->shading;
  if (self->shading == NULL || !measure_modules (self, &has_modules, cancellable, error)
      || !conifer_miniature_read (&miniature, self, cancellable, error))
    return FALSE;
  ConiferAir air = conifer_miniature_find_air (&miniature);
  double level = has_modules && air.is_air && air.shading.depth == 0 ? air.level : 0;
  for (int y = 0; y < self->map.rows; y++)
    for (int x = 0; x < self->map.columns; x++)
      self->shading[y * columns + x] +=
          (float) (level
                   + conifer_shading_at (&air.shading, (x + 0.5) / (miniature.columns * miniature.bin),
                                         (y + 0.5) / (miniature.rows * miniature.row_bin)));
  return TRUE;
}
