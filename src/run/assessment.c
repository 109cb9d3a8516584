#include "run/assessment.h"

#include "base/error.h"
#include "engine/region.h"
#include "run/workspace.h"
#include "settings/options.h"
#include "setup/planning.h"
#include "setup/resolve.h"
#include "solvers/fdk.h"
#include "solvers/subscan.h"

#include <glib/gi18n-lib.h>

enum { JUDGED_SLICES = 32, FEWEST_VIEWS = 4 };

/* Held-back errors that differ by less than this share may do so by chance. */
static const double TOO_CLOSE = 0.002;

/* The rows that see the judged slices, and every slice of the volume that those rows cross. */
typedef struct {
  const ConiferSettings *settings;
  int iterations;
  const ConiferMonitor *monitor;
  ConiferGeometry *geometry;
  ConiferGrid grid;
  ConiferRange judged_slices, judged_rows;
  float *values;
} Band;

static void band_clear (Band *band) {
  g_clear_pointer (&band->geometry, conifer_geometry_unref);
  g_free (band->values);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Band, band_clear)

static gboolean read_band (Band *band, const ConiferSetup *setup, GError **error) {
  const ConiferGeometry *geometry = setup->geometry;
  ConiferRange all = { 0, setup->grid.size[2] };
  ConiferRange judged = { MAX (all.count - JUDGED_SLICES, 0) / 2, MIN (all.count, JUDGED_SLICES) };
  ConiferRange rows = conifer_projector_rows_of_slices (
      &(ConiferProjectorInfo){ .geometry = geometry, .grid = setup->grid, .kind = CONIFER_PROJECTOR_RAY },
      judged);
  if (rows.count == 0 || geometry->n_views < FEWEST_VIEWS) {
    g_set_error_literal (error, CONIFER_ERROR, CONIFER_ERROR_INPUT,
                         _ ("Judging a result takes at least 4 views that see the middle of its volume"));
    return FALSE;
  }
  ConiferRange crossed =
      conifer_subscan_of_rows (&(ConiferPlan){ .geometry = setup->geometry, .grid = setup->grid }, rows)
          .slices;
  ConiferRange slices =
      crossed.count ? conifer_range_overlap (conifer_range_hull (crossed, judged), all) : all;
  band->geometry = conifer_subscan_geometry_new (geometry, rows);
  band->grid = setup->grid;
  band->grid.centre_mm.z =
      conifer_grid_voxel_mm (&setup->grid, 0, 0, slices.first + (slices.count - 1) / 2.0).z;
  band->grid.size[2] = slices.count;
  band->judged_slices = (ConiferRange){ judged.first - slices.first, judged.count };
  band->judged_rows = (ConiferRange){ rows.count / 4, rows.count - rows.count / 4 * 2 };
  band->values = conifer_allocate ((size_t) geometry->columns * (size_t) rows.count,
                                   (size_t) geometry->n_views * sizeof (float), error);
  return band->values
         && conifer_preparation_read (setup->preparation, CONIFER_STAGE_CORRECTED,
                                      (ConiferRange){ 0, geometry->n_views }, rows, band->values,
                                      conifer_monitor_cancellable (band->monitor), error);
}

typedef enum { VIEWS_ALL, VIEWS_EVEN, VIEWS_ODD, VIEWS_KEPT } Views;

typedef struct {
  const Band *band;
  const int *views;
} Reading;

static gboolean read_views (ConiferBox box, float *values, void *data, GError **error) {
  const Reading *reading = data;
  size_t columns = (size_t) reading->band->geometry->columns, rows = (size_t) reading->band->geometry->rows;
  for (int plane = 0; plane < box.planes.count; plane++, values += (size_t) box.rows.count * columns) {
    size_t line = (size_t) reading->views[box.planes.first + plane] * rows + (size_t) box.rows.first;
    memcpy (values, reading->band->values + line * columns,
            (size_t) box.rows.count * columns * sizeof *values);
  }
  return TRUE;
}

/* With some of the band's views, and room for a method. */
static ConiferWorkspace *workspace_new (const Band *band, Views which, const ConiferSolverOptions *options,
                                        GError **error) {
  const ConiferGeometry *whole = band->geometry;
  g_autoptr (ConiferSetup) setup = conifer_setup_new (conifer_settings_copy (band->settings));
  g_autofree int *views = g_new (int, whole->n_views);
  ConiferGeometry *geometry = conifer_geometry_new (whole->beam, whole->columns, whole->rows, whole->n_views);
  geometry->n_views = 0;
  for (int v = 0; v < whole->n_views; v++)
    if (which == VIEWS_KEPT ? !conifer_view_is_held_back (v, whole->n_views)
                            : which == VIEWS_ALL || v % 2 == (which == VIEWS_ODD)) {
      views[geometry->n_views] = v;
      geometry->views[geometry->n_views++] = whole->views[v];
    }
  setup->geometry = geometry;
  setup->grid = band->grid;
  ConiferArraysNeeded arrays = conifer_solver_arrays_needed (options);
  ConiferPurpose purpose = { .needs = { arrays.volumes, arrays.projections }, .must_fit = TRUE };
  if (!conifer_setup_plan (setup, &purpose, error))
    return NULL;
  g_autoptr (ConiferWorkspace) workspace = g_new0 (ConiferWorkspace, 1);
  workspace->setup = conifer_setup_ref (setup);
  workspace->snapshots = conifer_snapshot_pool_new ();
  workspace->engine = conifer_setup_make_engine (
      setup, (ConiferEngineOptions){ .cancellable = conifer_monitor_cancellable (band->monitor) }, error);
  if (workspace->engine)
    workspace->measured = conifer_array_new (workspace->engine, CONIFER_SPACE_PROJECTIONS, error);
  ConiferSource source = { .read = read_views, .data = &(Reading){ band, views } };
  return workspace->measured && conifer_array_load (workspace->measured, &source, error)
             ? g_steal_pointer (&workspace)
             : NULL;
}

