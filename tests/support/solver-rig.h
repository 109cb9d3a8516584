/* A scan loaded into an engine, for testing solvers. Every failure fails the test. */
#pragma once

#include "engine/array.h"
#include "phantom/phantom.h"
#include "solvers/solver.h"

typedef struct {
  const char *devices; /* NULL: "cpu" */
  ConiferPrecision precision;
  ConiferProjectorKind projector;
  const ConiferGeometry *geometry;
  ConiferGrid grid;
  const ConiferPhantom *phantom; /* gives the line integrals unless they are given, and the truth */
  const float *line_integrals;
  double photons; /* of a pixel in the open beam; 0 for exact data */
} TestScene;

typedef struct {
  ConiferEngine *engine;
  ConiferArray *measured;
  ConiferGrid grid;
  size_t voxels;
  float *truth; /* NULL without a phantom */
} TestRig;

TestRig *test_rig_new (const TestScene *scene);
void test_rig_free (TestRig *rig);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (TestRig, test_rig_free)

/* Voxels of 1 mm. */
ConiferGrid test_grid (int width, int slices);
/* A detector that covers such a grid at its resolution, with the source three widths from the axis. */
ConiferOrbit test_orbit (ConiferBeam beam, int width, int rows);
ConiferGeometry *test_even_scan_new (ConiferBeam beam, int width, int rows, int n_views);
/* Cone beams: three turns about z = 0, and one turn with the beam 30 degrees out of the level. */
ConiferGeometry *test_helix_new (int width, int rows, int n_views, double pitch_mm);
ConiferGeometry *test_laminography_new (int width, int n_views);

/* An ellipsoid of 2 / width per mm with denser and lighter balls in it, none placed symmetrically. */
ConiferPhantom *test_inclusions_new (double width_mm, double height_mm);
/* An even cone-beam scan of that phantom, in the device's usual precision. */
TestRig *test_inclusions_rig_new (const char *device, int width, int slices, int n_views, double photons);

ConiferSolver *test_rig_solver_new (const TestRig *rig, ConiferSolverOptions options);
/* So many steps, or with 0 until it has converged. Returns the last progress. */
ConiferProgress test_solver_run (ConiferSolver *solver, int steps);
ConiferArray *test_fdk_new (ConiferArray *measured);

/* These three return values to be freed. */
float *test_array_values (ConiferArray *array);
float *test_rig_solve (const TestRig *rig, ConiferSolverOptions options, int steps);
float *test_rig_fdk (const TestRig *rig);

/* |image - reference| / |reference|, within a radius of the origin or with 0 everywhere. */
double test_rig_distance (const TestRig *rig, const float *image, const float *reference, double radius_mm);
double test_rig_mean (const TestRig *rig, const float *image, ConiferVec3 centre_mm, double radius_mm);
