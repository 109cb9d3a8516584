/* How a checkpoint knows its scan again: by where each view lay, and by a few numbers for its projection. */
#pragma once

#include "engine/array.h"

/* An "ad", floating: the twelve numbers of each view. */
GVariant *conifer_fingerprint_of_views (const ConiferGeometry *geometry);
/* To rounding, since another machine's sines differ in their last bits. */
gboolean conifer_fingerprint_views_agree (GVariant *saved, const ConiferGeometry *geometry,
                                          double tolerance_pixels);

/* An "a(td)": each view's digest, and the sum of its pixels under random signs. Every rank gets it. */
GVariant *conifer_fingerprint_of_projections (ConiferArray *projections, ConiferCluster *cluster,
                                              GError **error);
/* Counts the views that differ: in any bit, or else by more than the rounding of another processor or
 * release. */
size_t conifer_fingerprint_count_differences (GVariant *saved, GVariant *present, gboolean in_any_bit);
