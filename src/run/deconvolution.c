#include "run/deconvolution.h"

#include "base/error.h"
#include "base/setting-error.h"
#include "io/file-error.h"
#include "io/volumes/volume-format.h"
#include "run/kernel-file.h"
#include "settings/options.h"
#include "settings/paths.h"
#include "setup/planning.h"
#include "solvers/blur/blurred.h"
#include "solvers/blur/excerpt.h"
#include "solvers/blur/kernel.h"
#include "volume/output.h"

#include <glib/gi18n-lib.h>

/* What a scan usually takes, and where to give up. */
enum { SCANS_ITERATIONS = 25, MOST_ITERATIONS = 2000 };

/* A kernel's sum within this of 1 is meant to be 1. */
static const double SUM_TOLERANCE = 0.02;
/* sirt and mlem take their steps from the kernel's sum, which must be near that of its magnitudes. */
static const double MOST_MAGNITUDE = 1.2;
/* In the values' deviation, of which halves then lose under a hundredth. */
static const double MOST_LEVEL_IN_HALVES = 16;

typedef struct {
  const ConiferDeconvolution *job;
  ConiferVolumeReader *reader;
  ConiferKernel *kernel;
  ConiferSetup *setup;
  ConiferSolverOptions options;
  ConiferOutput *output;
  ConiferEngine *engine;
  ConiferArray *data;
  ConiferSolver *solver;
} Work;

static void work_clear (Work *work) {
  conifer_solver_free (work->solver);
  conifer_array_free (work->data);
  conifer_engine_free (work->engine);
  conifer_output_free (work->output);
  conifer_setup_unref (work->setup);
  g_free (work->kernel);
  conifer_volume_reader_free (work->reader);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Work, work_clear)

/* A folder that is written loses the slices that it had, so it may hold no input. */
static gboolean check_spared (const ConiferVolumeReader *reader, const char *output, GError **error) {
  g_auto (GStrv) files = conifer_volume_reader_list_files (reader);
  g_autofree char *data_path = conifer_volume_data_path (output), *name = g_filename_display_name (output);
  for (char **file = files; *file; file++) {
    g_autofree char *folder = g_path_get_dirname (*file);
    if (conifer_path_same_file (*file, output) || conifer_path_same_file (folder, output)
        || (data_path && conifer_path_same_file (*file, data_path))) {
      g_set_error (error, CONIFER_ERROR, CONIFER_ERROR_INPUT,
                   _ ("%s: this is an input, and will not be replaced. Choose another name"), name);
      return FALSE;
    }
  }
  return TRUE;
}

static gboolean open_inputs (Work *work, GError **error) {
  const ConiferDeconvolution *job = work->job;
  work->reader = conifer_volume_reader_new_array (job->input, NULL, error);
  g_autoptr (ConiferVolumeReader) kernel =
      work->reader ? conifer_volume_reader_new_array (job->kernel, work->reader, error) : NULL;
  if (!kernel || !check_spared (work->reader, job->output.path, error)
      || !check_spared (kernel, job->output.path, error))
    return FALSE;
  work->kernel = conifer_kernel_read (
      kernel, job->kernel, conifer_volume_reader_get_grid (work->reader)->size, job->normalise_kernel, error);
  if (!work->kernel)
    return FALSE;
  double sum = conifer_kernel_moments (work->kernel).sum;
  if (fabs (sum - 1) > SUM_TOLERANCE)
    conifer_setup_warn (work->setup, NULL,
                        _ ("The kernel’s values add up to %.4g, so the result’s are divided by that. Give "
                           "--normalise-kernel to keep their level."),
                        sum);
  if (conifer_volume_reader_is_stretched (work->reader))
    conifer_setup_warn (work->setup, NULL,
                        _ ("The voxels are not cubes, so the result does not record their size."));
  return TRUE;
}

