/* Every format of volumes comes back as it was written. */
#include "io/volumes/volume-format.h"
#include "support/scan-files.h"
#include "support/whole-files.h"

#include <unistd.h>

static const ConiferGrid small = { { 5, 3, 4 }, 0.0123, { 1, -2, 3 } };

static const char *path_for (const ConiferVolumeFormat *format) {
  g_autofree char *name = g_strconcat ("v", format->endings[0], NULL);
  return test_path (name);
}

static float *make_values (const ConiferGrid *grid) {
  float *values = g_new (float, conifer_grid_voxels (grid));
  for (size_t i = 0; i < conifer_grid_voxels (grid); i++)
    values[i] = (float) (i * i % 1009) / 20000 - 0.01f;
  return values;
}

static void save (const char *path, ConiferGrid grid, GError **error) {
  g_autofree float *values = make_values (&grid);
  test_volume_save (path, &(ConiferVolumeInfo){ grid }, values, error);
}

/* From the last slice to the first, which is the hard way through a compressed stream. */
static void assert_holds (const char *path, ConiferGrid expected, double tolerance) {
  g_autoptr (GError) error = NULL;
  g_autoptr (ConiferVolumeReader) reader = conifer_volume_reader_new (path, &error);
  g_assert_no_error (error);
  const ConiferGrid *grid = conifer_volume_reader_get_grid (reader);
  g_assert_cmpmem (grid->size, sizeof grid->size, expected.size, sizeof expected.size);
  g_assert_cmpfloat_with_epsilon (grid->voxel_mm, expected.voxel_mm, 1e-12);
  g_assert_cmpint (grid->in_pixels, ==, expected.in_pixels);
  g_assert_cmpfloat (conifer_vec3_length (conifer_vec3_sub (grid->centre_mm, expected.centre_mm)), <, 1e-6);
  size_t n_values = (size_t) grid->size[0] * (size_t) grid->size[1];
  g_autofree float *truth = make_values (grid), *values = g_new (float, n_values);
  for (int slice = grid->size[2] - 1; slice >= 0; slice--) {
    g_assert_true (conifer_volume_reader_read (reader, (ConiferRange){ slice, 1 }, values, NULL, NULL));
    for (size_t i = 0; i < n_values; i++)
      g_assert_cmpfloat (fabsf (values[i] - truth[(size_t) slice * n_values + i]), <=, tolerance);
  }
}

static void write_and_read (const ConiferVolumeFormat *format, ConiferGrid grid, ConiferDepth depth) {
  g_autoptr (GError) error = NULL;
  g_autofree float *values = make_values (&grid);
  g_autoptr (ConiferVolumeWriter) writer =
      conifer_volume_writer_new (path_for (format), &(ConiferVolumeInfo){ grid, depth }, &error);
  g_assert_no_error (error);
  conifer_volume_writer_set_grey_range (writer, -0.02, 0.05);
  g_assert_true (conifer_volume_writer_write (writer, (ConiferRange){ 1, grid.size[2] - 1 },
                                              values + (size_t) grid.size[0] * (size_t) grid.size[1], NULL));
  g_assert_false (conifer_volume_writer_commit (writer, NULL));
  g_assert_true (conifer_volume_writer_write (writer, (ConiferRange){ 0, 1 }, values, NULL));
  g_assert_true (conifer_volume_writer_commit (writer, NULL));
  assert_holds (path_for (format), grid,
                depth == CONIFER_DEPTH_FLOAT ? 0 : 0.51 * 0.07 / conifer_depth_full_scale (depth));
  char start[4096];
  gssize n_bytes = conifer_read_start (path_for (format), start, sizeof start, NULL); /* none of a folder */
  g_assert_true (n_bytes < 0
                 || memmem (start, (size_t) n_bytes, CONIFER_SIGNATURE, strlen (CONIFER_SIGNATURE)));
}

/* Each time over the last, which must therefore be known as Conifer's. */
static void test_every_format_comes_back (void) {
  for (const ConiferVolumeFormat *const *format = conifer_volume_formats (); *format != NULL; format++) {
    if ((*format)->only_16_bit)
      continue; /* DICOM needs its module, and has tests of its own */
    if ((*format)->only_values) {
      write_and_read (*format, (ConiferGrid){ { 4, 3, 2 }, .in_pixels = TRUE }, CONIFER_DEPTH_FLOAT);
      continue;
    }
    for (ConiferDepth depth = CONIFER_DEPTH_FLOAT; depth <= CONIFER_DEPTH_8_BIT; depth++)
      write_and_read (*format, small, depth);
    write_and_read (*format, (ConiferGrid){ { 2, 3, 2 }, 2, { 1, -2, 3 }, TRUE }, CONIFER_DEPTH_FLOAT);
  }
}

