#include "cli/bench/scan-folder.h"

#include "base/error.h"
#include "base/parallel.h"
#include "cli/bench/foam.h"
#include "cli/bench/timer.h"
#include "io/volumes/volume-file.h"

#include <glib/gstdio.h>
#include <string.h>

enum { WHITE_LEVEL = 60000, BATCH_PLANES = 32 };

static gboolean is_realistic (const ConiferBenchScene *scene) {
  return scene->spec->work == CONIFER_BENCH_FOAM;
}

static gboolean describe (ConiferSettings *settings, const ConiferBenchScene *scene, GError **error) {
  enum { DISTANCES = 3 };
  const ConiferBenchScan *scan = &scene->scan;
  const struct {
    ConiferKey key;
    int count;
    double numbers[3];
  } values[] = {
    { CONIFER_KEY_SOURCE_AXIS, 1, { scan->orbit.source_axis_mm } },
    { CONIFER_KEY_SOURCE_DETECTOR, 1, { scan->orbit.source_detector_mm } },
    { CONIFER_KEY_PIXEL, 1, { scan->orbit.pixel_width_mm } },
    { CONIFER_KEY_WHITE_LEVEL, 1, { WHITE_LEVEL } },
    { CONIFER_KEY_VOXEL, 1, { scan->grid.voxel_mm } },
    { CONIFER_KEY_SIZE, 3, { scan->grid.size[0], scan->grid.size[1], scan->grid.size[2] } },
  };
  for (size_t i = 0; i < (is_realistic (scene) ? DISTANCES : G_N_ELEMENTS (values)); i++)
    if (!conifer_settings_set_numbers (settings, values[i].key, values[i].numbers, values[i].count,
                                       CONIFER_ORIGIN_TYPED, error))
      return FALSE;
  return TRUE;
}

static ConiferGrid grid_of_views (const ConiferBenchScan *scan) {
  return (ConiferGrid){ .size = { scan->orbit.columns, scan->orbit.rows, scan->views },
                        .voxel_mm = scan->orbit.pixel_width_mm };
}

static float *allocate_batch (const ConiferGrid *grid, GError **error) {
  size_t count = (size_t) grid->size[0] * (size_t) grid->size[1] * BATCH_PLANES;
  float *values = conifer_allocate (count, sizeof (float), error);
  return values != NULL ? memset (values, 0, count * sizeof (float)) : NULL;
}

static ConiferRange batch_from (int first, const ConiferGrid *grid) {
  return (ConiferRange){ first, MIN (BATCH_PLANES, grid->size[2] - first) };
}

typedef struct {
  const ConiferBenchScene *scene;
  int first_view;
  float *counts;
} Exposure;

static void expose_view (size_t index, void *context) {
  const Exposure *exposure = context;
  const ConiferGeometry *geometry = exposure->scene->geometry;
  size_t pixels = (size_t) geometry->columns * (size_t) geometry->rows;
  float *counts = exposure->counts + index * pixels;
  int view = exposure->first_view + (int) index;
  conifer_phantom_project_part (exposure->scene->phantom, geometry, (ConiferRange){ view, 1 },
                                (ConiferRange){ 0, geometry->rows }, is_realistic (exposure->scene) ? 2 : 1,
                                counts);
  ConiferPhotonNoise noise = { CONIFER_BENCH_FOAM_PHOTONS, .seed = 1, .first_index = (size_t) view * pixels };
  if (is_realistic (exposure->scene))
    conifer_noise_count_photons (&noise, counts, pixels);
  else
    for (size_t i = 0; i < pixels; i++)
      counts[i] = WHITE_LEVEL * expf (-counts[i]);
}

/* The scene's counts, or without one, zeros. */
static gboolean write_stack (const char *path, const ConiferVolumeInfo *info, const ConiferBenchScene *scene,
                             float *batch, GError **error) {
  g_autoptr (ConiferVolumeWriter) writer = conifer_volume_writer_new (path, info, error);
  if (writer == NULL)
    return FALSE;
  for (int first = 0; first < info->grid.size[2]; first += BATCH_PLANES) {
    ConiferRange planes = batch_from (first, &info->grid);
    if (scene != NULL && g_cancellable_set_error_if_cancelled (scene->cancellable, error))
      return FALSE;
    if (scene != NULL)
      conifer_parallel_for ((size_t) planes.count, expose_view, &(Exposure){ scene, first, batch });
    if (!conifer_volume_writer_write (writer, planes, batch, error))
      return FALSE;
  }
  return conifer_volume_writer_commit (writer, error);
}

ConiferBenchFolder *conifer_bench_folder_new (const ConiferBenchScene *scene, GError **error) {
  char *path = g_dir_make_tmp ("conifer-bench-XXXXXX", error);
  if (path == NULL)
    return NULL;
  g_autofree char *input = g_build_filename (path, "scan", NULL);
  g_autoptr (ConiferBenchFolder) folder = g_new (ConiferBenchFolder, 1);
  *folder = (ConiferBenchFolder){ .path = path,
                                  .output = g_build_filename (path, "volume.tif", NULL),
                                  .project = conifer_project_new (input, scene->settings) };
  ConiferVolumeInfo info = { .grid = grid_of_views (&scene->scan),
                             .depth = CONIFER_DEPTH_16_BIT,
                             .projections = TRUE,
                             .slice_prefix = "view_" };
  g_autofree float *batch = allocate_batch (&info.grid, error);
  if (batch == NULL || !describe (folder->project->settings, scene, error)
      || !write_stack (input, &info, scene, batch, error))
    return NULL;
  return g_steal_pointer (&folder);
}

static void remove_folder (const char *path) {
  g_autoptr (GDir) folder = g_dir_open (path, 0, NULL);
  for (const char *name; folder != NULL && (name = g_dir_read_name (folder)) != NULL;) {
    g_autofree char *child = g_build_filename (path, name, NULL);
    g_unlink (child);
  }
  g_rmdir (path);
}

void conifer_bench_folder_free (ConiferBenchFolder *folder) {
  remove_folder (folder->project->input);
  remove_folder (folder->path);
  conifer_project_free (folder->project);
  g_free (folder->output);
  g_free (folder->path);
  g_free (folder);
}

static gboolean read_stack (const char *path, const ConiferGrid *grid, float *batch, GError **error) {
  g_autoptr (ConiferVolumeReader) reader = conifer_volume_reader_new (path, error);
  gboolean read = reader != NULL;
  for (int first = 0; first < grid->size[2] && read; first += BATCH_PLANES)
    read = conifer_volume_reader_read (reader, batch_from (first, grid), batch, NULL, error);
  return read;
}

gboolean conifer_bench_folder_time_stages (const ConiferBenchFolder *folder, const ConiferBenchScene *scene,
                                           double *read_seconds, double *write_seconds, GError **error) {
  ConiferGrid stack = grid_of_views (&scene->scan);
  g_autofree float *views = allocate_batch (&stack, error);
  g_autofree float *slices = views != NULL ? allocate_batch (&scene->scan.grid, error) : NULL;
  double started = conifer_bench_now_seconds ();
  if (slices == NULL || !read_stack (folder->project->input, &stack, views, error))
    return FALSE;
  *read_seconds = conifer_bench_now_seconds () - started;
  g_unlink (folder->output);
  started = conifer_bench_now_seconds ();
  if (!write_stack (folder->output, &(ConiferVolumeInfo){ .grid = scene->scan.grid }, NULL, slices, error))
    return FALSE;
  *write_seconds = conifer_bench_now_seconds () - started;
  return TRUE;
}
