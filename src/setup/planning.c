#include "setup/planning.h"

#include "engine/host-cap.h"
#include "prepare/feed.h"
#include "settings/options.h"
#include "setup/cautions.h"
#include "volume/snapshot-private.h"

#include <glib/gi18n-lib.h>

#define PREVIEW_EDGE 512
#define PREVIEWS_IN_FLIGHT 4
#define GAIN_BYTES_A_PIXEL 24 /* the gains, their sums and their filter */
#define PIXELS_READ_A_SECOND 3e8

static gboolean has_gpu (const GArray *devices) {
  for (guint i = 0; i < devices->len; i++)
    if (g_array_index (devices, ConiferDeviceInfo, i).is_gpu)
      return TRUE;
  return FALSE;
}

static void keep_fastest (GArray *devices) {
  ConiferDeviceInfo *all = (ConiferDeviceInfo *) devices->data;
  for (guint i = 1; i < devices->len; i++)
    if (all[i].speed > all[0].speed)
      all[0] = all[i];
  g_array_set_size (devices, 1);
}

/* An estimate is for a run that will have the memory of the one now going on. */
static void assume_idle (GArray *devices) {
  static GMutex lock;
  static GData *most_free;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  for (guint i = 0; i < devices->len; i++) {
    ConiferDeviceInfo *device = &g_array_index (devices, ConiferDeviceInfo, i);
    device->free_bytes =
        MAX (device->free_bytes, GPOINTER_TO_SIZE (g_datalist_get_data (&most_free, device->name)));
    g_datalist_set_data (&most_free, device->name, GSIZE_TO_POINTER (device->free_bytes));
  }
}

/* A plan never spends the last few hundredths of what is free, so an earlier figure may be that much higher.
 */
static size_t recall_bytes (size_t earlier, size_t present) {
  return earlier <= present + present / 50 ? earlier : present;
}

static void recall_free_memory (GArray *devices, const GArray *earlier_devices) {
  for (guint i = 0; devices->len == earlier_devices->len && i < devices->len; i++) {
    ConiferDeviceInfo *device = &g_array_index (devices, ConiferDeviceInfo, i);
    const ConiferDeviceInfo *earlier = &g_array_index (earlier_devices, ConiferDeviceInfo, i);
    if (!g_str_equal (device->description, earlier->description))
      continue;
    device->free_bytes = recall_bytes (earlier->free_bytes, device->free_bytes);
    device->host_free_bytes = recall_bytes (earlier->host_free_bytes, device->host_free_bytes);
  }
}

static void note_devices (ConiferSettings *settings, const GArray *devices) {
  if (!conifer_settings_text (settings, CONIFER_KEY_PRECISION))
    conifer_settings_set (settings, CONIFER_KEY_PRECISION, has_gpu (devices) ? "mixed" : "float",
                          CONIFER_ORIGIN_DEFAULT, NULL);
  if (!conifer_settings_is (settings, CONIFER_KEY_DEVICES, "auto"))
    return;
  g_autoptr (GString) names = g_string_new (NULL);
  for (guint i = 0; i < devices->len; i++)
    g_string_append_printf (names, "%s%s", i ? "," : "", g_array_index (devices, ConiferDeviceInfo, i).name);
  conifer_settings_set (settings, CONIFER_KEY_DEVICES, names->str, CONIFER_ORIGIN_DEFAULT, NULL);
}

static void make_room (ConiferNeeds *needs, ConiferArraysNeeded arrays) {
  needs->volumes = MAX (needs->volumes, arrays.volumes);
  needs->projections = MAX (needs->projections, arrays.projections);
}

