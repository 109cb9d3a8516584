/* One OpenCL device, with what its logical devices share for the life of the process: the context, so that
 * they can copy between them, and whatever has been compiled. Any thread. */
#pragma once

#include "device/device-list.h"

#include <CL/cl.h>
#include <pthread.h>

typedef struct {
  ConiferDeviceInfo info;
  cl_platform_id platform;
  cl_device_id id;
  cl_device_type type;
  cl_uint vendor;
  gboolean shares_host_memory;

  pthread_mutex_t lock; /* over the rest, and over a kernel from its first argument until it is queued */
  cl_context context;
  cl_command_queue errands; /* for work that its caller waits for */
  GHashTable *programs, *kernels;
  GQueue transforms;
} ConiferClCard;

/* Of those that the module has listed. */
ConiferClCard *conifer_cl_card_get (int ordinal);

/* Makes the context, the first time. */
gboolean conifer_cl_card_wake (ConiferClCard *self, GError **error);

/* The caller holds the lock for these two. `name` is for the error. */
cl_program conifer_cl_card_compile (ConiferClCard *self, const char *name, const char *source,
                                    const char *options, GError **error);
/* From kernels/FILE, compiled on first use. The card keeps it. */
cl_kernel conifer_cl_card_find_kernel (ConiferClCard *self, const char *file, const char *options,
                                       const char *name, GError **error);

/* TRUE on success; else sets an error that names what was being done. */
gboolean conifer_cl_check (cl_int status, const char *action, GError **error);
