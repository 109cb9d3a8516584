/* Making and measuring convolution kernels. Pure functions; any thread. */
#pragma once

#include "engine/convolution/convolution.h"

/* Of one plane, with a sum of 1 and this standard deviation along the columns and the rows. */
ConiferKernel *conifer_kernel_new_gaussian (double deviation_pixels);

/* Without the outer layers that add next to nothing. */
ConiferKernel *conifer_kernel_new_trimmed (const ConiferKernel *kernel);

ConiferMoments conifer_kernel_moments (const ConiferKernel *kernel);
/* The sum of its taps' magnitudes. */
double conifer_kernel_magnitude (const ConiferKernel *kernel);

/* For each of length / 2 + 1 frequencies along a row, a bound on the squared gain at any frequency across. */
double *conifer_kernel_row_spectrum_new (const ConiferKernel *kernel, int length);
