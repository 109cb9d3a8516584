/* A scan on disk: where its images are, and what the scanner recorded about them.
 *
 * Opening reads listings and headers, never pixels. An open scan does not change, and may be read from any
 * number of threads at once. Sizes, columns and rows are those of the images as stored. */
#pragma once

#include "geometry/geometry.h"

#include <gio/gio.h>

typedef enum { CONIFER_FRAME_VIEW, CONIFER_FRAME_FLAT, CONIFER_FRAME_DARK } ConiferFrameKind;

/* What the scanner's file gives without a verified sign or origin. The data should settle it. */
typedef enum {
  CONIFER_DOUBT_DIRECTION = 1 << 0,     /* the angles may run the other way */
  CONIFER_DOUBT_CENTRE = 1 << 1,        /* `centre` may lie as far on the other side of the middle */
  CONIFER_DOUBT_CENTRE_ROW = 1 << 2,    /* likewise `centre-row` */
  CONIFER_DOUBT_TILT = 1 << 3,          /* the sign of `tilt` */
  CONIFER_DOUBT_COLUMN_SHIFTS = 1 << 4, /* the sign of the shifts along columns */
  CONIFER_DOUBT_ROW_SHIFTS = 1 << 5,    /* and along rows */
  /* The images may be corrected for these already: use them only if the images agree. */
  CONIFER_DOUBT_TILT_APPLIES = 1 << 6,
  CONIFER_DOUBT_SHIFTS_APPLY = 1 << 7,
} ConiferDoubt;

/* The settings that decide what is read. All zero gives the defaults. Errors name the key in brackets. */
typedef struct {
  gboolean sinograms;        /* [layout] each image is one detector row, its rows the views */
  const char *const *flats;  /* [flat] NULL-terminated files, folders or patterns such as "ob_*.tif"; they */
  const char *const *darks;  /* [dark] replace those found by name. An empty list means none. */
  int raw_columns, raw_rows; /* [raw-size] for files without a header */
  const char *raw_type;      /* [raw-type] uint8, uint16 (the default), int16, uint32, int32, float32 or
                                float64; little-endian unless "be" is appended */
  gint64 raw_header_bytes;   /* [raw-header] skipped at the start of each file */
  gboolean as_in_0_1; /* [reading] with the faults of release 0.1.0, which its projects' volumes have */
} ConiferScanOptions;

typedef struct {
  double columns, rows;
} ConiferShift;

typedef struct ConiferFrames ConiferFrames;

/* Every field is read-only and owned by the scan. */
typedef struct {
  char *path;         /* the scanner's file if there is one, else the input */
  const char *format; /* "images", "nikon", "bruker", "waygate", "rx-solutions", "zeiss", "nxtomo"... */
  int columns, rows;  /* 0 when there are no images and the scanner's file does not say */
  int n_views;        /* the missing ones included, so that no view shifts its angle */
  int n_flats, n_darks;
  gboolean has_images; /* FALSE for a scanner's file alone */
  char *why_no_images; /* then the cause, to follow the path in a message */
  double full_scale;   /* the largest value that the images' type can hold; 0 for floats */
  char *odd_type_path; /* the first file of views whose type has another full scale than the first; or NULL */
  GArray *missing_views; /* int, ascending: gaps in the numbering, each with a warning. Skip them. */
  GArray *flat_places;   /* int for each flat, ascending: how many views were taken before it */

  /* What the scanner recorded: keys of the settings with values as a flag spells them, such as
   * "pixel" -> "0.2,0.2". Both are strings. */
  GHashTable *settings;
  double centre_guess; /* in columns from the middle: stands where `centre auto` finds no answer */
  /* Each is NULL or has n_views entries. */
  double *angles_deg;   /* in place of angle-start and angle-step */
  ConiferShift *shifts; /* in pixels: how far each view's picture lies from where the geometry puts it */
  ConiferView *vectors; /* in place of the whole geometry; `settings` then only summarises them */
  gboolean vectors_lack_pitch; /* their steps have length 1: multiply them by the setting `pixel` */
  ConiferDoubt doubts;

  GPtrArray *files;                   /* paths of every file used */
  GPtrArray *flat_files, *dark_files; /* paths of the flats and darks that are files of their own */
  GPtrArray *warnings;                /* translated sentences */

  /* Private to src/io. */
  ConiferFrames *frames[3];
  gboolean sinograms;
} ConiferScan;

/* The input is a folder, a pattern such as "scan/tomo_*.tif", a TIFF or raw stack, a scanner's file or an
 * HDF5 file. A folder is searched for a scanner's file first. The options may be NULL. */
ConiferScan *conifer_scan_open (const char *input, const ConiferScanOptions *options,
                                GCancellable *cancellable, GError **error);
void conifer_scan_free (ConiferScan *scan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (ConiferScan, conifer_scan_free)

/* Reads the same band of several frames, unscaled, into rows.count x columns floats each, on all cores. Only
 * the strips or tiles that hold the band are decoded, and each sinogram is opened once. A frame that is
 * missing, cut short or of another size is an error that names its file; of several, the earliest. */
gboolean conifer_scan_read_many (const ConiferScan *scan, ConiferFrameKind kind, const int *indices,
                                 int count, ConiferRange rows, float *pixels, GCancellable *cancellable,
                                 GError **error);

/* For messages: the file of a frame, with its page where the file has several. To be freed. */
char *conifer_scan_frame_name (const ConiferScan *scan, ConiferFrameKind kind, int index);

/* For people: how many flats or darks there are and the names of their files, to be freed; NULL if none. */
char *conifer_scan_describe_references (const ConiferScan *scan, ConiferFrameKind kind);

/* Fails if writing to the file or folder output_path could replace one of the scan's files. */
gboolean conifer_scan_check_not_replaced (const ConiferScan *scan, const char *output_path, GError **error);
