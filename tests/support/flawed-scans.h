/* Exact cone-beam projections of a lopsided sample, spoiled as scanners spoil them. */
#pragma once

#include "phantom/phantom.h"

enum { TEST_FLAWED_COLUMNS = 48, TEST_FLAWED_ROWS = 16, TEST_FLAWED_VIEWS = 72 };

/* What describes a file of test_flawed_scan_write (). */
#define TEST_FLAWED_FLAGS                                                                                    \
  "--raw-size 48,16 --raw-type float32 --values attenuation --source-axis 144 --source-detector 288 "        \
  "--pixel 2 --centre 23.5 --tilt 0 --angle-step 5 --direction given "

typedef struct {
  double gains, row_gains, levels; /* standard deviations, of the logarithm */
  double wild;                     /* the share of the rays, half of them bright */
  double saturation;               /* the share of the open beam at which the detector stops; 0 for none */
  gboolean grains, hardening;      /* the sample holds metal; the beam has three energies */
  double jitter, drift;            /* in pixels, both ways */
  const ConiferPhantom *sample;    /* NULL for the usual one */
} TestFlaws;

typedef struct {
  ConiferGeometry *geometry; /* as the scanner believes it */
  ConiferPhantom *truth;     /* at the beam's mean energy */
  float *line_integrals;
  float gains[TEST_FLAWED_ROWS * TEST_FLAWED_COLUMNS], levels[TEST_FLAWED_VIEWS]; /* as added to those */
  double shifts[TEST_FLAWED_VIEWS][2]; /* of which no part is a movement of the whole sample */
} TestFlawedScan;

TestFlawedScan *test_flawed_scan_new (TestFlaws flaws);
void test_flawed_scan_free (TestFlawedScan *scan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (TestFlawedScan, test_flawed_scan_free)

void test_flawed_scan_write (const TestFlawedScan *scan, const char *path);
