#include "preview/browse.h"

#include "setup/measure.h"
#include "setup/self-check/self-check.h"

static ConiferPicture *read_raw (ConiferDataset *dataset, gboolean sinogram, int index,
                                 const ConiferMonitor *monitor, GError **error) {
  const ConiferDatasetInfo *info = &dataset->info;
  ConiferRange views = { 0, info->views }, rows = { 0, info->rows }, *chosen = sinogram ? &rows : &views;
  *chosen = (ConiferRange){ CLAMP (index, 0, chosen->count - 1), 1 };
  g_autoptr (ConiferPicture) picture = conifer_picture_new (info->columns, views.count * rows.count, error);
  if (!picture
      || !conifer_frame_store_read_views (dataset->frames, views, rows, picture->pixels,
                                          conifer_monitor_cancellable (monitor), error))
    return NULL;
  return g_steal_pointer (&picture);
}

static ConiferPreparation *prepare (ConiferDataset *dataset, const ConiferSettings *settings,
                                    const ConiferMonitor *monitor, GError **error) {
  g_auto (ConiferTrajectory) trajectory = { 0 };
  /* Corrections must be shown as a run would make them, but a picture need not wait for `centre auto`. */
  gboolean measures = conifer_self_check_applies (dataset, settings)
                      || conifer_settings_is (settings, CONIFER_KEY_BEAM_HARDENING, "auto");
  g_autoptr (ConiferSetup) setup =
      conifer_setup_begin (&dataset, settings, measures ? CONIFER_RESOLVE_MEASURE : CONIFER_RESOLVE_QUICK,
                           &trajectory, monitor, error);
  return setup ? conifer_measure_preparation (dataset, &trajectory, setup->settings, TRUE, monitor, error)
               : NULL;
}

static ConiferPicture *read_picture (ConiferDataset *dataset, const ConiferSettings *settings,
                                     ConiferPixels kind, gboolean sinogram, int index,
                                     const ConiferMonitor *monitor, GError **error) {
  if (!conifer_dataset_check_images (dataset, error))
    return NULL;
  if (kind == CONIFER_PIXELS_RAW)
    return read_raw (dataset, sinogram, index, monitor, error);
  g_autoptr (ConiferPreparation) preparation = prepare (dataset, settings, monitor, error);
  if (!preparation)
    return NULL;
  int size[3];
  conifer_preparation_get_size (preparation, size);
  ConiferRange views = { 0, size[2] }, rows = { 0, size[1] }, *chosen = sinogram ? &rows : &views;
  *chosen = (ConiferRange){ CLAMP (index, 0, chosen->count - 1), 1 };
  ConiferStage stage = kind == CONIFER_PIXELS_CORRECTED ? CONIFER_STAGE_CORRECTED : CONIFER_STAGE_NORMALISED;
  g_autoptr (ConiferPicture) picture = conifer_picture_new (size[0], views.count * rows.count, error);
  if (!picture
      || !conifer_preparation_read (preparation, stage, views, rows, picture->pixels,
                                    conifer_monitor_cancellable (monitor), error))
    return NULL;
  return g_steal_pointer (&picture);
}

ConiferPicture *conifer_dataset_projection (ConiferDataset *dataset, const ConiferSettings *settings,
                                            ConiferPixels kind, int view, const ConiferMonitor *monitor,
                                            GError **error) {
  return read_picture (dataset, settings, kind, FALSE, view, monitor, error);
}

ConiferPicture *conifer_dataset_sinogram (ConiferDataset *dataset, const ConiferSettings *settings,
                                          ConiferPixels kind, int row, const ConiferMonitor *monitor,
                                          GError **error) {
  return read_picture (dataset, settings, kind, TRUE, row, monitor, error);
}
