/* Undoing a convolution, from files to a file. Any thread; in a cluster every rank makes the call. */
#pragma once

#include "base/monitor.h"
#include "engine/mpi/cluster.h"
#include "io/writing/destination.h"
#include "setup/setup.h"

typedef struct {
  const char *input, *kernel;
  gboolean normalise_kernel;
  const ConiferSettings *settings; /* the method's, the devices' and the output's */
  ConiferDestination output;
  ConiferCluster *cluster;       /* may be NULL */
  const ConiferMonitor *monitor; /* may be NULL */
} ConiferDeconvolution;

/* Returns what it used: the settings, with `iterations` and whatever was chosen, and the warnings. */
ConiferSetup *conifer_deconvolve (const ConiferDeconvolution *job, GError **error);
