#include "scan/simulation.h"

#include "base/error.h"
#include "base/parallel.h"
#include "base/setting-error.h"
#include "geometry/cylinder.h"
#include "io/import/image-list.h"
#include "io/import/series.h"
#include "io/volumes/volume-file.h"
#include "io/writing/authorship.h"
#include "scan/field-of-view.h"
#include "scan/trajectory.h"
#include "settings/options.h"
#include "settings/project.h"

#include <glib/gi18n-lib.h>

#define DEFAULT_SIDE 128
#define DEFAULT_VIEWS 180
#define DETECTOR_WIDTH_MM 102.4
#define MAGNIFICATION 2.0
#define NOISELESS_WHITE_LEVEL 50000.0
#define RAYS_PER_SIDE 2

static void suppose (ConiferSettings *scanner, ConiferKey key, double number) {
  conifer_settings_fill (scanner, key, number, CONIFER_ORIGIN_SCANNER);
}

static ConiferSettings *describe_scanner (const ConiferSettings *settings, int columns) {
  ConiferSettings *scanner = conifer_settings_new ();
  for (ConiferKey key = 0; key < CONIFER_N_KEYS; key++)
    if (conifer_setting_info (key)->group == CONIFER_GROUP_GEOMETRY && conifer_settings_origin (settings, key)
        && !conifer_settings_is (settings, key, "auto"))
      conifer_settings_set (scanner, key, conifer_settings_text (settings, key), CONIFER_ORIGIN_SCANNER,
                            NULL);
  if (!conifer_settings_text (scanner, CONIFER_KEY_PIXEL))
    suppose (scanner, CONIFER_KEY_PIXEL, DETECTOR_WIDTH_MM / columns);
  if (conifer_settings_is (scanner, CONIFER_KEY_BEAM, "cone")) {
    double width_mm = columns * conifer_settings_number (scanner, CONIFER_KEY_PIXEL, 0);
    double detector_mm = conifer_settings_number (scanner, CONIFER_KEY_SOURCE_DETECTOR,
                                                  conifer_round_to_digits (4 * width_mm, 2));
    double axis_mm = conifer_settings_number (scanner, CONIFER_KEY_SOURCE_AXIS, detector_mm / MAGNIFICATION);
    suppose (scanner, CONIFER_KEY_SOURCE_AXIS, axis_mm);
    suppose (scanner, CONIFER_KEY_SOURCE_DETECTOR,
             conifer_settings_number (scanner, CONIFER_KEY_SOURCE_DETECTOR, axis_mm * MAGNIFICATION));
  }
  suppose (scanner, CONIFER_KEY_CENTRE,
           conifer_settings_number (scanner, CONIFER_KEY_CENTRE, (columns - 1) / 2.0));
  if (!conifer_settings_is (scanner, CONIFER_KEY_DIRECTION, "reversed"))
    conifer_settings_set (scanner, CONIFER_KEY_DIRECTION, "given", CONIFER_ORIGIN_SCANNER, NULL);
  return scanner;
}

/* The phantom fills the field of view or the volume, whichever is narrower. Only a detector of a few rows
 * cuts it short. */
static double phantom_radius_mm (const ConiferGeometry *geometry, const ConiferSettings *settings) {
  ConiferFieldOfView field = conifer_field_of_view (geometry);
  double radius_mm = field.radius_mm, size[3];
  if (2 * field.height_mm >= field.width_mm)
    radius_mm = MIN (radius_mm, radius_mm * field.height_mm / field.width_mm);
  if (conifer_settings_numbers (settings, CONIFER_KEY_SIZE, size))
    radius_mm = MIN (radius_mm, MIN (size[0], size[1]) / 2
                                    * conifer_settings_number (settings, CONIFER_KEY_VOXEL, field.voxel_mm));
  return 0.95 * radius_mm;
}

static void choose_exposure (ConiferSimulation *simulation, const ConiferSettings *settings) {
  simulation->noise.photons = conifer_settings_number (settings, CONIFER_KEY_PHOTONS, 0);
  simulation->noise.seed = (guint64) conifer_settings_number (settings, CONIFER_KEY_SEED, 0);
  if (conifer_settings_is (settings, CONIFER_KEY_VALUES, "attenuation")) {
    conifer_settings_set (simulation->scanner, CONIFER_KEY_VALUES, "attenuation", CONIFER_ORIGIN_SCANNER,
                          NULL);
    return;
  }
  simulation->white_level =
      simulation->noise.photons > 0
          ? simulation->noise.photons
          : conifer_settings_number (settings, CONIFER_KEY_WHITE_LEVEL, NOISELESS_WHITE_LEVEL);
  suppose (simulation->scanner, CONIFER_KEY_WHITE_LEVEL, simulation->white_level);
}

