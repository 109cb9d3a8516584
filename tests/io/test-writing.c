/* A failure to write a volume loses nothing. */
#include "io/volumes/volume-format.h"
#include "support/scan-files.h"
#include "support/whole-files.h"

#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

enum { COLUMNS = 5, ROWS = 3, SLICES = 4, SLICE_VALUES = COLUMNS * ROWS, VALUES = SLICE_VALUES * SLICES };

static const char *const outputs[] = { "v.tif", "v.nrrd", "v.h5", "slices" };
static const ConiferVolumeInfo usual = { .grid = { { COLUMNS, ROWS, SLICES }, 0.0123, { 1, -2, 3 } } };

static void fill (float *values) {
  for (int i = 0; i < VALUES; i++)
    values[i] = (float) i / 1000 - 0.01f;
}

static void save (const char *name, const ConiferVolumeInfo *info) {
  g_autoptr (GError) error = NULL;
  float values[VALUES];
  fill (values);
  test_volume_save (test_path (name), info, values, &error);
  g_assert_no_error (error);
}

static void assert_holds (const char *name, int n_slices, double tolerance) {
  g_autoptr (GError) error = NULL;
  g_autoptr (ConiferVolumeReader) reader = conifer_volume_reader_new (test_path (name), &error);
  g_assert_no_error (error);
  const ConiferGrid *grid = conifer_volume_reader_get_grid (reader);
  g_assert_cmpint (grid->size[2], ==, n_slices);
  g_assert_cmpfloat (grid->voxel_mm, ==, usual.grid.voxel_mm);
  g_assert_cmpfloat (conifer_vec3_length (conifer_vec3_sub (grid->centre_mm, usual.grid.centre_mm)), <,
                     1e-12);
  float expected[VALUES], values[VALUES];
  fill (expected);
  g_assert_true (conifer_volume_reader_read (reader, (ConiferRange){ 0, n_slices }, values, NULL, NULL));
  for (int i = 0; i < n_slices * SLICE_VALUES; i++)
    g_assert_cmpfloat (fabsf (values[i] - expected[i]), <=, tolerance);
}

/* Hidden ones too. */
static int count_entries (const char *name) {
  g_autoptr (GDir) listing = g_dir_open (test_path (name), 0, NULL);
  int count = 0;
  while (g_dir_read_name (listing) != NULL)
    count++;
  return count;
}

static void test_counts_are_clamped_and_open_as_a_scan (void) {
  const float counts[] = { -5, 0.4f, 1234.6f, 70000, NAN, INFINITY },
              expected[] = { 0, 0, 1235, 65535, 0, 65535 };
  ConiferVolumeInfo info = {
    .grid = { { 3, 1, 2 }, 1 }, .depth = CONIFER_DEPTH_16_BIT, .projections = TRUE, .slice_prefix = "p_"
  };
  const char *const names[] = { "scan", "stack.tif", "scan.h5" };
  for (size_t i = 0; i < G_N_ELEMENTS (names); i++) {
    g_assert_true (test_volume_save (test_path (names[i]), &info, counts, NULL));
    g_autoptr (ConiferScan) scan = test_open_scan (test_path (names[i]), NULL);
    float stored[6];
    g_assert_true (conifer_scan_read_many (scan, CONIFER_FRAME_VIEW, (int[]){ 0, 1 }, 2,
                                           (ConiferRange){ 0, 1 }, stored, NULL, NULL));
    g_assert_cmpmem (stored, sizeof stored, expected, sizeof expected);
  }
}

static void test_shorter_volume_replaces_only_slices (void) {
  ConiferVolumeInfo shorter = usual;
  shorter.grid.size[2] = 2;
  save ("slices", &usual);
  test_write_text ("slices/notes.txt", "mine");
  save ("slices/", &shorter);
  assert_holds ("slices", 2, 0);
  g_assert_cmpint (count_entries ("slices"), ==, 3);
}

static void test_abandoned_writer_keeps_the_earlier_result (void) {
  const float zeros[VALUES] = { 0 };
  for (size_t i = 0; i < G_N_ELEMENTS (outputs); i++) {
    save (outputs[i], &usual);
    ConiferVolumeWriter *writer = conifer_volume_writer_new (test_path (outputs[i]), &usual, NULL);
    g_assert_true (conifer_volume_writer_write (writer, (ConiferRange){ 0, SLICES }, zeros, NULL));
    conifer_volume_writer_free (writer);
    assert_holds (outputs[i], SLICES, 0);
  }
  g_assert_cmpint (count_entries (""), ==, G_N_ELEMENTS (outputs));
  g_assert_cmpint (count_entries ("slices"), ==, SLICES);
}

/* A limit on the size of files stands in for a full disk. */
static void test_full_disk (void) {
  const float zeros[VALUES] = { 0 };
  struct rlimit before;
  getrlimit (RLIMIT_FSIZE, &before);
  signal (SIGXFSZ, SIG_IGN);
  for (size_t i = 0; i < G_N_ELEMENTS (outputs); i++) {
    g_autoptr (GError) error = NULL;
    save (outputs[i], &usual);
    setrlimit (RLIMIT_FSIZE, &(struct rlimit){ 1100, before.rlim_max });
    gboolean saved = test_volume_save (test_path (outputs[i]), &usual, zeros, &error);
    setrlimit (RLIMIT_FSIZE, &before);
    g_assert_false (saved);
    g_autofree char *words = g_strconcat (outputs[i], ": cannot be written", NULL);
    test_assert_message (error, words);
    assert_holds (outputs[i], SLICES, 0);
  }
  g_assert_cmpint (count_entries (""), ==, G_N_ELEMENTS (outputs));
}

