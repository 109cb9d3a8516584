/* One logical device: memory, copies and kernels on blocks. It knows no solver and no other device.
 *
 * One thread at a time queues work. Memory may be allocated and released, and references taken and dropped,
 * from any thread. A GPU's calls return once they are queued; the CPU's return when they are done.
 *
 * One card hides the use of another's pointer. With CONIFER_CHECK_DEVICES set in the environment, each call
 * checks that its blocks, fences and projector belong to this logical device. */
#pragma once

#include "device/correction-phase.h"
#include "device/correction.h"
#include "device/device-list.h"
#include "device/projector.h"
#include "device/row-filter.h"
#include "device/sample.h"
#include "device/steps.h"

typedef struct ConiferDevice ConiferDevice;

/* Work within a queue runs in order; queues overlap. Kernels run on the first. */
typedef enum {
  CONIFER_QUEUE_COMPUTE,
  CONIFER_QUEUE_UPLOAD,
  CONIFER_QUEUE_GATHER,
  CONIFER_QUEUE_DOWNLOAD,
  CONIFER_N_QUEUES,
} ConiferDeviceQueue;

/* The end of what a queue held when it was marked. All zeros is a fence long passed. */
typedef struct {
  const ConiferDevice *device;
  ConiferDeviceQueue queue;
  guint64 serial;
} ConiferFence;

/* Between blocks of one shape and storage. A NULL device is the host. */
typedef struct {
  ConiferBlock to, from;
  ConiferDevice *to_device, *from_device;
} ConiferCopy;

/* cap_bytes limits what may be allocated at once. */
ConiferDevice *conifer_device_open (const ConiferDeviceInfo *info, size_t cap_bytes, GError **error);
/* For work on the memory of the program that calls the library. Its blocks are not checked, and the way in
 * which that program's threads wait for the card is left alone. */
ConiferDevice *conifer_device_open_as_guest (const ConiferDeviceInfo *info, size_t cap_bytes, GError **error);
ConiferDevice *conifer_device_ref (ConiferDevice *self);
void conifer_device_unref (ConiferDevice *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (ConiferDevice, conifer_device_unref)

const ConiferDeviceInfo *conifer_device_get_info (const ConiferDevice *self);
size_t conifer_device_peak_bytes (ConiferDevice *self);

/* Uninitialised. Releasing waits for the work that is queued, and takes NULL. */
void *conifer_device_allocate (ConiferDevice *self, size_t bytes, GError **error);
void conifer_device_release (ConiferDevice *self, void *memory);

/* Host memory that every device copies quickly: pinned, if this is a GPU and the system allows. */
void *conifer_device_allocate_host (ConiferDevice *self, size_t bytes, GError **error);
void conifer_device_release_host (ConiferDevice *self, void *memory);

/* Lets this device copy straight from the other's memory, where the hardware can. Returns whether it can. */
gboolean conifer_device_connect (ConiferDevice *self, ConiferDevice *other);

/* One end is on this device. What another device wrote must be complete. */
gboolean conifer_device_copy (ConiferDevice *self, ConiferDeviceQueue queue, const ConiferCopy *copy,
                              GError **error);

/* To the host, from a block of a GPU's that is complete. Any thread; returns when it is done. */
gboolean conifer_device_download (ConiferDevice *self, ConiferBlock to, ConiferBlock from, GError **error);

gboolean conifer_device_mark (ConiferDevice *self, ConiferDeviceQueue queue, ConiferFence *fence,
                              GError **error);
/* Holds back what is queued from now on. */
gboolean conifer_device_hold (ConiferDevice *self, ConiferDeviceQueue queue, ConiferFence until,
                              GError **error);
/* The compute queue and a stream of the calling program's: what the one is given from now on runs after what
 * the other holds. */
gboolean conifer_device_follow_stream (ConiferDevice *self, void *stream, GError **error);
gboolean conifer_device_lead_stream (ConiferDevice *self, void *stream, GError **error);
/* These two put the caller to sleep. */
gboolean conifer_device_wait (ConiferDevice *self, ConiferFence fence, GError **error);
gboolean conifer_device_finish (ConiferDevice *self, GError **error);

/* With totals, waits for the result, which is summed in an order that depends only on the blocks' shape. */
gboolean conifer_device_step (ConiferDevice *self, const ConiferStepCall *call, ConiferTotals *totals,
                              GError **error);
gboolean conifer_device_filter (ConiferDevice *self, const ConiferFilterCall *call, GError **error);
gboolean conifer_device_sample (ConiferDevice *self, const ConiferSampleCall *call, GError **error);
gboolean conifer_device_correct (ConiferDevice *self, const ConiferCorrection *call, GError **error);
gboolean conifer_device_retrieve_phase (ConiferDevice *self, const ConiferPhaseRetrieval *call,
                                        GError **error);
/* Gives back the scratch that filtering and steps have kept. */
void conifer_device_trim (ConiferDevice *self);

/* A projector is used and freed through its device, and before it. */
ConiferProjector *conifer_device_projector_new (ConiferDevice *self, const ConiferProjectorInfo *info,
                                                GError **error);
gboolean conifer_device_project (ConiferDevice *self, ConiferProjector *projector,
                                 const ConiferProjection *call, GError **error);
void conifer_device_projector_free (ConiferDevice *self, ConiferProjector *projector);

/* Makes the device this thread's current one. Every call above does so itself; this is for objects that a
 * back end hands out. */
gboolean conifer_device_enter (ConiferDevice *self, GError **error);
