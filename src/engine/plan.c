/* Divides the work, and tries the placements from the fastest down. plan-budget.c sizes each. */
#include "base/setting-error.h"
#include "engine/plan-private.h"
#include "engine/region.h"
#include "geometry/sheet.h"

#include <glib/gi18n-lib.h>

const char *conifer_placement_name (ConiferPlacement placement) {
  static const char *const names[] = { "resident", "streamed", "spilled" };
  return names[placement];
}

ConiferProjectorInfo conifer_plan_projector_info (const ConiferPlan *plan) {
  return (ConiferProjectorInfo){
    .geometry = plan->geometry,
    .grid = plan->grid,
    .kind = plan->projector,
    .precision = plan->precision,
  };
}

ConiferElement conifer_plan_element (const ConiferPlan *plan) {
  return plan->precision == CONIFER_PRECISION_HALF ? CONIFER_ELEMENT_HALF : CONIFER_ELEMENT_FLOAT;
}

ConiferGeometry *conifer_widen_detector (const ConiferGeometry *geometry, int before, int after) {
  if (before == 0 && after == 0)
    return conifer_geometry_ref (geometry);
  ConiferGeometry *wide = conifer_geometry_new (geometry->beam, geometry->columns + before + after,
                                                geometry->rows, geometry->n_views);
  for (int index = 0; index < geometry->n_views; index++) {
    ConiferView view = geometry->views[index];
    view.detector_mm = conifer_vec3_step (view.detector_mm, (after - before) / 2.0, view.column_step_mm);
    wide->views[index] = view;
  }
  return wide;
}

int conifer_plan_repeated_rows (const ConiferPlan *plan) {
  return plan->projector != CONIFER_PROJECTOR_SHEAR ? CONIFER_FDK_REPEATED_ROWS : 0;
}

ConiferRange conifer_plan_shadow (const ConiferPlan *plan, ConiferRange slices) {
  ConiferProjectorInfo info = conifer_plan_projector_info (plan);
  return slices.count > 0 ? conifer_projector_rows_of_slices (&info, slices) : (ConiferRange){ 0 };
}

/* Bands of rows are no use where a single slice already sees most of them. */
static gboolean should_split_by_views (const ConiferPlan *plan) {
  ConiferRange shadow = conifer_plan_shadow (plan, (ConiferRange){ plan->grid.size[2] / 2, 1 });
  return shadow.count > 0.6 * plan->geometry->rows;
}

static gboolean rows_run_against_slices (const ConiferGeometry *geometry) {
  return geometry->views[0].row_step_mm.z > 0;
}

static ConiferRange portion (int count, double from, double to) {
  int first = (int) lround (count * from);
  return (ConiferRange){ first, (int) lround (count * to) - first };
}

static void divide (ConiferPlan *plan, const double *weights) {
  const ConiferGeometry *geometry = plan->geometry;
  double total = 0, before = 0;
  for (int i = 0; i < plan->n_shares; i++)
    total += weights[i];
  for (int i = 0; i < plan->n_shares; i++) {
    ConiferShare *share = &plan->shares[i];
    double from = before / total, to = (before + weights[i]) / total;
    before += weights[i];
    share->slices = portion (plan->grid.size[2], from, to);
    share->shadow = conifer_plan_shadow (plan, share->slices);
    share->views =
        plan->split_by_views ? portion (geometry->n_views, from, to) : portion (geometry->n_views, 0, 1);
    share->rows = plan->split_by_views ? portion (geometry->rows, 0, 1) : portion (geometry->rows, from, to);
    if (rows_run_against_slices (geometry))
      share->rows.first = geometry->rows - conifer_range_end (share->rows);
  }
}

static gboolean fits (ConiferShortfall shortfall) {
  return shortfall.device_bytes == 0 && shortfall.host_bytes == 0;
}

/* `lean` moves the shares from the devices' speeds, at 0, to their memory, at 1. */
static ConiferShortfall try_placement (const ConiferPlanner *planner, ConiferPlacement placement,
                                       gboolean volumes_stay, double lean) {
  ConiferPlan *plan = planner->plan;
  double speeds = 0, caps = 0;
  for (int i = 0; i < plan->n_shares; i++) {
    speeds += plan->shares[i].device.speed;
    caps += (double) conifer_plan_device_cap (plan, planner->request, i) + 1;
  }
  g_autofree double *weights = g_new (double, plan->n_shares);
  for (int i = 0; i < plan->n_shares; i++)
    weights[i] = (1 - lean) * plan->shares[i].device.speed / speeds
                 + lean * ((double) conifer_plan_device_cap (plan, planner->request, i) + 1) / caps;
  plan->placement = placement;
  plan->volumes_stay = volumes_stay;
  divide (plan, weights);
  return conifer_plan_budget (planner);
}

/* A helper's few rows and slices, divided again, would leave each device more waiting than work. */
static gboolean try_on_one_device (const ConiferPlanner *planner) {
  ConiferPlan *plan = planner->plan;
  const ConiferPlan *parent = planner->request->within;
  if (parent == NULL || plan->n_shares == 1 || plan->geometry->rows >= parent->geometry->rows
      || conifer_grid_voxels (&plan->grid) > conifer_grid_voxels (&parent->grid) / (size_t) plan->n_shares)
    return FALSE;
  int fastest = 0;
  for (int i = 1; i < plan->n_shares; i++)
    fastest = plan->shares[i].device.speed > plan->shares[fastest].device.speed ? i : fastest;
  g_autofree double *weights = g_new0 (double, plan->n_shares);
  weights[fastest] = 1;
  plan->placement = CONIFER_PLACEMENT_RESIDENT;
  plan->volumes_stay = TRUE;
  divide (plan, weights);
  return fits (conifer_plan_budget (planner));
}

