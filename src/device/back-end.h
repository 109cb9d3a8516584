/* The table that the CPU and each module fill in. Only device/device.c calls it, after checking the
 * arguments, counting memory and entering the device. device/device.h says what the operations mean. */
#pragma once

#include "device/device.h"
#include "device/interop.h"
#include "device/scoped-lock.h"

typedef struct {
  gboolean (*open) (ConiferDevice *self, GError **error);
  void (*close) (ConiferDevice *self);
  void *(*allocate) (ConiferDevice *self, size_t bytes, GError **error);
  void (*release) (ConiferDevice *self, void *memory);
  void *(*allocate_host) (ConiferDevice *self, size_t bytes, GError **error);
  void (*release_host) (ConiferDevice *self, void *memory);
  gboolean (*copy) (ConiferDevice *self, ConiferDeviceQueue queue, const ConiferCopy *copy, GError **error);
  gboolean (*step) (ConiferDevice *self, const ConiferStepCall *call, ConiferTotals *totals, GError **error);
  gboolean (*filter) (ConiferDevice *self, const ConiferFilterCall *call, GError **error);
  gboolean (*sample) (ConiferDevice *self, const ConiferSampleCall *call, GError **error);
  gboolean (*correct) (ConiferDevice *self, const ConiferCorrection *call, GError **error);
  gboolean (*retrieve_phase) (ConiferDevice *self, const ConiferPhaseRetrieval *call, GError **error);
  ConiferProjector *(*projector_new) (ConiferDevice *self, const ConiferProjectorInfo *info, GError **error);

  /* The rest are NULL on a device that works as it is called. */
  gboolean (*enter) (ConiferDevice *self, GError **error);
  /* NULL where copies between cards must go through the host. */
  gboolean (*connect) (ConiferDevice *self, ConiferDevice *other);
  /* A copy between this device and the host that any thread may make, and that returns when it is done. */
  gboolean (*copy_now) (ConiferDevice *self, const ConiferCopy *copy, GError **error);
  gboolean (*mark) (ConiferDevice *self, ConiferDeviceQueue queue, ConiferFence *fence, GError **error);
  gboolean (*hold) (ConiferDevice *self, ConiferDeviceQueue queue, ConiferFence until, GError **error);
  gboolean (*wait) (ConiferDevice *self, ConiferFence fence, GError **error);
  gboolean (*finish) (ConiferDevice *self, GError **error);
  void (*trim) (ConiferDevice *self);
  gboolean (*join) (ConiferDevice *self, void *stream, gboolean leads, GError **error);
} ConiferBackEnd;

struct ConiferDevice {
  const ConiferBackEnd *back_end;
  void *state; /* the back end's */
  ConiferDeviceInfo info;

  /* For the module, which has its own copy of the library and so must not call it with a device. */
  void *(*allocate) (ConiferDevice *self, size_t bytes, GError **error);
  void (*release) (ConiferDevice *self, void *memory);
  gboolean (*reserve) (ConiferDevice *self, size_t bytes, GError **error);
  void (*unreserve) (ConiferDevice *self, size_t bytes);

  gboolean checked, is_guest;
  pthread_mutex_t lock; /* over the rest */
  GTree *allocations;   /* address -> size */
  size_t cap_bytes, used_bytes, peak_bytes;
};

extern const ConiferBackEnd conifer_cpu_back_end;

/* What a module's one export returns. */
typedef struct {
  const char *version; /* CONIFER_VERSION */
  size_t layout;       /* CONIFER_MODULE_LAYOUT */
  const ConiferBackEnd *back_end;
  const ConiferInterop *interop; /* may be NULL */
  /* Appends the usable cards. Where there is none, or one is unusable, the error says why in plain words. */
  gboolean (*list) (GArray *infos, GError **error);
  /* Apart from the list, because asking wakes the card. */
  size_t (*free_bytes) (int ordinal);
  /* The calling thread's current card, which entering a device changes. Both may be NULL. */
  int (*get_current) (void);
  void (*set_current) (int ordinal);
} ConiferModule;

/* Tells a module of another build of the same version. */
#define CONIFER_MODULE_LAYOUT                                                                                \
  (sizeof (ConiferBackEnd) + (sizeof (ConiferStepCall) << 10) + (sizeof (ConiferDeviceInfo) << 24))
