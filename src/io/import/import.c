#include "io/import/import.h"

#include "io/file-error.h"

#include <glib/gi18n-lib.h>

static gboolean check_reference_size (const ConiferScan *scan, const ConiferFrames *frames, GError **error) {
  if (scan->columns == 0 || (frames->columns == scan->columns && frames->rows == scan->rows))
    return TRUE;
  g_autofree char *name = frames->name (frames, 0);
  return conifer_fail_input (error, name, _ ("its size is %d × %d pixels, but the projections have %d × %d"),
                             frames->columns, frames->rows, scan->columns, scan->rows);
}

static char *find_odd_type (const ConiferFrames *frames) {
  double first_scale = NAN;
  for (int i = 0; frames->file != NULL && i < frames->count; i++) {
    const ConiferImageFile *file = frames->file (frames, i);
    if (file == NULL)
      continue;
    double scale = conifer_sample_format_full_scale (&conifer_image_file_page (file, 0)->format);
    if (isnan (first_scale))
      first_scale = scale;
    else if (scale != first_scale)
      return g_filename_display_name (file->path);
  }
  return NULL;
}

gboolean conifer_import_take_frames (ConiferImport *import, ConiferFrameKind kind, ConiferFrames *frames,
                                     GError **error) {
  ConiferScan *scan = import->scan;
  if (frames == NULL)
    return FALSE;
  g_clear_pointer (&scan->frames[kind], conifer_frames_free);
  scan->frames[kind] = frames;
  for (int i = 0; frames->file != NULL && i < frames->count; i++) {
    const ConiferImageFile *file = frames->file (frames, i);
    if (file == NULL || (i > 0 && file == frames->file (frames, i - 1)))
      continue;
    if (file->data_path != NULL)
      conifer_import_use_file (import, file->data_path);
    if (kind == CONIFER_FRAME_VIEW && !g_hash_table_contains (scan->settings, "pixel"))
      conifer_import_set_pixel (import, file->pixel_mm[0], file->pixel_mm[scan->sinograms ? 2 : 1]);
  }
  if (kind == CONIFER_FRAME_FLAT) {
    scan->n_flats = frames->count;
    g_array_set_size (g_array_set_size (scan->flat_places, 0), (guint) frames->count);
  } else if (kind == CONIFER_FRAME_DARK) {
    scan->n_darks = frames->count;
  } else {
    scan->has_images = TRUE;
    scan->full_scale = frames->full_scale;
    g_free (scan->odd_type_path);
    scan->odd_type_path = find_odd_type (frames);
    scan->columns = frames->columns;
    scan->rows = scan->sinograms ? frames->count : frames->rows;
    scan->n_views = scan->sinograms ? frames->rows : frames->count;
    return conifer_check_image_size (import->path, scan->columns, scan->rows, error);
  }
  return check_reference_size (scan, frames, error);
}

void conifer_import_warn (ConiferImport *import, const char *format, ...) {
  va_list arguments;
  va_start (arguments, format);
  g_autofree char *warning = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  g_ptr_array_add (import->scan->warnings, g_utf8_make_valid (warning, -1));
}

gboolean conifer_import_keeps_old_fault (ConiferImport *import) {
  if (import->options.as_in_0_1 && !import->has_kept_fault)
    conifer_import_warn (import,
                         _ ("The scan is read as release 0.1.0 read it, with a fault that has since been "
                            "mended. For the corrected volume, set “reading” to “current”."));
  return import->has_kept_fault = import->options.as_in_0_1;
}

void conifer_import_use_file (ConiferImport *import, const char *path) {
  g_ptr_array_add (import->scan->files, g_strdup (path));
}

double conifer_import_companion_number (ConiferImport *import, const char *path, const char *section,
                                        const char *key, double fallback) {
  g_autoptr (GError) error = NULL;
  g_autoptr (ConiferFields) fields = conifer_fields_load (path, '=', &error);
  double number = fields != NULL ? conifer_fields_number (fields, section, key, fallback) : fallback;
  conifer_import_use_file (import, path);
  if (fields != NULL && conifer_fields_check (fields, &error))
    return number;
  conifer_import_warn (import, _ ("%s. The file is not used."), error->message);
  return fallback;
}

void conifer_import_set_text (ConiferImport *import, const char *key, const char *value) {
  g_hash_table_insert (import->scan->settings, g_strdup (key), g_strdup (value));
}

/* Fewer digits than a double has, so that a change of units leaves 0.2 and not 0.20000000000000004. */
static char *format_number (char buffer[G_ASCII_DTOSTR_BUF_SIZE], double value) {
  return g_ascii_formatd (buffer, G_ASCII_DTOSTR_BUF_SIZE, "%.15g", value + 0.0);
}

