/* Where a result goes. */
#pragma once

#include <glib.h>

typedef struct {
  const char *path;             /* NULL on a rank that takes part in a cluster's calls, but writes nothing */
  gboolean overwrite;           /* also files that Conifer did not write; never an input */
  const char *first_ranks_path; /* on such a rank; its format decides how many passes storing takes */
} ConiferDestination;
