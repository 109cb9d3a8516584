#include "io/scan.h"

#include "base/error.h"
#include "base/setting-error.h"
#include "io/dicom/dicom-scan.h"
#include "io/file-error.h"
#include "io/files.h"
#include "io/import/import.h"
#include "io/parallel-try.h"
#include "io/scanners/scanner.h"
#include "io/writing/draft.h"

#include <glib/gi18n-lib.h>
#include <sys/stat.h>

static ConiferScan *scan_new (void) {
  ConiferScan *scan = g_new0 (ConiferScan, 1);
  scan->format = "images";
  scan->missing_views = g_array_new (FALSE, FALSE, sizeof (int));
  scan->flat_places = g_array_new (FALSE, TRUE, sizeof (int));
  scan->settings = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  scan->files = g_ptr_array_new_with_free_func (g_free);
  scan->flat_files = g_ptr_array_new_with_free_func (g_free);
  scan->dark_files = g_ptr_array_new_with_free_func (g_free);
  scan->warnings = g_ptr_array_new_with_free_func (g_free);
  return scan;
}

void conifer_scan_free (ConiferScan *scan) {
  for (size_t kind = 0; kind < G_N_ELEMENTS (scan->frames); kind++)
    g_clear_pointer (&scan->frames[kind], conifer_frames_free);
  g_array_unref (scan->missing_views);
  g_array_unref (scan->flat_places);
  g_hash_table_unref (scan->settings);
  g_ptr_array_unref (scan->files);
  g_ptr_array_unref (scan->flat_files);
  g_ptr_array_unref (scan->dark_files);
  g_ptr_array_unref (scan->warnings);
  g_free (scan->path);
  g_free (scan->angles_deg);
  g_free (scan->shifts);
  g_free (scan->vectors);
  g_free (scan->why_no_images);
  g_free (scan->odd_type_path);
  g_free (scan);
}

static gboolean make_raw_model (const ConiferScanOptions *options, ConiferPage *model, GError **error) {
  g_autoptr (GError) cause = NULL;
  const char *type = options->raw_type != NULL ? options->raw_type : "uint16";
  *model = (ConiferPage){ options->raw_columns, options->raw_rows, .plain = TRUE,
                          .offset = (guint64) MAX (options->raw_header_bytes, 0) };
  if (!conifer_sample_format_parse (type, &model->format))
    return conifer_set_setting_error (error, "raw-type", _ ("“%s” is not a type such as uint16 or float32be"),
                                      type);
  if (conifer_check_image_size ("raw-size", model->columns, model->rows, &cause))
    return TRUE;
  return conifer_set_setting_error (error, "raw-size", "%s", cause->message + strlen ("raw-size: "));
}

static gboolean import_input (ConiferImport *import, const char *input, GError **error) {
  ConiferScan *scan = import->scan;
  struct stat status;
  g_autofree char *name = g_path_get_basename (input);
  gboolean exists = stat (input, &status) == 0, is_folder = exists && S_ISDIR (status.st_mode);
  if (!exists && strpbrk (name, "*?[") == NULL)
    return conifer_fail_reading (error, input);

  const ConiferScanner *scanner = NULL;
  if (exists && !conifer_scanner_find (input, &scanner, &scan->path, error))
    return FALSE;
  if (scanner == NULL)
    scan->path = g_strdup (input);
  g_autofree char *folder = is_folder ? g_strdup (input) : g_path_get_dirname (scan->path);
  import->path = scan->path;
  import->folder = folder;

  gboolean imported;
  if (scanner != NULL) {
    scan->format = scanner->name;
    conifer_import_use_file (import, scan->path);
    imported = scanner->read (import, error);
  } else if (is_folder || !exists) {
    imported = conifer_import_folder (import, folder, is_folder ? NULL : name, error);
  } else {
    imported = conifer_import_stack (import, error);
  }
  import->folder = NULL;
  return imported;
}

