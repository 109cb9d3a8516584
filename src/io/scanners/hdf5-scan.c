/* HDF5: telling the layouts apart, what they share, and Data Exchange. */
#include "io/scanners/hdf5-scan.h"
#include "io/file-error.h"
#include "io/files.h"
#include "io/text/text.h"

#include <glib/gi18n-lib.h>

gboolean conifer_hdf5_scan_take (ConiferImport *import, ConiferFrameKind kind, hid_t parent, const char *name,
                                 GArray *chosen, GError **error) {
  gboolean absent = chosen != NULL ? chosen->len == 0 : conifer_hdf5_rank (parent, name) < 2;
  if (kind != CONIFER_FRAME_VIEW && (absent || import->given[kind] != NULL))
    return TRUE;
  ConiferFrames *frames = conifer_hdf5_frames (parent, name, chosen, import->path, error);
  if (!conifer_import_take_frames (import, kind, frames, error))
    return FALSE;
  g_autoptr (GHashTable) known = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GPtrArray) missing = g_ptr_array_new ();
  g_autoptr (GPtrArray) files = conifer_hdf5_frames_files (frames);
  for (guint i = 0; i < import->scan->files->len; i++)
    g_hash_table_add (known, import->scan->files->pdata[i]);
  for (guint i = 0; i < files->len; i++)
    if (!g_hash_table_add (known, files->pdata[i]))
      continue;
    else if (g_file_test (files->pdata[i], G_FILE_TEST_EXISTS))
      conifer_import_use_file (import, files->pdata[i]);
    else if (kind == CONIFER_FRAME_VIEW)
      g_ptr_array_add (missing, files->pdata[i]);
  g_autofree char *names = missing->len > 0 ? conifer_paths_summarise (missing) : NULL;
  if (names != NULL)
    conifer_import_warn (import, _ ("%s takes images from files that are missing: %s."), import->path, names);
  return TRUE;
}

/* Without a unit, many views within two pi can only be radians. */
GArray *conifer_hdf5_scan_angles (ConiferImport *import, hid_t parent, const char *name) {
  GArray *angles = conifer_hdf5_numbers (parent, name);
  g_autofree char *unit = conifer_hdf5_text_attribute (parent, name, "units");
  double lowest = INFINITY, highest = -INFINITY;
  for (guint i = 0; angles != NULL && i < angles->len; i++) {
    lowest = fmin (lowest, g_array_index (angles, double, i));
    highest = fmax (highest, g_array_index (angles, double, i));
  }
  gboolean look_like_radians = highest - lowest > 1 && highest - lowest < 2.01 * G_PI;
  if (unit == NULL && look_like_radians)
    conifer_import_warn (import, _ ("%s has no unit, and is taken to be in radians."), name);
  double unit_deg = conifer_text_unit_deg (unit != NULL ? unit : look_like_radians ? "rad" : "deg");
  for (guint i = 0; angles != NULL && i < angles->len; i++)
    g_array_index (angles, double, i) *= unit_deg;
  return angles;
}

double conifer_hdf5_scan_length_mm (hid_t parent, const char *path, const char *usual_unit) {
  g_autoptr (GArray) numbers = conifer_hdf5_numbers (parent, path);
  g_autofree char *unit = conifer_hdf5_text_attribute (parent, path, "units");
  double unit_mm = conifer_text_unit_mm (unit != NULL ? unit : usual_unit);
  return numbers != NULL && unit_mm > 0 ? g_array_index (numbers, double, 0) * unit_mm : NAN;
}

static gboolean read_data_exchange (ConiferImport *import, hid_t root, GError **error) {
  import->scan->format = "data-exchange";
  g_autofree char *axes = conifer_hdf5_text_attribute (root, "/exchange/data", "axes");
  import->scan->sinograms |= g_strcmp0 (axes, "y:theta:x") == 0;
  if (!conifer_hdf5_scan_take (import, CONIFER_FRAME_VIEW, root, "/exchange/data", NULL, error)
      || !conifer_hdf5_scan_take (import, CONIFER_FRAME_FLAT, root, "/exchange/data_white", NULL, error)
      || !conifer_hdf5_scan_take (import, CONIFER_FRAME_DARK, root, "/exchange/data_dark", NULL, error))
    return FALSE;
  conifer_import_set_text (import, "beam", "parallel");
  double pitch_mm = conifer_hdf5_scan_length_mm (
      root, "/measurement/instrument/detection_system/objective/resolution", "um");
  if (isnan (pitch_mm))
    pitch_mm =
        conifer_hdf5_scan_length_mm (root, "/measurement/instrument/detector/actual_pixel_size_x", "um");
  conifer_import_set_pixel (import, pitch_mm, NAN);
  g_autoptr (GArray) angles = conifer_hdf5_scan_angles (import, root, "/exchange/theta");
  return angles == NULL || conifer_import_set_angles (import, import->path, angles, error);
}

/* Diamond's NAME.nxs links to NAME/NAME-detector.h5 and the like. */
static char *find_linking_file (const ConiferImport *import) {
  g_autofree char *folder = g_canonicalize_filename (import->folder, NULL);
  g_autofree char *path = g_strconcat (folder, ".nxs", NULL);
  return g_file_test (path, G_FILE_TEST_IS_REGULAR) ? g_steal_pointer (&path) : NULL;
}

static gboolean read_file (ConiferImport *import, const char *path, GError **error) {
  CONIFER_HDF5_LOCKED;
  g_auto (ConiferHdf5Id) root = conifer_hdf5_open (path, error);
  g_autofree char *entry = NULL;
  g_autofree char *detector = NULL;
  if (root < 0)
    return FALSE;
  if (conifer_hdf5_rank (root, "/exchange/data") >= 0)
    return read_data_exchange (import, root, error);
  if (conifer_nexus_find_detector (root, &entry, &detector))
    return conifer_nexus_read (import, root, entry, detector, error);
  g_autofree char *linking = path == import->path ? find_linking_file (import) : NULL;
  if (linking == NULL)
    return conifer_fail_input (
        error, path,
        _ ("has neither /exchange/data nor a NeXus detector with data and image_key; if "
           "it links to other files, keep them together"));
  conifer_import_warn (import, _ ("%s is no scan by itself, so %s is read."), path, linking);
  conifer_import_use_file (import, linking);
  conifer_hdf5_close (&root); /* or the link to it would fail */
  return read_file (import, linking, error);
}

static gboolean read_hdf5 (ConiferImport *import, GError **error) {
  return read_file (import, import->path, error);
}

const ConiferScanner conifer_hdf5 = {
  .name = "hdf5",
  .endings = { ".h5", ".hdf5", ".hdf", ".nxs", ".nx", ".nx5" },
  .holds_images = TRUE,
  .read = read_hdf5,
};