/* Streaming through a card beats leaving its work to the CPU, so only cards trade speed for room. */
static gboolean could_lean (const ConiferPlan *plan) {
  for (int i = 0; i < plan->n_shares; i++)
    if (!plan->shares[i].device.is_gpu)
      return FALSE;
  return plan->n_shares > 1;
}

/* In the form that the settings take, rounded up. */
static char *format_cap (size_t bytes) {
  if (bytes > (size_t) 10 << 30)
    return g_strdup_printf ("%zuG", (bytes >> 30) + 1);
  return bytes > 10 << 20 ? g_strdup_printf ("%zuM", (bytes >> 20) + 1)
                          : g_strdup_printf ("%zuK", (bytes >> 10) + 1);
}

static void refuse (const ConiferPlanRequest *request, ConiferShortfall shortfall, GError **error) {
  gboolean on_device = shortfall.device_bytes > 0;
  g_autofree char *needed = format_cap (on_device ? shortfall.device_bytes : shortfall.host_bytes);
  if (on_device && request->memory_bytes > 0 && request->memory_bytes < shortfall.device_bytes)
    conifer_set_setting_error (
        error, "memory",
        _ ("this job needs at least %s on %s; raise memory, or choose a larger bin or a "
           "smaller size"),
        needed, shortfall.share->device.name);
  else if (on_device)
    conifer_set_setting_error (
        error, "size",
        _ ("this job needs at least %s on %s, which has less free; choose a larger bin, "
           "a smaller size or other devices"),
        needed, shortfall.share->device.name);
  else if (request->host_memory_bytes > 0)
    conifer_set_setting_error (
        error, "host-memory",
        _ ("this job needs at least %s; raise host-memory, or choose a larger bin or a "
           "smaller size"),
        needed);
  else
    conifer_set_setting_error (
        error, "size",
        _ ("this job needs at least %s of memory, and less is free; choose a larger bin or "
           "a smaller size"),
        needed);
}

static gboolean place (ConiferPlan *plan, const ConiferPlanRequest *request, GError **error) {
  g_autoptr (GHashTable) scratch = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  ConiferPlanner planner = { plan, request, scratch };
  if (try_on_one_device (&planner))
    return TRUE;
  for (int quarters = 0; quarters <= (could_lean (plan) ? 4 : 0); quarters++)
    if (fits (try_placement (&planner, CONIFER_PLACEMENT_RESIDENT, TRUE, quarters / 4.0)))
      return TRUE;
  /* Subset methods visit the volumes once a subset and the projections once an iteration. */
  ConiferShortfall shortfall = { 0 };
  for (ConiferPlacement placement = CONIFER_PLACEMENT_STREAMED; placement <= CONIFER_PLACEMENT_SPILLED;
       placement++)
    for (int volumes_stay = plan->needs.projections > 0; volumes_stay >= FALSE; volumes_stay--) {
      shortfall = try_placement (&planner, placement, volumes_stay, 0);
      if (fits (shortfall))
        return TRUE;
    }
  refuse (request, shortfall, error);
  return FALSE;
}

ConiferPlan *conifer_plan_new (const ConiferPlanRequest *request, GError **error) {
  const ConiferPlan *parent = request->within;
  int n_shares = parent != NULL ? parent->n_shares : (int) request->devices->len;
  g_return_val_if_fail (n_shares > 0, NULL);

  g_autoptr (ConiferPlan) plan = g_malloc0 (sizeof (ConiferPlan) + (size_t) n_shares * sizeof (ConiferShare));
  plan->geometry = conifer_geometry_ref (request->geometry);
  plan->grid = request->grid;
  plan->precision = request->precision;
  plan->needs = request->needs;
  plan->n_shares = n_shares;
  for (int i = 0; i < n_shares; i++)
    plan->shares[i].device =
        parent != NULL ? parent->shares[i].device : g_array_index (request->devices, ConiferDeviceInfo, i);
  plan->ranks = plan->shares[n_shares - 1].device.rank + 1;

  if (request->projector == CONIFER_PROJECTOR_SHEAR)
    plan->warning = conifer_projector_shear_obstacle (plan->geometry, &plan->grid);
  plan->projector = plan->warning != NULL ? CONIFER_PROJECTOR_RAY : request->projector;
  plan->split_by_views = plan->needs.only_convolves || should_split_by_views (plan);
  return place (plan, request, error) ? g_steal_pointer (&plan) : NULL;
}

ConiferPlan *conifer_plan_copy (const ConiferPlan *plan) {
  conifer_geometry_ref (plan->geometry);
  return g_memdup2 (plan, sizeof *plan + (size_t) plan->n_shares * sizeof (ConiferShare));
}

void conifer_plan_free (ConiferPlan *plan) {
  if (plan == NULL)
    return;
  conifer_geometry_unref (plan->geometry);
  g_free (plan);
}
