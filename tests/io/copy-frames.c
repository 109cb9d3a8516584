/* Lets test-other-programs.py reach the readers and the writers:
 *
 *   copy-frames INPUT OUTPUT float|16|8
 *
 * Copies a scan's views to a volume with voxels of 0.0123 mm about (1, -2, 3) and grey values from -100 to
 * 900, in the user's locale, and prints the first angle and the pitch if the scan has them. */
#include "io/scan.h"
#include "io/volumes/volume-file.h"

#include <locale.h>

static gboolean copy (const ConiferScan *scan, const char *output, ConiferDepth depth, GError **error) {
  ConiferVolumeInfo info = {
    { { scan->columns, scan->rows, scan->n_views }, 0.0123, { 1, -2, 3 } }, depth, -100, 900
  };
  g_autoptr (ConiferVolumeWriter) writer = conifer_volume_writer_new (output, &info, error);
  g_autofree float *pixels = g_new (float, (size_t) scan->columns * scan->rows);
  for (int view = 0; writer != NULL && view < scan->n_views; view++)
    if (!conifer_scan_read (scan, CONIFER_FRAME_VIEW, view, (ConiferRange){ 0, scan->rows }, pixels, error)
        || !conifer_volume_writer_write (writer, (ConiferRange){ view, 1 }, pixels, error))
      return FALSE;
  return writer != NULL && conifer_volume_writer_commit (writer, error);
}

int main (int argc, char **argv) {
  setlocale (LC_ALL, "");
  g_return_val_if_fail (argc == 4, 2);
  ConiferDepth depth = g_str_equal (argv[3], "16")  ? CONIFER_DEPTH_16_BIT
                       : g_str_equal (argv[3], "8") ? CONIFER_DEPTH_8_BIT
                                                    : CONIFER_DEPTH_FLOAT;
  g_autoptr (GError) error = NULL;
  g_autoptr (ConiferScan) scan = conifer_scan_open (argv[1], NULL, NULL, &error);
  if (scan == NULL || !copy (scan, argv[2], depth, &error)) {
    g_printerr ("%s\n", error->message);
    return 1;
  }
  const char *pixel = g_hash_table_lookup (scan->settings, "pixel");
  g_print ("%.1f %s", scan->angles_deg != NULL ? scan->angles_deg[0] : 0, pixel != NULL ? pixel : "");
  return 0;
}
