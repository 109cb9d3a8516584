/* Preparing views in host memory, for measuring and for showing. */
#include "base/parallel.h"
#include "cpu/correct.h"
#include "prepare/band.h"
#include "prepare/batch-memory.h"
#include "prepare/quick-correction.h"

typedef struct {
  const ConiferFramePass *pass;
  const float *frames;
  size_t frame_floats;
  int first;
} Batch;

static void hand_over_frame (size_t plane, void *context) {
  const Batch *batch = context;
  batch->pass->each (batch->frames + plane * batch->frame_floats, batch->first + (int) plane,
                     batch->pass->data);
}

static void hand_over (Batch batch, int count) {
  if (batch.pass->each != NULL)
    conifer_parallel_for ((size_t) count, hand_over_frame, &batch);
  else
    batch.pass->take (batch.frames, batch.first, count, batch.pass->data);
}

/* With `signals` the band is of stored rows, and only the first pass is made. */
static gboolean run_pass (const ConiferPreparation *self, const ConiferRecipe *recipe,
                          const ConiferBand *band, const ConiferFramePass *pass, gboolean signals,
                          GCancellable *cancellable, GError **error) {
  size_t output_floats = signals ? 0 : (size_t) self->map.columns * band->rows.count;
  size_t view_floats = band->staged_floats + band->unfiltered_floats + output_floats;
  int batch = conifer_batch_frames (&self->raw, view_floats, MAX (1, pass->n_views));
  g_autofree int *views = g_new (int, batch);
  g_auto (ConiferBatchMemory) room = { 0 };
  float *tables = conifer_batch_memory_take (&room, band->table_floats + batch * view_floats, error);
  if (tables == NULL)
    return FALSE;
  conifer_band_pack_tables (band, self, recipe, tables);
  ConiferBandMemory memory = { tables, tables + band->table_floats };
  memory.unfiltered = memory.staged + batch * band->staged_floats;
  ConiferBlock output = { .data = memory.unfiltered + batch * band->unfiltered_floats,
                          .unit = 1,
                          .width = self->map.columns,
                          .rows = band->rows.count,
                          .plane_stride = output_floats,
                          .first_row = band->rows.first };
  for (int first = 0; first < pass->n_views; first += batch) {
    output.planes = MIN (batch, pass->n_views - first);
    for (int i = 0; i < output.planes; i++)
      views[i] = pass->views != NULL ? pass->views[first + i] : first + i;
    if (!conifer_band_stage (band, self, recipe, views, output.planes, memory.staged, cancellable, error))
      return FALSE;
    ConiferCorrection correction;
    ConiferPhaseRetrieval phase;
    gboolean retrieve = conifer_band_describe (band, self, recipe, &memory, &output, &correction, &phase);
    if (signals)
      conifer_cpu_normalise (&correction, output.planes);
    else
      conifer_correct_quickly (&correction);
    if (retrieve && !conifer_cpu_retrieve_phase (&phase, error))
      return FALSE;
    hand_over (signals ? (Batch){ pass, correction.frames, band->frame_floats, first }
                       : (Batch){ pass, output.data, output_floats, first },
               output.planes);
  }
  return TRUE;
}

gboolean conifer_preparation_pass (const ConiferPreparation *self, const ConiferRecipe *recipe,
                                   const ConiferFramePass *pass, GCancellable *cancellable, GError **error) {
  ConiferBand band = conifer_band_of_rows (self, recipe, pass->rows);
  return run_pass (self, recipe, &band, pass, FALSE, cancellable, error);
}

gboolean conifer_preparation_pass_signals (const ConiferPreparation *self, const ConiferFramePass *pass,
                                           GCancellable *cancellable, GError **error) {
  const ConiferRecipe *recipe = &self->recipes[CONIFER_STAGE_NORMALISED];
  ConiferBand band = conifer_band_of_stored_rows (self, recipe, pass->rows);
  return run_pass (self, recipe, &band, pass, TRUE, cancellable, error);
}

typedef struct {
  float *values;
  size_t view_floats;
} Destination;

static void copy_frames (const float *frames, int first, int count, void *data) {
  const Destination *to = data;
  memcpy (to->values + first * to->view_floats, frames, count * to->view_floats * sizeof (float));
}

gboolean conifer_preparation_read (const ConiferPreparation *self, ConiferStage stage, ConiferRange views,
                                   ConiferRange rows, float *line_integrals, GCancellable *cancellable,
                                   GError **error) {
  g_return_val_if_fail (conifer_range_lies_within (views, self->n_views), FALSE);
  g_return_val_if_fail (conifer_range_lies_within (rows, self->map.rows), FALSE);
  g_autofree int *list = g_new (int, views.count);
  for (int i = 0; i < views.count; i++)
    list[i] = views.first + i;
  Destination to = { .view_floats = (size_t) self->map.columns * rows.count };
  to.values = line_integrals;
  ConiferFramePass pass = { list, views.count, rows, copy_frames, &to };
  return conifer_preparation_pass (self, &self->recipes[stage], &pass, cancellable, error);
}