/* FDK on its own keeps no projections: they pass through from the files. */
static gboolean count_arrays (const ConiferSetup *setup, const ConiferPurpose *purpose, ConiferNeeds *needs,
                              GError **error) {
  g_autoptr (ConiferSettings) settings = conifer_settings_copy (setup->settings);
  guint n_edits = purpose->edits ? purpose->edits->len : 0;
  ConiferSolverOptions options = conifer_options_solver (settings);
  make_room (needs, options.method == CONIFER_METHOD_FDK && n_edits == 0
                        ? (ConiferArraysNeeded){ 1, 0 }
                        : conifer_solver_arrays_needed (&options));
  for (guint i = 0; i < n_edits; i++) {
    const ConiferEdit *edit = &g_array_index (purpose->edits, ConiferEdit, i);
    conifer_settings_set (settings, edit->key, edit->text, CONIFER_ORIGIN_TYPED, NULL);
    if (i + 1 < n_edits && edit[1].iteration == edit->iteration)
      continue;
    options = conifer_options_solver (settings);
    if (!conifer_solver_options_check (&options, setup->geometry, error))
      return FALSE;
    make_room (needs, conifer_solver_arrays_needed (&options));
  }
  if (conifer_solver_options_model_scanner (&options))
    needs->extra_host_bytes +=
        GAIN_BYTES_A_PIXEL * (size_t) setup->geometry->columns * (size_t) setup->geometry->rows;
  needs->volumes +=
      purpose->steerable && needs->projections > 0; /* to undo an iteration that Stop cuts short */
  return TRUE;
}

/* A feed takes a sixteenth of this, so at most a quarter of the host's room for data. */
static size_t smaller_cap (const ConiferPlanRequest *request) {
  size_t device = request->memory_bytes, host = request->host_memory_bytes;
  host = MIN (host, 4 * conifer_host_data_in_cap (host, has_gpu (request->devices)));
  return device && host ? MIN (device, host) : MAX (device, host);
}

static size_t preview_room (const ConiferPlanRequest *request) {
  const ConiferDeviceInfo *first = &g_array_index (request->devices, ConiferDeviceInfo, 0);
  ConiferPreview preview = conifer_preview_shape (&request->grid, PREVIEW_EDGE, 1);
  size_t bytes = PREVIEWS_IN_FLIGHT * conifer_preview_bytes (&preview);
  return conifer_device_is_cuda (first)
                 && bytes <= (request->memory_bytes ? request->memory_bytes : first->free_bytes) / 4
             ? bytes
             : 0;
}

/* With room for any method, undoing, the residual and previews; NULL where that would push arrays off the
 * devices. */
static ConiferPlan *plan_for_steering (ConiferPlanRequest request) {
  ConiferArraysNeeded arrays = conifer_solver_arrays_needed_by_any ();
  arrays.volumes++;
  arrays.projections++;
  make_room (&request.needs, arrays);
  g_autoptr (ConiferPlan) plan = conifer_plan_new (&request, NULL);
  return plan && plan->placement == CONIFER_PLACEMENT_RESIDENT ? g_steal_pointer (&plan) : NULL;
}

static char *describe_plan (const ConiferSetup *setup) {
  const ConiferPlan *plan = setup->plan;
  g_autofree char *device = g_format_size_full (setup->device_bytes, G_FORMAT_SIZE_IEC_UNITS);
  g_autofree char *host = g_format_size_full (plan->host_bytes, G_FORMAT_SIZE_IEC_UNITS);
  g_autofree char *file = g_format_size_full (plan->file_bytes, G_FORMAT_SIZE_IEC_UNITS);
  g_autofree char *where =
      plan->n_shares == 1 ? g_strdup_printf (_ ("%s on %s"), device, plan->shares[0].device.name)
                          : g_strdup_printf (_ ("up to %s on each of %d devices"), device, plan->n_shares);
  if (plan->placement == CONIFER_PLACEMENT_RESIDENT)
    return g_strdup_printf (_ ("Resident: %s"), where);
  if (plan->placement == CONIFER_PLACEMENT_STREAMED)
    return g_strdup_printf (_ ("Streamed: %s, and %s on the host"), where, host);
  return g_strdup_printf (_ ("Beyond memory: %s, %s on the host, and up to %s in a scratch file"), where,
                          host, file);
}

/* The iterations that a method takes to converge on the demonstration scan, and what each spends beside its
 * two projections, in views' worth of a card's projecting. */
static const struct {
  int iterations, other_work_views;
} USUAL[] = {
  [CONIFER_METHOD_GRADIENT] = { 200, 300 }, [CONIFER_METHOD_CG] = { 60, 300 },
  [CONIFER_METHOD_SIRT] = { 90, 200 },      [CONIFER_METHOD_OS_SART] = { 50, 1500 },
  [CONIFER_METHOD_MLEM] = { 20, 1500 },     [CONIFER_METHOD_MBIR] = { 20, 2300 },
};

