/* Whether the detector is wide enough for the sample, and the views many enough. */
#include "base/parallel.h"
#include "prepare/checks/findings.h"
#include "prepare/statistics.h"

#include <glib/gi18n-lib.h>

enum { BANDS = 8, EDGE_COLUMNS = 3 };

typedef struct {
  const ConiferPreparation *preparation;
  float *profiles; /* by surveyed view, then band of rows, then column */
  int bands;
  const float *frames;
  int first;
} Shadows;

static void average_band (size_t index, void *data) {
  const Shadows *shadows = data;
  size_t columns = (size_t) shadows->preparation->map.columns, rows = (size_t) shadows->preparation->map.rows;
  size_t band_rows = rows / shadows->bands;
  const float *top =
      shadows->frames + (index / shadows->bands * rows + index % shadows->bands * band_rows) * columns;
  float *profile = shadows->profiles + ((size_t) shadows->first * shadows->bands + index) * columns;
  float share = 1 / (float) band_rows;
  for (size_t y = 0; y < band_rows; y++)
    for (size_t x = 0; x < columns; x++)
      profile[x] += share * top[y * columns + x];
}

static void take_frames (const float *frames, int first, int count, void *data) {
  Shadows *shadows = data;
  shadows->frames = frames;
  shadows->first = first;
  conifer_parallel_for ((size_t) count * shadows->bands, average_band, shadows);
}

/* An offset detector is meant to cut the sample on the side near the axis. */
static gboolean edge_should_be_clear (const ConiferGeometry *geometry, int side) {
  double camera[3][4];
  conifer_geometry_camera (geometry, 0, camera);
  double share = camera[0][3] / camera[2][3] / geometry->columns;
  return (side == 0 ? share : 1 - share) > 0.35;
}

/* Cut off in several views or in several bands: a holder that crosses one corner does little harm. */
static void check_truncation (const ConiferExamination *examination, const Shadows *shadows, float deepest) {
  int columns = examination->preparation->map.columns,
      count = examination->preparation->survey.n_views * shadows->bands;
  float edges[CONIFER_SURVEY_VIEWS * BANDS] = { 0 };
  for (int i = 0; i < count; i++)
    for (int side = 0; side < 2; side++) {
      float values[EDGE_COLUMNS];
      memcpy (values, shadows->profiles + (size_t) i * columns + (side == 0 ? 0 : columns - EDGE_COLUMNS),
              sizeof values);
      if (edge_should_be_clear (examination->geometry, side))
        edges[i] = MAX (edges[i], conifer_median (values, EDGE_COLUMNS));
    }
  float edge = conifer_quantile (edges, (size_t) count, 0.85);
  if (edge < 0.15f * deepest)
    return;
  gboolean guessed = examination->preparation->n_flats == 0
                     && examination->preparation->options.white_level == 0
                     && !examination->preparation->options.attenuation;
  conifer_add_finding (
      examination, CONIFER_FINDING_TRUNCATION, edge / deepest, guessed ? "white-level" : "size", NULL, "%s",
      guessed
          ? _ ("The sample reaches beyond the sides of the images, so grey values are approximate. If they "
               "show no air, set white-level.")
          : _ ("The sample reaches beyond the sides of the images, so grey values are approximate. For an "
               "iterative method, set size to hold all of it."));
}

static int shadow_width (const Shadows *shadows, float deepest) {
  int columns = shadows->preparation->map.columns, left = columns, right = -1;
  for (int i = 0; i < shadows->preparation->survey.n_views * shadows->bands; i++)
    for (int x = 0; x < columns; x++)
      if (shadows->profiles[(size_t) i * columns + x] > 0.15f * deepest) {
        left = MIN (left, x);
        right = MAX (right, x);
      }
  return right - left + 1;
}

/* Sampling theory asks for pi / 2 views for each pixel of width. Streaks become plain below a quarter of it.
 */
static void check_view_count (const ConiferExamination *examination, int width) {
  int views = examination->preparation->n_views, wanted = (int) ceil (G_PI / 2 * width);
  if (4 * views < wanted)
    conifer_add_finding (examination, CONIFER_FINDING_FEW_VIEWS, views, "method", g_strdup ("mbir"),
                         _ ("A sample %d pixels wide needs about %d views for FDK, and with %d it will show "
                            "streaks. Set method to mbir, or raise bin."),
                         width, wanted, views);
}

gboolean conifer_check_coverage (const ConiferExamination *examination, GError **error) {
  const ConiferPreparation *self = examination->preparation;
  if (self->map.columns < 4 * EDGE_COLUMNS)
    return TRUE;
  int bands = MIN (BANDS, self->map.rows);
  size_t count = (size_t) self->survey.n_views * bands * self->map.columns;
  g_autofree float *profiles = g_new0 (float, count);
  Shadows shadows = { self, profiles, bands };
  ConiferFramePass pass = {
    self->survey.views, self->survey.n_views, { 0, self->map.rows }, take_frames, &shadows
  };
  if (!conifer_preparation_pass (self, &self->recipes[CONIFER_STAGE_CORRECTED], &pass,
                                 examination->cancellable, error))
    return FALSE;
  for (int view = 0; view < self->survey.n_views; view++)
    if (!conifer_tile_survey_is_lit (&self->survey, view))
      memset (profiles + view * (count / self->survey.n_views), 0,
              count / self->survey.n_views * sizeof (float));
  g_autofree float *sorted = g_memdup2 (profiles, count * sizeof (float));
  float deepest = conifer_quantile (sorted, count, 0.995);
  double noise =
      self->calibration.photons > 0 ? 1 / sqrt (self->calibration.photons * self->map.rows / bands) : 0;
  if (deepest > 0.02 + 20 * noise) {
    check_truncation (examination, &shadows, deepest);
    check_view_count (examination, shadow_width (&shadows, deepest));
  }
  return TRUE;
}
