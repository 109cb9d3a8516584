/* Whole numbers rounded up, for a count of 0 or more and a size above 0. Macros, so that they serve any
 * integer type, in C and in CUDA; the size is evaluated more than once. */
#pragma once

#define CONIFER_DIVIDE_UP(count, size) (((count) + (size) -1) / (size))
#define CONIFER_ROUND_UP(count, size) (CONIFER_DIVIDE_UP (count, size) * (size))
