#pragma once

#include "device/device-list.h"

size_t conifer_host_total_bytes (void);

/* The CPU as a device, with the memory that is free now. */
ConiferDeviceInfo conifer_host_describe (void);

/* What follows "NAME   : " in a file of such lines, as under /proc; or NULL. */
char *conifer_host_read_field (const char *path, const char *name);
