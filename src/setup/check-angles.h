/* Warnings about angles that are possible, but look like a slip. Reads no image. */
#pragma once

#include "scan/dataset.h"
#include "scan/trajectory.h"
#include "setup/setup.h"

void conifer_check_angles (const ConiferTrajectory *trajectory, ConiferSetup *setup);