ConiferSimulation *conifer_simulation_new (const ConiferSettings *settings, GError **error) {
  ConiferStoredScan stored;
  if (!conifer_stored_scan_imagine (&stored, settings,
                                    &(ConiferStoredScan){ DEFAULT_SIDE, DEFAULT_SIDE, DEFAULT_VIEWS }, error))
    return NULL;
  g_autoptr (ConiferSimulation) simulation = g_new0 (ConiferSimulation, 1);
  simulation->scanner = describe_scanner (settings, stored.columns);
  g_autoptr (ConiferSettings) complete = conifer_settings_copy (simulation->scanner);
  g_auto (ConiferTrajectory) trajectory = { 0 };
  if (!conifer_trajectory_read (&trajectory, &stored, complete, error))
    return NULL;
  simulation->geometry = conifer_trajectory_geometry (&trajectory, complete, error);
  if (!simulation->geometry)
    return NULL;
  /* These densities let about a fifth of the beam through the middle, at any scale. */
  double radius_mm = phantom_radius_mm (simulation->geometry, settings);
  simulation->phantom =
      conifer_settings_is (settings, CONIFER_KEY_PHANTOM, "pine-cone")
          ? conifer_phantom_new_pine_cone (radius_mm, conifer_round_to_digits (1.5 / radius_mm, 1))
          : conifer_phantom_new_shepp_logan (radius_mm, conifer_round_to_digits (3 / radius_mm, 1));
  choose_exposure (simulation, settings);
  return g_steal_pointer (&simulation);
}

void conifer_simulation_free (ConiferSimulation *simulation) {
  if (!simulation)
    return;
  g_clear_pointer (&simulation->phantom, conifer_phantom_free);
  g_clear_pointer (&simulation->geometry, conifer_geometry_unref);
  conifer_settings_free (simulation->scanner);
  g_free (simulation);
}

typedef struct {
  const ConiferSimulation *simulation;
  const int *views;
  ConiferRange rows;
  float *pixels;
  GCancellable *cancellable;
} Exposure;

/* Each column of a cylinder is straight, so it is the one row of a flat detector that lies on its side. */
static void project_on_cylinder (const ConiferSimulation *simulation, int view, ConiferRange rows,
                                 float *pixels) {
  const ConiferGeometry *whole = simulation->geometry;
  g_autoptr (ConiferGeometry) strip = conifer_geometry_new (CONIFER_BEAM_CONE, whole->rows, 1, 1);
  g_autofree float *values = g_new (float, (size_t) whole->rows);
  for (int column = 0; column < whole->columns; column++) {
    ConiferView tangent = conifer_cylinder_tangent (&whole->views[view], column - (whole->columns - 1) / 2.0);
    strip->views[0] =
        (ConiferView){ tangent.source_mm, tangent.detector_mm, tangent.row_step_mm, tangent.column_step_mm };
    conifer_phantom_project (simulation->phantom, strip, RAYS_PER_SIDE, values);
    for (int row = 0; row < rows.count; row++)
      pixels[(size_t) row * (size_t) whole->columns + (size_t) column] = values[rows.first + row];
  }
}

static void expose_view (size_t index, void *data) {
  const Exposure *exposure = data;
  const ConiferSimulation *simulation = exposure->simulation;
  const ConiferGeometry *geometry = simulation->geometry;
  if (g_cancellable_is_cancelled (exposure->cancellable))
    return;
  int view = exposure->views[index];
  size_t count = (size_t) geometry->columns * (size_t) exposure->rows.count;
  float *pixels = exposure->pixels + index * count;
  if (conifer_settings_is (simulation->scanner, CONIFER_KEY_DETECTOR_SHAPE, "cylinder"))
    project_on_cylinder (simulation, view, exposure->rows, pixels);
  else
    conifer_phantom_project_part (simulation->phantom, geometry, (ConiferRange){ view, 1 }, exposure->rows,
                                  RAYS_PER_SIDE, pixels);
  ConiferPhotonNoise noise = simulation->noise;
  noise.first_index = ((guint64) view * (guint64) geometry->rows + (guint64) exposure->rows.first)
                      * (guint64) geometry->columns;
  if (noise.photons > 0)
    (simulation->white_level > 0 ? conifer_noise_count_photons : conifer_noise_add) (&noise, pixels, count);
  else if (simulation->white_level > 0)
    for (size_t i = 0; i < count; i++)
      pixels[i] = (float) simulation->white_level * expf (-pixels[i]);
}

gboolean conifer_simulation_read (const ConiferSimulation *simulation, const int *views, int count,
                                  ConiferRange rows, float *pixels, GCancellable *cancellable,
                                  GError **error) {
  conifer_parallel_for ((size_t) count, expose_view,
                        &(Exposure){ simulation, views, rows, pixels, cancellable });
  return !g_cancellable_set_error_if_cancelled (cancellable, error);
}

