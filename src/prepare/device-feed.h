/* One device's share of a feed: its buffers, and the order of reading, uploading and correcting. Private to
 * this folder. One thread at a time. */
#pragma once

#include "device/device.h"
#include "prepare/preparation.h"

typedef struct ConiferDeviceFeed ConiferDeviceFeed;

/* Told, once the device has finished with them, how many pixels were repaired in each of a view's rows. */
typedef void (*ConiferRowsDoneFunc) (int view, ConiferRange rows, const unsigned int *repaired, void *data);

/* What one needs for this many prepared rows and views at a time. */
size_t conifer_device_feed_bytes (const ConiferPreparation *preparation, int rows, int views);

ConiferDeviceFeed *conifer_device_feed_new (const ConiferPreparation *preparation, ConiferDevice *device,
                                            size_t budget_bytes, ConiferRowsDoneFunc done, void *done_data);
/* Waits for what is queued. */
void conifer_device_feed_free (ConiferDeviceFeed *self);

/* Queues the work that writes a block of floats. */
gboolean conifer_device_feed_fill (ConiferDeviceFeed *self, const ConiferBlock *block,
                                   GCancellable *cancellable, GError **error);
