/* Small scans, and a run through every operation of the engine, for comparing placements. */
#pragma once

#include "engine/array.h"

typedef enum {
  TEST_SCAN_CIRCULAR,
  TEST_SCAN_TILTED,
  TEST_SCAN_UPSIDE_DOWN,
  TEST_SCAN_HELIX,
  TEST_SCAN_LAMINOGRAPHY,
  TEST_SCAN_THIN, /* parallel beam, three slices */
} TestScan;

/* With the workout's needs. The geometry lasts as long as the program. */
ConiferPlanRequest test_scan_request (TestScan scan, ConiferPrecision precision);
/* The same with a beam, detector, tilt, lean, rise and volume drawn from the test's seed. */
ConiferPlanRequest test_random_scan_request (ConiferPrecision precision);

/* Sets the caps to `slack` times the least that give this placement. Resident leaves them open. */
void test_request_squeeze (ConiferPlanRequest *request, const GArray *devices, ConiferPlacement placement,
                           double slack);

/* Every stage's result, as a GArray of floats, from inputs of about this magnitude. NULL on error. */
GPtrArray *test_workout_run (ConiferEngine *engine, float magnitude, GError **error);

/* The workout on one resident device. */
GPtrArray *test_workout_expect (const char *device, ConiferPlanRequest request, float magnitude);

/* The largest relative RMS difference of any stage. */
double test_workout_difference (const GPtrArray *results, const GPtrArray *expected);