static void assert_refused_at_once (const char *name, const ConiferVolumeInfo *info, const char *words) {
  g_autoptr (GError) error = NULL;
  g_autofree char *path = g_build_filename (test_path (""), name, NULL);
  g_assert_null (conifer_volume_writer_new (path, info, &error));
  test_assert_message (error, words);
}

static void test_refusals_come_first (void) {
  const ConiferVolumeInfo petabyte = { .grid = { { 20000, 20000, 1000000 }, 1 } };
  test_write_text ("file", "");
  test_write_text ("folder.tif/x", "");
  assert_refused_at_once ("absent/v.tif", &usual, "absent/v.tif: cannot be written");
  assert_refused_at_once ("absent/slices", &usual, "absent/slices: cannot be written");
  assert_refused_at_once ("file", &usual, "not a folder");
  assert_refused_at_once ("folder.tif", &usual, "not a regular file");
  assert_refused_at_once ("v.png", &usual, "unknown format");
  for (size_t i = 0; i < G_N_ELEMENTS (outputs); i++)
    assert_refused_at_once (outputs[i], &petabyte, "not enough space");
  g_assert_cmpint (count_entries (""), ==, 2);
}

static void test_nrrd_as_others_spell_it (void) {
  static const char *const files[] = {
    "NRRD0004\r\ntype: ushort\r\ndimension: 3\r\nsizes: 2 1 1\r\nendian: big\r\nencoding: raw\r\n\r\n\n\n01",
    "NRRD0004\nType: Unsigned Short\ndimension: 3\nsizes: 2 1 1\nendian: BIG\nencoding: RAW\n\n\n\n01",
    "NRRD0004\n# 5 \xb5m\ntype: uint16_t\ndimension: 3\nsizes: 2 1 1\nendian: little\nencoding: "
    "raw\n\n\n\n10",
    "NRRD0004\ntype: signed short int\ndimension: 3\nsizes: 2 1 1\nendian: big\nencoding: raw\n\n\n\n01",
  };
  for (size_t i = 0; i < G_N_ELEMENTS (files); i++) {
    test_write_text ("other.nrrd", files[i]);
    g_autoptr (GError) error = NULL;
    g_autoptr (ConiferVolumeReader) reader = conifer_volume_reader_new (test_path ("other.nrrd"), &error);
    g_assert_no_error (error);
    float values[2];
    g_assert_true (conifer_volume_reader_read (reader, (ConiferRange){ 0, 1 }, values, NULL, NULL));
    g_assert_cmpfloat (values[0], ==, 0x0a0a);
    g_assert_cmpfloat (values[1], ==, 0x3031);
  }
}

static void test_nrrd_that_would_be_misread (void) {
  static const char *const cases[][2] = {
    { "encoding: bzip2", "compression" },
    { "encoding: raw\nbyte skip: 4", "byte skip" },
    { "encoding: raw\nspace directions: (1,0,0) (0,1,0) (0,0,2)", "not cubes" },
    { "encoding: raw\nendian: big.", "endian: big." },
    { "encoding: raw\nbyte skip: 0", NULL },
  };
  for (size_t i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autofree char *text = g_strdup_printf (
        "NRRD0004\ntype: uchar\ndimension: 3\nsizes: 2 2 2\n%s\n\n0123456789ab", cases[i][0]);
    test_write_text ("other.nrrd", text);
    g_autoptr (GError) error = NULL;
    g_autoptr (ConiferVolumeReader) reader = conifer_volume_reader_new (test_path ("other.nrrd"), &error);
    if (cases[i][1] != NULL)
      test_assert_message (error, cases[i][1]);
    else
      g_assert_nonnull (reader);
  }
}

/* Only the last slice is written, so the file takes no room. */
static void test_past_four_gigabytes (void) {
  const ConiferVolumeInfo info = { .grid = { { 1024, 1024, 1025 }, 0.0123 } };
  g_autoptr (ConiferAtomicFile) file = conifer_atomic_file_new (test_path ("big.tif"), "big.tif", NULL);
  ConiferVolumeTarget target = { "big.tif", info, file };
  g_assert_true (conifer_tiff_volume.begin (&target, NULL));
  g_assert_true (conifer_atomic_file_write_at (file, target.slices_offset + (1ULL << 32), &(float){ 4200 },
                                               sizeof (float), NULL));
  g_assert_true (conifer_atomic_file_write_at (file, target.n_bytes - 1, "", 1, NULL));
  g_assert_true (conifer_tiff_volume.finish (&target, NULL) && conifer_atomic_file_close (file, NULL));
  g_autoptr (ConiferScan) scan = test_open_scan (test_path ("big.tif"), NULL);
  g_assert_cmpint (scan->n_views, ==, 1025);
  g_assert_cmpint (test_read_mark (scan, CONIFER_FRAME_VIEW, 1024), ==, 42);
}

int main (int argc, char **argv) {
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/writing/counts-are-clamped-and-open-as-a-scan",
                   test_counts_are_clamped_and_open_as_a_scan);
  g_test_add_func ("/writing/shorter-volume-replaces-only-slices", test_shorter_volume_replaces_only_slices);
  g_test_add_func ("/writing/abandoned-writer-keeps-the-earlier-result",
                   test_abandoned_writer_keeps_the_earlier_result);
  g_test_add_func ("/writing/full-disk", test_full_disk);
  g_test_add_func ("/writing/refusals-come-first", test_refusals_come_first);
  g_test_add_func ("/writing/nrrd-as-others-spell-it", test_nrrd_as_others_spell_it);
  g_test_add_func ("/writing/nrrd-that-would-be-misread", test_nrrd_that_would_be_misread);
  g_test_add_func ("/writing/past-four-gigabytes", test_past_four_gigabytes);
  return g_test_run ();
}
