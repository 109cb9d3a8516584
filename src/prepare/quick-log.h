/* A logarithm that vectorises, as the C library's does not. */
#pragma once

#include "base/portable.h"

#include <stdint.h>

/* Within three units in the last place, for positive numbers that are normal and finite. */
CONIFER_PORTABLE float conifer_quick_log (float value) {
  union {
    float number;
    uint32_t bits;
  } mantissa = { value };
  uint32_t biased = (mantissa.bits + 0x004afb0dU) >> 23; /* leaves it between the roots of 1/2 and of 2 */
  mantissa.bits -= (biased - 127) << 23;
  float s = (mantissa.number - 1) / (mantissa.number + 1), s2 = s * s;
  return (float) ((int32_t) biased - 127) * 0.69314718f
         + s * (2 + s2 * (2 / 3.0f + s2 * (2 / 5.0f + s2 * (2 / 7.0f + s2 * (2 / 9.0f)))));
}
