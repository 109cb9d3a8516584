/* HDF5: Data Exchange, and NeXus files with an image_key, as NXtomo has. */
#include "io/file-error.h"
#include "io/hdf5/hdf5-file.h"
#include "io/scanners/scanner.h"
#include "io/text/text.h"

#include <glib/gi18n-lib.h>

enum { KEY_PROJECTION = 0, KEY_FLAT = 1, KEY_DARK = 2 };

static gboolean take_dataset (ConiferImport *import, ConiferFrameKind kind, hid_t parent, const char *name,
                              GArray *chosen, GError **error) {
  gboolean absent = chosen != NULL ? chosen->len == 0 : conifer_hdf5_rank (parent, name) < 2;
  if (kind != CONIFER_FRAME_VIEW && (absent || import->given[kind] != NULL))
    return TRUE;
  g_autofree char *holder = conifer_hdf5_file_of (parent, name);
  if (holder[0] != '\0' && !g_ptr_array_find_with_equal_func (import->scan->files, holder, g_str_equal, NULL))
    conifer_import_use_file (import, holder);
  return conifer_import_take_frames (import, kind,
                                     conifer_hdf5_frames (parent, name, chosen, import->path, error), error);
}

/* In degrees, or NULL. Without a unit, many views within two pi can only be radians. */
static GArray *read_angles (ConiferImport *import, hid_t parent, const char *name) {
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
  if (unit != NULL ? g_ascii_strncasecmp (unit, "rad", 3) == 0 : look_like_radians)
    for (guint i = 0; angles != NULL && i < angles->len; i++)
      g_array_index (angles, double, i) *= 180 / G_PI;
  return angles;
}

static double read_length_mm (hid_t parent, const char *group, const char *name, const char *usual_unit) {
  g_autofree char *path = g_strconcat (group, "/", name, NULL);
  g_autoptr (GArray) numbers = conifer_hdf5_numbers (parent, path);
  g_autofree char *unit = conifer_hdf5_text_attribute (parent, path, "units");
  double unit_mm = conifer_text_unit_mm (unit != NULL ? unit : usual_unit);
  return numbers != NULL && unit_mm > 0 ? g_array_index (numbers, double, 0) * unit_mm : NAN;
}

static gboolean read_data_exchange (ConiferImport *import, hid_t root, GError **error) {
  import->scan->format = "data-exchange";
  g_autofree char *axes = conifer_hdf5_text_attribute (root, "/exchange/data", "axes");
  import->scan->sinograms |= g_strcmp0 (axes, "y:theta:x") == 0;
  if (!take_dataset (import, CONIFER_FRAME_VIEW, root, "/exchange/data", NULL, error)
      || !take_dataset (import, CONIFER_FRAME_FLAT, root, "/exchange/data_white", NULL, error)
      || !take_dataset (import, CONIFER_FRAME_DARK, root, "/exchange/data_dark", NULL, error))
    return FALSE;
  conifer_import_set_text (import, "beam", "parallel");
  double pitch_mm =
      read_length_mm (root, "/measurement/instrument/detection_system/objective", "resolution", "um");
  if (isnan (pitch_mm))
    pitch_mm = read_length_mm (root, "/measurement/instrument/detector", "actual_pixel_size_x", "um");
  conifer_import_set_pixel (import, pitch_mm, NAN);
  g_autoptr (GArray) angles = read_angles (import, root, "/exchange/theta");
  return angles == NULL || conifer_import_set_angles (import, import->path, angles, error);
}

/* The path of the first group under the parent that has both, to be freed. */
static char *find_detector_in (hid_t root, const char *parent) {
  g_autoptr (GPtrArray) names = conifer_hdf5_list (root, parent);
  for (guint i = 0; i < names->len; i++) {
    g_autofree char *group = g_strconcat (parent, "/", names->pdata[i], NULL);
    g_autofree char *keys = g_strconcat (group, "/image_key", NULL);
    g_autofree char *data = g_strconcat (group, "/data", NULL);
    if (conifer_hdf5_rank (root, keys) == 1 && conifer_hdf5_rank (root, data) == 3)
      return g_steal_pointer (&group);
  }
  return NULL;
}

/* Entries have any name, and may be one level down, as Diamond's entry1/tomo_entry is. */
static gboolean find_detector (hid_t root, char **entry, char **detector) {
  g_autoptr (GPtrArray) candidates = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GPtrArray) top_names = conifer_hdf5_list (root, "/");
  for (guint i = 0; i < top_names->len; i++) {
    g_ptr_array_add (candidates, g_strconcat ("/", top_names->pdata[i], "/tomo_entry", NULL));
    g_ptr_array_add (candidates, g_strconcat ("/", top_names->pdata[i], NULL));
  }
  for (guint i = 0; i < candidates->len; i++) {
    g_autofree char *instrument = g_strconcat (candidates->pdata[i], "/instrument", NULL);
    *detector = find_detector_in (root, instrument);
    if (*detector != NULL) {
      *entry = g_strdup (candidates->pdata[i]);
      return TRUE;
    }
  }
  return FALSE;
}

