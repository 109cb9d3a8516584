/* Preparing a whole scan on the devices that will reconstruct it.
 *
 * The arrays' geometry must come from conifer_framing_apply_to_geometry (). Each device reads only the rows
 * that it needs, and reading overlaps uploading and correcting. Use these on the engine's thread. */
#pragma once

#include "engine/array.h"
#include "prepare/preparation.h"

/* For ConiferNeeds.extra_device_bytes; a feed takes no more than this from each device, and from the host for
 * each GPU. cap_bytes is the smaller of the `memory` and `host-memory` caps, or 0. With less to spare, a feed
 * works in smaller batches. */
size_t conifer_preparation_scratch_bytes (const ConiferPreparation *self, size_t cap_bytes);

/* *repaired_pixels counts the stored pixels that were dead, not finite, or not above the dark. */
gboolean conifer_preparation_load (const ConiferPreparation *self, ConiferArray *projections,
                                   guint64 *repaired_pixels, const ConiferMonitor *monitor, GError **error);

/* The same as a source, for a pipeline that keeps no projections. It keeps within the plan's extra bytes. */
typedef struct ConiferFeed ConiferFeed;

/* The preparation and the monitor outlive the feed. */
ConiferFeed *conifer_feed_new (const ConiferPreparation *preparation, const ConiferPlan *plan,
                               const ConiferMonitor *monitor);
ConiferSource conifer_feed_get_source (ConiferFeed *self);
/* Waits for the devices, frees the feed and returns the repairs. Rows that were asked for twice count once.
 */
guint64 conifer_feed_finish (ConiferFeed *self);
