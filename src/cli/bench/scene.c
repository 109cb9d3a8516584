#include "cli/bench/scene.h"

#include "cli/bench/foam.h"
#include "settings/options.h"

enum { SMALLEST_ON_A_CARD = 256, CPU_SHRINKS_BY = 8 };

static const char *first_given (const char *flag, const char *of_case, const char *usual) {
  if (flag != NULL)
    return flag;
  return of_case != NULL ? of_case : usual;
}

/* Without a list, the first card alone: the figures are those of one. */
static char *device_names (const ConiferBenchCase *spec, const char *asked, GError **error) {
  g_autoptr (GArray) devices = conifer_devices_parse (asked, error);
  if (devices == NULL)
    return NULL;
  guint physical = asked != NULL ? devices->len : 1;
  GString *names = g_string_new (NULL);
  for (guint i = 0; i < MAX (physical, (guint) spec->logical_devices); i++)
    g_string_append_printf (names, "%s%s", i > 0 ? "," : "",
                            g_array_index (devices, ConiferDeviceInfo, i % physical).name);
  return g_string_free (names, FALSE);
}

static gboolean choose_settings (ConiferBenchScene *scene, const ConiferBenchOptions *options,
                                 GError **error) {
  const ConiferBenchCase *spec = scene->spec;
  g_autofree char *names =
      device_names (spec, spec->work == CONIFER_BENCH_ANALYSIS ? "cpu" : options->devices, error);
  if (names == NULL || (scene->devices = conifer_devices_parse (names, error)) == NULL)
    return FALSE;
  gboolean on_card = g_array_index (scene->devices, ConiferDeviceInfo, 0).is_gpu;
  const struct {
    ConiferKey key;
    const char *text;
  } values[] = {
    { CONIFER_KEY_DEVICES, names },
    { CONIFER_KEY_PROJECTOR, first_given (options->projector, spec->projector, "shear") },
    { CONIFER_KEY_INTERPOLATION, first_given (options->interpolation, NULL, "") },
    { CONIFER_KEY_PRECISION, first_given (options->precision, spec->precision, on_card ? "mixed" : "float") },
    { CONIFER_KEY_MEMORY, first_given (options->memory, spec->memory, "") },
    { CONIFER_KEY_HOST_MEMORY, first_given (options->host_memory, spec->host_memory, "") },
  };
  for (size_t i = 0; i < G_N_ELEMENTS (values); i++)
    if (!conifer_settings_set (scene->settings, values[i].key, values[i].text, CONIFER_ORIGIN_TYPED, error))
      return FALSE;
  return TRUE;
}

/* Arrays of the volume's size and of the scan's that a case may hold, scratch included. */
static double pairs_of_arrays (ConiferBenchWork work) {
  if (work == CONIFER_BENCH_OPERATORS || work == CONIFER_BENCH_FDK || work == CONIFER_BENCH_FILES
      || work == CONIFER_BENCH_FOAM)
    return 1.5;
  return work == CONIFER_BENCH_MBIR ? 5 : 3;
}

static gboolean has_room (const ConiferBenchScene *scene, const ConiferDeviceInfo *card, int size) {
  ConiferBenchScan scan = conifer_bench_scan (&scene->spec->shape, size);
  double elements =
      (double) conifer_grid_voxels (&scan.grid) + (double) scan.orbit.columns * scan.orbit.rows * scan.views;
  double element_bytes = conifer_settings_is (scene->settings, CONIFER_KEY_PRECISION, "half") ? 2 : 4;
  gboolean capped = conifer_settings_text (scene->settings, CONIFER_KEY_MEMORY) != NULL;
  return pairs_of_arrays (scene->spec->work) * elements * element_bytes
         <= (double) (capped ? card->host_free_bytes : card->free_bytes);
}

static int choose_size (const ConiferBenchScene *scene) {
  const ConiferDeviceInfo *device = &g_array_index (scene->devices, ConiferDeviceInfo, 0);
  int size = scene->spec->size;
  if (!device->is_gpu)
    return size / CPU_SHRINKS_BY;
  while (size > SMALLEST_ON_A_CARD && !has_room (scene, device, size))
    size /= 2;
  return size;
}

