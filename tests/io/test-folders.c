/* Folders as they are found: which images are the scan, and which view each one is. */
#include "base/setting-error.h"
#include "support/scan-files.h"
#include "support/whole-files.h"

#include <glib/gstdio.h>

static void write_image (const char *name, int mark) {
  test_write_pages (name, TEST_IMAGE_COLUMNS, TEST_IMAGE_ROWS, 1, mark);
}

static ConiferScan *open_folder (void) {
  return test_open_scan (test_path (""), NULL);
}

static void assert_views (const ConiferScan *scan, int first_mark, int count) {
  g_assert_cmpint (scan->n_views, ==, count);
  for (int view = 0; view < count; view++)
    g_assert_cmpint (test_read_mark (scan, CONIFER_FRAME_VIEW, view), ==, first_mark + view);
}

static void assert_unreadable (const ConiferScan *scan, int view, const char *words) {
  g_autoptr (GError) error = NULL;
  float row[TEST_IMAGE_COLUMNS];
  g_assert_false (test_scan_read (scan, CONIFER_FRAME_VIEW, view, (ConiferRange){ 0, 1 }, row, &error));
  test_assert_message (error, words);
}

static void test_numeric_order_and_strays (void) {
  test_write_series ("p", 1, 1, 12);
  test_write_pages ("preview.tif", 3, 3, 1, 0);
  write_image ("test_2.tif", 0);
  write_image ("flat.tif", 500);
  test_write_series ("p_rec", 4, 0, 30);
  test_write_text ("Thumbs.db", "x");
  test_write_text ("._p3.tif", "a Mac's resource fork");
  g_autoptr (ConiferScan) scan = open_folder ();
  assert_views (scan, 1, 12);
  g_assert_cmpint (test_read_mark (scan, CONIFER_FRAME_FLAT, 0), ==, 500);
  g_assert_true (test_scan_warns_of (scan, ": p_rec*.tif, preview.tif, test_2.tif"));
}

static void test_other_numbers_in_names (void) {
  const char *const names[][3] = {
    { "a/s2_9_0.tif", "a/s2_10_0.tif", "a/s2_11_0.TIFF" },
    { "b/p_9_235959.tif", "b/p_10_000003.tif", "b/p_11_000007.tif" },
    { "c/at_12.25deg.tif", "c/at_12.5deg.tif", "c/at_100.0deg.tif" },
    { "d/0.tif", "d/5.tif", "d/10.tif" },
  };
  for (size_t i = 0; i < G_N_ELEMENTS (names); i++) {
    for (int view = 0; view < 3; view++)
      write_image (names[i][view], view);
    g_autofree char *folder = g_path_get_dirname (test_path (names[i][0]));
    g_autoptr (ConiferScan) scan = test_open_scan (folder, NULL);
    assert_views (scan, 0, 3);
  }
}

static void test_missing_view_keeps_its_place (void) {
  test_write_series ("p_", 3, 0, 9);
  g_unlink (test_path ("p_004.tif"));
  g_autoptr (ConiferScan) scan = open_folder ();
  g_assert_cmpint (scan->n_views, ==, 10);
  g_assert_cmpuint (scan->missing_views->len, ==, 1);
  g_assert_cmpint (g_array_index (scan->missing_views, int, 0), ==, 4);
  g_assert_true (test_scan_warns_of (scan, "p_004.tif"));
  g_assert_cmpint (test_read_mark (scan, CONIFER_FRAME_VIEW, 5), ==, 5);
  assert_unreadable (scan, 4, "p_004.tif");
}