/* On the CPU, a pass over the volume costs this beside its views, an iteration or its set-up this many FDKs,
 * and mbir's prior this in each iteration. */
enum { CPU_OTHER_WORK_VIEWS = 30, CPU_FDKS_AN_ITERATION = 3, CPU_PRIOR_VIEWS = 150 };

/* What a card spends on waiting for the host, which a small scan does not hide. */
#define SECONDS_AN_ITERATION 0.03
#define VOXELS_FETCHED_A_SECOND 1e9

static double estimate_seconds (const ConiferSetup *setup) {
  const ConiferPlan *plan = setup->plan;
  const ConiferGeometry *geometry = setup->geometry;
  ConiferSolverOptions options = conifer_options_solver (setup->settings);
  double iterations = options.method == CONIFER_METHOD_FDK
                          ? 0
                          : conifer_settings_number (setup->settings, CONIFER_KEY_ITERATIONS,
                                                     USUAL[options.method].iterations);
  if (options.auto_strength && iterations > 0)
    iterations += conifer_search_iterations (&options, setup->geometry, &setup->grid);
  double gups = 0;
  for (int i = 0; i < plan->n_shares; i++)
    gups += plan->shares[i].device.speed;
  double views_on_gpu =
      geometry->n_views + iterations * (2.0 * geometry->n_views + USUAL[options.method].other_work_views);
  double views_on_cpu = (geometry->n_views + CPU_OTHER_WORK_VIEWS)
                        * (1 + (iterations > 0 ? CPU_FDKS_AN_ITERATION * (iterations + 1) : 0));
  if (options.method == CONIFER_METHOD_MBIR)
    views_on_cpu += iterations * CPU_PRIOR_VIEWS;
  double updates = (double) conifer_grid_voxels (&setup->grid)
                   * (plan->shares[0].device.is_gpu ? views_on_gpu : views_on_cpu);
  double slowdown = plan->placement == CONIFER_PLACEMENT_RESIDENT ? 1 : 2;
  return (double) geometry->columns * geometry->rows * geometry->n_views / PIXELS_READ_A_SECOND
         + (double) conifer_grid_voxels (&setup->grid) / VOXELS_FETCHED_A_SECOND
         + iterations * SECONDS_AN_ITERATION + slowdown * updates / (1e9 * gups);
}

static void adopt_plan (ConiferSetup *setup) {
  const ConiferPlan *plan = setup->plan;
  setup->fits = TRUE;
  setup->host_bytes = plan->host_bytes;
  for (int i = 0; i < plan->n_shares; i++)
    setup->device_bytes = MAX (setup->device_bytes, plan->shares[i].bytes);
  setup->plan_text = describe_plan (setup);
  setup->seconds_estimated = estimate_seconds (setup);
  int rows_seen = 0;
  for (int i = 0; i < plan->n_shares; i++)
    rows_seen += plan->shares[i].shadow.count;
  if (rows_seen == 0)
    conifer_setup_warn (setup, "volume-centre",
                        _ ("The volume lies above or below everything that the scan saw, so it will be "
                           "empty. Check “volume-centre”."));
  if (plan->warning) {
    conifer_setup_warn (setup, "projector", "%s", plan->warning);
    conifer_settings_set (setup->settings, CONIFER_KEY_PROJECTOR, "ray", CONIFER_ORIGIN_DEFAULT, NULL);
  }
}

/* Half floats round far below any scan's noise. Where floats would stream through the cards they save most of
 * the time. A checkpoint recalls the choice, as it does what was measured. */
static ConiferPlan *plan_in_halves_if_better (ConiferSetup *setup, const ConiferPurpose *purpose,
                                              ConiferPlanRequest request, ConiferPlan *plan) {
  gboolean is_open =
      conifer_settings_origin (setup->settings, CONIFER_KEY_PRECISION) == CONIFER_ORIGIN_DEFAULT
      && purpose->earlier_devices == NULL;
  if (!is_open || request.precision != CONIFER_PRECISION_MIXED || request.needs.projections == 0
      || request.needs.only_convolves || (plan != NULL && plan->placement == CONIFER_PLACEMENT_RESIDENT))
    return plan;
  request.precision = CONIFER_PRECISION_HALF;
  ConiferPlan *in_halves = conifer_plan_new (&request, NULL);
  if (in_halves == NULL)
    return plan;
  conifer_plan_free (plan);
  conifer_settings_set (setup->settings, CONIFER_KEY_PRECISION, "half", CONIFER_ORIGIN_MEASURED, NULL);
  return in_halves;
}

