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

/* Such as "0.1.0". */
const char *conifer_version (void);

ConiferJob *conifer_job_new (void);
/* Takes NULL. */
void conifer_job_free (ConiferJob *job);

/* Why the latest call that failed did so. Valid until the next one fails. */
const char *conifer_job_error (const ConiferJob *job);

/* Anything that conifer-cli takes as INPUT. Settings made with conifer_job_set () override the file's. */
int conifer_job_open (ConiferJob *job, const char *path);
/* A scan from memory instead, which is copied. It holds counts unless the setting "values" is "attenuation",
 * and takes no "flat", "dark" or "layout". */
int conifer_job_set_projections (ConiferJob *job, const float *projections, int columns, int rows, int views);

/* A setting as its flag spells it, without the dashes: ("size", "256,256,128"). NULL or "" resets it. */
int conifer_job_set (ConiferJob *job, const char *key, const char *value);
/* The value as a run would use it, with "auto" measured; "" if it has none, and NULL on failure. Valid until
 * the next call on the job. */
const char *conifer_job_get (ConiferJob *job, const char *key);

/* Under the present settings: columns, rows and views after binning and cropping; columns, rows and slices.
 * Either may be NULL. */
int conifer_job_get_sizes (ConiferJob *job, int projections[3], int volume[3]);

/* Called on the caller's thread after each iteration, counted from 1. It may read the volume and get settings
 * and sizes. Returning other than 0 ends the run there, which is not a failure. */
typedef int (*ConiferIterationFunc) (ConiferJob *job, int iteration, double objective, void *data);

/* Reconstructs. The callback may be NULL. */
int conifer_job_run (ConiferJob *job, ConiferIterationFunc callback, void *data);
/* The run's volume, which lasts until the scan or a setting changes. */
int conifer_job_read_volume (ConiferJob *job, float *volume, size_t volume_length);

/* Line integrals through a volume, and the transpose of that, in the scan's geometry. Without a scan, the
 * settings "detector" and "views" give its shape. */
int conifer_job_project (ConiferJob *job, const float *volume, size_t volume_length, float *projections,
                         size_t projections_length);
int conifer_job_backproject (ConiferJob *job, const float *projections, size_t projections_length,
                             float *volume, size_t volume_length);

#ifdef __cplusplus
}
#endif

#endif