static void test_several_chunks_and_spans (void) {
  const ConiferGrid grid = { { 259, 131, 35 }, 0.5 };
  write_and_read (&conifer_zarr_volume, grid, CONIFER_DEPTH_16_BIT);
  write_and_read (&conifer_nifti_gzip_volume, grid, CONIFER_DEPTH_FLOAT);
  write_and_read (&conifer_zarr_volume, small, CONIFER_DEPTH_FLOAT);
  g_assert_false (g_file_test (test_path ("v.ome.zarr/2"), G_FILE_TEST_EXISTS));
}

static void test_what_a_format_cannot_hold (void) {
  const struct {
    const char *name, *words;
    ConiferVolumeInfo info;
  } cases[] = {
    { "v.nii", "at most 32767", { { { 32768, 1, 1 }, 1 } } },
    { "v.zarr", "not for projections", { small, .projections = TRUE } },
    { "50%.mhd", "series of files", { small } },
    { "two\nlines.vgi", "cannot be written in", { small } },
  };
  for (size_t i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (GError) error = NULL;
    g_assert_null (conifer_volume_writer_new (test_path (cases[i].name), &cases[i].info, &error));
    test_assert_message (error, cases[i].words);
  }
}

static void test_projections_open_as_a_scan (void) {
  g_autofree float *pixels = make_values (&small), *stored = g_new (float, conifer_grid_voxels (&small));
  for (const char *const *name = (const char *[]){ "p.mha", "p.mhd", "p.nii.gz", "p.nrrd", NULL }; *name;
       name++) {
    ConiferVolumeInfo info = { small, .projections = TRUE };
    g_assert_true (test_volume_save (test_path (*name), &info, pixels, NULL));
    g_autoptr (ConiferScan) scan = test_open_scan (test_path (*name), NULL);
    g_assert_true (conifer_scan_read_many (scan, CONIFER_FRAME_VIEW, (int[]){ 0, 1, 2, 3 }, 4,
                                           (ConiferRange){ 0, 3 }, stored, NULL, NULL));
    size_t n_bytes = conifer_grid_voxels (&small) * sizeof (float);
    g_assert_cmpmem (stored, n_bytes, pixels, n_bytes);
  }
}

static void test_a_file_cut_short_is_refused (void) {
  static const char *const cases[][2] = {
    { "v.nii", "v.nii" },
    { "v.nii.gz", "v.nii.gz" },
    { "v.vgi", "v.vol" },
    { "v.zarr", "v.zarr/0/0/0/0" },
  };
  g_autofree float *values = make_values (&small);
  for (size_t i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (GError) error = NULL;
    g_autofree char *bytes = NULL;
    gsize n_bytes;
    save (test_path (cases[i][0]), small, NULL);
    g_assert_true (g_file_get_contents (test_path (cases[i][1]), &bytes, &n_bytes, NULL));
    g_assert_cmpint (truncate (test_path (cases[i][1]), (off_t) n_bytes - 1), ==, 0);
    g_autoptr (ConiferVolumeReader) reader = conifer_volume_reader_new (test_path (cases[i][0]), &error);
    if (reader != NULL)
      conifer_volume_reader_read (reader, (ConiferRange){ 0, small.size[2] }, values, NULL, &error);
    test_assert_message (error, "cut short");
  }
}

static void test_what_would_be_misread (void) {
  static const char *const cases[][2] = {
    { "[geometry]\nresolution = -1 -1 -1", "cannot be -1 mm" },
    { "[representation]\nmirror = 0 0 1 0", "without mirroring" },
    { "[file2]\nName = w.vol", "single raw file" },
  };
  test_write_text ("v.vol", "12345678");
  for (size_t i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (GError) error = NULL;
    g_autofree char *text =
        g_strconcat ("[file1]\nName = v.vol\nSize = 2 2 2\nDatatype = unsigned integer\nBitsPerElement = 8\n",
                     cases[i][0], NULL);
    test_write_text ("v.vgi", text);
    g_assert_null (conifer_volume_reader_new (test_path ("v.vgi"), &error));
    test_assert_message (error, cases[i][1]);
  }
}

int main (int argc, char **argv) {
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/volume-formats/every-format-comes-back", test_every_format_comes_back);
  g_test_add_func ("/volume-formats/several-chunks-and-spans", test_several_chunks_and_spans);
  g_test_add_func ("/volume-formats/what-a-format-cannot-hold", test_what_a_format_cannot_hold);
  g_test_add_func ("/volume-formats/projections-open-as-a-scan", test_projections_open_as_a_scan);
  g_test_add_func ("/volume-formats/a-file-cut-short-is-refused", test_a_file_cut_short_is_refused);
  g_test_add_func ("/volume-formats/what-would-be-misread", test_what_would_be_misread);
  return g_test_run ();
}
