/* Lets test-other-programs.py reach the readers and the writers:
 *
 *   copy-frames INPUT OUTPUT float|16|8 [pixels|volume|sparse]
 *
 * Copies a scan's views to a volume with voxels of 0.0123 mm about (1, -2, 3) and grey values from -100 to
 * 900, in the user's locale, and prints the first angle and the pitch if the scan has them. With
 * "pixels" the lengths are in pixels; with "volume" the input is a volume, and keeps its grid; and with
 * "sparse" the input is passed over, for a TIFF stack past 4 GB that holds one value and takes no room. */
#include "../support/whole-files.h"
#include "io/scan.h"
#include "io/volumes/volume-format.h"

#include <locale.h>

static gboolean copy (const ConiferScan *scan, const char *output, ConiferDepth depth, gboolean in_pixels,
                      GError **error) {
  ConiferVolumeInfo info = {
    { { scan->columns, scan->rows, scan->n_views }, 0.0123, { 1, -2, 3 }, in_pixels }, depth, -100, 900
  };
  g_autoptr (ConiferVolumeWriter) writer = conifer_volume_writer_new (output, &info, error);
  g_autofree float *pixels = g_new (float, (size_t) scan->columns * scan->rows);
  for (int view = 0; writer != NULL && view < scan->n_views; view++)
    if (!test_scan_read (scan, CONIFER_FRAME_VIEW, view, (ConiferRange){ 0, scan->rows }, pixels, error)
        || !conifer_volume_writer_write (writer, (ConiferRange){ view, 1 }, pixels, error))
      return FALSE;
  return writer != NULL && conifer_volume_writer_commit (writer, error);
}

static gboolean copy_volume (const char *input, const char *output, GError **error) {
  g_autoptr (ConiferVolumeReader) reader = conifer_volume_reader_new (input, error);
  if (reader == NULL)
    return FALSE;
  ConiferVolumeInfo info = { *conifer_volume_reader_get_grid (reader) };
  g_autofree float *values = g_new (float, conifer_grid_voxels (&info.grid));
  return conifer_volume_reader_read (reader, (ConiferRange){ 0, info.grid.size[2] }, values, NULL, error)
         && test_volume_save (output, &info, values, error);
}

static gboolean write_sparse (const char *output, GError **error) {
  g_autoptr (ConiferAtomicFile) file = conifer_atomic_file_new (output, output, error);
  ConiferVolumeTarget target = { output, { { { 1024, 1024, 1025 }, 0.0123 } }, file };
  return file != NULL && conifer_tiff_volume.begin (&target, error)
         && conifer_atomic_file_write_at (file, target.n_bytes - sizeof (float), &(float){ 42 },
                                          sizeof (float), error)
         && conifer_tiff_volume.finish (&target, error) && conifer_atomic_file_close (file, error);
}

static int report (gboolean done, GError *const *error) {
  if (!done)
    g_printerr ("%s\n", (*error)->message);
  return !done;
}

int main (int argc, char **argv) {
  setlocale (LC_ALL, "");
  g_return_val_if_fail (argc >= 4, 2);
  ConiferDepth depth = g_str_equal (argv[3], "16")  ? CONIFER_DEPTH_16_BIT
                       : g_str_equal (argv[3], "8") ? CONIFER_DEPTH_8_BIT
                                                    : CONIFER_DEPTH_FLOAT;
  g_autoptr (GError) error = NULL;
  if (g_strcmp0 (argv[4], "volume") == 0)
    return report (copy_volume (argv[1], argv[2], &error), &error);
  if (g_strcmp0 (argv[4], "sparse") == 0)
    return report (write_sparse (argv[2], &error), &error);
  g_autoptr (ConiferScan) scan = conifer_scan_open (argv[1], NULL, NULL, &error);
  if (scan == NULL || !copy (scan, argv[2], depth, argc > 4, &error))
    return report (FALSE, &error);
  const char *pixel = g_hash_table_lookup (scan->settings, "pixel");
  g_print ("%.1f %s", scan->angles_deg != NULL ? scan->angles_deg[0] : 0, pixel != NULL ? pixel : "");
  return 0;
}
