#include "prepare/band.h"

#include "prepare/corrections/zingers.h"

#include <kiss_fftr.h>

static ConiferRange widen (ConiferRange range, int margin, int size) {
  int first = MAX (0, range.first - margin);
  return (ConiferRange){ first, MIN (size, range.first + range.count + margin) - first };
}

static ConiferRange stored_rows_of (const ConiferPreparation *self, ConiferRange rows) {
  const ConiferFrameMap *map = &self->map;
  int one = conifer_frame_map_stored (map, 1, 0, rows.first * map->bin);
  int other = conifer_frame_map_stored (map, 1, map->columns * map->bin - 1,
                                        (rows.first + rows.count) * map->bin - 1);
  return widen ((ConiferRange){ MIN (one, other), ABS (other - one) + 1 }, CONIFER_MEND_REACH,
                self->raw.rows);
}

/* Beyond it lies less than 1e-4 of the kernel. */
static int phase_margin (float length) {
  return (int) ceilf (9 * length) + 2;
}

static void add_phase (ConiferBand *band, const ConiferPreparation *self, const float length[2]) {
  band->corrected_rows = widen (band->rows, phase_margin (length[1]), self->map.rows);
  band->unfiltered_floats = (size_t) self->map.columns * band->corrected_rows.count;
  int rows = self->map.rows == 1 ? 2 : band->corrected_rows.count + 2 * phase_margin (length[1]);
  band->phase = (ConiferPhaseRetrieval){
    .length_columns = length[0],
    .length_rows = length[1],
    .padded_columns = kiss_fftr_next_fast_size_real (self->map.columns + 2 * phase_margin (length[0])),
    .padded_rows = kiss_fftr_next_fast_size_real (rows),
  };
  band->view_bytes = band->unfiltered_floats * sizeof (float) + conifer_phase_plane_bytes (&band->phase);
}

/* Rows move furthest at the corners. The kernel reaches two more, and one allows for rounding. */
static int flattening_margin (const ConiferPreparation *self, ConiferFlattening map) {
  if (map.radius_columns == 0)
    return 0;
  int row = 2 * map.level_row < (float) self->map.rows ? self->map.rows - 1 : 0;
  float moved = fabsf (conifer_flattening_source (map, 0, row).row - (float) row);
  return (int) ceilf (fminf (moved, (float) self->map.rows)) + 3;
}

static void add_stored_rows (ConiferBand *band, const ConiferPreparation *self, const ConiferRecipe *recipe,
                             ConiferRange stored_rows) {
  band->stored_rows = stored_rows;
  band->frame_floats = (size_t) self->raw.columns * stored_rows.count;
  band->table_floats = band->frame_floats * (self->n_flats + (recipe->dark != NULL))
                       + (recipe->rings != NULL ? (size_t) self->map.columns * band->curved_rows.count : 0);
  band->staged_floats = conifer_band_counts_offset (1) + band->corrected_rows.count + band->frame_floats;
  band->view_bytes += 2 * band->staged_floats * sizeof (float);
}

ConiferBand conifer_band_of_rows (const ConiferPreparation *self, const ConiferRecipe *recipe,
                                  ConiferRange rows) {
  ConiferBand band = { .rows = rows, .corrected_rows = rows };
  if (recipe->phase_length[0] > 0)
    add_phase (&band, self, recipe->phase_length);
  band.curved_rows =
      widen (band.corrected_rows, flattening_margin (self, recipe->flattening), self->map.rows);
  add_stored_rows (&band, self, recipe, stored_rows_of (self, band.curved_rows));
  return band;
}

ConiferBand conifer_band_of_stored_rows (const ConiferPreparation *self, const ConiferRecipe *recipe,
                                         ConiferRange stored_rows) {
  ConiferBand band = { 0 };
  add_stored_rows (&band, self, recipe, stored_rows);
  return band;
}

static float *append_rows (float *to, const float *image, int columns, ConiferRange rows) {
  size_t floats = (size_t) columns * rows.count;
  memcpy (to, image + (size_t) columns * rows.first, floats * sizeof (float));
  return to + floats;
}

void conifer_band_pack_tables (const ConiferBand *band, const ConiferPreparation *self,
                               const ConiferRecipe *recipe, float *tables) {
  for (int flat = 0; flat < self->n_flats; flat++)
    tables = append_rows (tables, self->flats + flat * conifer_preparation_stored_pixels (self),
                          self->raw.columns, band->stored_rows);
  if (recipe->dark != NULL)
    tables = append_rows (tables, recipe->dark, self->raw.columns, band->stored_rows);
  if (recipe->rings != NULL)
    append_rows (tables, recipe->rings, self->map.columns, band->curved_rows);
}

static size_t frames_offset (const ConiferBand *band, int count) {
  return (band->staged_floats - band->frame_floats) * count;
}

gboolean conifer_band_stage (const ConiferBand *band, const ConiferPreparation *self,
                             const ConiferRecipe *recipe, const int *views, int count, float *staged,
                             GCancellable *cancellable, GError **error) {
  g_autofree int *stored_views = g_new (int, count);
  memset (staged, 0, frames_offset (band, count) * sizeof (float));
  for (int i = 0; i < count; i++) {
    stored_views[i] = self->stored_views[views[i]];
    memcpy (staged + conifer_band_counts_offset (i), &recipe->exposures[views[i]], sizeof (ConiferExposure));
  }
  if (g_cancellable_set_error_if_cancelled (cancellable, error))
    return FALSE;
  float *frames = staged + frames_offset (band, count);
  if (recipe->isolated_threshold > 0)
    return conifer_read_without_zingers (self, recipe->isolated_threshold, stored_views, count,
                                         band->stored_rows, frames, NULL, cancellable, error);
  return self->raw.read (self->raw.source, CONIFER_RAW_VIEW, stored_views, count, band->stored_rows, frames,
                         cancellable, error);
}

gboolean conifer_band_describe (const ConiferBand *band, const ConiferPreparation *self,
                                const ConiferRecipe *recipe, const ConiferBandMemory *memory,
                                const ConiferBlock *output, ConiferCorrection *correction,
                                ConiferPhaseRetrieval *phase) {
  size_t dark_offset = band->frame_floats * self->n_flats;
  size_t rings_offset = dark_offset + (recipe->dark != NULL ? band->frame_floats : 0);
  *correction = (ConiferCorrection){
    .map = self->map,
    .stored_columns = self->raw.columns,
    .first_stored_row = band->stored_rows.first,
    .stored_rows = band->stored_rows.count,
    .frames = memory->staged + frames_offset (band, output->planes),
    .exposures = (const ConiferExposure *) memory->staged,
    .dark = recipe->dark != NULL ? memory->tables + dark_offset : NULL,
    .flats = self->n_flats > 0 ? memory->tables : NULL,
    .open_beam = self->open_beam,
    .attenuation = self->options.attenuation,
    .zinger_threshold = recipe->zinger_threshold,
    .rings = recipe->rings != NULL ? memory->tables + rings_offset : NULL,
    .first_ring_row = band->curved_rows.first,
    .beam_hardening = recipe->beam_hardening,
    .flattening = recipe->flattening,
    .output = *output,
    .repaired = (unsigned int *) (memory->staged + conifer_band_counts_offset (output->planes)),
  };
  if (band->unfiltered_floats == 0)
    return FALSE;
  correction->output.data = memory->unfiltered;
  correction->output.first_row = band->corrected_rows.first;
  correction->output.rows = band->corrected_rows.count;
  correction->output.plane_stride = band->unfiltered_floats;
  *phase = band->phase;
  phase->input = correction->output;
  phase->output = *output;
  return TRUE;
}
