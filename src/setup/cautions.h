/* Warnings about settings that are allowed, but seldom meant. */
#pragma once

#include "scan/dataset.h"
#include "setup/setup.h"

/* Adds them to a setup that has its geometry and grid. */
void conifer_setup_add_cautions (ConiferSetup *setup, gboolean with_card);