static gboolean write_frames (const ConiferSimulation *simulation, ConiferVolumeWriter *writer,
                              const ConiferMonitor *monitor, GError **error) {
  const ConiferGeometry *geometry = simulation->geometry;
  int batch = conifer_parallel_threads ();
  g_autofree int *views = g_new (int, (size_t) batch);
  g_autofree float *pixels = conifer_allocate ((size_t) geometry->columns * (size_t) geometry->rows,
                                               (size_t) batch * sizeof (float), error);
  for (int first = 0; pixels && first < geometry->n_views; first += batch) {
    ConiferRange range = { first, MIN (batch, geometry->n_views - first) };
    for (int i = 0; i < range.count; i++)
      views[i] = first + i;
    if (!conifer_monitor_update (monitor, _ ("Simulating the scan"), (double) first / geometry->n_views,
                                 error)
        || !conifer_simulation_read (simulation, views, range.count, (ConiferRange){ 0, geometry->rows },
                                     pixels, conifer_monitor_cancellable (monitor), error)
        || !conifer_volume_writer_write (writer, range, pixels, error))
      return FALSE;
  }
  return pixels && conifer_volume_writer_commit (writer, error);
}

static char *project_text (const ConiferSimulation *simulation, const ConiferSettings *settings,
                           const char *folder) {
  g_autofree char *existing = realpath (folder, NULL);
  g_autoptr (ConiferProject) project = conifer_project_new (existing ? existing : folder, settings);
  conifer_settings_reset (project->settings, CONIFER_KEY_OUTPUT_TYPE);
  for (ConiferKey key = 0; key < CONIFER_N_KEYS; key++)
    if (conifer_settings_origin (simulation->scanner, key)
        && !(conifer_settings_origin (settings, key) && conifer_settings_is (settings, key, "auto")))
      conifer_settings_set (project->settings, key, conifer_settings_text (simulation->scanner, key),
                            CONIFER_ORIGIN_PROJECT, NULL);
  g_autofree char *path = g_build_filename (project->input, CONIFER_FOLDER_PROJECT, NULL);
  return conifer_project_to_text (project, path);
}

/* The folder would open as the simulated scan, or with its geometry, though no file of the other were lost.
 */
static gboolean check_holds_no_other_scan (const char *folder, GError **error) {
  g_autoptr (GPtrArray) names = conifer_list_images (folder, NULL, CONIFER_LIST_VIEWS, NULL);
  g_autoptr (ConiferSeries) series = names ? conifer_series_find_longest (names) : NULL;
  if (conifer_series_length (series) < CONIFER_SHORTEST_PLAUSIBLE_SERIES)
    return TRUE;
  g_autofree char *first = g_build_filename (folder, conifer_series_name (series, 0), NULL);
  return conifer_may_replace (first, NULL) || conifer_fail_foreign (error, first);
}

gboolean conifer_simulation_save (const ConiferSettings *settings, ConiferDestination folder,
                                  const ConiferMonitor *monitor, GError **error) {
  g_autoptr (ConiferSimulation) simulation = conifer_simulation_new (settings, error);
  if (!simulation || (!folder.overwrite && !check_holds_no_other_scan (folder.path, error)))
    return FALSE;
  const ConiferGeometry *geometry = simulation->geometry;
  g_autofree char *project = project_text (simulation, settings, folder.path);
  ConiferVolumeInfo info = {
    .grid = { { geometry->columns, geometry->rows, geometry->n_views },
              conifer_vec3_length (geometry->views[0].column_step_mm) },
    .depth = conifer_settings_choice (settings, CONIFER_KEY_OUTPUT_TYPE),
    .projections = TRUE,
    .slice_prefix = "view_",
    .overwrite = folder.overwrite,
    .note_name = CONIFER_FOLDER_PROJECT,
    .note_text = project,
  };
  double brightest = simulation->white_level + 6 * sqrt (simulation->noise.photons);
  if (info.depth != CONIFER_DEPTH_FLOAT
      && (simulation->white_level == 0
          || brightest > (info.depth == CONIFER_DEPTH_8_BIT ? G_MAXUINT8 : G_MAXUINT16)))
    return conifer_set_setting_error (error, "output-type", _ ("these images do not fit in %s; use float32"),
                                      conifer_settings_text (settings, CONIFER_KEY_OUTPUT_TYPE));
  g_autofree char *as_folder =
      g_strconcat (folder.path, g_str_has_suffix (folder.path, "/") ? "" : "/", NULL);
  g_autoptr (ConiferVolumeWriter) writer = conifer_volume_writer_new (as_folder, &info, error);
  return writer && write_frames (simulation, writer, monitor, error);
}
