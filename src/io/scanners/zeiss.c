/* Zeiss Xradia: a .txrm compound file that holds the images too, read as the Core Imaging Library does. */
#include "base/error.h"
#include "io/file-error.h"
#include "io/input-limits.h"
#include "io/scanners/scanner.h"

#include <glib/gi18n-lib.h>
#include <gsf/gsf.h>
#include <pthread.h>

enum {
  TYPE_UINT16 = 5,
  TYPE_FLOAT32 = 10,
  GEOMETRY_CONE = 1,
  IMAGES_IN_A_FOLDER = 100,
  MAX_REFERENCES = 1000
};

/* A long scan may take a reference every so many views, in place of one. */
typedef enum { PROJECTIONS, ONE_REFERENCE, MANY_REFERENCES } Content;

typedef struct {
  ConiferFrames base;
  char *path;
  GsfInput *root;
  Content content;
  ConiferSampleFormat format;
} Images;

/* The streams of a file share one position in it. */
static pthread_mutex_t gsf_lock = PTHREAD_MUTEX_INITIALIZER;

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GsfInput, g_object_unref)

static GsfInput *open_child (GsfInput *parent, const char *name) {
  GsfInfile *folder = parent != NULL && GSF_IS_INFILE (parent) ? GSF_INFILE (parent) : NULL;
  for (int i = 0; folder != NULL && i < gsf_infile_num_children (folder); i++) {
    const char *child = gsf_infile_name_by_index (folder, i);
    if (child != NULL && g_ascii_strcasecmp (child, name) == 0)
      return gsf_infile_child_by_index (folder, i);
  }
  return NULL;
}

static gboolean read_stream (GsfInput *root, const char *folder_name, const char *name, size_t offset,
                             void *bytes, size_t n_bytes) {
  pthread_mutex_lock (&gsf_lock);
  GsfInput *folder = open_child (root, folder_name), *stream = open_child (folder, name);
  gboolean done = stream != NULL && !gsf_input_seek (stream, (gsf_off_t) offset, G_SEEK_SET)
                  && gsf_input_read (stream, n_bytes, bytes) != NULL;
  g_clear_object (&stream);
  g_clear_object (&folder);
  pthread_mutex_unlock (&gsf_lock);
  return done;
}

static int read_integer (GsfInput *root, const char *folder, const char *name, int fallback) {
  gint32 stored;
  return read_stream (root, folder, name, 0, &stored, sizeof stored) ? GINT32_FROM_LE (stored) : fallback;
}

/* An array of doubles, or NULL. */
static GArray *read_floats (GsfInput *root, const char *folder, const char *name, int count) {
  g_autofree guint8 *stored = g_malloc_n ((size_t) count, sizeof (float));
  if (!read_stream (root, folder, name, 0, stored, (size_t) count * sizeof (float)))
    return NULL;
  GArray *numbers = g_array_new (FALSE, FALSE, sizeof (double));
  for (size_t i = 0; i < (size_t) count; i++)
    g_array_append_vals (numbers, &(double){ gsf_le_get_float (stored + i * sizeof (float)) }, 1);
  return numbers;
}

static double read_float (GsfInput *root, const char *folder, const char *name) {
  g_autoptr (GArray) numbers = read_floats (root, folder, name, 1);
  return numbers != NULL ? g_array_index (numbers, double, 0) : NAN;
}

static char *name_folder (Content content, int index) {
  if (content == PROJECTIONS)
    return g_strdup_printf ("ImageData%d", index / IMAGES_IN_A_FOLDER + 1);
  return g_strdup (content == ONE_REFERENCE ? "ReferenceData" : "MultiReferenceData");
}

static char *name_stream (Content content, int index) {
  return content == ONE_REFERENCE ? g_strdup ("Image") : g_strdup_printf ("Image%d", index + 1);
}

static gboolean has_image (GsfInput *root, Content content, int index) {
  g_autofree char *folder = name_folder (content, index), *name = name_stream (content, index);
  return read_stream (root, folder, name, 0, &(guint8){ 0 }, 1);
}

static int count_images (GsfInput *root, Content content) {
  if (content == PROJECTIONS)
    return read_integer (root, "ImageInfo", "NoOfImages", 0);
  int count = 0;
  while (count < (content == ONE_REFERENCE ? 1 : MAX_REFERENCES) && has_image (root, content, count))
    count++;
  return count;
}

static char *name_image (const ConiferFrames *base, int index) {
  const Images *images = (const Images *) base;
  g_autofree char *path = g_filename_display_name (images->path);
  g_autofree char *folder = name_folder (images->content, index),
                  *name = name_stream (images->content, index);
  return g_strdup_printf ("%s:%s/%s", path, folder, name);
}

static gboolean read_image (const ConiferFrames *base, int index, ConiferRange rows, float *pixels,
                            GError **error) {
  const Images *images = (const Images *) base;
  size_t columns = (size_t) base->columns,
         row_bytes = conifer_sample_format_row_bytes (&images->format, columns);
  g_autofree char *folder = name_folder (images->content, index),
                  *name = name_stream (images->content, index);
  g_autofree void *stored = conifer_allocate ((size_t) rows.count, row_bytes, error);
  if (stored == NULL)
    return FALSE;
  if (!read_stream (images->root, folder, name, (size_t) rows.first * row_bytes, stored,
                    (size_t) rows.count * row_bytes)) {
    g_autofree char *shown = name_image (base, index);
    return conifer_fail_input (error, shown, _ ("is missing or cut short"));
  }
  conifer_samples_to_float (&images->format, stored, (size_t) rows.count * columns, pixels);
  return TRUE;
}

static void free_images (ConiferFrames *base) {
  Images *images = (Images *) base;
  g_object_unref (images->root);
  g_free (images->path);
  g_free (images);
}

