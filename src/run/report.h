/* The JSON of `info` and of a run. docs/command-line.md lists the keys, which never change their meaning. */
#pragma once

#include "run/run.h"
#include "setup/setup.h"

/* All return text that ends in a newline, to be freed. */
char *conifer_report_of_setup (const ConiferDataset *dataset, const ConiferSetup *setup);
/* For a run that has its setup. Takes the iterations that are in its queue. */
char *conifer_report_of_run (const ConiferDataset *dataset, ConiferRun *run);
/* For an array of ConiferDeviceInfo. The reason may be NULL. */
char *conifer_report_of_devices (const GArray *devices, const char *why_no_gpu);
