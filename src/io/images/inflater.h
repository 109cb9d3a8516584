/* Reading at any place in a zlib or gzip stream, from any number of threads at once. The first read goes
 * through the whole stream, which checks it, and keeps a few hundred places to start from. */
#pragma once

#include <glib.h>

/* Deflate cannot do better. */
enum { CONIFER_MAX_DEFLATE_RATIO = 1032 };

typedef struct ConiferInflater ConiferInflater;

/* The stream starts at that offset of the file, and must hold n_bytes. */
ConiferInflater *conifer_inflater_new (const char *path, guint64 stream_offset, guint64 n_bytes);
void conifer_inflater_free (ConiferInflater *inflater);

/* The descriptor is the caller's, of that file. */
gboolean conifer_inflater_read_at (ConiferInflater *inflater, int descriptor, guint64 offset, void *bytes,
                                   size_t n_bytes, GError **error);
