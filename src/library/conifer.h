/* libconifer: cone-beam CT reconstruction. Link with `pkg-config --cflags --libs conifer`.
 *
 * A job is a scan, its settings and its latest volume. One thread uses a job at a time; separate jobs are
 * independent. Functions that return an int give 0 on success, and otherwise leave a message for
 * conifer_job_error (). Text is UTF-8.
 *
 * Arrays are dense floats that stay the caller's, and each comes with its length in elements. Projections run
 * by view, then row, then column. Volumes are in 1/mm and run by slice (top first), then row, then column. */
#ifndef CONIFER_H
#define CONIFER_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ConiferJob ConiferJob;
typedef struct ConiferVolume ConiferVolume;

/* Where an array lies is called its `card`: CUDA's number for a GPU, or this. */
#define CONIFER_HOST (-1)

/* Such as "0.1.0". */
const char *conifer_version (void);

ConiferJob *conifer_job_new (void);
/* Takes NULL. */
void conifer_job_free (ConiferJob *job);

/* Why the latest call that failed did so. Valid until the next one fails. */
const char *conifer_job_error (const ConiferJob *job);
/* What kind of failure that was: "input", "output", "memory", "device" or "cancelled"; "" before any. */
const char *conifer_job_error_kind (const ConiferJob *job);

/* Any thread may call these two while another works with the job. */
/* While this is set, slow calls give up within a second and fail. */
void conifer_job_set_cancelled (ConiferJob *job, int cancelled);
/* What the job is doing, in words that stay valid. The fraction runs to 1, or is negative where unknown. */
const char *conifer_job_get_progress (ConiferJob *job, double *fraction);

/* Anything that conifer-cli takes as INPUT. Settings made with conifer_job_set () override the file's. */
int conifer_job_open (ConiferJob *job, const char *path);
/* A scan from memory instead, which is copied. It takes no "flat", "dark" or "layout". */
int conifer_job_set_projections (ConiferJob *job, const float *projections, int columns, int rows, int views);

/* A setting as its flag spells it, without the dashes: ("size", "256,256,128"). NULL or "" resets it. */
int conifer_job_set (ConiferJob *job, const char *key, const char *value);
/* The value as a run would use it, with "auto" measured; "" if it has none, and NULL on failure. Valid until
 * the next call on the job. */
const char *conifer_job_get (ConiferJob *job, const char *key);
/* Fails if a setting contradicts the method, as a prior does FDK. A run would pass over that setting. */
int conifer_job_check_settings (ConiferJob *job);

/* Under the present settings: columns, rows and views after binning and cropping; columns, rows and slices.
 * Either may be NULL. */
int conifer_job_get_sizes (ConiferJob *job, int projections[3], int volume[3]);
/* For each of those views, 12 numbers as the setting "vectors" takes them. */
int conifer_job_read_vectors (ConiferJob *job, double *vectors, size_t vectors_length);
/* The scan as a run fits it: line integrals, after every correction. */
int conifer_job_read_projections (ConiferJob *job, float *projections, size_t projections_length);
/* The warnings about the run or else the projector, counted from 0; NULL past the last. Valid until the next
 * call on the job. */
const char *conifer_job_get_warning (ConiferJob *job, int index);

/* Called on the caller's thread after each iteration, counted from 1. It may read the volume and get settings
 * and sizes. Returning other than 0 ends the run there, which is not a failure. */
typedef int (*ConiferIterationFunc) (ConiferJob *job, int iteration, double objective, void *data);

/* Writes a denoised copy of `noisy`, which has size[0] columns, size[1] rows and size[2] slices, and about
 * `noise` per mm of error. Both arrays are on the card, and the work on them must be complete when it
 * returns. It is called on another thread, and must not use the job. Returning other than 0 makes the run
 * fail. */
typedef int (*ConiferDenoiseFunc) (const float *noisy, float *clean, const int size[3], int card,
                                   double noise, void *data);
/* Makes this the prior of the method mbir, with the weight that "strength" gives. NULL takes it away. With
 * `on_host` its arrays are always there; else they are wherever that saves a copy. */
int conifer_job_set_denoiser (ConiferJob *job, ConiferDenoiseFunc denoise, void *data, int on_host);

/* Reconstructs. The callback may be NULL. */
int conifer_job_run (ConiferJob *job, ConiferIterationFunc callback, void *data);
/* The run's volume, which lasts until the scan or a setting changes. */
int conifer_job_read_volume (ConiferJob *job, float *volume, size_t volume_length);
/* The same where the run keeps it, with no copy, until the next iteration too. A volume that is split,
 * streamed or in half floats is first gathered on the host. NULL on failure. */
const float *conifer_job_borrow_volume (ConiferJob *job, int *card);
/* The run's report, as the JSON of `conifer-cli reconstruct --report`, without the iterations that a callback
 * was told of. Before a run, it checks the scan as a run would, and gives the JSON of `conifer-cli info`.
 * NULL on failure. Valid until the next call on the job. */
const char *conifer_job_get_report (ConiferJob *job);

/* The run's volume on the host, to outlive the job and its devices. NULL on failure. */
ConiferVolume *conifer_job_keep_volume (ConiferJob *job);
/* Its own memory, which the caller may change. */
float *conifer_volume_get_values (ConiferVolume *volume);
/* Takes NULL. */
void conifer_volume_free (ConiferVolume *volume);

enum {
  CONIFER_SAVE_OVERWRITE = 1, /* may replace a file that Conifer did not write; never an input */
  CONIFER_SAVE_ALONE = 2      /* without a project: for values that the caller has changed */
};
/* In the format that the name says, and as this job's "output-type" and "grey-range" or else the run's say.
 * Any job will do. Where a project can repeat the run, it is written beside the volume. */
int conifer_job_save_volume (ConiferJob *job, const ConiferVolume *volume, const char *path, int flags);
/* Before a long run: whether this job's volume could be saved so. It leaves nothing behind. */
int conifer_job_check_output (ConiferJob *job, const char *path, int flags);

/* Line integrals through a volume, and the transpose of that, in the scan's geometry. Without a scan, the
 * settings "detector" and "views" give its shape. The first call plans the work, and the job keeps the
 * devices ready until its scan or a setting changes, or it runs. */
int conifer_job_project (ConiferJob *job, const float *volume, size_t volume_length, float *projections,
                         size_t projections_length);
int conifer_job_backproject (ConiferJob *job, const float *projections, size_t projections_length,
                             float *volume, size_t volume_length);

/* The same between arrays on one card, which are not copied. The work takes its turn on the stream, a
 * cudaStream_t, and may still be going on when the call returns. */
int conifer_job_project_on (ConiferJob *job, int card, void *stream, const float *volume,
                            size_t volume_length, float *projections, size_t projections_length);
int conifer_job_backproject_on (ConiferJob *job, int card, void *stream, const float *projections,
                                size_t projections_length, float *volume, size_t volume_length);
/* Waits for that work. */
int conifer_job_finish (ConiferJob *job);

#ifdef __cplusplus
}
#endif

#endif
