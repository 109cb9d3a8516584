#include "support/scan-files.h"
#include "support/whole-files.h"

#include <ftw.h>
#include <tiffio.h>

/* Not G_TEST_OPTION_ISOLATE_DIRS, which leaks in GLib 2.74. */
static char *scratch_folder;

static int remove_entry (const char *path, const struct stat *status, int kind, struct FTW *place) {
  return remove (path);
}

static void remove_scratch_folder (void) {
  nftw (scratch_folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

const char *test_path (const char *name) {
  if (scratch_folder == NULL) {
    scratch_folder = g_dir_make_tmp ("conifer-test-XXXXXX", NULL);
    g_assert_cmpint (atexit (remove_scratch_folder), ==, 0);
  }
  g_autofree char *path = g_build_filename (scratch_folder, g_test_get_path (), name, NULL);
  g_autofree char *folder = name[0] != '\0' ? g_path_get_dirname (path) : g_strdup (path);
  g_assert_cmpint (g_mkdir_with_parents (folder, 0777), ==, 0);
  return g_intern_string (path);
}

void test_write_text (const char *name, const char *text) {
  g_assert_true (
      g_file_set_contents_full (test_path (name), text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0666, NULL));
}

void test_write_pages (const char *name, int columns, int rows, int n_pages, int mark) {
  TIFF *tiff = TIFFOpen (test_path (name), "w");
  g_autofree guint16 *pixels = g_new (guint16, (size_t) columns * rows);
  for (int page = 0; page < n_pages; page++) {
    for (int i = 0; i < columns * rows; i++)
      pixels[i] = (guint16) (100 * (mark + page) + i);
    TIFFSetField (tiff, TIFFTAG_IMAGEWIDTH, columns);
    TIFFSetField (tiff, TIFFTAG_IMAGELENGTH, rows);
    TIFFSetField (tiff, TIFFTAG_BITSPERSAMPLE, 16);
    TIFFSetField (tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
    g_assert_cmpint (TIFFWriteEncodedStrip (tiff, 0, pixels, (tmsize_t) sizeof *pixels * columns * rows), >,
                     0);
    g_assert_true (TIFFWriteDirectory (tiff));
  }
  TIFFClose (tiff);
}

void test_write_series (const char *prefix, int digits, int first, int last) {
  for (int number = first; number <= last; number++) {
    g_autofree char *name = g_strdup_printf ("%s%0*d.tif", prefix, digits, number);
    test_write_pages (name, TEST_IMAGE_COLUMNS, TEST_IMAGE_ROWS, 1, number);
  }
}

ConiferScan *test_open_scan (const char *path, const ConiferScanOptions *options) {
  g_autoptr (GError) error = NULL;
  ConiferScan *scan = conifer_scan_open (path, options, NULL, &error);
  g_assert_no_error (error);
  return scan;
}

int test_read_mark (const ConiferScan *scan, ConiferFrameKind kind, int index) {
  g_autoptr (GError) error = NULL;
  g_autofree float *row = g_new0 (float, scan->columns);
  test_scan_read (scan, kind, index, (ConiferRange){ 0, 1 }, row, &error);
  g_assert_no_error (error);
  return (int) row[0] / 100;
}

double test_scan_setting (const ConiferScan *scan, const char *key) {
  const char *text = g_hash_table_lookup (scan->settings, key);
  return text != NULL ? g_ascii_strtod (text, NULL) : NAN;
}

gboolean test_scan_warns_of (const ConiferScan *scan, const char *words) {
  for (guint i = 0; i < scan->warnings->len; i++)
    if (strstr (scan->warnings->pdata[i], words) != NULL)
      return TRUE;
  return FALSE;
}

void test_assert_message (const GError *error, const char *words) {
  const char *message = error != NULL ? error->message : "(no error)";
  if (strstr (message, words) == NULL)
    g_assert_cmpstr (message, ==, words);
}

void test_assert_refused (const char *path, const ConiferScanOptions *options, const char *words) {
  g_autoptr (GError) error = NULL;
  g_autoptr (ConiferScan) scan = conifer_scan_open (path, options, NULL, &error);
  test_assert_message (error, words);
  g_assert_null (scan);
}
