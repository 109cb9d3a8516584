/* Whole jobs, as the command line and the window run them, on a scan written as 16-bit TIFFs. */
#include "base/error.h"
#include "cli/bench/foam.h"
#include "cli/bench/scan-folder.h"
#include "cli/bench/work.h"
#include "io/volumes/volume-file.h"
#include "preview/trial-slice.h"
#include "run/run.h"

#include <glib/gi18n-lib.h>
#include <glib/gstdio.h>

enum { LIVE_ITERATIONS = 10, HOST_PREVIEW_EDGE = 256 /* as the window asks where it has interop */ };

typedef struct {
  const ConiferBenchScene *scene;
  ConiferBenchFolder *folder;
  ConiferDataset *dataset;
  ConiferRun *run;
  GAsyncQueue *news;
  const ConiferSnapshotRequest *snapshots; /* NULL: nobody is watching */
  ConiferSnapshot *snapshot;
  ConiferPicture *slice;
  int trials;
} Job;

static void clear_job (Job *job) {
  g_clear_pointer (&job->slice, conifer_picture_unref);
  g_clear_pointer (&job->snapshot, conifer_snapshot_unref);
  g_clear_pointer (&job->run, conifer_run_unref);
  g_clear_pointer (&job->news, g_async_queue_unref);
  g_clear_pointer (&job->dataset, conifer_dataset_unref);
  g_clear_pointer (&job->folder, conifer_bench_folder_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Job, clear_job)

/* Replacing a volume also waits for the disk, which writing alone does not. */
static gboolean forget_run (void *data, GError **error) {
  Job *job = data;
  g_clear_pointer (&job->run, conifer_run_unref);
  g_clear_pointer (&job->dataset, conifer_dataset_unref);
  g_unlink (job->folder->output);
  return TRUE;
}

static gboolean open_dataset (void *data, GError **error) {
  Job *job = data;
  forget_run (job, error);
  job->dataset = conifer_dataset_open (job->folder->project, NULL, error);
  return job->dataset != NULL;
}

static gboolean start_job (Job *job, GError **error) {
  job->folder = conifer_bench_folder_new (job->scene, error);
  return job->folder != NULL && open_dataset (job, error);
}

static gboolean set (Job *job, ConiferKey key, const char *text, GError **error) {
  return conifer_settings_set (job->folder->project->settings, key, text, CONIFER_ORIGIN_TYPED, error);
}

static void record_run (ConiferBenchResult *result, ConiferRun *run) {
  g_autoptr (GArray) devices = conifer_run_dup_devices (run);
  g_autoptr (ConiferSetup) setup = conifer_run_dup_setup (run);
  result->form = conifer_run_status (run).kernel;
  result->precision = g_intern_string (conifer_settings_text (setup->settings, CONIFER_KEY_PRECISION));
  conifer_bench_result_take_plan (result, setup->plan);
  result->peak_bytes = 0;
  for (guint i = 0; i < devices->len; i++)
    result->peak_bytes += (double) g_array_index (devices, ConiferDeviceUse, i).peak_bytes;
}

static gboolean reconstruct_to_file (void *data, GError **error) {
  Job *job = data;
  job->run = conifer_run_new (job->dataset, job->folder->project,
                              &(ConiferRunOptions){ .output = job->folder->output });
  return conifer_run_wait (job->run, NULL, error);
}

static gboolean check_file (void *data, ConiferBenchCheck *check, GError **error) {
  Job *job = data;
  const int *size = job->scene->scan.grid.size;
  g_autofree float *values = g_new (float, (size_t) size[0] * size[1]);
  g_autoptr (ConiferVolumeReader) reader = conifer_volume_reader_new (job->folder->output, error);
  ConiferRange slice = { conifer_bench_checked_slice (job->scene), 1 };
  if (reader == NULL || !conifer_volume_reader_read (reader, slice, values, NULL, error))
    return FALSE;
  *check = conifer_bench_check_slice (job->scene, values);
  return TRUE;
}

gboolean conifer_bench_files (const ConiferBenchScene *scene, GArray *results, GError **error) {
  g_auto (Job) job = { .scene = scene };
  ConiferBenchTask task = { open_dataset, reconstruct_to_file, check_file, &job };
  ConiferBenchResult result = { .work = "fdk", .updates = conifer_bench_scan_updates (&scene->scan) };
  double read_seconds = 0, write_seconds = 0;
  if (!start_job (&job, error) || !conifer_bench_time (scene, &task, &result, error)
      || !conifer_bench_folder_time_stages (job.folder, scene, &read_seconds, &write_seconds, error))
    return FALSE;
  record_run (&result, job.run);
  conifer_bench_result_add (&result, "read-ms", 1000 * read_seconds);
  conifer_bench_result_add (&result, "write-ms", 1000 * write_seconds);
  g_array_append_val (results, result);
  return TRUE;
}

/* Opening the scan is part of this job. */
static gboolean open_and_reconstruct (void *data, GError **error) {
  Job *job = data;
  job->dataset = conifer_dataset_open (job->folder->project, NULL, error);
  return job->dataset != NULL && reconstruct_to_file (job, error);
}

static gboolean check_foam (void *data, ConiferBenchCheck *check, GError **error) {
  const Job *job = data;
  return conifer_bench_check_foam (job->scene, job->folder->output, check, error);
}

gboolean conifer_bench_foam (const ConiferBenchScene *scene, GArray *results, GError **error) {
  g_auto (Job) job = { .scene = scene, .folder = conifer_bench_folder_new (scene, error) };
  ConiferBenchTask task = { forget_run, open_and_reconstruct, check_foam, &job };
  ConiferBenchResult result = { .work = "mbir", .updates = NAN };
  if (job.folder == NULL || !set (&job, CONIFER_KEY_METHOD, "mbir", error)
      || !conifer_bench_time (scene, &task, &result, error))
    return FALSE;
  record_run (&result, job.run);
  conifer_bench_result_add (&result, "iterations", conifer_run_status (job.run).iteration);
  g_array_append_val (results, result);
  return TRUE;
}

static void post_news (void *queue) {
  g_async_queue_push (queue, queue);
}

/* Leaves the run paused after its first iteration, which does more than the others. */
static gboolean start_paused (void *data, GError **error) {
  Job *job = data;
  g_clear_pointer (&job->snapshot, conifer_snapshot_unref);
  g_clear_pointer (&job->run, conifer_run_unref);
  ConiferRunOptions options = {
    .notify = post_news, .data = job->news, .snapshots = job->snapshots, .paused = TRUE
  };
  job->run = conifer_run_new (job->dataset, job->folder->project, &options);
  if (!conifer_run_wait (job->run, NULL, error))
    return FALSE;
  conifer_run_step (job->run);
  return conifer_run_wait (job->run, NULL, error);
}

static void take_snapshot (Job *job) {
  ConiferSnapshot *newest = conifer_run_take_snapshot (job->run);
  if (newest != NULL) {
    g_clear_pointer (&job->snapshot, conifer_snapshot_unref);
    job->snapshot = newest;
  }
}

static gboolean watch_to_the_end (void *data, GError **error) {
  Job *job = data;
  conifer_run_continue (job->run);
  for (ConiferRunState state = CONIFER_RUN_SOLVING;
       state != CONIFER_RUN_FINISHED && state != CONIFER_RUN_FAILED;) {
    g_async_queue_pop (job->news);
    state = conifer_run_status (job->run).state;
    take_snapshot (job);
  }
  return conifer_run_wait (job->run, NULL, error);
}

static gboolean check_snapshot (void *data, ConiferBenchCheck *check, GError **error) {
  Job *job = data;
  if (job->snapshots == NULL) {
    ConiferSnapshotRequest request = { .position = { -1, -1, conifer_bench_checked_slice (job->scene) } };
    conifer_run_request_snapshots (job->run, &request);
  }
  if (!conifer_run_wait (job->run, NULL, error))
    return FALSE;
  take_snapshot (job);
  if (job->snapshot == NULL || job->snapshot->iteration != LIVE_ITERATIONS + 1) {
    g_set_error_literal (error, CONIFER_ERROR, CONIFER_ERROR_DEVICE,
                         _ ("The last iteration was never shown"));
    return FALSE;
  }
  *check = conifer_bench_check_slice (job->scene, job->snapshot->slices[2]->pixels);
  return TRUE;
}

gboolean conifer_bench_live (const ConiferBenchScene *scene, GArray *results, GError **error) {
  const ConiferSnapshotRequest as_the_window = { .position = { -1, -1, conifer_bench_checked_slice (scene) },
                                                 .host_edge = HOST_PREVIEW_EDGE,
                                                 .device_edge = MIN (scene->size, 512) };
  g_auto (Job) job = { .scene = scene, .news = g_async_queue_new () };
  g_autofree char *iterations = g_strdup_printf ("%d", LIVE_ITERATIONS + 1);
  if (!start_job (&job, error) || !set (&job, CONIFER_KEY_METHOD, "gradient", error)
      || !set (&job, CONIFER_KEY_ITERATIONS, iterations, error))
    return FALSE;
  ConiferBenchTask task = { start_paused, watch_to_the_end, check_snapshot, &job };
  for (int shown = 0; shown < 2; shown++) {
    job.snapshots = shown ? &as_the_window : NULL;
    ConiferBenchResult result = { .work = shown ? "shown" : "unshown",
                                  .updates = 2 * conifer_bench_scan_updates (&scene->scan) };
    if (!conifer_bench_time (scene, &task, &result, error))
      return FALSE;
    result.seconds /= LIVE_ITERATIONS;
    result.joules /= LIVE_ITERATIONS;
    record_run (&result, job.run);
    g_array_append_val (results, result);
  }
  return TRUE;
}

/* The first centre is the true one. The others are a pixel off, where FDK must widen the rows as it does in a
 * drag, and none is tried twice. */
static gboolean try_next_centre (void *data, GError **error) {
  Job *job = data;
  ConiferSettings *settings = job->folder->project->settings;
  double centre = job->scene->scan.orbit.centre_column + MIN (job->trials, 1) + 0.01 * job->trials;
  job->trials++;
  g_clear_pointer (&job->slice, conifer_picture_unref);
  if (conifer_settings_set_numbers (settings, CONIFER_KEY_CENTRE, &centre, 1, CONIFER_ORIGIN_TYPED, error))
    job->slice = conifer_dataset_trial_slice (job->dataset, settings,
                                              conifer_bench_checked_slice (job->scene), NULL, error);
  return job->slice != NULL;
}

static gboolean check_trial (void *data, ConiferBenchCheck *check, GError **error) {
  Job *job = data;
  *check = conifer_bench_check_slice (job->scene, job->slice->pixels);
  return TRUE;
}

gboolean conifer_bench_recentre (const ConiferBenchScene *scene, GArray *results, GError **error) {
  g_auto (Job) job = { .scene = scene };
  ConiferBenchTask task = { .run = try_next_centre, .check = check_trial, .data = &job };
  ConiferBenchResult result = { .work = "slice",
                                .updates =
                                    conifer_bench_scan_updates (&scene->scan) / scene->scan.grid.size[2] };
  if (!start_job (&job, error) || !conifer_bench_time (scene, &task, &result, error))
    return FALSE;
  g_array_append_val (results, result);
  return TRUE;
}
