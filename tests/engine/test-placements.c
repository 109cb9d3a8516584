/* On every kind of scan, every placement gives what one resident device gives. */
#include "support/devices.h"
#include "support/layouts.h"

static void compare_placements (const char *device, TestScan scan) {
  ConiferPrecision one = scan % 2 ? CONIFER_PRECISION_HALF : CONIFER_PRECISION_FLOAT;
  ConiferPrecision other = scan % 2 ? CONIFER_PRECISION_FLOAT : CONIFER_PRECISION_HALF;
  const TestLayout layouts[] = {
    { 3, CONIFER_PLACEMENT_RESIDENT, one },
    { 2, CONIFER_PLACEMENT_STREAMED, other },
    { 1, CONIFER_PLACEMENT_SPILLED, one },
  };
  test_layouts_compare (device, test_scan_request (scan, one), 1, layouts, G_N_ELEMENTS (layouts));
}

static void test_tilted (const char *device) {
  compare_placements (device, TEST_SCAN_TILTED);
}

static void test_upside_down (const char *device) {
  compare_placements (device, TEST_SCAN_UPSIDE_DOWN);
}

static void test_helix (const char *device) {
  compare_placements (device, TEST_SCAN_HELIX);
}

static void test_laminography (const char *device) {
  compare_placements (device, TEST_SCAN_LAMINOGRAPHY);
}

static void test_random_scans (void) {
  for (int trial = 0; trial < 6; trial++) {
    TestLayout layout = { g_test_rand_int_range (2, 5), trial % 3, CONIFER_PRECISION_FLOAT };
    test_layouts_compare ("cpu", test_random_scan_request (layout.precision), 1, &layout, 1);
  }
}

int main (int argc, char **argv) {
  g_setenv ("CONIFER_CHECK_DEVICES", "1", TRUE);
  g_test_init (&argc, &argv, NULL);
  test_add_for_devices ("/placements/tilted", test_tilted);
  test_add_for_devices ("/placements/upside-down", test_upside_down);
  test_add_for_devices ("/placements/helix", test_helix);
  test_add_for_devices ("/placements/laminography", test_laminography);
  if (!test_cards_are_simulated ())
    g_test_add_func ("/placements/random-scans", test_random_scans);
  return g_test_run ();
}
