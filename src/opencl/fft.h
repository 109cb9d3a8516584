/* Fourier transforms, by VkFFT. Any thread. */
#pragma once

#include "opencl/card.h"

typedef struct {
  int columns, rows, count;
} ConiferClTransform;

/* Queues the forward transforms, in place, of dense images of complex floats. `spare` is as large as they
 * are.
 */
gboolean conifer_cl_fft (ConiferClCard *card, cl_command_queue queue, ConiferClTransform shape, cl_mem values,
                         cl_mem spare, GError **error);