static void test_faulty_images_are_named (void) {
  test_write_series ("p_", 3, 0, 9);
  test_write_pages ("p_000.tif", 5, 4, 1, 0);
  test_write_text ("p_003.tif", "");
  g_assert_no_errno (truncate (test_path ("p_006.tif"), 30));
  g_autoptr (ConiferScan) scan = open_folder ();
  g_assert_cmpint (scan->columns, ==, TEST_IMAGE_COLUMNS);
  g_assert_true (test_scan_warns_of (scan, "p_006.tif"));
  g_assert_cmpint (test_read_mark (scan, CONIFER_FRAME_VIEW, 7), ==, 7);
  assert_unreadable (scan, 0, "p_000.tif: its size is 5 × 4");
  assert_unreadable (scan, 3, "p_003.tif");
  g_unlink (test_path ("p_008.tif"));
  assert_unreadable (scan, 8, "p_008.tif");

  g_autoptr (GError) error = NULL;
  float rows[4][TEST_IMAGE_COLUMNS];
  conifer_scan_read_many (scan, CONIFER_FRAME_VIEW, (int[]){ 1, 3, 6, 8 }, 4, (ConiferRange){ 0, 1 }, rows[0],
                          NULL, &error);
  test_assert_message (error, "p_003.tif");
}

static void test_ambiguity (void) {
  test_write_series ("two/first_", 2, 0, 5);
  test_write_series ("two/second_", 2, 10, 14);
  test_assert_refused (test_path ("two"), NULL, "first_*.tif and second_*.tif");
  g_autoptr (ConiferScan) scan = test_open_scan (test_path ("two/second_*.tif"), NULL);
  assert_views (scan, 10, 5);

  test_write_series ("twice/p", 1, 1, 4);
  write_image ("twice/p03.tif", 3);
  test_assert_refused (test_path ("twice"), NULL, "p03.tif and p3.tif have the same number");
  test_assert_refused (test_path ("empty/"), NULL, "holds no images");
  test_assert_refused (test_path ("absent"), NULL, "absent: cannot be read");
}

static void test_flats_by_name (void) {
  test_write_series ("white_oak_", 3, 0, 9);
  test_write_series ("white_oak_flat_after_", 1, 3, 4);
  test_write_series ("white_oak_FlatField_", 1, 1, 2);
  test_write_series ("DF", 1, 7, 7);
  test_write_pages ("reference.tif", 3, 3, 1, 0);
  g_autoptr (ConiferScan) scan = open_folder ();
  assert_views (scan, 0, 10);
  g_assert_cmpint (scan->n_flats, ==, 4);
  for (int flat = 0; flat < 4; flat++) {
    g_assert_cmpint (test_read_mark (scan, CONIFER_FRAME_FLAT, flat), ==, flat + 1);
    g_assert_cmpint (g_array_index (scan->flat_places, int, flat), ==, flat < 2 ? 0 : 10);
  }
  g_assert_cmpint (test_read_mark (scan, CONIFER_FRAME_DARK, 0), ==, 7);
  g_assert_true (test_scan_warns_of (scan, "reference.tif"));
}

static void test_subfolders (void) {
  test_write_series ("Projections/i", 2, 0, 4);
  test_write_series ("flats/i", 2, 20, 27);
  test_write_series ("darks/i", 2, 30, 30);
  g_autoptr (ConiferScan) scan = open_folder ();
  assert_views (scan, 0, 5);
  g_assert_cmpint (scan->n_flats, ==, 8);
  g_assert_cmpint (test_read_mark (scan, CONIFER_FRAME_DARK, 0), ==, 30);
}

static void test_stack_among_flats (void) {
  test_write_pages ("stack.tif", TEST_IMAGE_COLUMNS, TEST_IMAGE_ROWS, 5, 1);
  write_image ("photo.tif", 0);
  test_write_series ("ob_", 2, 20, 29);
  g_autoptr (ConiferScan) from_folder = open_folder ();
  g_autoptr (ConiferScan) from_file = test_open_scan (test_path ("stack.tif"), NULL);
  assert_views (from_folder, 1, 5);
  assert_views (from_file, 1, 5);
  g_assert_cmpint (from_folder->n_flats, ==, 10);
  g_assert_cmpint (from_file->n_flats, ==, 10);
}

