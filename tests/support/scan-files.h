/* Small scans on disk. Names are inside a folder of the running test's own, removed when the program ends. */
#pragma once

#include "io/scan.h"

enum { TEST_IMAGE_COLUMNS = 6, TEST_IMAGE_ROWS = 4 };

/* The path of a name there, with its folders made. The text lasts as long as the program. */
const char *test_path (const char *name);
void test_write_text (const char *name, const char *text);

/* Writes 16-bit pages with libtiff. Pixel i of page p is 100 (mark + p) + i. */
void test_write_pages (const char *name, int columns, int rows, int n_pages, int mark);
/* An image of the usual size for each number, marked with it: PREFIX, that many digits, and ".tif". */
void test_write_series (const char *prefix, int digits, int first, int last);

/* Fails the test on an error. */
ConiferScan *test_open_scan (const char *path, const ConiferScanOptions *options);
/* The mark of a frame's image. */
int test_read_mark (const ConiferScan *scan, ConiferFrameKind kind, int index);
/* NAN if the scanner's file did not give it. */
double test_scan_setting (const ConiferScan *scan, const char *key);
gboolean test_scan_warns_of (const ConiferScan *scan, const char *words);

void test_assert_message (const GError *error, const char *words);
void test_assert_refused (const char *path, const ConiferScanOptions *options, const char *words);
