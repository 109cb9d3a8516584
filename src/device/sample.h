/* Reading out part of a block, reduced: previews, slices, and floats from halves. For every device. */
#pragma once

#include "device/block.h"

/* Output element i, along each axis, is the mean of the input's from first + i x factor on, as many of them
 * as lie before `end`. Axes are columns, rows and planes, counted within the input block. */
typedef struct {
  ConiferBlock input, output;
  int first[3], end[3], factor[3];
} ConiferSampleCall;

CONIFER_PORTABLE int conifer_sample_count (int elements, int factor) {
  return (elements + factor - 1) / factor;
}
