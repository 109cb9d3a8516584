/* The JSON of `info` and of a run. docs/command-line.md lists the keys, which never change their meaning. */
#pragma once

#include "run/assessment.h"
#include "run/run.h"
#include "setup/setup.h"

#include <json-glib/json-glib.h>

/* All return text that ends in a newline, to be freed. */
char *conifer_report_of_setup (const ConiferDataset *dataset, const ConiferSetup *setup);
/* For a run that has its setup. Takes the iterations that are in its queue. */
char *conifer_report_of_run (const ConiferDataset *dataset, ConiferRun *run);
/* The same in two halves, so that the run's memory can be freed for an assessment in between. */
JsonObject *conifer_report_begin (const ConiferDataset *dataset, ConiferRun *run);
char *conifer_report_finish (JsonObject *report, const ConiferAssessment *assessment);
/* For an array of ConiferDeviceInfo. The reason may be NULL. */
char *conifer_report_of_devices (const GArray *devices);
