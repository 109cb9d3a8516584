#include "io/images/inflater.h"

#include "base/error.h"
#include "io/file-error.h"

#include <glib/gi18n-lib.h>
#include <unistd.h>
#include <zlib.h>

/* A place takes 40 kB. */
enum { MOST_PLACES = 512, CLOSEST_PLACES_BYTES = 1 << 18, CHUNK_BYTES = 1 << 15, ZLIB_OR_GZIP = 32 };

typedef struct {
  z_stream stream;
  guint64 file_offset; /* of the next byte to inflate */
  gboolean at_end;     /* of the stream, or of one member of a gzip file */
} Place;

static void place_clear (Place *place) {
  inflateEnd (&place->stream);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Place, place_clear)

struct ConiferInflater {
  char *path;
  guint64 stream_offset, n_bytes, bytes_between_places;
  GMutex lock;
  gboolean surveyed;
  GError *fault;
  Place places[];
};

static guint64 count_places (const ConiferInflater *inflater) {
  return inflater->n_bytes / inflater->bytes_between_places + 1;
}

ConiferInflater *conifer_inflater_new (const char *path, guint64 stream_offset, guint64 n_bytes) {
  ConiferInflater head = { g_strdup (path), stream_offset, n_bytes,
                           MAX (n_bytes / MOST_PLACES, CLOSEST_PLACES_BYTES) };
  ConiferInflater *inflater = g_malloc0 (sizeof head + count_places (&head) * sizeof (Place));
  *inflater = head;
  g_mutex_init (&inflater->lock);
  return inflater;
}

void conifer_inflater_free (ConiferInflater *inflater) {
  for (guint64 i = 0; i < count_places (inflater); i++)
    place_clear (&inflater->places[i]);
  g_mutex_clear (&inflater->lock);
  g_clear_error (&inflater->fault);
  g_free (inflater->path);
  g_free (inflater);
}

static gboolean copy_place (Place *copy, Place *place, GError **error) {
  *copy = (Place){ .file_offset = place->file_offset, .at_end = place->at_end };
  if (inflateCopy (&copy->stream, &place->stream) == Z_OK)
    return TRUE;
  conifer_set_memory_error (error, CHUNK_BYTES);
  return FALSE;
}

/* Inflates n_bytes, dropping them if `bytes` is NULL. With `to_end`, stops early at the end of the stream. */
static gboolean advance (const char *path, int descriptor, Place *place, guint8 *bytes, guint64 n_bytes,
                         gboolean to_end, GError **error) {
  g_autofree guint8 *input = g_malloc (2 * (size_t) CHUNK_BYTES);
  z_stream *stream = &place->stream;
  stream->avail_in = 0;
  for (guint64 done = 0; done < n_bytes && !(to_end && place->at_end);) {
    if (place->at_end)
      inflateReset (stream);
    if (stream->avail_in == 0) {
      ssize_t got = pread (descriptor, input, CHUNK_BYTES, (off_t) place->file_offset);
      if (got < 0)
        return conifer_fail_reading (error, path);
      stream->next_in = input;
      stream->avail_in = (uInt) got;
    }
    uInt offered = stream->avail_in, room = (uInt) MIN (n_bytes - done, CHUNK_BYTES);
    stream->next_out = bytes != NULL ? bytes + done : input + CHUNK_BYTES;
    stream->avail_out = room;
    int outcome = inflate (stream, Z_NO_FLUSH);
    if (outcome == Z_BUF_ERROR)
      return conifer_fail_input (error, path, _ ("the file is cut short"));
    if (outcome != Z_OK && outcome != Z_STREAM_END)
      return conifer_fail_input (error, path, _ ("its compressed pixels are damaged (%s)"),
                                 stream->msg != NULL ? stream->msg : zError (outcome));
    place->at_end = outcome == Z_STREAM_END;
    place->file_offset += offered - stream->avail_in;
    done += room - stream->avail_out;
  }
  return TRUE;
}

static gboolean survey (ConiferInflater *inflater, int descriptor, GError **error) {
  g_auto (Place) place = { .file_offset = inflater->stream_offset };
  guint64 step = inflater->bytes_between_places;
  inflateInit2 (&place.stream, MAX_WBITS + ZLIB_OR_GZIP); /* a failure shows when it is copied */
  for (guint64 done = 0; done < inflater->n_bytes; done += step)
    if (!copy_place (&inflater->places[done / step], &place, error)
        || !advance (inflater->path, descriptor, &place, NULL, MIN (step, inflater->n_bytes - done), FALSE,
                     error))
      return FALSE;
  /* The checksum is at the end. */
  return advance (inflater->path, descriptor, &place, NULL, 1, TRUE, error)
         && (place.at_end
             || conifer_fail_input (error, inflater->path,
                                    _ ("is damaged, or holds more pixels than its header states")));
}

static gboolean find_place (ConiferInflater *inflater, int descriptor, guint64 offset, Place *place,
                            GError **error) {
  g_mutex_lock (&inflater->lock);
  if (!inflater->surveyed)
    survey (inflater, descriptor, &inflater->fault);
  inflater->surveyed = TRUE;
  g_mutex_unlock (&inflater->lock);
  if (inflater->fault == NULL)
    return copy_place (place, &inflater->places[offset / inflater->bytes_between_places], error);
  g_propagate_error (error, g_error_copy (inflater->fault));
  return FALSE;
}

gboolean conifer_inflater_read_at (ConiferInflater *inflater, int descriptor, guint64 offset, void *bytes,
                                   size_t n_bytes, GError **error) {
  g_return_val_if_fail (offset < inflater->n_bytes, FALSE);
  g_auto (Place) place = { 0 };
  return find_place (inflater, descriptor, offset, &place, error)
         && advance (inflater->path, descriptor, &place, NULL, offset % inflater->bytes_between_places, FALSE,
                     error)
         && advance (inflater->path, descriptor, &place, bytes, n_bytes, FALSE, error);
}
