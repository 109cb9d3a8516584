/* Projects, datasets and runs from flags. Failure fails the test. */
#pragma once

#include "run/run.h"

/* From a command line without its program, such as "scan --bin 2". Without an input the scan is simulated. */
ConiferProject *test_project (const char *format, ...) G_GNUC_PRINTF (1, 2);
/* Lays more flags over the settings. */
void test_set (ConiferSettings *settings, const char *flags);
ConiferDataset *test_dataset (const ConiferProject *project);
/* With a dataset of its own. */
ConiferRun *test_run (const ConiferProject *project, ConiferRunOptions options);
/* Until the run is at rest, even if it failed. */
ConiferRunStatus test_wait (ConiferRun *run);
/* Waits, and asserts the state and the iterations done. */
void test_await (ConiferRun *run, ConiferRunState state, int iteration);
ConiferResult *test_pin (ConiferRun *run);
/* Runs it to its end. */
ConiferResult *test_reconstruct (const ConiferProject *project);
