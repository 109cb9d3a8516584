/* The benchmark's realistic sample: a long rod of foam that runs on past both ends of the detector. */
#pragma once

#include "cli/bench/truth.h"

enum { CONIFER_BENCH_FOAM_PHOTONS = 3000 };

/* It holds a pore or a grain, 1.5 to 7 voxels in radius, in every cell of 16 voxels. */
ConiferPhantom *conifer_bench_foam_new (const ConiferBenchScan *scan);

/* Compares every voxel of a written volume's middle cube, of half its width, with that voxel's true mean. */
gboolean conifer_bench_check_foam (const ConiferBenchScene *scene, const char *path, ConiferBenchCheck *check,
                                   GError **error);
