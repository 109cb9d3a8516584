/* The modules that drive cards. Each is loaded when it is first asked for. Any thread. */
#pragma once

#include "device/back-end.h"

typedef struct {
  const ConiferModule *module; /* NULL where it has no card */
  GArray *cards;
  char *problem; /* why it has none, or why some are missing; else NULL */
} ConiferDriver;

const ConiferDriver *conifer_driver_get_cuda (void);
const ConiferDriver *conifer_driver_get_opencl (void);

static inline const ConiferDriver *conifer_driver_of (const ConiferDeviceInfo *card) {
  return card->is_opencl ? conifer_driver_get_opencl () : conifer_driver_get_cuda ();
}
