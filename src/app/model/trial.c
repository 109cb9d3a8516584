#include "app/model/trial.h"

#include "preview/trial-slice.h"
#include "run/run.h"

/* Enough for a prior to act in depth as it does in the whole volume. */
enum { SLAB_SLICES = 9 };

static ConiferImage *slice_image_new (const ConiferGrid *grid, const float *values) {
  ConiferImage *image = conifer_image_new (grid->size[0], grid->size[1], values);
  double width = grid->size[0] * grid->voxel_mm, height = grid->size[1] * grid->voxel_mm;
  image->bounds =
      (ConiferRect){ grid->centre_mm.x - width / 2, -grid->centre_mm.y - height / 2, width, height };
  return image;
}

static ConiferPicture *iterate_slab (ConiferDataset *dataset, const ConiferProject *whole,
                                     const ConiferGrid *grid, int slice, const ConiferMonitor *monitor,
                                     GError **error) {
  g_autoptr (ConiferProject) project = conifer_project_new (whole->input, whole->settings);
  double size[] = { grid->size[0], grid->size[1], MIN (grid->size[2], SLAB_SLICES) };
  double centre[] = { grid->centre_mm.x, grid->centre_mm.y, conifer_grid_voxel_mm (grid, 0, 0, slice).z };
  conifer_settings_reset (project->settings, CONIFER_KEY_CHECKPOINT);
  if (!conifer_settings_set_numbers (project->settings, CONIFER_KEY_SIZE, size, 3, CONIFER_ORIGIN_TYPED,
                                     error)
      || !conifer_settings_set_numbers (project->settings, CONIFER_KEY_VOXEL, &grid->voxel_mm, 1,
                                        CONIFER_ORIGIN_TYPED, error)
      || !conifer_settings_set_numbers (project->settings, CONIFER_KEY_VOLUME_CENTRE, centre, 3,
                                        CONIFER_ORIGIN_TYPED, error))
    return NULL;

  g_autoptr (ConiferRun) run = conifer_run_new (dataset, project, &(ConiferRunOptions){ 0 });
  g_autoptr (ConiferResult) result =
      conifer_run_wait (run, monitor, error) ? conifer_run_pin (run, monitor, error) : NULL;
  g_autoptr (ConiferSnapshot) snapshot =
      result
          ? conifer_result_snapshot (result, &(ConiferSnapshotRequest){ .position = { -1, -1, -1 } }, error)
          : NULL;
  return snapshot ? conifer_picture_ref (snapshot->slices[2]) : NULL;
}

ConiferImage *conifer_trial_make (const ConiferTrial *trial, const ConiferMonitor *monitor, GError **error) {
  const ConiferSettings *settings = trial->project->settings;
  g_autoptr (ConiferDataset) dataset = trial->reread ? conifer_dataset_open (trial->project, monitor, error)
                                                     : conifer_dataset_ref (trial->dataset);
  if (!dataset)
    return NULL;
  g_autoptr (ConiferSetup) setup =
      trial->iterated ? conifer_dataset_resolve (dataset, settings, CONIFER_RESOLVE_MEASURE, monitor, error)
                      : conifer_trial_slice_describe (dataset, settings, monitor, error);
  if (!setup)
    return NULL;
  int slice = (int) lround (trial->height * (setup->grid.size[2] - 1));
  if (trial->iterated) {
    g_autoptr (ConiferPicture) picture =
        iterate_slab (dataset, trial->project, &setup->grid, slice, monitor, error);
    return picture ? slice_image_new (&setup->grid, picture->pixels) : NULL;
  }
  g_autoptr (ConiferImage) image = slice_image_new (&setup->grid, NULL);
  return conifer_trial_slice_fill (dataset, setup, slice, image->values, monitor, error)
             ? g_steal_pointer (&image)
             : NULL;
}

void conifer_trial_clear (ConiferTrial *trial) {
  g_clear_pointer (&trial->project, conifer_project_free);
  g_clear_pointer (&trial->dataset, conifer_dataset_unref);
}

