#include "run/operators.h"

#include "base/error.h"
#include "base/setting-error.h"
#include "io/volumes/volume-file.h"
#include "run/workspace.h"
#include "scan/dataset-private.h"
#include "scan/field-of-view.h"
#include "settings/options.h"
#include "setup/planning.h"
#include "setup/resolve.h"
#include "setup/setup.h"
#include "volume/output.h"

#include <glib/gi18n-lib.h>

static gboolean plan_operator (ConiferSetup *setup, ConiferCluster *cluster, GError **error) {
  return conifer_setup_plan (
      setup, &(ConiferPurpose){ .needs = { 1, 1 }, .cluster = cluster, .must_fit = TRUE }, error);
}

static gboolean take_grid (ConiferSettings *settings, const ConiferGrid *grid, GError **error) {
  double size[] = { grid->size[0], grid->size[1], grid->size[2] }, given[3];
  if (conifer_settings_numbers (settings, CONIFER_KEY_SIZE, given)
      && (given[0] != size[0] || given[1] != size[1] || given[2] != size[2]))
    return conifer_set_setting_error (error, "size", _ ("the volume has %d,%d,%d voxels"), grid->size[0],
                                      grid->size[1], grid->size[2]);
  if (!conifer_settings_text (settings, CONIFER_KEY_VOXEL))
    conifer_settings_fill (settings, CONIFER_KEY_VOXEL, grid->voxel_mm, CONIFER_ORIGIN_SCANNER);
  if (!conifer_settings_text (settings, CONIFER_KEY_VOLUME_CENTRE))
    conifer_settings_set_numbers (settings, CONIFER_KEY_VOLUME_CENTRE,
                                  (double[]){ grid->centre_mm.x, grid->centre_mm.y, grid->centre_mm.z }, 3,
                                  CONIFER_ORIGIN_SCANNER, NULL);
  return conifer_settings_set_numbers (settings, CONIFER_KEY_SIZE, size, 3, CONIFER_ORIGIN_SCANNER, error);
}

ConiferSetup *conifer_operator_setup (const ConiferSettings *settings, const ConiferGrid *grid,
                                      ConiferCluster *cluster, GError **error) {
  g_autoptr (ConiferSetup) setup = conifer_setup_new (conifer_settings_copy (settings));
  g_auto (ConiferTrajectory) trajectory = { 0 };
  ConiferStoredScan stored;
  for (ConiferKey key = CONIFER_KEY_CENTRE; key <= CONIFER_KEY_DIRECTION; key++)
    if (conifer_settings_is (settings, key, "auto")) {
      conifer_set_setting_error (error, conifer_setting_info (key)->name,
                                 _ ("“auto” needs a scan to measure"));
      return NULL;
    }
  if (!conifer_stored_scan_imagine (&stored, settings, NULL, error)
      || !conifer_trajectory_read (&trajectory, &stored, setup->settings, error)
      || !conifer_framing_check (&trajectory.framing, stored.columns, stored.rows, stored.n_views, error))
    return NULL;
  if (conifer_settings_is (setup->settings, CONIFER_KEY_DETECTOR_SHAPE, "cylinder")) {
    conifer_set_setting_error (
        error, "detector-shape",
        _ ("the projector itself takes only flat detectors; a reconstruction resamples "
           "a cylinder onto one"));
    return NULL;
  }
  g_autoptr (ConiferGeometry) geometry = conifer_trajectory_geometry (&trajectory, setup->settings, error);
  if (!geometry || (grid && !take_grid (setup->settings, grid, error)))
    return NULL;
  setup->geometry = conifer_framing_apply_to_geometry (&trajectory.framing, geometry);
  if (!conifer_grid_choose (setup->geometry, setup->settings, &setup->grid, error)
      || !plan_operator (setup, cluster, error))
    return NULL;
  return g_steal_pointer (&setup);
}

typedef struct {
  ConiferEngine *engine;
  ConiferArray *volume, *projections;
} Pair;