static ConiferFrames *open_images (const char *path, GsfInput *root, Content content, GError **error) {
  int columns = read_integer (root, "ImageInfo", "ImageWidth", 0),
      rows = read_integer (root, "ImageInfo", "ImageHeight", 0);
  int count = count_images (root, content), type = read_integer (root, "ImageInfo", "DataType", 0);
  g_autofree char *folder = name_folder (content, 0);
  type = read_integer (root, folder, "DataType", type);
  if (count < 1 || count > CONIFER_MAX_VIEWS || (type != TYPE_UINT16 && type != TYPE_FLOAT32)) {
    conifer_fail_input (error, path, _ ("holds no projections of a known type"));
    return NULL;
  }
  if (!conifer_check_image_size (path, columns, rows, error))
    return NULL;
  Images *images = g_new (Images, 1);
  *images = (Images){ .path = g_strdup (path), .root = g_object_ref (root), .content = content };
  conifer_sample_format_parse (type == TYPE_UINT16 ? "uint16" : "float32", &images->format);
  images->base =
      (ConiferFrames){ columns,    rows,       count,      conifer_sample_format_full_scale (&images->format),
                       read_image, name_image, free_images };
  return &images->base;
}

/* The file has the shifts that would align the pictures, which lie the other way. */
static void read_shifts (ConiferScan *scan, GsfInput *root) {
  g_autoptr (GArray) x = read_floats (root, "Alignment", "X-Shifts", scan->n_views);
  g_autoptr (GArray) y = read_floats (root, "Alignment", "Y-Shifts", scan->n_views);
  if (x == NULL || y == NULL)
    return;
  scan->shifts = g_new0 (ConiferShift, scan->n_views);
  for (int view = 0; view < scan->n_views; view++)
    if (isfinite (g_array_index (x, double, view) + g_array_index (y, double, view)))
      scan->shifts[view] =
          (ConiferShift){ -g_array_index (x, double, view), -g_array_index (y, double, view) };
  scan->doubts |= CONIFER_DOUBT_COLUMN_SHIFTS | CONIFER_DOUBT_ROW_SHIFTS;
}

static gboolean read_geometry (ConiferImport *import, GsfInput *root, GError **error) {
  double source_axis_mm = fabs (read_float (root, "ImageInfo", "StoRADistance"));
  double source_detector_mm = source_axis_mm + fabs (read_float (root, "ImageInfo", "DtoRADistance"));
  double pitch_mm = read_float (root, "ImageInfo", "PixelSize") / 1000;
  if (read_integer (root, "ImageInfo", "XrayGeometry", GEOMETRY_CONE) == GEOMETRY_CONE) {
    conifer_import_set_distances (import, source_axis_mm, source_detector_mm);
    pitch_mm *= source_detector_mm / source_axis_mm;
  } else {
    conifer_import_set_text (import, "beam", "parallel");
  }
  conifer_import_set_pixel (import, pitch_mm, NAN);
  if (!conifer_import_keeps_old_fault (import))
    conifer_import_set_text (import, "flip", "vertical"); /* the bottom row is stored first */
  double shift = read_float (root, "ReconSettings", "CenterShift");
  conifer_import_set_centre (import, isnormal (shift) ? shift : read_float (root, "AutoRecon", "CenterShift"),
                             NAN);
  read_shifts (import->scan, root);
  import->scan->doubts |= CONIFER_DOUBT_DIRECTION;
  g_autoptr (GArray) angles = read_floats (root, "ImageInfo", "Angles", import->scan->n_views);
  if (angles == NULL)
    return conifer_fail_input (error, import->path, _ ("lacks %s"), "ImageInfo/Angles");
  return conifer_import_set_angles (import, import->path, angles, error);
}

static gboolean read_flats (ConiferImport *import, GsfInput *root, GError **error) {
  ConiferScan *scan = import->scan;
  Content content = has_image (root, ONE_REFERENCE, 0) ? ONE_REFERENCE : MANY_REFERENCES;
  if (import->given[CONIFER_FRAME_FLAT] != NULL || !has_image (root, content, 0))
    return TRUE;
  if (!conifer_import_take_frames (import, CONIFER_FRAME_FLAT,
                                   open_images (import->path, root, content, error), error))
    return FALSE;
  for (int flat = 1; flat < scan->n_flats; flat++)
    g_array_index (scan->flat_places, int, flat) = flat * scan->n_views / (scan->n_flats - 1);
  return TRUE;
}

static void ignore_message (const char *domain, GLogLevelFlags level, const char *message, void *data) {
}

/* The library logs its doubts about a damaged file, which our own error names. */
static void start_library (void) {
  g_log_set_handler ("libgsf:msole", G_LOG_LEVEL_MASK, ignore_message, NULL);
  gsf_init ();
}

static gboolean read_txrm (ConiferImport *import, GError **error) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once (&once, start_library);
  g_autoptr (GError) cause = NULL;
  g_autoptr (GsfInput) file = gsf_input_stdio_new (import->path, &cause);
  g_autoptr (GsfInput) root = file != NULL ? (GsfInput *) gsf_infile_msole_new (file, &cause) : NULL;
  if (root == NULL)
    return conifer_fail_input (error, import->path, _ ("is cut short, damaged or not a Zeiss scan (%s)"),
                               cause != NULL ? cause->message : "OLE2");
  return conifer_import_take_frames (import, CONIFER_FRAME_VIEW,
                                     open_images (import->path, root, PROJECTIONS, error), error)
         && read_flats (import, root, error) && read_geometry (import, root, error);
}

const ConiferScanner conifer_zeiss = {
  .name = "zeiss",
  .endings = { ".txrm" },
  .holds_images = TRUE,
  .read = read_txrm,
};
