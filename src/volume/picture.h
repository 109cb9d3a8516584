/* A picture on the host, row 0 on top. Not changed once it is shared; then any thread may read it. */
#pragma once

#include <glib.h>

typedef struct {
  int width, height;
  float pixels[];
} ConiferPicture;

/* Uninitialised. */
ConiferPicture *conifer_picture_new (int width, int height, GError **error);
ConiferPicture *conifer_picture_ref (const ConiferPicture *picture);
void conifer_picture_unref (ConiferPicture *picture);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (ConiferPicture, conifer_picture_unref)