void conifer_settings_drop_corrections (ConiferSettings *settings) {
  for (ConiferKey key = 0; key < CONIFER_N_KEYS; key++) {
    const ConiferSettingInfo *info = conifer_setting_info (key);
    if (info->group == CONIFER_GROUP_CORRECTIONS) /* typed, or the self-check would turn them on */
      conifer_settings_set (settings, key, info->type == CONIFER_SETTING_TEXT ? "none" : info->default_text,
                            CONIFER_ORIGIN_TYPED, NULL);
  }
}

gboolean conifer_key_can_be_swept (ConiferKey key) {
  const ConiferSettingInfo *info = conifer_setting_info (key);
  return (info->type == CONIFER_SETTING_NUMBER || info->type == CONIFER_SETTING_INTEGER)
         && info->min_count == 1 && info->stale != CONIFER_STALE_NOTHING
         && info->group != CONIFER_GROUP_COMPUTING;
}

void conifer_sweep_suggest (const ConiferSettings *complete, ConiferKey key, double *from, double *to) {
  typedef enum { FIXED, ADDED, TIMES } Reach;
  static const struct {
    ConiferKey key;
    Reach reach;
    double from, to;
  } ranges[] = {
    { CONIFER_KEY_CENTRE, ADDED, -2, 3 },          { CONIFER_KEY_CENTRE_ROW, ADDED, -20, 30 },
    { CONIFER_KEY_TILT, ADDED, -0.8, 1.2 },        { CONIFER_KEY_ANGLE_START, ADDED, -30, 45 },
    { CONIFER_KEY_ANGLE_STEP, TIMES, 0.98, 1.03 }, { CONIFER_KEY_RINGS, FIXED, 1, 16 },
    { CONIFER_KEY_BEAM_HARDENING, FIXED, 0, 0.5 }, { CONIFER_KEY_DELTA_BETA, FIXED, 10, 3000 },
    { CONIFER_KEY_ZINGERS, FIXED, 0.05, 0.3 },     { CONIFER_KEY_BIN, FIXED, 1, 6 },
    { CONIFER_KEY_VIEW_STRIDE, FIXED, 1, 6 },      { CONIFER_KEY_STRENGTH, FIXED, 0.1, 30 },
    { CONIFER_KEY_LAMBDA, TIMES, 0.1, 30 },        { CONIFER_KEY_HUBER_THRESHOLD, TIMES, 0.25, 8 },
    { CONIFER_KEY_ITERATIONS, FIXED, 1, 32 },      { CONIFER_KEY_SUBSETS, FIXED, 1, 32 },
    { CONIFER_KEY_VIEWS, FIXED, 10, 320 },         { CONIFER_KEY_PHOTONS, FIXED, 300, 1e5 },
  };
  const ConiferSettingInfo *info = conifer_setting_info (key);
  double value = conifer_settings_number (complete, key, 1);
  *from = 0.8 * value;
  *to = 1.3 * value;
  for (size_t i = 0; i < G_N_ELEMENTS (ranges); i++)
    if (ranges[i].key == key) {
      double factor = ranges[i].reach == TIMES ? value : 1,
             offset = ranges[i].reach == ADDED ? round (value * 100) / 100 : 0;
      if (key == CONIFER_KEY_CENTRE || key == CONIFER_KEY_CENTRE_ROW) /* in steps of a binned pixel */
        factor = conifer_settings_number (complete, CONIFER_KEY_BIN, 1);
      *from = offset + factor * ranges[i].from;
      *to = offset + factor * ranges[i].to;
    }
  *from = CLAMP (*from, info->minimum, info->maximum);
  *to = CLAMP (*to, info->minimum, info->maximum);
}

char *conifer_sweep_value (ConiferKey key, double from, double to, int index, int count) {
  const ConiferSettingInfo *info = conifer_setting_info (key);
  double fraction = (double) index / (count - 1);
  gboolean in_ratios = info->minimum >= 0 && from > 0 && to > 0 && MAX (to / from, from / to) >= 20;
  double value = in_ratios ? from * pow (to / from, fraction) : from + (to - from) * fraction;
  char text[G_ASCII_DTOSTR_BUF_SIZE];
  if (fabs (value) < 1e-9 * fabs (to - from))
    value = 0;
  return g_strdup (g_ascii_formatd (text, sizeof text,
                                    info->type == CONIFER_SETTING_INTEGER ? "%.0f"
                                    : in_ratios                           ? "%.3g"
                                                                          : "%.6g",
                                    value));
}
