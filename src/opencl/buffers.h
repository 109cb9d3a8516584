/* OpenCL's buffers have no addresses, but the engine cuts blocks by pointer arithmetic. So each buffer is
 * given a range of addresses at which no memory can lie. Any thread. */
#pragma once

#include "opencl/card.h"

void *conifer_cl_buffer_new (ConiferClCard *card, size_t bytes, GError **error);
/* Work that is queued keeps it alive. Takes NULL. */
void conifer_cl_buffer_free (void *address);

/* Of any address within a buffer. NULL gives NULL. */
cl_mem conifer_cl_buffer_of (const void *address);
size_t conifer_cl_offset_of (const void *address);

/* Real memory on the host, which the card copies quickly where it can be pinned. */
void *conifer_cl_pinned_new (ConiferClCard *card, size_t bytes, GError **error);
void conifer_cl_pinned_free (void *memory);
