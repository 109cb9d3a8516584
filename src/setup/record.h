/* What a project remembers of its scan: the fingerprint, and the values found in it. */
#pragma once

#include "scan/dataset.h"
#include "setup/setup.h"

/* Adds the scan's fingerprint to a project of this scan, and what the setup (may be NULL) found under that
 * project's settings. It reads files; after conifer_dataset_load (), only lists such as the angles. */
void conifer_dataset_record (ConiferDataset *dataset, const ConiferSetup *setup, ConiferProject *project);