/* The defaults are mbir's, and every method that has a prior searches for its strength. */
static gboolean choose_options (Work *work, GError **error) {
  ConiferSettings *settings = work->setup->settings;
  if (!conifer_settings_origin (settings, CONIFER_KEY_METHOD))
    conifer_settings_set (settings, CONIFER_KEY_METHOD, "mbir", CONIFER_ORIGIN_PROJECT, NULL);
  if (conifer_settings_is (settings, CONIFER_KEY_METHOD, "fdk"))
    return conifer_set_setting_error (error, "method",
                                      _ ("fdk reconstructs scans, and cannot deconvolve; choose mbir"));
  if (!conifer_options_check_typed (settings, error))
    return FALSE;
  if (!conifer_settings_origin (settings, CONIFER_KEY_STRENGTH))
    conifer_settings_set (settings, CONIFER_KEY_STRENGTH, "auto", CONIFER_ORIGIN_PROJECT, NULL);
  ConiferSolverOptions *options = &work->options;
  *options = conifer_options_solver (settings);
  conifer_solver_options_deconvolve (options, work->kernel);
  if (conifer_method_prior_obstacle (options->method, CONIFER_PRIOR_QUADRATIC)
      && conifer_kernel_magnitude (work->kernel) > MOST_MAGNITUDE * conifer_kernel_moments (work->kernel).sum)
    return conifer_set_setting_error (
        error, "method", _ ("sirt, os-sart and mlem cannot take a kernel with negative lobes; choose mbir"));
  return TRUE;
}

static gboolean plan (Work *work, GError **error) {
  ConiferSetup *setup = work->setup;
  setup->geometry = conifer_blurred_geometry_new (conifer_volume_reader_get_grid (work->reader)->size,
                                                  work->kernel, &setup->grid);
  /* The one projector that takes any geometry without a warning. It is never run. */
  conifer_settings_set (setup->settings, CONIFER_KEY_PROJECTOR, "ray", CONIFER_ORIGIN_DEFAULT, NULL);
  ConiferArraysNeeded arrays = conifer_solver_arrays_needed (&work->options);
  ConiferPurpose purpose = { .needs = { arrays.volumes, arrays.projections, .only_convolves = TRUE },
                             .cluster = work->job->cluster,
                             .must_fit = TRUE };
  return conifer_setup_plan (setup, &purpose, error);
}

static gboolean claim_output (Work *work, GError **error) {
  ConiferDestination destination = work->job->output;
  if (conifer_cluster_rank (work->job->cluster) > 0)
    destination = (ConiferDestination){ .first_ranks_path = destination.path };
  ConiferGrid grid = *conifer_volume_reader_get_grid (work->reader);
  grid.voxel_mm = grid.voxel_mm > 0 ? grid.voxel_mm : 1;
  work->output = conifer_output_new (destination, NULL, &grid, work->setup->settings, error);
  return work->output != NULL;
}

/* The plan divides the data by planes, so a box has all their rows. */
static gboolean read_planes (ConiferBox box, float *values, void *data, GError **error) {
  const Work *work = data;
  if (!conifer_volume_reader_read (work->reader, box.planes, values, NULL, error))
    return FALSE;
  const int *size = conifer_volume_reader_get_grid (work->reader)->size;
  size_t columns = (size_t) size[0], area = columns * (size_t) size[1];
  for (size_t i = 0; i < area * (size_t) box.planes.count; i++)
    if (!isfinite (values[i]))
      return conifer_fail_input (
          error, work->job->input, _ ("the value in column %d, row %d of slice %d is not a finite number"),
          (int) (i % columns), (int) (i % area / columns), box.planes.first + (int) (i / area));
  return TRUE;
}

static gboolean load (Work *work, GError **error) {
  const ConiferDeconvolution *job = work->job;
  work->engine = conifer_setup_make_engine (
      work->setup, (ConiferEngineOptions){ conifer_monitor_cancellable (job->monitor), job->cluster }, error);
  work->data = work->engine ? conifer_array_new (work->engine, CONIFER_SPACE_PROJECTIONS, error) : NULL;
  return work->data && conifer_monitor_update (job->monitor, _ ("Deconvolving"), -1, error)
         && conifer_array_load (work->data, &(ConiferSource){ .read = read_planes, .data = work }, error);
}