void conifer_import_set_number (ConiferImport *import, const char *key, double value) {
  char buffer[G_ASCII_DTOSTR_BUF_SIZE];
  if (isfinite (value))
    conifer_import_set_text (import, key, format_number (buffer, value));
}

static gboolean is_length (double length_mm) {
  return isfinite (length_mm) && length_mm > 0;
}

void conifer_import_set_distances (ConiferImport *import, double source_axis_mm, double source_detector_mm) {
  conifer_import_set_text (import, "beam", "cone");
  if (is_length (source_axis_mm))
    conifer_import_set_number (import, "source-axis", source_axis_mm);
  if (is_length (source_detector_mm))
    conifer_import_set_number (import, "source-detector", source_detector_mm);
  if (!is_length (source_axis_mm) || !is_length (source_detector_mm))
    conifer_import_warn (import,
                         _ ("%s lacks a distance from the source; give source-axis and source-detector."),
                         import->path);
}

void conifer_import_set_pixel (ConiferImport *import, double width_mm, double height_mm) {
  char width[G_ASCII_DTOSTR_BUF_SIZE], height[G_ASCII_DTOSTR_BUF_SIZE];
  if (!is_length (width_mm))
    return;
  format_number (width, width_mm * import->binning);
  format_number (height, (is_length (height_mm) ? height_mm : width_mm) * import->binning);
  g_autofree char *both = g_strconcat (width, ",", height, NULL);
  conifer_import_set_text (import, "pixel", g_str_equal (width, height) ? width : both);
}

void conifer_import_set_centre (ConiferImport *import, double column_offset, double row_offset) {
  ConiferScan *scan = import->scan;
  if (isnormal (column_offset) && scan->columns > 0) {
    conifer_import_set_number (import, "centre", (scan->columns - 1) / 2.0 + column_offset / import->binning);
    scan->doubts |= CONIFER_DOUBT_CENTRE;
  }
  if (isnormal (row_offset) && scan->rows > 0) {
    conifer_import_set_number (import, "centre-row", (scan->rows - 1) / 2.0 + row_offset / import->binning);
    scan->doubts |= CONIFER_DOUBT_CENTRE_ROW;
  }
}

void conifer_import_set_tilt (ConiferImport *import, double tilt_deg, ConiferDoubt further_doubts) {
  if (!isnormal (tilt_deg))
    return;
  conifer_import_set_number (import, "tilt", tilt_deg);
  import->scan->doubts |= CONIFER_DOUBT_TILT | further_doubts;
}

void conifer_import_set_drift (ConiferImport *import, const GArray *samples, ConiferDoubt further_doubts) {
  ConiferScan *scan = import->scan;
  const ConiferDriftSample *before = &g_array_index (samples, ConiferDriftSample, 0),
                           *last = before + samples->len - 1;
  scan->shifts = g_new (ConiferShift, scan->n_views);
  for (int view = 0; view < scan->n_views; view++) {
    while (before < last && before[1].view <= view)
      before++;
    gboolean between = before < last && before->view < view;
    const ConiferShift *from = &before->shift, *to = between ? &before[1].shift : from;
    double share = between ? (view - before->view) / (before[1].view - before->view) : 0;
    scan->shifts[view] =
        (ConiferShift){ (from->columns + share * (to->columns - from->columns)) / import->binning,
                        (from->rows + share * (to->rows - from->rows)) / import->binning };
  }
  scan->doubts |= CONIFER_DOUBT_COLUMN_SHIFTS | CONIFER_DOUBT_ROW_SHIFTS | further_doubts;
}

gboolean conifer_import_check_list (ConiferImport *import, const char *path, guint n_entries,
                                    GError **error) {
  int n_views = import->scan->n_views;
  /* One more is the repeat of the first view, whose image need not have been kept. */
  if ((int) n_entries == n_views || (int) n_entries == n_views + 1)
    return TRUE;
  return conifer_fail_input (error, path, _ ("lists %u views, but the scan has %d"), n_entries, n_views);
}

gboolean conifer_import_set_angles (ConiferImport *import, const char *path, const GArray *angles_deg,
                                    GError **error) {
  if (!conifer_import_check_list (import, path, angles_deg->len, error))
    return FALSE;
  for (guint view = 0; view < angles_deg->len; view++)
    if (!isfinite (g_array_index (angles_deg, double, view)))
      return conifer_fail_input (error, path, _ ("the angle of view %u is not a number"), view);
  import->scan->angles_deg = g_memdup2 (angles_deg->data, angles_deg->len * sizeof (double));
  return TRUE;
}
