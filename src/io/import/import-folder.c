/* Finding a scan's images: in a folder, beside a stack, or where a scanner's file says. */
#include "io/file-error.h"
#include "io/files.h"
#include "io/import/image-role.h"
#include "io/import/import.h"
#include "io/import/neighbours.h"

#include <glib/gi18n-lib.h>

enum { SHORTEST_SERIES_SUMMARISED = 6 };

static void remove_given_references (const ConiferImport *import, const char *folder, GPtrArray *names) {
  g_autofree char *absolute_folder = g_canonicalize_filename (folder, NULL);
  for (int kind = CONIFER_FRAME_FLAT; kind <= CONIFER_FRAME_DARK; kind++)
    for (guint i = 0, at; import->given[kind] != NULL && i < import->given[kind]->len; i++) {
      g_autofree char *absolute = g_canonicalize_filename (import->given[kind]->pdata[i], NULL);
      g_autofree char *its_folder = g_path_get_dirname (absolute);
      if (g_str_equal (its_folder, absolute_folder)
          && g_ptr_array_find_with_equal_func (names, strrchr (absolute, '/') + 1, g_str_equal, &at))
        g_ptr_array_remove_index (names, at);
    }
}

/* Beside a scan of TIFF or raw files, images of any other format are only strays. */
static gboolean may_be_strays (const GPtrArray *names) {
  return names->len > 0 && !conifer_path_is_tiff (names->pdata[0]) && !conifer_path_is_raw (names->pdata[0]);
}

static GPtrArray *list_candidates (const ConiferImport *import, const char *folder, const char *pattern,
                                   GError **error) {
  ConiferListing listing = import->raw_model != NULL                      ? CONIFER_LIST_RAW
                           : pattern != NULL || import->options.sinograms ? CONIFER_LIST_ALL
                                                                          : CONIFER_LIST_VIEWS;
  GPtrArray *names = conifer_list_images (folder, pattern, listing, error);
  if (names == NULL)
    return NULL;
  /* Raw files lead to the message that asks for their size. */
  g_autoptr (GPtrArray) raw = may_be_strays (names) || names->len == 0
                                  ? conifer_list_images (folder, pattern, CONIFER_LIST_RAW, NULL)
                                  : NULL;
  if (raw != NULL && raw->len > names->len && conifer_path_is_raw (raw->pdata[raw->len / 2])) {
    g_ptr_array_unref (names);
    names = g_steal_pointer (&raw);
  }
  remove_given_references (import, folder, names);
  return names;
}

/* Of the names, those that may be flats and darks: of the views' format, or TIFFs. */
static GPtrArray *list_beside (const ConiferImport *import, const char *folder, const ConiferSeries *views,
                               const GPtrArray *names) {
  g_autofree char *path = g_build_filename (folder, conifer_series_name (views, 0), NULL);
  const ConiferImageFormat *format = conifer_image_format_named (path);
  if (format == NULL)
    format = conifer_image_format_of (path);
  if (import->raw_model != NULL)
    format = NULL;
  g_autoptr (GPtrArray) images = conifer_names_of_format (folder, names, format);
  if (format != NULL && format != &conifer_tiff_format)
    g_ptr_array_extend_and_steal (images, conifer_names_of_format (folder, names, &conifer_tiff_format));
  remove_given_references (import, folder, images);
  return conifer_series_others (views, images);
}

/* A long series is given as one pattern, so that it does not crowd out the other names. */
static char *summarise_strays (const GPtrArray *strays) {
  g_autoptr (ConiferSeries) longest = conifer_series_find_longest (strays);
  if (conifer_series_length (longest) < SHORTEST_SERIES_SUMMARISED)
    return conifer_names_summarise (strays);
  g_autoptr (GPtrArray) names = conifer_series_others (longest, strays);
  g_ptr_array_insert (names, 0, conifer_series_pattern (longest));
  return conifer_names_summarise (names);
}

/* Adds the folder's images of other formats to the strays. */
static void warn_of_strays (ConiferImport *import, const GPtrArray *names, const ConiferSeries *series,
                            GPtrArray *strays) {
  const ConiferImageFormat *ours = conifer_image_format_named (conifer_series_name (series, 0));
  for (guint i = 0; i < names->len; i++) {
    const ConiferImageFormat *format = conifer_image_format_named (names->pdata[i]);
    if (format != NULL && format != ours && format != &conifer_tiff_format && !format->volumes_only)
      g_ptr_array_add (strays, g_strdup (names->pdata[i]));
  }
  g_autofree char *summary = summarise_strays (strays);
  if (strays->len > 0)
    conifer_import_warn (import, _ ("Left out, as not part of the scan: %s"), summary);
}

