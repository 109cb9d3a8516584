/* What Conifer asks of DCMTK. It is a loadable module, because DCMTK brings 40 MB of libraries and parses a
 * dictionary when it starts. Attributes go by their keywords in the standard, such as "PixelSpacing". A file
 * belongs to one thread at a time. A cause is untranslated, and to be freed. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

typedef struct ConiferDicomFile ConiferDicomFile;

typedef struct {
  gboolean expected, present; /* the file's class is one of images; it has pixel data */
  const char *syntax;         /* the name of its encoding */
  gboolean decodable, big_endian;
  guint64 n_fragments; /* if compressed, else 0 */
  guint64 n_bytes;     /* if not compressed */
  guint64 offset;      /* where they lie in the file in this machine's byte order, else 0 */
} ConiferDicomPixels;

typedef struct {
  int columns, rows, n_frames, bits_allocated;
} ConiferDicomShape;

typedef struct {
  const char *version;
  ConiferDicomFile *(*open) (const char *path, ConiferDicomPixels *pixels, char **cause);
  void (*close) (ConiferDicomFile *file);
  /* The values with backslashes between them, to be freed; NULL if there are none. Looks among the frame's
   * functional groups, then the shared ones, then at the top. */
  char *(*get_text) (ConiferDicomFile *file, int frame, const char *keyword);
  /* The buffer takes a frame in this machine's byte order, and its size is rounded up to be even. */
  gboolean (*decode) (ConiferDicomFile *file, const ConiferDicomShape *shape, int frame, void *buffer,
                      size_t n_bytes, char **cause);
  /* All of a file up to its 16-bit pixels, from keywords and values that end in NULL. */
  GBytes *(*encode_header) (const char *const (*attributes)[2], guint32 pixel_bytes, char **cause);
} ConiferDicomModule;

/* The module's entry. NULL if DCMTK lacks its dictionary. */
__attribute__ ((visibility ("default"))) const ConiferDicomModule *conifer_dicom_module_entry (void);

/* Loads it on first use. The path is for the message. */
const ConiferDicomModule *conifer_dicom_module_get (const char *path, GError **error);

G_END_DECLS
