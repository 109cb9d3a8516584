/* Lets the tests in Python see what the readers give:
 *
 *   dump-images scan|volume INPUT
 *
 * Writes a line of JSON that describes the input, then its values as floats. A missing view is zeros. */
#include "../support/whole-files.h"
#include "io/scan.h"
#include "io/volumes/volume-file.h"

#include <stdio.h>

static gboolean dump_volume (const char *input, GError **error) {
  g_autoptr (ConiferVolumeReader) reader = conifer_volume_reader_new (input, error);
  if (reader == NULL)
    return FALSE;
  const ConiferGrid *grid = conifer_volume_reader_get_grid (reader);
  printf (
      "{\"shape\": [%d, %d, %d], \"voxel\": %.17g, \"centre\": [%.17g, %.17g, %.17g], \"in_pixels\": %d}\n",
      grid->size[2], grid->size[1], grid->size[0], grid->voxel_mm, grid->centre_mm.x, grid->centre_mm.y,
      grid->centre_mm.z, grid->in_pixels);
  const ConiferRange slabs[] = { { 0, grid->size[2] / 2 }, { grid->size[2] / 2, (grid->size[2] + 1) / 2 } };
  for (int i = 0; i < 2; i++) {
    size_t count = (size_t) grid->size[0] * (size_t) grid->size[1] * (size_t) slabs[i].count;
    g_autofree float *values = g_new (float, count + 1);
    if (!conifer_volume_reader_read (reader, slabs[i], values, NULL, error))
      return FALSE;
    fwrite (values, sizeof (float), count, stdout);
  }
  return TRUE;
}

static void print_setting (void *key, void *value, void *data) {
  printf (", \"%s\": \"%s\"", (char *) key, (char *) value);
}

static void describe_scan (const ConiferScan *scan) {
  printf ("{\"shape\": [%d, %d, %d], \"flats\": %d, \"warnings\": \"", scan->n_views, scan->rows,
          scan->columns, scan->n_flats);
  for (guint i = 0; i < scan->warnings->len; i++) {
    g_autofree char *warning = g_strescape (scan->warnings->pdata[i], NULL);
    printf ("%s ", g_strdelimit (warning, "\\\"", ' '));
  }
  printf ("\", \"angles\": [");
  for (int view = 0; scan->angles_deg != NULL && view < scan->n_views; view++)
    printf ("%s%.17g", view > 0 ? ", " : "", scan->angles_deg[view]);
  printf ("]");
  g_hash_table_foreach (scan->settings, print_setting, NULL);
  printf ("}\n");
}

static gboolean dump_scan (const char *input, GError **error) {
  g_autoptr (ConiferScan) scan = conifer_scan_open (input, NULL, NULL, error);
  if (scan == NULL)
    return FALSE;
  describe_scan (scan);
  const ConiferRange bands[] = { { 0, scan->rows / 3 }, { scan->rows / 3, scan->rows - scan->rows / 3 } };
  guint n_missed = 0;
  for (int view = 0; view < scan->n_views; view++) {
    gboolean missing =
        n_missed < scan->missing_views->len && g_array_index (scan->missing_views, int, n_missed) == view;
    n_missed += (guint) missing;
    for (int i = 0; i < 2; i++) {
      size_t count = (size_t) scan->columns * (size_t) bands[i].count;
      g_autofree float *pixels = g_new0 (float, count + 1);
      if (!missing && !test_scan_read (scan, CONIFER_FRAME_VIEW, view, bands[i], pixels, error))
        return FALSE;
      fwrite (pixels, sizeof (float), count, stdout);
    }
  }
  return TRUE;
}

int main (int argc, char **argv) {
  g_return_val_if_fail (argc == 3, 1);
  g_autoptr (GError) error = NULL;
  if ((g_str_equal (argv[1], "scan") ? dump_scan : dump_volume) (argv[2], &error))
    return 0;
  fprintf (stderr, "%s\n", error->message);
  return 2;
}