/* Unlike attenuation, an array may well be negative. */
static gboolean choose_constraint (Work *work, GError **error) {
  ConiferBlurredScales scales;
  if (!conifer_blurred_measure (work->data, work->kernel, &scales, error))
    return FALSE;
  if (work->setup->plan->precision == CONIFER_PRECISION_HALF
      && fabs (scales.mean) > MOST_LEVEL_IN_HALVES * scales.deviation)
    return conifer_set_setting_error (
        error, "precision",
        _ ("half floats would round away the detail of an array with so high a level; choose float"));
  if (scales.is_signed && work->options.method == CONIFER_METHOD_MLEM)
    return conifer_set_setting_error (
        error, "method", _ ("mlem cannot give negative values, and this array has them; choose mbir"));
  if (scales.is_signed && !conifer_settings_origin (work->setup->settings, CONIFER_KEY_NON_NEGATIVE))
    work->options.non_negative = FALSE;
  return TRUE;
}

/* Fine detail creeps in so slowly that a method may take it for a standstill. Without a prior, stopping early
 * is all that keeps the noise down. */
static gboolean should_go_on (const Work *work, const ConiferProgress *progress) {
  int fewest = work->options.prior != CONIFER_PRIOR_NONE
                   ? SCANS_ITERATIONS * conifer_blurred_patience (work->data)
                   : 0;
  return progress->iteration < (progress->converged ? fewest : MOST_ITERATIONS);
}

static gboolean solve (Work *work, GError **error) {
  ConiferSettings *settings = work->setup->settings;
  work->solver = conifer_solver_new (work->engine, work->data, &work->options, error);
  if (!work->solver || !conifer_solver_start (work->solver, error))
    return FALSE;
  int given = (int) conifer_settings_number (settings, CONIFER_KEY_ITERATIONS, -1);
  ConiferProgress progress = { 0 };
  while (given >= 0 ? progress.iteration < given : should_go_on (work, &progress))
    if (!conifer_solver_step (work->solver, &progress, error)
        || !conifer_monitor_update (work->job->monitor, _ ("Deconvolving"),
                                    given > 0 ? (double) progress.iteration / given : -1, error))
      return FALSE;
  if (given < 0 && !progress.converged)
    conifer_setup_warn (work->setup, "iterations", _ ("The method had not converged after %d iterations."),
                        MOST_ITERATIONS);
  ConiferSolverOptions used = conifer_solver_options_used (work->solver);
  conifer_options_note_solver (settings, &used);
  conifer_settings_fill (settings, CONIFER_KEY_ITERATIONS, progress.iteration, CONIFER_ORIGIN_DEFAULT);
  return TRUE;
}

/* A kernel of a single 1 takes the image without its margins, into the data's array. */
static gboolean save (Work *work, GError **error) {
  g_autofree ConiferKernel *one = conifer_kernel_new ((const int[]){ 1, 1, 1 });
  one->taps[0] = 1;
  conifer_convolve (work->data, conifer_solver_image (work->solver), one, CONIFER_ALL_VIEWS);
  if (!isfinite (conifer_array_moments (work->data, CONIFER_ALL_VIEWS).sum))
    return conifer_fail_input (error, work->job->input,
                               _ ("its values are too large or too small to deconvolve; scale them first"));
  return conifer_output_store (work->output, work->data, work->job->monitor, error)
         && conifer_output_commit (work->output, NULL, error);
}

ConiferSetup *conifer_deconvolve (const ConiferDeconvolution *job, GError **error) {
  g_auto (Work) work = { job, .setup = conifer_setup_new (conifer_settings_copy (job->settings)) };
  return open_inputs (&work, error) && choose_options (&work, error) && plan (&work, error)
                 && claim_output (&work, error) && load (&work, error) && choose_constraint (&work, error)
                 && solve (&work, error) && save (&work, error)
             ? conifer_setup_ref (work.setup)
             : NULL;
}
