/* What the words in a file's or folder's name say about its images. */
#pragma once

#include <glib.h>

typedef enum {
  CONIFER_ROLE_UNKNOWN,
  CONIFER_ROLE_DERIVED, /* previews, masks and reconstructed slices */
  CONIFER_ROLE_DARK,
  CONIFER_ROLE_FLAT,
} ConiferImageRole;

/* Words that are also in the name of a projection (which may be NULL) are the sample's, as in "white_oak". */
ConiferImageRole conifer_image_role (const char *name, const char *projection_name);

gboolean conifer_name_says_after_scan (const char *name);
/* Of a folder that may hold both flats and darks. */
gboolean conifer_name_says_calibration (const char *name);
gboolean conifer_name_says_projections (const char *name);
/* The names whose role is unknown. The array borrows them. */
GPtrArray *conifer_names_without_role (const GPtrArray *names, const char *projection_name);