static void test_stacks_that_share_a_folder (void) {
  const char *const stacks[] = { "bone.tif", "bone_2.tif", "wood.tif" };
  const char *const darks[] = { "bone_dark.tif", "bone_2_dark.tif", "dk.tif" };
  for (int i = 0; i < 3; i++) {
    test_write_pages (stacks[i], TEST_IMAGE_COLUMNS, TEST_IMAGE_ROWS, 5, 1);
    write_image (darks[i], 20 + i);
  }
  for (int i = 0; i < 3; i++) {
    g_autoptr (ConiferScan) scan = test_open_scan (test_path (stacks[i]), NULL);
    g_autofree char *described = conifer_scan_describe_references (scan, CONIFER_FRAME_DARK);
    g_assert_cmpint (scan->n_darks, ==, 1);
    g_assert_cmpint (test_read_mark (scan, CONIFER_FRAME_DARK, 0), ==, 20 + i);
    g_assert_true (test_scan_warns_of (scan, darks[i]));
    g_assert_true (g_str_has_suffix (described, darks[i]));
  }
  test_write_text ("dk.tif", "");
  test_assert_refused (test_path ("wood.tif"), NULL, "dk.tif");
  test_assert_refused (test_path ("wood.tif"), NULL, "It was taken for its name");
}

static void test_given_flats (void) {
  test_write_series ("p", 2, 0, 6);
  write_image ("dark.tif", 9);
  const char *flats[] = { test_path ("p00.tif"), NULL }, *none[] = { NULL };
  ConiferScanOptions options = { .flats = flats, .darks = none };
  g_autoptr (ConiferScan) scan = test_open_scan (test_path (""), &options);
  assert_views (scan, 1, 6);
  g_assert_cmpint (scan->n_flats, ==, 1);
  g_assert_cmpint (scan->n_darks, ==, 0);

  g_autoptr (GError) error = NULL;
  test_write_pages ("other/small.tif", 2, 2, 1, 0);
  flats[0] = test_path ("other");
  g_assert_null (conifer_scan_open (test_path (""), &options, NULL, &error));
  g_assert_cmpstr (conifer_setting_error_get_key (error), ==, "flat");
  test_assert_message (error, "small.tif");
}

static void test_output_never_replaces_input (void) {
  test_write_series ("scan/p", 2, 0, 3);
  g_autoptr (ConiferScan) scan = test_open_scan (test_path ("scan"), NULL);
  g_assert_no_errno (symlink (test_path ("scan/p02.tif"), test_path ("link.tif")));
  g_assert_false (conifer_scan_check_not_replaced (scan, test_path ("link.tif"), NULL));
  g_assert_false (conifer_scan_check_not_replaced (scan, test_path ("scan/"), NULL));
  g_assert_true (conifer_scan_check_not_replaced (scan, test_path ("scan/volume.tif"), NULL));
}

static void test_cancelling (void) {
  g_autoptr (GError) error = NULL;
  g_autoptr (GCancellable) cancellable = g_cancellable_new ();
  test_write_series ("p", 2, 0, 3);
  g_cancellable_cancel (cancellable);
  g_assert_null (conifer_scan_open (test_path (""), NULL, cancellable, &error));
  g_assert_error (error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
}

int main (int argc, char **argv) {
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/folders/numeric-order-and-strays", test_numeric_order_and_strays);
  g_test_add_func ("/folders/other-numbers-in-names", test_other_numbers_in_names);
  g_test_add_func ("/folders/missing-view-keeps-its-place", test_missing_view_keeps_its_place);
  g_test_add_func ("/folders/faulty-images-are-named", test_faulty_images_are_named);
  g_test_add_func ("/folders/ambiguity", test_ambiguity);
  g_test_add_func ("/folders/flats-by-name", test_flats_by_name);
  g_test_add_func ("/folders/subfolders", test_subfolders);
  g_test_add_func ("/folders/stack-among-flats", test_stack_among_flats);
  g_test_add_func ("/folders/stacks-that-share-a-folder", test_stacks_that_share_a_folder);
  g_test_add_func ("/folders/given-flats", test_given_flats);
  g_test_add_func ("/folders/output-never-replaces-input", test_output_never_replaces_input);
  g_test_add_func ("/folders/cancelling", test_cancelling);
  return g_test_run ();
}
