/* A scan while it is being opened: what the readers of folders and of scanners' files fill in. */
#pragma once

#include "io/images/frames.h"
#include "io/import/image-list.h"
#include "io/import/series.h"
#include "io/scan.h"
#include "io/text/fields.h"

typedef struct {
  ConiferScan *scan;
  ConiferScanOptions options;
  GCancellable *cancellable;
  const ConiferPage *raw_model; /* NULL unless raw-size is given */
  const char *path;             /* the scanner's file, or the input */
  const char *folder;           /* that holds it */
  GPtrArray *given[3];          /* paths of the flats and darks in the options; else NULL */
  double binning;               /* of the images, against the size that the scanner's file states */
  gboolean has_kept_fault;
} ConiferImport;

/* What a scanner's file says of its images. Zero and NULL mean that it does not say. */
typedef struct {
  const char *subfolder;
  const char *prefix;
  int first_number;
  int columns, rows, n_views;
  gboolean flat_corrected; /* so flats and darks beside them are not to be used */
} ConiferExpected;

/* Finding the images. Each sets the scan's size and number of views. */

/* A folder, optionally narrowed by a pattern, without a scanner's file. */
gboolean conifer_import_folder (ConiferImport *import, const char *folder, const char *pattern,
                                GError **error);
/* One file of many pages. */
gboolean conifer_import_stack (ConiferImport *import, GError **error);
/* Those of a scanner's file. It is no error if there are none. */
gboolean conifer_import_images (ConiferImport *import, const ConiferExpected *expected, GError **error);
/* The same, where the file must state the number of views, under that key. Fails first on a bad field. */
gboolean conifer_import_stated_images (ConiferImport *import, const ConiferFields *fields,
                                       const ConiferExpected *expected, const char *count_key,
                                       GError **error);
/* The files of a series, once it has been chosen. */
gboolean conifer_import_series (ConiferImport *import, const char *folder, const ConiferSeries *series,
                                const ConiferExpected *expected, GError **error);
/* Where the names hold angles that are not in the order of the series, as golden angles are not. */
void conifer_import_angles_from_names (ConiferImport *import, const ConiferSeries *series);
/* Takes the frames; FALSE if they are NULL. Flats and darks follow the views, and must have their size. */
gboolean conifer_import_take_frames (ConiferImport *import, ConiferFrameKind kind, ConiferFrames *frames,
                                     GError **error);

/* Choosing among the images of a folder. */

/* 0 if it cannot be read. */
guint conifer_import_count_pages (const ConiferImport *import, const char *folder, const char *name);
/* Whether it is long enough, or its first file has several pages. It may be NULL. */
gboolean conifer_import_could_be_scan (const ConiferImport *import, const char *folder,
                                       const ConiferSeries *series);
/* Of at least one name. Fails if two series are about as likely. */
ConiferSeries *conifer_import_choose_series (const ConiferImport *import, const char *folder,
                                             const GPtrArray *names, GError **error);

/* Flats and darks. */

/* Sets import->given. */
gboolean conifer_import_list_given (ConiferImport *import, GError **error);
gboolean conifer_import_load_given (ConiferImport *import, GError **error);
/* Takes those that are named as such out of the other names, and looks in subfolders that are. */
gboolean conifer_import_find_references (ConiferImport *import, const char *folder,
                                         const ConiferSeries *views, GPtrArray *other_names, GError **error);

/* Recording what the scanner's file says. NAN stands for a value that it lacks, and sets nothing. */

void conifer_import_warn (ConiferImport *import, const char *format, ...) G_GNUC_PRINTF (2, 3);
/* Ask where release 0.1.0 read this scan otherwise. If the options want its reading, the user is warned. */
gboolean conifer_import_keeps_old_fault (ConiferImport *import);
void conifer_import_use_file (ConiferImport *import, const char *path);
/* From a file of key=value lines that the scan can do without: a fault in it is a warning. */
double conifer_import_companion_number (ConiferImport *import, const char *path, const char *section,
                                        const char *key, double fallback);
void conifer_import_set_text (ConiferImport *import, const char *key, const char *value);
void conifer_import_set_number (ConiferImport *import, const char *key, double value);
/* Cone beam with these distances. Lengths that are not positive count as lacking. */
void conifer_import_set_distances (ConiferImport *import, double source_axis_mm, double source_detector_mm);
/* These are in the pixels of the scanner's file, and come after the images have been found. Offsets are from
 * the middle of the image; one of 0 sets nothing, as scanners write that when they have not measured it. */
void conifer_import_set_pixel (ConiferImport *import, double width_mm, double height_mm);
void conifer_import_set_centre (ConiferImport *import, double column_offset, double row_offset);
/* Of doubtful sign; one of 0 sets nothing. */
void conifer_import_set_tilt (ConiferImport *import, double tilt_deg, ConiferDoubt further_doubts);

/* A shift that was measured at one view, or between two. */
typedef struct {
  double view;
  ConiferShift shift;
} ConiferDriftSample;

/* Interpolates between at least one sample, in the order of their views. Both signs are doubtful. */
void conifer_import_set_drift (ConiferImport *import, const GArray *samples, ConiferDoubt further_doubts);

/* Fails unless a list from that file has an entry for each view. */
gboolean conifer_import_check_list (ConiferImport *import, const char *path, guint n_entries, GError **error);
gboolean conifer_import_set_angles (ConiferImport *import, const char *path, const GArray *angles_deg,
                                    GError **error);
/* Also sums them up: in the angles, and in the settings that the reader has not set. */
gboolean conifer_import_set_vectors (ConiferImport *import, const char *path, const GArray *views,
                                     GError **error);