static gboolean iterate (ConiferWorkspace *workspace, ConiferSolverOptions options, const Band *band,
                         GError **error) {
  if (options.lambda > 0) /* as a strength would follow the number of views */
    options.lambda *= (double) workspace->setup->geometry->n_views / band->geometry->n_views;
  if (!conifer_workspace_renew_solver (workspace, &options, error)
      || !conifer_solver_make_first_image (workspace->solver, error))
    return FALSE;
  ConiferProgress progress = { 0 };
  while (progress.iteration < band->iterations && !progress.converged)
    if (!conifer_solver_step (workspace->solver, &progress, error))
      return FALSE;
  return TRUE;
}

static ConiferResult *reconstruct (const Band *band, Views which, GError **error) {
  ConiferSolverOptions options = conifer_options_solver (band->settings);
  g_autoptr (ConiferWorkspace) workspace = workspace_new (band, which, &options, error);
  return workspace
                 && (options.method == CONIFER_METHOD_FDK
                         ? conifer_workspace_fdk (workspace, options.filter, error)
                         : iterate (workspace, options, band, error))
             ? conifer_workspace_copy_image (workspace, error)
             : NULL;
}

/* One model judges every method's image, less the same share of whatever lies outside the volume. */
static gboolean find_held_back_error (const Band *band, double *held_back, GError **error) {
  ConiferSolverOptions judge = conifer_solver_options_default (CONIFER_METHOD_MBIR);
  judge.detector_blur = conifer_options_solver (band->settings).detector_blur;
  g_autoptr (ConiferResult) image = reconstruct (band, VIEWS_KEPT, error);
  g_autoptr (ConiferWorkspace) workspace = image ? workspace_new (band, VIEWS_ALL, &judge, error) : NULL;
  return workspace && conifer_workspace_renew_solver (workspace, &judge, error)
         && conifer_workspace_set_image (workspace, image, error)
         && conifer_solver_held_back_error (workspace->solver, band->judged_rows, held_back, error);
}

static gboolean find_resolution (const Band *band, ConiferShellCurve *curve, GError **error) {
  g_autoptr (ConiferResult) even = reconstruct (band, VIEWS_EVEN, error);
  g_autoptr (ConiferResult) odd = even ? reconstruct (band, VIEWS_ODD, error) : NULL;
  return odd
         && conifer_correlate_shells (even->voxels, odd->voxels, &band->grid, band->judged_slices, curve,
                                      error);
}

gboolean conifer_assess (ConiferDataset *dataset, const ConiferSettings *settings, int iterations,
                         ConiferAssess wanted, ConiferAssessment *assessment, const ConiferMonitor *monitor,
                         GError **error) {
  ConiferAssess missing = wanted & ~assessment->known;
  if (!missing)
    return TRUE;
  g_autoptr (ConiferSetup) setup =
      conifer_setup_describe (dataset, settings, CONIFER_RESOLVE_MEASURE, monitor, error);
  g_auto (Band) band = { setup ? setup->settings : NULL, iterations, monitor };
  if (!setup || !conifer_monitor_update (monitor, _ ("Reading projections"), -1, error)
      || !read_band (&band, setup, error))
    return FALSE;
  if (missing & CONIFER_ASSESS_HELD_BACK
      && !(conifer_monitor_update (monitor, _ ("Predicting held-back views"), -1, error)
           && find_held_back_error (&band, &assessment->held_back_error, error)))
    return FALSE;
  if (missing & CONIFER_ASSESS_RESOLUTION
      && !(conifer_monitor_update (monitor, _ ("Comparing two half scans"), -1, error)
           && find_resolution (&band, &assessment->curve, error)))
    return FALSE;
  assessment->known |= missing;
  return TRUE;
}

gboolean conifer_assessments_are_comparable (const ConiferSettings *a, const ConiferSettings *b) {
  for (ConiferKey key = 0; key < CONIFER_N_KEYS; key++) {
    ConiferGroup group = conifer_setting_info (key)->group;
    gboolean is_test = group == CONIFER_GROUP_SCAN || group == CONIFER_GROUP_CORRECTIONS
                       || group == CONIFER_GROUP_SIMULATION
                       || (group == CONIFER_GROUP_VOLUME && key != CONIFER_KEY_OUTSIDE);
    if (is_test && conifer_settings_differ (a, b, key))
      return FALSE;
  }
  return TRUE;
}

int conifer_assessments_compare (const ConiferAssessment *a, const ConiferAssessment *b) {
  return (a->held_back_error > (1 + TOO_CLOSE) * b->held_back_error)
         - (b->held_back_error > (1 + TOO_CLOSE) * a->held_back_error);
}