static gboolean load_with_references (ConiferImport *import, const char *folder, const ConiferSeries *series,
                                      const ConiferExpected *expected, GError **error) {
  g_autoptr (GPtrArray) names = conifer_folder_list (folder, error);
  if (names == NULL || !conifer_import_series (import, folder, series, expected, error))
    return FALSE;
  g_autoptr (GPtrArray) others = list_beside (import, folder, series, names);
  if (!expected->flat_corrected && !conifer_import_find_references (import, folder, series, others, error))
    return FALSE;
  warn_of_strays (import, names, series, others);
  return TRUE;
}

/* The only subfolder that is named as projections and has images. */
static char *find_projection_folder (const ConiferImport *import, const char *folder) {
  g_autoptr (GPtrArray) names = conifer_folder_list (folder, NULL);
  g_autofree char *found = NULL;
  for (guint i = 0; names != NULL && i < names->len; i++) {
    if (!conifer_name_says_projections (names->pdata[i])
        || conifer_image_role (names->pdata[i], NULL) != CONIFER_ROLE_UNKNOWN)
      continue;
    g_autofree char *path = g_build_filename (folder, names->pdata[i], NULL);
    g_autoptr (GPtrArray) images = list_candidates (import, path, NULL, NULL);
    if (images == NULL || images->len == 0)
      continue;
    if (found != NULL)
      return NULL;
    found = g_steal_pointer (&path);
  }
  return g_steal_pointer (&found);
}

/* Moves on to the subfolder of projections if the folder has none of its own. */
static GPtrArray *list_here_or_below (const ConiferImport *import, char **folder, GError **error) {
  g_autoptr (GPtrArray) names = list_candidates (import, *folder, NULL, error);
  if (names == NULL)
    return NULL;
  g_autoptr (GPtrArray) plain = conifer_names_without_role (names, NULL);
  g_autofree char *below =
      plain->len == 0 || may_be_strays (names) ? find_projection_folder (import, *folder) : NULL;
  g_autoptr (GPtrArray) names_below = below != NULL ? list_candidates (import, below, NULL, NULL) : NULL;
  if (names_below == NULL
      || (may_be_strays (names_below) && names_below->len <= names->len
          && (plain->len > 0 || !may_be_strays (names))))
    return g_steal_pointer (&names);
  g_free (*folder);
  *folder = g_steal_pointer (&below);
  return g_steal_pointer (&names_below);
}

/* Without a scanner's file, nothing says which way up such images are. */
static void warn_of_rising_rows (ConiferImport *import) {
  const ConiferFrames *frames = import->scan->frames[CONIFER_FRAME_VIEW];
  const ConiferImageFile *file = frames->file (frames, 0);
  if (file != NULL && file->rows_may_rise && !import->scan->sinograms)
    conifer_import_warn (
        import,
        _ ("The first row of %s is taken to be the top one. RTK and IMOD store the bottom one first: for "
           "their images give “flip vertical”, or open RTK's geometry file, or the volume will be mirrored."),
        file->path);
}

gboolean conifer_import_folder (ConiferImport *import, const char *top_folder, const char *pattern,
                                GError **error) {
  g_autofree char *folder = g_strdup (top_folder);
  g_autoptr (GPtrArray) names = pattern != NULL ? list_candidates (import, folder, pattern, error)
                                                : list_here_or_below (import, &folder, error);
  /* With nothing else to open, a word such as "volume" is the sample's. */
  if (names != NULL && names->len == 0) {
    g_ptr_array_unref (names);
    names = list_candidates (import, folder, pattern != NULL ? pattern : "*", error);
  }
  if (names == NULL)
    return FALSE;
  if (names->len == 0)
    return conifer_fail_input (error, import->path, "%s",
                               pattern != NULL
                                   ? _ ("matches no images of a known format")
                                   : _ ("holds no images of a known format and no scanner's file"));
  g_autoptr (ConiferSeries) series = conifer_import_choose_series (import, folder, names, error);
  if (series == NULL || !load_with_references (import, folder, series, &(ConiferExpected){ 0 }, error))
    return FALSE;
  conifer_import_angles_from_names (import, series);
  warn_of_rising_rows (import);
  return TRUE;
}

gboolean conifer_import_stack (ConiferImport *import, GError **error) {
  g_autoptr (GPtrArray) paths = g_ptr_array_new ();
  g_ptr_array_add (paths, (void *) import->path);
  ConiferFrames *frames = conifer_frames_from_files (paths, import->raw_model, CONIFER_ORDER_AS_GIVEN, NULL,
                                                     import->cancellable, error);
  if (!conifer_import_take_frames (import, CONIFER_FRAME_VIEW, frames, error))
    return FALSE;
  conifer_import_use_file (import, import->path);
  warn_of_rising_rows (import);
  if (import->scan->n_views == 1)
    conifer_import_warn (import,
                         _ ("%s is a single image. Open its folder for the whole scan; for a sinogram, "
                            "set layout to sinograms."),
                         import->path);

  g_autofree char *own_name = g_path_get_basename (import->path);
  g_autoptr (ConiferSeries) series = conifer_series_of_one (own_name);
  g_autoptr (GPtrArray) names = conifer_list_neighbours (import->folder, own_name);
  g_autoptr (GPtrArray) others = list_beside (import, import->folder, series, names);
  return conifer_import_find_references (import, import->folder, series, others, error);
}