/* Streaming the volumes makes an iteration several times as long. That is not worth it for the arrays of a
 * prior that is seldom chosen, where the search tries it on a slab. */
static ConiferPlan *plan_for_likely_prior_if_better (ConiferSetup *setup, ConiferPlanRequest request,
                                                     ConiferPlan *plan) {
  ConiferSolverOptions options = conifer_options_solver (setup->settings);
  int volumes = conifer_solver_arrays_likely (&options).volumes;
  if (plan == NULL || plan->volumes_stay || volumes >= request.needs.volumes
      || conifer_search_share (setup->geometry, &setup->grid) == 1)
    return plan;
  request.precision = plan->precision;
  request.needs.volumes = volumes;
  g_autoptr (ConiferPlan) lean = conifer_plan_new (&request, NULL);
  setup->plans_for_likely_prior = lean != NULL && lean->volumes_stay;
  if (!setup->plans_for_likely_prior)
    return plan;
  conifer_plan_free (plan);
  return g_steal_pointer (&lean);
}

gboolean conifer_setup_plan (ConiferSetup *setup, const ConiferPurpose *purpose, GError **error) {
  g_autoptr (GArray) devices = conifer_cluster_share_devices (
      purpose->cluster, conifer_settings_text (setup->settings, CONIFER_KEY_DEVICES), error);
  if (!devices)
    return FALSE;
  if (purpose->one_device)
    keep_fastest (devices);
  if (!purpose->must_fit)
    assume_idle (devices);
  if (purpose->earlier_devices)
    recall_free_memory (devices, purpose->earlier_devices);
  note_devices (setup->settings, devices);
  conifer_setup_add_cautions (setup, has_gpu (devices));
  ConiferPlanRequest request = {
    .geometry = setup->geometry,
    .grid = setup->grid,
    .projector = conifer_options_projector (setup->settings),
    .precision = conifer_settings_choice (setup->settings, CONIFER_KEY_PRECISION),
    .needs = purpose->needs,
    .devices = devices,
    .memory_bytes = (size_t) conifer_settings_number (setup->settings, CONIFER_KEY_MEMORY, 0),
    .host_memory_bytes = (size_t) conifer_settings_number (setup->settings, CONIFER_KEY_HOST_MEMORY, 0),
  };
  if (request.needs.volumes == 0 && !count_arrays (setup, purpose, &request.needs, error))
    return FALSE;
  size_t feed_bytes =
      setup->preparation ? conifer_preparation_scratch_bytes (setup->preparation, smaller_cap (&request)) : 0;
  setup->preview_bytes = purpose->steerable ? preview_room (&request) : 0;
  request.needs.extra_device_bytes += feed_bytes + setup->preview_bytes;
  request.needs.extra_host_bytes +=
      has_gpu (devices) ? feed_bytes * devices->len / (guint) conifer_cluster_size (purpose->cluster) : 0;
  g_autoptr (GError) refusal = NULL;
  setup->plan = purpose->steerable ? plan_for_steering (request) : NULL;
  if (!setup->plan)
    setup->plan = plan_in_halves_if_better (setup, purpose, request, conifer_plan_new (&request, &refusal));
  if (purpose->may_plan_again)
    setup->plan = plan_for_likely_prior_if_better (setup, request, setup->plan);
  if (setup->plan)
    adopt_plan (setup);
  else if (purpose->must_fit)
    g_propagate_error (error, g_steal_pointer (&refusal));
  else
    setup->plan_text = g_strdup (refusal->message);
  return setup->plan || !purpose->must_fit;
}

ConiferEngine *conifer_setup_make_engine (const ConiferSetup *setup, ConiferEngineOptions options,
                                          GError **error) {
  options.scratch_folder = conifer_settings_text (setup->settings, CONIFER_KEY_SCRATCH);
  return conifer_engine_new (setup->plan, &options, error);
}
