/* What the files of libconifer share. Each includes this first. */
#pragma once

#pragma GCC visibility push(default)
#include "library/conifer.h"
#pragma GCC visibility pop

#include "run/run.h"
#include "solvers/priors/denoiser.h"

struct ConiferJob {
  ConiferSettings *typed;
  char *path;
  gboolean from_memory, running;
  GError *error;
  char *report;

  ConiferDenoiseFunc denoise;
  void *denoise_data;
  ConiferDenoiserPrior prior;

  ConiferMonitor monitor;
  GMutex lock; /* over the next two */
  const char *stage;
  double fraction;

  /* Each is made when it is first needed, and dropped when what it came from changes. */
  ConiferProject *project;
  ConiferDataset *dataset;
  ConiferSetup *setup, *operator_setup;
  GPtrArray *operators; /* of ConiferPlannedOperator: one for each place where arrays have been */
  ConiferRun *run;
  ConiferResult *gathered; /* what is lent where the run's own memory cannot be */
};

/* Takes the error, if there is one, and returns the status for it. */
int conifer_job_conclude (ConiferJob *job, GError *error);
gboolean conifer_require (gboolean condition, const char *complaint, GError **error);
gboolean conifer_require_length (const void *array, size_t length, size_t needed, const char *name,
                                 GError **error);
gboolean conifer_job_require_idle (const ConiferJob *job, GError **error);

/* For a scope in which the job may work on cards from the caller's thread. */
ConiferCurrentCard conifer_job_note_card (const ConiferJob *job);
void conifer_job_forget_results (ConiferJob *job);
gboolean conifer_job_open_dataset (ConiferJob *job, GError **error);
const ConiferSetup *conifer_job_operator_setup (ConiferJob *job, GError **error);
/* As a run uses it; without a scan, the operator's. */
const ConiferSetup *conifer_job_present_setup (ConiferJob *job, GError **error);
/* The run's, or that of a run to come once a setting has been read; else the operator's. */
const ConiferSetup *conifer_job_working_setup (ConiferJob *job, GError **error);