static void compare_with_expected (ConiferImport *import, const ConiferExpected *expected) {
  const ConiferScan *scan = import->scan;
  if (expected->n_views > 0 && scan->n_views != expected->n_views && scan->n_views != expected->n_views + 1)
    conifer_import_warn (import, _ ("%s states %d views, but there are %d images; check angle-step."),
                         import->path, expected->n_views, scan->n_views);
  if (expected->columns == 0 || expected->rows == 0
      || (scan->columns == expected->columns && scan->rows == expected->rows))
    return;
  int binning = expected->columns / scan->columns;
  gboolean binned =
      binning > 1 && scan->columns == expected->columns / binning && scan->rows == expected->rows / binning;
  import->binning = binned ? binning : 1;
  conifer_import_warn (import,
                       binned
                           ? _ ("%s states %d × %d pixels, but the images have %d × %d. They are taken to be "
                                "binned; check pixel.")
                           : _ ("%s states %d × %d pixels, but the images have %d × %d. They are taken to be "
                                "cropped about their middle; check pixel and centre."),
                       import->path, expected->columns, expected->rows, scan->columns, scan->rows);
}

static gboolean describe_without_images (ConiferImport *import, const char *folder,
                                         const ConiferExpected *expected, GError **error) {
  ConiferScan *scan = import->scan;
  scan->columns = expected->columns;
  scan->rows = expected->rows;
  scan->n_views = expected->n_views;
  g_autofree char *pattern =
      g_strdup_printf ("%s/%s*.tif", folder, expected->prefix != NULL ? expected->prefix : "");
  scan->why_no_images = g_strdup_printf (_ ("its projections (%s) were not found"), pattern);
  conifer_import_warn (import, "%s: %s", import->path, scan->why_no_images);
  return scan->columns == 0 || scan->rows == 0
         || conifer_check_image_size (import->path, scan->columns, scan->rows, error);
}

/* For images that have been renamed, or that the scanner's file does not name. */
static gboolean guess_series (ConiferImport *import, const char *folder, const GPtrArray *names,
                              const ConiferExpected *expected, ConiferSeries **series, GError **error) {
  /* Too few pictures to be the scan are photographs. */
  if (may_be_strays (names) && 2 * names->len < (guint) expected->n_views
      && conifer_import_count_pages (import, folder, names->pdata[0]) <= 1)
    return TRUE;
  g_autoptr (ConiferSeries) guess =
      names->len > 0 ? conifer_import_choose_series (import, folder, names, error) : NULL;
  if (guess == NULL)
    return names->len == 0;
  gboolean derived =
      conifer_image_role (conifer_series_name (guess, 0), expected->prefix) == CONIFER_ROLE_DERIVED;
  if (derived || !conifer_import_could_be_scan (import, folder, guess))
    return TRUE;
  g_autofree char *pattern = conifer_series_pattern (guess);
  if (expected->prefix != NULL)
    conifer_import_warn (import, _ ("There are no images named %s*.tif, so %s is used."), expected->prefix,
                         pattern);
  *series = g_steal_pointer (&guess);
  return TRUE;
}

gboolean conifer_import_images (ConiferImport *import, const ConiferExpected *expected, GError **error) {
  g_autofree char *folder =
      expected->subfolder != NULL ? conifer_folder_find (import->folder, expected->subfolder) : NULL;
  if (folder == NULL)
    folder = g_strdup (import->folder);
  g_autoptr (GPtrArray) names = list_here_or_below (import, &folder, error);
  if (names == NULL)
    return FALSE;
  g_autoptr (ConiferSeries) series =
      expected->prefix != NULL ? conifer_series_find_prefixed (names, expected->prefix) : NULL;
  if (series == NULL && !guess_series (import, folder, names, expected, &series, error))
    return FALSE;
  if (series == NULL)
    return describe_without_images (import, folder, expected, error);
  if (!load_with_references (import, folder, series, expected, error))
    return FALSE;
  compare_with_expected (import, expected);
  return TRUE;
}

gboolean conifer_import_stated_images (ConiferImport *import, const ConiferFields *fields,
                                       const ConiferExpected *expected, const char *count_key,
                                       GError **error) {
  if (!conifer_fields_check (fields, error))
    return FALSE;
  if (expected->n_views == 0)
    return conifer_fail_input (error, import->path, _ ("lacks %s"), count_key);
  return conifer_import_images (import, expected, error);
}
