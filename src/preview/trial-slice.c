#include "preview/trial-slice.h"

#include "engine/region.h"
#include "preview/slice-band.h"
#include "scan/dataset-private.h"
#include "settings/options.h"
#include "setup/planning.h"
#include "setup/resolve.h"
#include "solvers/fdk.h"

/* Opening a card, claiming its buffers and uploading the rows take longer than the slice, so the next trial
 * finds them as the last one left them. */
typedef struct {
  ConiferEngine *engine;
  GBytes *band; /* that is on the card, or NULL */
  ConiferBlock on_card;
} Rig;

#define RIG_KEY "slice-rig"

static void drop_band (Rig *rig) {
  conifer_device_release (conifer_engine_get_device (rig->engine, 0), g_steal_pointer (&rig->on_card.data));
  g_clear_pointer (&rig->band, g_bytes_unref);
}

static void rig_free (Rig *rig) {
  if (!rig)
    return;
  drop_band (rig);
  conifer_engine_free (rig->engine);
  g_free (rig);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Rig, rig_free)

ConiferSetup *conifer_trial_slice_describe (ConiferDataset *dataset, const ConiferSettings *settings,
                                            const ConiferMonitor *monitor, GError **error) {
  if (!conifer_dataset_check_images (dataset, error))
    return NULL;
  g_autoptr (ConiferSettings) as_fdk = conifer_settings_copy (settings);
  conifer_settings_reset (as_fdk, CONIFER_KEY_METHOD);
  return conifer_setup_describe (dataset, as_fdk, CONIFER_RESOLVE_MEASURE, monitor, error);
}

static gboolean plan_slice (ConiferSetup *setup, int slice, GError **error) {
  ConiferGrid *grid = &setup->grid;
  grid->centre_mm.z =
      conifer_grid_voxel_mm (grid, 0, 0, slice < 0 ? grid->size[2] / 2 : MIN (slice, grid->size[2] - 1)).z;
  grid->size[2] = 1;
  return conifer_setup_plan (
      setup, &(ConiferPurpose){ .needs.volumes = 1, .must_fit = TRUE, .one_device = TRUE }, error);
}

static Rig *take_rig (ConiferDataset *dataset, const ConiferSetup *setup, GError **error) {
  Rig *kept = g_datalist_remove_no_notify (&dataset->on_devices, RIG_KEY);
  if (kept && conifer_engine_replan (kept->engine, setup->plan))
    return kept;
  rig_free (kept);
  Rig rig = { conifer_setup_make_engine (setup, (ConiferEngineOptions){ 0 }, error) };
  return rig.engine ? g_memdup2 (&rig, sizeof rig) : NULL;
}

/* Twice over, as the engine may have kept the larger buffers of an earlier plan. */
static gboolean card_has_room (const ConiferShare *share, const ConiferSliceBand *band) {
  ConiferBlock block = conifer_slice_band_block (band);
  return share->device.is_gpu && share->shadow.count > 0 && conifer_slice_band_holds (band, share->shadow)
         && 2 * (share->bytes + conifer_block_bytes (&block)) <= share->cap_bytes;
}

static gboolean keep_band_on_card (Rig *rig, const ConiferShare *share, GBytes *band, GError **error) {
  gboolean has_room = card_has_room (share, g_bytes_get_data (band, NULL));
  if (rig->band != band || !has_room)
    drop_band (rig);
  if (rig->band || !has_room)
    return TRUE;
  ConiferDevice *card = conifer_engine_get_device (rig->engine, 0);
  ConiferBlock on_host = rig->on_card = conifer_slice_band_block (g_bytes_get_data (band, NULL));
  rig->on_card.data = conifer_device_allocate (card, conifer_block_bytes (&on_host), error);
  rig->band = g_bytes_ref (band);
  return rig->on_card.data
         && conifer_device_copy (card, CONIFER_QUEUE_COMPUTE,
                                 &(ConiferCopy){ rig->on_card, on_host, card, NULL }, error);
}

static gboolean fill_from_card (ConiferDevice *card, const ConiferBlock *block, void *data, GError **error) {
  const Rig *rig = data;
  ConiferCopy copy = { *block, conifer_block_at (rig->on_card, block), card, card };
  return conifer_device_copy (card, CONIFER_QUEUE_COMPUTE, &copy, error);
}

static gboolean reconstruct (Rig *rig, const ConiferSetup *setup, GBytes *band, float *values,
                             GError **error) {
  g_autoptr (ConiferArray) volume = conifer_array_new (rig->engine, CONIFER_SPACE_VOLUME, error);
  ConiferFilteredBackprojection job = {
    .volume = volume,
    .source = rig->band ? (ConiferSource){ .fill = fill_from_card, .data = rig }
                        : conifer_slice_band_source (g_bytes_get_data (band, NULL)),
  };
  return volume && conifer_fdk (&job, conifer_options_solver (setup->settings).filter, error)
         && conifer_array_get_values (volume, values, error);
}

gboolean conifer_trial_slice_fill (ConiferDataset *dataset, ConiferSetup *setup, int slice, float *values,
                                   const ConiferMonitor *monitor, GError **error) {
  GCancellable *cancellable = conifer_monitor_cancellable (monitor);
  g_autoptr (GBytes) band =
      plan_slice (setup, slice, error) ? conifer_slice_band_find (dataset, setup, cancellable, error) : NULL;
  g_autoptr (Rig) rig = band ? take_rig (dataset, setup, error) : NULL;
  if (!rig || !keep_band_on_card (rig, &setup->plan->shares[0], band, error))
    return FALSE;
  conifer_engine_set_cancellable (rig->engine, cancellable);
  gboolean filled = reconstruct (rig, setup, band, values, error);
  conifer_engine_set_cancellable (rig->engine, NULL);
  g_datalist_set_data_full (&dataset->on_devices, RIG_KEY, g_steal_pointer (&rig), (GDestroyNotify) rig_free);
  return filled;
}

ConiferPicture *conifer_dataset_trial_slice (ConiferDataset *dataset, const ConiferSettings *settings,
                                             int slice, const ConiferMonitor *monitor, GError **error) {
  g_autoptr (ConiferSetup) setup = conifer_trial_slice_describe (dataset, settings, monitor, error);
  g_autoptr (ConiferPicture) picture =
      setup ? conifer_picture_new (setup->grid.size[0], setup->grid.size[1], error) : NULL;
  return picture && conifer_trial_slice_fill (dataset, setup, slice, picture->pixels, monitor, error)
             ? g_steal_pointer (&picture)
             : NULL;
}
