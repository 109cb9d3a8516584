/* NumPy's .npy, versions 1 to 3 (numpy.lib.format), indexed [page, row, column]. The header is a Python
 * dictionary, which is matched and never evaluated. */
#include "base/error.h"
#include "io/file-error.h"
#include "io/files.h"
#include "io/images/image-file.h"

#include <glib/gi18n-lib.h>

enum { MAX_HEADER_BYTES = 1 << 16, MAX_FORTRAN_GIB = 2 };

/* In Fortran's order every page is strewn over the whole file, which the first read therefore loads. */
typedef struct {
  GMutex lock;
  guint8 *bytes;
} Loaded;

static void free_loaded (void *state) {
  Loaded *loaded = state;
  g_mutex_clear (&loaded->lock);
  g_free (loaded->bytes);
  g_free (loaded);
}

static gboolean recognise (const guint8 *start, size_t n_bytes) {
  return memcmp (start, "\x93NUMPY", 6) == 0;
}

/* What follows the key's colon; "" without the key. */
static const char *find_value (const char *header, const char *key) {
  const char *at = strstr (header, key);
  return at != NULL ? at + strlen (key) + strspn (at + strlen (key), "'\": \t") : "";
}

/* From a type such as <u2. */
static gboolean parse_type (const char *type, ConiferSampleFormat *format) {
  const char *order = strspn (type, "<>|=") == 1 ? type++ : "=";
  if (strspn (type, "buif") != 1 || strspn (type + 1, "1248") != 1 || g_ascii_isdigit (type[2]))
    return FALSE;
  *format = (ConiferSampleFormat){
    .kind = *type == 'f'   ? CONIFER_SAMPLE_FLOAT
            : *type == 'i' ? CONIFER_SAMPLE_SIGNED
                           : CONIFER_SAMPLE_UNSIGNED,
    .bits = 8 * (type[1] - '0'),
    .swapped = *order == (G_BYTE_ORDER == G_BIG_ENDIAN ? '<' : '>'),
    .channels = 1,
  };
  return conifer_sample_format_is_supported (format);
}

/* Into columns, rows and pages. Past three axes, those of length 1 are dropped. */
static gboolean parse_shape (const char *shape, double size[3]) {
  double lengths[8];
  int rank = 0, n_kept = 0;
  if (*shape++ != '(')
    return FALSE;
  for (char *end; g_ascii_isdigit (*shape) && rank < (int) G_N_ELEMENTS (lengths);
       shape = end + strspn (end, "L, "))
    lengths[rank++] = (double) g_ascii_strtoull (shape, &end, 10);
  for (int i = rank - 1, spare = rank - 3; i >= 0; i--)
    if (lengths[i] == 1 && spare > 0)
      spare--;
    else if (n_kept++ < 3)
      size[n_kept - 1] = lengths[i];
  return *shape == ')' && n_kept >= 1 && n_kept <= 3;
}

static gboolean defer_loading (ConiferImageFile *file, GError **error) {
  if (conifer_page_bytes (conifer_image_file_page (file, 0)) * file->pages->len > (guint64) MAX_FORTRAN_GIB
                                                                                      << 30)
    return conifer_fail_input (
        error, file->path,
        _ ("an array in Fortran's order is limited to %d GiB; save numpy.ascontiguousarray of it"),
        MAX_FORTRAN_GIB);
  for (guint i = 0; i < file->pages->len; i++)
    g_array_index (file->pages, ConiferPage, i).plain = FALSE;
  Loaded *loaded = file->state = g_new0 (Loaded, 1);
  file->free_state = free_loaded;
  g_mutex_init (&loaded->lock);
  return TRUE;
}

static gboolean open_npy (ConiferImageFile *file, GError **error) {
  g_autofree guint8 *start = g_malloc0 (MAX_HEADER_BYTES + 1);
  gssize n_bytes = conifer_read_start (file->path, start, MAX_HEADER_BYTES, error);
  if (n_bytes < 0)
    return FALSE;
  guint32 length = 0;
  size_t version = start[6], header_offset = version == 1 ? 10 : 12;
  memcpy (&length, start + 8, header_offset - 8);
  ConiferPage page = { .plain = TRUE, .offset = header_offset + GUINT32_FROM_LE (length) };
  if (!recognise (start, MAX_HEADER_BYTES) || version < 1 || version > 3 || page.offset > MAX_HEADER_BYTES)
    return conifer_fail_input (error, file->path, _ ("does not start as a %s file does"), "NumPy");
  if (page.offset > (guint64) n_bytes)
    return conifer_fail_input (error, file->path, _ ("the file is cut short"));
  start[page.offset] = '\0';
  const char *header = (const char *) start + header_offset, *type = find_value (header, "descr");
  const char *fortran = find_value (header, "fortran_order");
  double size[3] = { 1, 1, 1 };
  if (!parse_type (type, &page.format))
    return conifer_fail_input (error, file->path, _ ("holds no plain real numbers, but the type “%.*s”"),
                               (int) MIN (strcspn (type, "'\""), 20), type);
  if (!parse_shape (find_value (header, "shape"), size) || (*fortran != 'T' && *fortran != 'F'))
    return conifer_fail_input (error, file->path, _ ("is not an array of one to three dimensions"));
  return conifer_image_file_add_pages (file, page, size, error)
         && (*fortran == 'F' || defer_loading (file, error));
}

static const guint8 *load (const ConiferImageFile *file, GError **error) {
  Loaded *loaded = file->state;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&loaded->lock);
  if (loaded->bytes != NULL)
    return loaded->bytes;
  const ConiferPage *first = conifer_image_file_page (file, 0);
  size_t n_bytes = conifer_page_bytes (first) * file->pages->len;
  g_autofree guint8 *bytes = conifer_allocate (n_bytes, 1, error);
  if (bytes != NULL && conifer_file_load_at (file->path, first->offset, bytes, n_bytes, error))
    loaded->bytes = g_steal_pointer (&bytes);
  return loaded->bytes;
}

static gboolean decode (const ConiferImageFile *file, int index, ConiferRange rows, float *pixels,
                        GError **error) {
  const ConiferPage *page = conifer_image_file_page (file, index);
  const guint8 *bytes = load (file, error);
  size_t columns = (size_t) page->columns, width = (size_t) page->format.bits / 8;
  g_autofree guint8 *gathered = g_malloc (columns * width);
  for (size_t row = 0; bytes != NULL && row < (size_t) rows.count; row++) {
    for (size_t column = 0; column < columns; column++)
      memcpy (gathered + column * width,
              bytes + ((column * page->rows + rows.first + row) * file->pages->len + index) * width, width);
    conifer_samples_to_float (&page->format, gathered, columns, pixels + row * columns);
  }
  return bytes != NULL;
}

const ConiferImageFormat conifer_npy_format = {
  .name = "NumPy",
  .endings = { ".npy" },
  .recognise = recognise,
  .open = open_npy,
  .decode = decode,
};
