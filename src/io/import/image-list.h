/* Which of a folder's files are images, and of which format. Callable from any thread. */
#pragma once

#include "io/images/image-file.h"

/* Those of the names that are of the format. NULL stands for TIFF and raw files together. */
GPtrArray *conifer_names_of_format (const char *folder, const GPtrArray *names,
                                    const ConiferImageFormat *format);

typedef enum {
  CONIFER_LIST_VIEWS, /* without previews and slices, other than TIFFs */
  CONIFER_LIST_ALL,
  CONIFER_LIST_RAW, /* TIFF and raw files together */
} ConiferListing;

/* The names of a folder's images of one format, which a pattern such as "tomo_*" may narrow. The format is
 * TIFF if those make a stack, so that pictures beside them never count, and else the one that makes the
 * deepest. */
GPtrArray *conifer_list_images (const char *folder, const char *pattern, ConiferListing listing,
                                GError **error);
