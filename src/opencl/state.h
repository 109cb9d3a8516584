/* Everything that one logical device owns, and the parts of the device table that work on it. */
#pragma once

#include "device/back-end.h"
#include "opencl/buffers.h"
#include "opencl/calls.h"

/* A fence older than this many marks stands for a later one on its queue, which is only more careful. */
enum { CONIFER_CL_FENCE_RING = 32 };

typedef struct {
  cl_command_queue commands;
  cl_event events[CONIFER_CL_FENCE_RING];
  guint64 marks;
} ConiferClQueue;

/* A kernel's parameters that are too many for its arguments. Small, and not counted against the cap. */
typedef struct {
  void *data;
  size_t bytes;
  void *on_host; /* which the driver may read until `uploaded` */
  cl_event uploaded;
} ConiferClTable;

/* Complex floats, and as much room again for their Fourier transform to work in. */
typedef struct {
  void *values, *spare;
  size_t bytes;
} ConiferClSignals;

typedef struct {
  ConiferDevice *device;
  ConiferClCard *card;
  pthread_mutex_t lock; /* over the queues' events */
  ConiferClQueue queues[CONIFER_N_QUEUES];
  GError *error; /* see launch.h */
  void *totals;
  ConiferClTable step_table, response, views;
  ConiferClSignals rows;
} ConiferClState;

extern const ConiferBackEnd conifer_cl_back_end;

gboolean conifer_cl_copy (ConiferDevice *device, ConiferDeviceQueue queue, const ConiferCopy *copy,
                          GError **error);
gboolean conifer_cl_copy_now (ConiferDevice *device, const ConiferCopy *copy, GError **error);
gboolean conifer_cl_step (ConiferDevice *device, const ConiferStepCall *call, ConiferTotals *totals,
                          GError **error);
gboolean conifer_cl_sample (ConiferDevice *device, const ConiferSampleCall *call, GError **error);
gboolean conifer_cl_correct (ConiferDevice *device, const ConiferCorrection *call, GError **error);
gboolean conifer_cl_filter (ConiferDevice *device, const ConiferFilterCall *call, GError **error);
gboolean conifer_cl_retrieve_phase (ConiferDevice *device, const ConiferPhaseRetrieval *call, GError **error);
void conifer_cl_signals_clear (ConiferClState *state, ConiferClSignals *signals);
ConiferProjector *conifer_cl_shear_new (ConiferClState *state, const ConiferProjectorInfo *info,
                                        GError **error);
ConiferProjector *conifer_cl_ray_new (ConiferClState *state, const ConiferProjectorInfo *info,
                                      GError **error);
