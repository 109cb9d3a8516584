/* What measuring found, kept apart from the choice that asked for it. A value holds for as long as the
 * choices that it depended on stay the same. Pure functions. */
#pragma once

#include "settings/settings.h"

typedef struct {
  ConiferKey key;
  char *text;
  guint32 basis;    /* a digest of those choices */
  gboolean assumed; /* the scan gave no clear answer, and this value stood in */
} ConiferFound;

/* Of ConiferFound, with at most one for each key. */
GArray *conifer_found_list_new (void);
/* Replaces the key's entry with a copy. */
void conifer_found_put (GArray *list, ConiferFound found);

/* `input` is the scan's path, or NULL. The digest is stored in projects, so its arithmetic never changes. */
guint32 conifer_found_basis (ConiferKey key, const ConiferSettings *chosen, const char *input);
/* The key's entry if it was found under these choices, else NULL. */
const ConiferFound *conifer_found_recall (const GArray *list, ConiferKey key, const ConiferSettings *chosen,
                                          const char *input);

/* Whether the search for the axis works without the key, so that its answer stays put as that changes. */
gboolean conifer_axis_ignores (ConiferKey key);