ConiferBenchScene *conifer_bench_scene_new (const ConiferBenchCase *spec, const ConiferBenchOptions *options,
                                            GError **error) {
  g_autoptr (ConiferBenchScene) scene = g_new (ConiferBenchScene, 1);
  *scene = (ConiferBenchScene){ .spec = spec,
                                .repeats = options->repeats,
                                .cancellable = options->cancellable,
                                .settings = conifer_settings_new () };
  if (!choose_settings (scene, options, error))
    return NULL;
  scene->size = options->size > 0 ? options->size : choose_size (scene);
  scene->scan = conifer_bench_scan (&spec->shape, scene->size);
  scene->geometry = conifer_bench_scan_geometry (&scene->scan);
  scene->phantom =
      (spec->work == CONIFER_BENCH_FOAM ? conifer_bench_foam_new : conifer_bench_phantom_new) (&scene->scan);
  return g_steal_pointer (&scene);
}

void conifer_bench_scene_free (ConiferBenchScene *scene) {
  conifer_settings_free (scene->settings);
  g_clear_pointer (&scene->devices, g_array_unref);
  g_clear_pointer (&scene->geometry, conifer_geometry_unref);
  g_clear_pointer (&scene->phantom, conifer_phantom_free);
  g_free (scene);
}

ConiferEngine *conifer_bench_scene_engine (const ConiferBenchScene *scene, ConiferNeeds needs,
                                           GError **error) {
  const ConiferSettings *settings = scene->settings;
  ConiferPlanRequest request = {
    .geometry = scene->geometry,
    .grid = scene->scan.grid,
    .projector = conifer_options_projector (settings),
    .precision = (ConiferPrecision) conifer_settings_choice (settings, CONIFER_KEY_PRECISION),
    .needs = needs,
    .devices = scene->devices,
    .memory_bytes = (size_t) conifer_settings_number (settings, CONIFER_KEY_MEMORY, 0),
    .host_memory_bytes = (size_t) conifer_settings_number (settings, CONIFER_KEY_HOST_MEMORY, 0),
  };
  g_autoptr (ConiferPlan) plan = conifer_plan_new (&request, error);
  return plan != NULL
             ? conifer_engine_new (plan, &(ConiferEngineOptions){ .cancellable = scene->cancellable }, error)
             : NULL;
}

typedef struct {
  const ConiferBenchScene *scene;
  double photons;
} Exposure;

static gboolean read_voxels (ConiferBox box, float *values, void *data, GError **error) {
  const ConiferBenchScene *scene = ((const Exposure *) data)->scene;
  conifer_phantom_voxelise_part (scene->phantom, &scene->scan.grid, box.planes, scene->size < 512 ? 2 : 1,
                                 values);
  return TRUE;
}

static gboolean read_projections (ConiferBox box, float *values, void *data, GError **error) {
  const Exposure *exposure = data;
  const ConiferGeometry *geometry = exposure->scene->geometry;
  conifer_phantom_project_part (exposure->scene->phantom, geometry, box.planes, box.rows, 1, values);
  size_t columns = (size_t) geometry->columns, band = columns * (size_t) box.rows.count;
  for (int plane = 0; plane < box.planes.count && exposure->photons > 0; plane++) {
    size_t first_row =
        (size_t) (box.planes.first + plane) * (size_t) geometry->rows + (size_t) box.rows.first;
    ConiferPhotonNoise noise = { .photons = exposure->photons,
                                 .seed = 1,
                                 .first_index = first_row * columns };
    conifer_noise_add (&noise, values + (size_t) plane * band, band);
  }
  return TRUE;
}

static ConiferArray *load (ConiferEngine *engine, ConiferSpace space, Exposure exposure, GError **error) {
  ConiferSource source = { .read = space == CONIFER_SPACE_VOLUME ? read_voxels : read_projections,
                           .data = &exposure };
  g_autoptr (ConiferArray) array = conifer_array_new (engine, space, error);
  return array != NULL && conifer_array_load (array, &source, error) ? g_steal_pointer (&array) : NULL;
}

ConiferArray *conifer_bench_scene_volume (const ConiferBenchScene *scene, ConiferEngine *engine,
                                          GError **error) {
  return load (engine, CONIFER_SPACE_VOLUME, (Exposure){ scene, 0 }, error);
}

ConiferArray *conifer_bench_scene_projections (const ConiferBenchScene *scene, ConiferEngine *engine,
                                               double photons, GError **error) {
  return load (engine, CONIFER_SPACE_PROJECTIONS, (Exposure){ scene, photons }, error);
}
