/* A quick digest, to notice changes and damage. It is stored in files, so its arithmetic never changes. */
#pragma once

#include <glib.h>
#include <string.h>

static inline guint64 conifer_digest (const void *bytes, size_t n_bytes, guint64 seed) {
  guint64 digest = seed + n_bytes;
  for (size_t done = 0; done < n_bytes; done += sizeof (guint64)) {
    guint64 word = 0;
    memcpy (&word, (const char *) bytes + done, MIN (sizeof word, n_bytes - done));
    digest = (digest ^ word) * G_GUINT64_CONSTANT (0x9e3779b97f4a7c15);
    digest ^= digest >> 29;
  }
  return digest;
}