/* NXtomo's name, or else a motor of the instrument that is named as the rotation. */
static GArray *read_nexus_angles (ConiferImport *import, hid_t root, const char *entry) {
  g_autofree char *standard = g_strconcat (entry, "/sample/rotation_angle", NULL);
  g_autofree char *instrument = g_strconcat (entry, "/instrument", NULL);
  g_autoptr (GPtrArray) motors = conifer_hdf5_list (root, instrument);
  GArray *angles = read_angles (import, root, standard);
  for (guint i = 0; angles == NULL && i < motors->len; i++) {
    g_autofree char *value = g_strconcat (instrument, "/", motors->pdata[i], "/value", NULL);
    if (strstr (motors->pdata[i], "theta") != NULL || strstr (motors->pdata[i], "rot") != NULL)
      angles = read_angles (import, root, value);
  }
  return angles;
}

static GArray *frames_with_key (const GArray *keys, int key) {
  GArray *chosen = g_array_new (FALSE, FALSE, sizeof (int));
  for (int i = 0; i < (int) keys->len; i++)
    if (g_array_index (keys, double, i) == key)
      g_array_append_val (chosen, i);
  return chosen;
}

static void place_flats (ConiferScan *scan, const GArray *keys) {
  int views_before = 0;
  for (guint i = 0, flat = 0; i < keys->len && flat < scan->flat_places->len; i++) {
    views_before += g_array_index (keys, double, i) == KEY_PROJECTION;
    if (g_array_index (keys, double, i) == KEY_FLAT)
      g_array_index (scan->flat_places, int, flat++) = views_before;
  }
}

static gboolean set_nexus_angles (ConiferImport *import, const GArray *all, const GArray *views,
                                  guint n_frames, GError **error) {
  if (all == NULL) {
    conifer_import_warn (import, _ ("%s has no rotation angles; check angle-step."), import->path);
    return TRUE;
  }
  if (all->len != n_frames)
    return conifer_import_set_angles (import, import->path, all, error);
  g_autoptr (GArray) angles = g_array_new (FALSE, FALSE, sizeof (double));
  for (guint i = 0; i < views->len; i++)
    g_array_append_val (angles, g_array_index (all, double, g_array_index (views, int, i)));
  return conifer_import_set_angles (import, import->path, angles, error);
}

/* A beamline's source is so far away that its beam counts as parallel. */
static void set_nexus_beam (ConiferImport *import, hid_t root, const char *entry, const char *detector) {
  const double farthest_cone_source_mm = 5000;
  double source_axis_mm = fabs (read_length_mm (root, entry, "instrument/source/distance", ""));
  double axis_detector_mm = read_length_mm (root, detector, "distance", "");
  if (source_axis_mm > 0 && source_axis_mm < farthest_cone_source_mm && axis_detector_mm >= 0) {
    conifer_import_set_distances (import, source_axis_mm, source_axis_mm + axis_detector_mm);
    import->scan->doubts |= CONIFER_DOUBT_DIRECTION;
  } else {
    conifer_import_set_text (import, "beam", "parallel");
  }
  conifer_import_set_pixel (import, read_length_mm (root, detector, "x_pixel_size", ""),
                            read_length_mm (root, detector, "y_pixel_size", ""));
}

static gboolean read_nexus (ConiferImport *import, hid_t root, const char *entry, const char *detector,
                            GError **error) {
  g_autofree char *keys_name = g_strconcat (detector, "/image_key", NULL);
  g_autofree char *data = g_strconcat (detector, "/data", NULL);
  g_autoptr (GArray) keys = conifer_hdf5_numbers (root, keys_name);
  if (keys == NULL)
    return conifer_fail_input (error, import->path, _ ("lacks %s"), keys_name);
  g_autoptr (GArray) views = frames_with_key (keys, KEY_PROJECTION);
  g_autoptr (GArray) flats = frames_with_key (keys, KEY_FLAT);
  g_autoptr (GArray) darks = frames_with_key (keys, KEY_DARK);
  import->scan->format = "nxtomo";
  if (!take_dataset (import, CONIFER_FRAME_VIEW, root, data, views, error)
      || !take_dataset (import, CONIFER_FRAME_FLAT, root, data, flats, error)
      || !take_dataset (import, CONIFER_FRAME_DARK, root, data, darks, error))
    return FALSE;
  place_flats (import->scan, keys);
  set_nexus_beam (import, root, entry, detector);
  g_autoptr (GArray) angles = read_nexus_angles (import, root, entry);
  return set_nexus_angles (import, angles, views, keys->len, error);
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
  if (find_detector (root, &entry, &detector))
    return read_nexus (import, root, entry, detector, error);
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
