/* The formats of images, and a file in one of them. Scans, flats, darks and volumes all open through this
 * table. To add a format, define a ConiferImageFormat and list it in image-file.c. An open file does not
 * change, and may be read from any number of threads at once. */
#pragma once

#include "io/images/page.h"

/* value = offset + step x stored */
typedef struct {
  double offset, step;
} ConiferGreyScale;

typedef struct ConiferImageFormat ConiferImageFormat;

/* A format's `open` appends the pages, and sets whatever else the file records. */
typedef struct {
  const ConiferImageFormat *format;
  char *path;
  char *data_path;        /* of the pixels, where the file is only their header; else NULL */
  GArray *pages;          /* ConiferPage; none in an index or a report */
  ConiferGreyScale scale; /* applied to volumes; a scan's values are used as `decode` gives them */

  /* From one column, row and page to the next; 0 where it is not recorded. */
  double spacing_mm[3];
  gboolean in_pixels; /* its lengths are in detector pixels, whose size was not known */
  double pixel_mm[3]; /* the same on the detector, should the images be projections or sinograms */
  /* In the axes of geometry.h: the unit vectors along which columns, rows and pages advance. A volume is
   * turned into our order by them. All zero means that it is in our order already. */
  ConiferVec3 axes[3];
  ConiferVec3 origin_mm;  /* the middle of the first pixel of the first page */
  gboolean rows_may_rise; /* as projections: some programs take the first row for the bottom one */
  gboolean has_origin;    /* the origins of a folder's slices give their spacing and direction */
  ConiferVec3 centre_mm;  /* of a volume that gives no origin */

  /* For a format that orders itself: a folder's files must agree in `series`, and are sorted by `order`, or
   * by their names if that is NAN. */
  char *series; /* for people */
  double order;

  ConiferInflater *inflater; /* of plain pages within a compressed stream */
  void *state;               /* the format's own */
  GDestroyNotify free_state;
} ConiferImageFile;

struct ConiferImageFormat {
  const char *name;       /* for people; not translated */
  const char *endings[5]; /* in any case */
  /* Whether a file is of this format, by its first bytes. NULL if only the ending tells. */
  gboolean (*recognise) (const guint8 *start, size_t n_bytes);
  gboolean orders_itself; /* the names of its files say nothing of their order */
  gboolean volumes_only;  /* never taken for a scan's images; a folder with its ending is opened as a file */
  gboolean is_picture;    /* photographs, plots and previews beside a scan come in this format too */
  /* Reads headers, and no pixels. */
  gboolean (*open) (ConiferImageFile *file, GError **error);
  /* A band of a page that is not plain, as rows.count x columns floats. */
  gboolean (*decode) (const ConiferImageFile *file, int page, ConiferRange rows, float *pixels,
                      GError **error);
};

enum { CONIFER_RECOGNISED_BYTES = 512 }; /* `recognise` is given so many, padded with zeros */

extern const ConiferImageFormat conifer_tiff_format, conifer_dicom_format, conifer_metaimage_format,
    conifer_mrc_format, conifer_npy_format, conifer_png_format, conifer_bmp_format, conifer_jpeg_format,
    conifer_nrrd_format, conifer_nifti_format, conifer_hdf5_format, conifer_vgi_format, conifer_zarr_format;

/* NULL-terminated, TIFF first, in order of preference for a folder that holds several. */
const ConiferImageFormat *const *conifer_image_formats (void);
/* By the ending alone, or NULL. */
const ConiferImageFormat *conifer_image_format_named (const char *path);
/* By the first bytes where they tell, else by the ending, or NULL. */
const ConiferImageFormat *conifer_image_format_of (const char *path);

/* With a model, a file that is not named as a TIFF has no header, and holds as many pages like the model as
 * follow its offset. */
ConiferImageFile *conifer_image_file_open (const char *path, const ConiferPage *raw_model, GError **error);
void conifer_image_file_free (ConiferImageFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (ConiferImageFile, conifer_image_file_free)

static inline const ConiferPage *conifer_image_file_page (const ConiferImageFile *file, int page) {
  return &g_array_index (file->pages, ConiferPage, page);
}

static inline const char *conifer_image_file_data_path (const ConiferImageFile *file) {
  return file->data_path != NULL ? file->data_path : file->path;
}

gboolean conifer_image_file_read (const ConiferImageFile *file, int page, ConiferRange rows, float *pixels,
                                  GError **error);

/* For `open`: reads as much of the file's start as there is. Returns how much, or -1. */
gssize conifer_read_start (const char *path, void *bytes, size_t most_bytes, GError **error);
/* For `open`: appends size[2] pages of size[0] x size[1] pixels like the first, one after another from its
 * offset. Refuses sizes past the limits, and plain pages past the end of the data. */
gboolean conifer_image_file_add_pages (ConiferImageFile *file, ConiferPage first, const double size[3],
                                       GError **error);
/* The same of plain pages in a zlib or gzip stream that starts at that offset of the data. */
gboolean conifer_image_file_add_deflated_pages (ConiferImageFile *file, ConiferPage first,
                                                const double size[3], guint64 stream_offset, GError **error);
