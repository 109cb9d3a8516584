/* Runs the fuzz target on its seeds, and on each of them cut short. A seed must be taken, or fuzzing would
 * start short of the reader's end; those named refused-* once found a fault, and must be refused. */
#include "fuzz-readers.h"

static void test_seed (const void *name) {
  g_autofree char *path = g_test_build_filename (G_TEST_DIST, "fuzz", "seeds", name, NULL);
  g_autofree char *bytes = NULL;
  gsize length;
  g_assert_true (g_file_get_contents (path, &bytes, &length, NULL));
  for (gsize cut = 0; cut < length; cut += 1 + length / 40)
    fuzz_try_input ((const guint8 *) bytes, cut);
  g_assert_cmpint (fuzz_try_input ((const guint8 *) bytes, length), ==,
                   g_str_has_prefix (name, "refused-") ? FUZZ_REFUSED : FUZZ_TAKEN);
}

int main (int argc, char **argv) {
  g_test_init (&argc, &argv, NULL);
  g_autofree char *folder = g_test_build_filename (G_TEST_DIST, "fuzz", "seeds", NULL);
  g_autoptr (GDir) listing = g_dir_open (folder, 0, NULL);
  g_assert_nonnull (listing);
  for (const char *name; (name = g_dir_read_name (listing)) != NULL;) {
    g_autofree char *test_path = g_strconcat ("/fuzz/", name, NULL);
    g_test_add_data_func_full (test_path, g_strdup (name), test_seed, g_free);
  }
  return g_test_run ();
}
