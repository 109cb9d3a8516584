#include "preview/slice-band.h"

#include "base/error.h"
#include "engine/region.h"
#include "scan/dataset-private.h"

/* Beyond the rows that a slice needs, so that the next tilt finds its own among them. */
#define SPARE_ROWS 4

static void band_free (void *data) {
  ConiferSliceBand *band = data;
  conifer_preparation_unref (band->preparation);
  g_free (band->values);
  g_free (band);
}

gboolean conifer_slice_band_holds (const ConiferSliceBand *band, ConiferRange rows) {
  return rows.first >= band->rows.first && rows.first + rows.count <= band->rows.first + band->rows.count;
}

static GBytes *read_band (const ConiferSetup *setup, ConiferRange needed, GCancellable *cancellable,
                          GError **error) {
  const ConiferGeometry *geometry = setup->geometry;
  int spare = SPARE_ROWS + needed.count / 4, first = MAX (needed.first - spare, 0);
  ConiferRange rows = { first, MIN (needed.first + needed.count + spare, geometry->rows) - first };
  size_t count = (size_t) geometry->columns * (size_t) rows.count * (size_t) geometry->n_views;
  ConiferSliceBand *band = g_new (ConiferSliceBand, 1);
  *band = (ConiferSliceBand){ conifer_preparation_ref (setup->preparation), geometry->columns,
                              geometry->n_views };
  g_autoptr (GBytes) kept = g_bytes_new_with_free_func (band, sizeof *band, band_free, band);
  if (count * sizeof (float) > MIN (conifer_host_free_bytes (), setup->plan->host_cap_bytes) / 8)
    return g_steal_pointer (&kept);
  band->rows = rows;
  band->values = conifer_allocate (count, sizeof (float), error);
  if (!band->values
      || !conifer_preparation_read (band->preparation, CONIFER_STAGE_CORRECTED,
                                    (ConiferRange){ 0, geometry->n_views }, rows, band->values, cancellable,
                                    error))
    return NULL;
  return g_steal_pointer (&kept);
}

GBytes *conifer_slice_band_find (ConiferDataset *dataset, const ConiferSetup *setup,
                                 GCancellable *cancellable, GError **error) {
  ConiferProjectorInfo info = { setup->geometry, setup->grid, setup->plan->projector,
                                setup->plan->precision };
  ConiferRange needed = conifer_projector_rows_of_slices (&info, (ConiferRange){ 0, 1 });
  g_autoptr (GBytes) kept = conifer_cache_find (dataset->trials, "");
  const ConiferSliceBand *band = kept ? g_bytes_get_data (kept, NULL) : NULL;
  if (band && band->preparation == setup->preparation && conifer_slice_band_holds (band, needed))
    return g_steal_pointer (&kept);
  GBytes *fresh = read_band (setup, needed, cancellable, error);
  if (fresh)
    conifer_cache_keep (dataset->trials, "", fresh);
  return fresh;
}

ConiferBlock conifer_slice_band_block (const ConiferSliceBand *band) {
  ConiferBlock shape = { .width = band->columns,
                         .first_row = band->rows.first,
                         .rows = band->rows.count,
                         .planes = band->n_views,
                         .plane_step = 1 };
  return conifer_block_dense (shape, band->values, CONIFER_ELEMENT_FLOAT);
}

static gboolean read_box (ConiferBox box, float *values, void *data, GError **error) {
  const ConiferSliceBand *band = data;
  if (!conifer_slice_band_holds (band, box.rows))
    return conifer_preparation_read (band->preparation, CONIFER_STAGE_CORRECTED, box.planes, box.rows, values,
                                     NULL, error);
  ConiferBlock block = conifer_slice_band_block (band);
  return conifer_source_read_block (box, values, &block, error);
}

ConiferSource conifer_slice_band_source (const ConiferSliceBand *band) {
  return (ConiferSource){ .read = read_box, .data = (void *) band };
}