static void pair_clear (Pair *pair) {
  g_clear_pointer (&pair->volume, conifer_array_free);
  g_clear_pointer (&pair->projections, conifer_array_free);
  g_clear_pointer (&pair->engine, conifer_engine_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Pair, pair_clear)

static gboolean pair_init (Pair *pair, const ConiferSetup *setup, ConiferCluster *cluster,
                           const ConiferMonitor *monitor, GError **error) {
  pair->engine = conifer_setup_make_engine (
      setup, (ConiferEngineOptions){ conifer_monitor_cancellable (monitor), cluster }, error);
  pair->volume = pair->engine ? conifer_array_new (pair->engine, CONIFER_SPACE_VOLUME, error) : NULL;
  pair->projections =
      pair->volume ? conifer_array_new (pair->engine, CONIFER_SPACE_PROJECTIONS, error) : NULL;
  return pair->projections != NULL;
}

static gboolean read_slices (ConiferBox box, float *values, void *reader, GError **error) {
  return conifer_volume_reader_read (reader, box.planes, values, NULL, error);
}

static gboolean write_views (ConiferRange views, const float *values, void *writer, GError **error) {
  return conifer_volume_writer_write (writer, views, values, error);
}

/* The volume may be a folder of slices. */
static gboolean check_spares_volume (const ConiferProject *project, const char *output, GError **error) {
  g_autofree char *folder = g_path_get_dirname (output);
  return conifer_dataset_check_not_replaced (NULL, project, output, error)
         && (!g_file_test (output, G_FILE_TEST_IS_REGULAR)
             || conifer_dataset_check_not_replaced (NULL, project, folder, error));
}

ConiferSetup *conifer_operator_project_file (const ConiferProject *project, ConiferDestination output,
                                             ConiferCluster *cluster, const ConiferMonitor *monitor,
                                             GError **error) {
  g_autoptr (ConiferVolumeReader) reader = conifer_volume_reader_new (project->input, error);
  g_autoptr (ConiferSetup) setup =
      reader ? conifer_operator_setup (project->settings, conifer_volume_reader_get_grid (reader), cluster,
                                       error)
             : NULL;
  if (!setup || !check_spares_volume (project, output.path, error))
    return NULL;
  const ConiferGeometry *geometry = setup->geometry;
  ConiferVolumeInfo info = {
    .grid = { { geometry->columns, geometry->rows, geometry->n_views },
              conifer_vec3_length (geometry->views[0].column_step_mm),
              .in_pixels = setup->grid.in_pixels },
    .projections = TRUE,
    .slice_prefix = "view_",
    .overwrite = output.overwrite,
  };
  gboolean writes = conifer_cluster_rank (cluster) == 0;
  g_autoptr (ConiferVolumeWriter) writer =
      writes ? conifer_volume_writer_new (output.path, &info, error) : NULL;
  g_auto (Pair) pair = { 0 };
  if ((writes
       && !(
           writer
           && conifer_output_withdraw_project (conifer_volume_writer_get_draft (writer), output.path, error)))
      || !pair_init (&pair, setup, cluster, monitor, error)
      || !conifer_monitor_update (monitor, _ ("Projecting"), -1, error)
      || !conifer_array_load (pair.volume, &(ConiferSource){ .read = read_slices, .data = reader }, error))
    return NULL;
  conifer_project (pair.projections, pair.volume, CONIFER_ALL_VIEWS, 1, 0);
  return conifer_array_store (pair.projections, &(ConiferSink){ write_views, writer }, error)
                 && (!writes || conifer_volume_writer_commit (writer, error))
             ? g_steal_pointer (&setup)
             : NULL;
}

ConiferSetup *conifer_operator_setup_for_scan (ConiferDataset *dataset, const ConiferSettings *given,
                                               ConiferCluster *cluster, const ConiferMonitor *monitor,
                                               GError **error) {
  g_autoptr (ConiferSettings) settings = conifer_settings_copy (dataset->scanner);
  conifer_settings_overlay (settings, given);
  if (conifer_dataset_has_bare_floats (dataset) && !conifer_settings_origin (settings, CONIFER_KEY_VALUES)
      && !conifer_settings_origin (settings, CONIFER_KEY_WHITE_LEVEL))
    conifer_settings_set (settings, CONIFER_KEY_VALUES, "attenuation", CONIFER_ORIGIN_SCANNER, NULL);
  /* The transpose must be that of the projection under the same settings. */
  conifer_settings_set (settings, CONIFER_KEY_SELF_CHECK, "off", CONIFER_ORIGIN_TYPED, NULL);
  /* Any method that takes every geometry will do: none is run. */
  conifer_settings_set (settings, CONIFER_KEY_METHOD, "sirt", CONIFER_ORIGIN_TYPED, NULL);
  g_autoptr (ConiferSetup) setup =
      conifer_setup_describe (dataset, settings, CONIFER_RESOLVE_MEASURE, monitor, error);
  return setup && plan_operator (setup, cluster, error) ? g_steal_pointer (&setup) : NULL;
}

ConiferSetup *conifer_operator_backproject_file (const ConiferProject *project, ConiferDestination output,
                                                 ConiferCluster *cluster, const ConiferMonitor *monitor,
                                                 GError **error) {
  g_autoptr (ConiferDataset) dataset = conifer_dataset_open (project, monitor, error);
  if (!dataset || !conifer_dataset_check_images (dataset, error)
      || !conifer_dataset_check_not_replaced (dataset, project, output.path, error))
    return NULL;
  g_autofree char *beside = conifer_project_path_beside (output.path); /* which would be withdrawn */
  if (conifer_cluster_rank (cluster) > 0)
    output = (ConiferDestination){ .first_ranks_path = output.path };
  else if (!conifer_dataset_check_not_replaced (NULL, project, beside, error)
           || !conifer_output_check (output, NULL, NULL, error))
    return NULL;
  g_autoptr (ConiferSetup) setup =
      conifer_operator_setup_for_scan (dataset, project->settings, cluster, monitor, error);
  g_autoptr (ConiferOutput) file =
      setup ? conifer_output_new (output, NULL, &setup->grid, setup->settings, error) : NULL;
  g_autoptr (ConiferWorkspace) workspace =
      file ? conifer_workspace_new (setup, (ConiferEngineOptions){ .cluster = cluster }, monitor, error)
           : NULL;
  g_autoptr (ConiferArray) volume =
      workspace ? conifer_array_new (workspace->engine, CONIFER_SPACE_VOLUME, error) : NULL;
  if (!volume || !conifer_monitor_update (monitor, _ ("Backprojecting"), -1, error))
    return NULL;
  conifer_backproject (volume, workspace->measured, CONIFER_ALL_VIEWS, 1, 0);
  return conifer_output_store (file, volume, monitor, error) && conifer_output_commit (file, NULL, error)
             ? g_steal_pointer (&setup)
             : NULL;
}
