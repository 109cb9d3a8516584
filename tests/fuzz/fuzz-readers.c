/* A libFuzzer target for every parser of files; docs/formats.md says how to run it. */
#include "fuzz-readers.h"

#include "../support/whole-files.h"
#include "io/scan.h"
#include "io/text/view-lists.h"
#include "io/volumes/volume-file.h"

#include <ftw.h>
#include <glib/gstdio.h>
#include <signal.h>
#include <unistd.h>

enum { MOST_PIXELS_READ = 1 << 22, MOST_LINES = 100 };

int LLVMFuzzerInitialize (int *argc, char ***argv);
int LLVMFuzzerTestOneInput (const guint8 *data, size_t size);

typedef struct {
  const char *name;
  gboolean (*read) (const char *path);
  const char *main_name, *main_text; /* the scanner's file that a companion needs */
} Target;

gboolean fuzz_check_outcome (gboolean taken, const GError *error) {
  g_assert_true (taken ? error == NULL : g_utf8_validate (error->message, -1, NULL));
  return taken;
}

GStrv fuzz_load_lines (const char *path) {
  g_autofree char *text = NULL;
  g_assert_true (g_file_get_contents (path, &text, NULL, NULL));
  return g_strsplit (text, "\n", MOST_LINES);
}

gboolean fuzz_read_scan (const char *path) {
  g_autoptr (GError) error = NULL;
  g_autoptr (ConiferScan) scan = conifer_scan_open (path, NULL, NULL, &error);
  if (!fuzz_check_outcome (scan != NULL, error))
    return FALSE;
  if (!scan->has_images || scan->columns * scan->rows > MOST_PIXELS_READ)
    return TRUE;
  g_autofree float *pixels = g_new (float, (size_t) scan->columns * scan->rows);
  ConiferRange rows = { scan->rows / 3, scan->rows - scan->rows / 3 };
  return (scan->n_flats == 0 || test_scan_read (scan, CONIFER_FRAME_FLAT, 0, rows, pixels, NULL))
         && test_scan_read (scan, CONIFER_FRAME_VIEW, scan->n_views - 1, rows, pixels, NULL);
}

/* Of 3 x 2 pixels: the size that the seeds state, binned. */
static char *write_image (const char *folder) {
  char *path = g_build_filename (folder, ".image.tif", NULL);
  ConiferVolumeInfo info = { .grid.size = { 3, 2, 1 }, .projections = TRUE };
  g_assert_true (test_volume_save (path, &info, (float[6]){ 0 }, NULL));
  return path;
}

static void add_images (const char *folder, const char *const *names) {
  g_autofree char *image = write_image (folder);
  for (; *names != NULL; names++) {
    g_autofree char *path = g_build_filename (folder, *names, NULL);
    g_autofree char *subfolder = g_path_get_dirname (path);
    if (strstr (*names, "..") == NULL && link (image, path) != 0 && g_mkdir (subfolder, 0700) == 0)
      link (image, path);
  }
}

/* Alone, and then with images. */
static gboolean read_scanners_file (const char *path) {
  g_autofree char *folder = g_path_get_dirname (path);
  if (!fuzz_read_scan (path))
    return FALSE;
  add_images (folder, (const char *[]){ "a1.tif", "a2.tif", "a3.tif", NULL });
  fuzz_read_scan (path);
  return TRUE;
}

/* Each line names an image of a folder. */
static gboolean read_names (const char *path) {
  g_autofree char *folder = g_path_get_dirname (path);
  g_auto (GStrv) names = fuzz_load_lines (path);
  add_images (folder, (const char *const *) names);
  return fuzz_read_scan (folder);
}

static gboolean read_volume (const char *path) {
  g_autoptr (GError) error = NULL;
  g_autoptr (ConiferVolumeReader) reader = conifer_volume_reader_new (path, &error);
  if (!fuzz_check_outcome (reader != NULL, error))
    return FALSE;
  const int *size = conifer_volume_reader_get_grid (reader)->size;
  if (size[0] * size[1] > MOST_PIXELS_READ)
    return TRUE;
  g_autofree float *values = g_new (float, (size_t) size[0] * size[1]);
  return conifer_volume_reader_read (reader, (ConiferRange){ size[2] - 1, 1 }, values, NULL, NULL);
}

static gboolean read_both_ways (const char *path) {
  gboolean as_scan = fuzz_read_scan (path);
  return read_volume (path) && as_scan;
}

