#include "volume/picture.h"

#include "base/error.h"

/* GLib's counted boxes abort when memory runs out, so the count goes in front by hand. */
typedef struct {
  _Alignas(16) gatomicrefcount references;
} Counted;

static Counted *counted (const ConiferPicture *picture) {
  return (Counted *) picture - 1;
}

ConiferPicture *conifer_picture_new (int width, int height, GError **error) {
  size_t header_floats = (sizeof (Counted) + sizeof (ConiferPicture)) / sizeof (float);
  Counted *header =
      conifer_allocate (header_floats + (size_t) width * (size_t) height, sizeof (float), error);
  if (!header)
    return NULL;
  g_atomic_ref_count_init (&header->references);
  ConiferPicture *picture = (ConiferPicture *) (header + 1);
  picture->width = width;
  picture->height = height;
  return picture;
}

ConiferPicture *conifer_picture_ref (const ConiferPicture *picture) {
  g_atomic_ref_count_inc (&counted (picture)->references);
  return (ConiferPicture *) picture;
}

void conifer_picture_unref (ConiferPicture *picture) {
  if (picture && g_atomic_ref_count_dec (&counted (picture)->references))
    g_free (counted (picture));
}