static void import_clear (ConiferImport *import) {
  g_clear_pointer (&import->scan, conifer_scan_free);
  for (size_t kind = 0; kind < G_N_ELEMENTS (import->given); kind++)
    g_clear_pointer (&import->given[kind], g_ptr_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (ConiferImport, import_clear)

ConiferScan *conifer_scan_open (const char *input, const ConiferScanOptions *options,
                                GCancellable *cancellable, GError **error) {
  ConiferPage raw_model;
  g_auto (ConiferImport) import = { .scan = scan_new (), .cancellable = cancellable, .binning = 1 };
  if (options != NULL)
    import.options = *options;
  import.scan->sinograms = import.options.sinograms;
  if (import.options.raw_columns != 0 || import.options.raw_rows != 0) {
    if (!make_raw_model (&import.options, &raw_model, error))
      return NULL;
    import.raw_model = &raw_model;
  }
  if (!conifer_draft_recover (input, error) || !conifer_import_list_given (&import, error)
      || !import_input (&import, input, error) || !conifer_import_load_given (&import, error))
    return NULL;
  conifer_dicom_describe_scan (&import);
  return g_steal_pointer (&import.scan);
}

typedef struct {
  const ConiferFrames *frames;
  const int *indices;
  int count;
  ConiferRange rows;
  float *pixels;
} Request;

static gboolean read_frame (size_t index, void *data, GError **error) {
  const Request *request = data;
  const ConiferFrames *frames = request->frames;
  float *pixels = request->pixels + index * (size_t) request->rows.count * (size_t) frames->columns;
  return frames->read (frames, request->indices[index], request->rows, pixels, error);
}

/* One detector row of every view that is asked for. */
static gboolean read_sinogram (size_t row, void *data, GError **error) {
  const Request *request = data;
  const ConiferFrames *frames = request->frames;
  size_t columns = (size_t) frames->columns;
  int first = G_MAXINT, last = 0;
  for (int i = 0; i < request->count; i++) {
    first = MIN (first, request->indices[i]);
    last = MAX (last, request->indices[i]);
  }
  ConiferRange views = { first, last - first + 1 };
  g_autofree float *band = conifer_allocate ((size_t) views.count * columns, sizeof (float), error);
  if (band == NULL || !frames->read (frames, request->rows.first + (int) row, views, band, error))
    return FALSE;
  for (size_t i = 0; i < (size_t) request->count; i++)
    memcpy (request->pixels + (i * (size_t) request->rows.count + row) * columns,
            band + (size_t) (request->indices[i] - first) * columns, columns * sizeof (float));
  return TRUE;
}

static int count_frames (const ConiferScan *scan, ConiferFrameKind kind) {
  const int counts[] = { scan->n_views, scan->n_flats, scan->n_darks };
  return counts[kind];
}

gboolean conifer_scan_read_many (const ConiferScan *scan, ConiferFrameKind kind, const int *indices,
                                 int count, ConiferRange rows, float *pixels, GCancellable *cancellable,
                                 GError **error) {
  if (kind == CONIFER_FRAME_VIEW && !scan->has_images)
    return conifer_fail_input (error, scan->path, "%s", scan->why_no_images);
  g_return_val_if_fail (rows.first >= 0 && rows.count >= 0 && rows.count <= scan->rows - rows.first, FALSE);
  for (int i = 0; i < count; i++)
    g_return_val_if_fail (indices[i] >= 0 && indices[i] < count_frames (scan, kind), FALSE);
  if (count == 0 || rows.count == 0)
    return TRUE;
  Request request = { scan->frames[kind], indices, count, rows, pixels };
  if (kind == CONIFER_FRAME_VIEW && scan->sinograms)
    return conifer_parallel_try ((size_t) rows.count, read_sinogram, &request, cancellable, error);
  return conifer_parallel_try ((size_t) count, read_frame, &request, cancellable, error);
}

char *conifer_scan_frame_name (const ConiferScan *scan, ConiferFrameKind kind, int index) {
  const ConiferFrames *frames = scan->frames[kind];
  if (frames != NULL && !(kind == CONIFER_FRAME_VIEW && scan->sinograms))
    return frames->name (frames, index);
  g_autofree char *name = g_filename_display_name (scan->path);
  return g_strdup_printf (_ ("%s, view %d"), name, index);
}

char *conifer_scan_describe_references (const ConiferScan *scan, ConiferFrameKind kind) {
  int count = count_frames (scan, kind);
  if (count == 0)
    return NULL;
  const GPtrArray *paths = kind == CONIFER_FRAME_FLAT ? scan->flat_files : scan->dark_files;
  g_autofree char *names =
      paths->len > 0 ? conifer_paths_summarise (paths) : g_filename_display_basename (scan->path);
  /* Translators: how many flats or darks there are, and the names of their files. */
  return g_strdup_printf (_ ("%d in %s"), count, names);
}

static gboolean is_same_file (const char *path, const struct stat *other) {
  struct stat status;
  return stat (path, &status) == 0 && status.st_dev == other->st_dev && status.st_ino == other->st_ino;
}

gboolean conifer_scan_check_not_replaced (const ConiferScan *scan, const char *output_path, GError **error) {
  struct stat output;
  if (stat (output_path, &output) != 0)
    return TRUE;
  for (guint i = 0; i < scan->files->len; i++) {
    const char *path = scan->files->pdata[i];
    g_autofree char *folder = g_path_get_dirname (path);
    if (!S_ISDIR (output.st_mode) && is_same_file (path, &output))
      return conifer_fail_input (error, output_path,
                                 _ ("is part of the scan, and an output never replaces an input"));
    if (S_ISDIR (output.st_mode) && is_same_file (folder, &output) && conifer_image_format_of (path) != NULL)
      return conifer_fail_input (error, output_path,
                                 _ ("holds the scan's images; write the slices to another folder"));
  }
  return TRUE;
}