static void write_file (const char *folder, const char *name, const void *bytes, gssize n_bytes) {
  g_autofree char *path = g_build_filename (folder, name, NULL);
  g_assert_true (g_file_set_contents_full (path, bytes, n_bytes, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
}

/* The first line describes the group and the second its array, which has one chunk. */
static gboolean read_zarr (const char *path) {
  g_auto (GStrv) lines = fuzz_load_lines (path);
  g_autofree char *folder = g_strconcat (path, ".zarr", NULL);
  if (g_strv_length (lines) < 2 || g_mkdir (folder, 0700) != 0)
    return FALSE;
  write_file (folder, ".zattrs", lines[0], -1);
  write_file (folder, ".zarray", lines[1], -1);
  write_file (folder, "0.0.0", "123456789012345678901234", -1);
  return read_volume (folder);
}

static gboolean read_lists (const char *path) {
  g_autoptr (GError) error = NULL;
  g_autoptr (GArray) angles = conifer_view_list_load_angles (path, NULL, &error);
  g_autoptr (GArray) vectors = conifer_view_list_load_vectors (path, NULL);
  g_autoptr (GArray) shifts = conifer_view_list_load_shifts (path, NULL);
  return fuzz_check_outcome (angles != NULL && angles->len > 0, error) || vectors != NULL || shifts != NULL;
}

static const Target targets[] = {
  { "list.txt", read_lists },
  { "names", read_names },
  { "stack.tif", fuzz_read_scan },
  { "volume.tif", read_volume },
  { "volume.nrrd", read_volume },
  { "volume.nii", read_volume },
  { "volume.vgi", read_volume, "volume.vol", "123456789012345678901234" },
  { "zarr", read_zarr },
  { "image.mha", read_both_ways },
  { "image.mrc", read_both_ways },
  { "image.npy", read_both_ways },
  { "image.png", read_both_ways },
  { "image.bmp", read_both_ways },
  { "image.jpg", read_both_ways },
  { "a.xtekct", read_scanners_file },
  { "a.ang", fuzz_read_scan, "a.xtekct", "Projections=3\nAngularStep=120\n" },
  { "a.log", read_scanners_file },
  { "a_TS.csv", fuzz_read_scan, "a.log", "SkyScan\n[Acquisition]\nNumber of Files=3\n" },
  { "a_2DTransform.csv", fuzz_read_scan, "a.log", "SkyScan\n[Acquisition]\nNumber of Files=30\n" },
  { "a.pca", read_scanners_file },
  { "a.pcr", fuzz_read_scan, "a.pca", "[CT]\nNumberImages=3\n[Image]\nDimX=8\nDimY=8\n" },
  { "a.xml", read_scanners_file },
  { "geom.csv", read_scanners_file, "a.xml",
    "<unireconstruction><geometry sod='1' sdd='2'/><voxelSize X='0.1'/></unireconstruction>" },
  { "scan settings.txt", read_scanners_file },
  { "data settings XRE.txt", read_scanners_file },
  { "a.geom", read_scanners_file },
  { "helsinki.txt", read_scanners_file },
  { "a.txrm", fuzz_read_txrm },
  { "a.h5", fuzz_read_hdf5 },
  { "a.conifer", fuzz_read_project },
  { FUZZ_CHECKPOINT_LINE, fuzz_resume_checkpoint },
};

static int remove_entry (const char *path, const struct stat *status, int kind, struct FTW *place) {
  return remove (path);
}

static gboolean try_target (const Target *target, const guint8 *bytes, size_t n_bytes) {
  g_autofree char *folder = g_dir_make_tmp ("conifer-fuzz-XXXXXX", NULL);
  g_autofree char *path = g_build_filename (folder, target->name, NULL);
  write_file (folder, target->name, bytes, (gssize) n_bytes);
  if (target->main_name != NULL)
    write_file (folder, target->main_name, target->main_text, -1);
  gboolean taken = target->read (path);
  nftw (folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
  return taken;
}

/* By its hash, or libFuzzer would see the other names compared, and stray from the seeds' readers to theirs.
 */
static const Target *find_target (const char *name) {
  for (size_t i = 0; i < G_N_ELEMENTS (targets); i++)
    if (g_str_hash (targets[i].name) == g_str_hash (name))
      return &targets[i];
  return NULL;
}

FuzzOutcome fuzz_try_input (const guint8 *bytes, size_t n_bytes) {
  const guint8 *line_end = memchr (bytes, '\n', n_bytes);
  size_t length = line_end != NULL ? (size_t) (line_end - bytes) : 0;
  g_autofree char *name = g_strndup ((const char *) bytes, length);
  const Target *target = find_target (name);
  if (target == NULL)
    return FUZZ_NO_READER;
  return try_target (target, line_end + 1, n_bytes - length - 1) ? FUZZ_TAKEN : FUZZ_REFUSED;
}

static void abort_on_signal (int signal_number) {
  abort ();
}

/* GLib's fatal warnings trap, and libFuzzer keeps the input only after an abort. */
int LLVMFuzzerInitialize (int *argc, char ***argv) {
  g_log_set_always_fatal (G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
  signal (SIGTRAP, abort_on_signal);
  return 0;
}

int LLVMFuzzerTestOneInput (const guint8 *data, size_t size) {
  return fuzz_try_input (data, size) == FUZZ_NO_READER ? -1 : 0; /* -1 keeps it out of the corpus */
}
