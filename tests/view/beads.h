/* The bead phantom, whose asymmetry pins down every axis, on a grid with three different odd sides. */
#pragma once

#include "volume/result.h"

#define TEST_BODY 0.02
#define TEST_BEAD 0.05

/* Radius 4 on +x, 3 on +y and 2 on +z, each 12 mm from the centre of a ball of radius 20. */
extern const ConiferVec3 test_beads_mm[3];
extern const double test_bead_radii_mm[3];

/* Half-millimetre voxels, with every value multiplied by `gain`. */
ConiferResult *test_beads_new (double gain);
ConiferSnapshot *test_snapshot_new (const ConiferResult *result, int preview_edge);
ConiferSnapshot *test_beads_snapshot (double gain);
