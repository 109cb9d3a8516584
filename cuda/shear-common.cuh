/* What the shear-warp kernels share. */
#pragma once

#include <cuda_fp16.h>

#include "shear-kernels.h"

constexpr int WARP_LANES = 32;
constexpr unsigned ALL_LANES = 0xffffffff;

/* Adding this rounds a float to a whole number, which is then in its low bits. */
constexpr float ROUNDER = 12582912.0f;

static inline __host__ __device__ int divide_up (int count, int size) {
  return (count + size - 1) / size;
}

template <typename To, typename From> static __device__ __forceinline__ To same_bits (const From &value) {
  To result;
  memcpy (&result, &value, sizeof result);
  return result;
}

static __device__ __forceinline__ ConiferPair load_pair (const ConiferPair *pair) {
  const uint4 parts[2] = { __ldg ((const uint4 *) pair), __ldg ((const uint4 *) pair + 1) };
  return same_bits<ConiferPair> (parts);
}

/* stored = value x scale */
static __device__ __forceinline__ float source_scale (const ConiferSourcePlanes &planes) {
  if (!planes.halves)
    return 1;
  int exponent = planes.peak_exponent - (__float_as_int (*planes.peak) >> 23) + 127;
  return __int_as_float ((min (max (exponent, -120), 120) + 127) << 23);
}

/* The whole warp calls it. Magnitudes order as their bits do. */
static __device__ __forceinline__ void raise_peak (float *peak, float magnitude) {
  for (int step = 1; step < WARP_LANES; step *= 2)
    magnitude = fmaxf (magnitude, __shfl_xor_sync (ALL_LANES, magnitude, step));
  if (threadIdx.x % WARP_LANES == 0 && magnitude > *(volatile float *) peak)
    atomicMax ((int *) peak, __float_as_int (magnitude));
}

/* Stores the eight values `stride` apart as one chunk of halves. */
static __device__ __forceinline__ void store_chunk (const ConiferSourcePlanes &planes, int chunk, int row,
                                                    int plane, const float *values, int stride, float scale) {
  auto two = [&] (int first, int second) {
    return same_bits<unsigned> (
        __floats2half2_rn (values[first * stride] * scale, values[second * stride] * scale));
  };
  ((uint4 *) planes.data)[((size_t) plane * planes.chunks + chunk) * planes.rows + row] = {
    two (0, 1), two (5, 4), two (2, 3), two (7, 6)
  };
}

static __device__ __forceinline__ float *float_row (const ConiferSourcePlanes &planes, int row, int plane) {
  return (float *) planes.data + ((size_t) plane * planes.rows + row) * planes.chunks * CONIFER_CHUNK;
}

template <typename Element, typename Values>
static __device__ __forceinline__ void blend_line (Element *element, ptrdiff_t stride, int first, int end,
                                                   float keep, float gain, Values value) {
  constexpr int AT_ONCE = 8; /* loads in flight */
  int k = first;
#pragma unroll 1
  for (; keep != 0 && k + AT_ONCE <= end; k += AT_ONCE) {
    float kept[AT_ONCE];
    const Element *next = element;
#pragma unroll
    for (int j = 0; j < AT_ONCE; j++, next += stride)
      kept[j] = *next;
#pragma unroll
    for (int j = 0; j < AT_ONCE; j++, element += stride)
      *element = keep * kept[j] + gain * value (k + j);
  }
#pragma unroll 1
  for (; keep != 0 && k < end; k++, element += stride)
    *element = keep * (float) *element + gain * value (k);
#pragma unroll 4
  for (; k < end; k++, element += stride)
    *element = gain * value (k);
}

/* element = keep x element + value (k), for k from first to end, `stride` apart from `offset`. With keep 0
 * the elements are not read. */
template <typename Values>
static __device__ __forceinline__ void update_line (const ConiferStack &stack, ptrdiff_t offset,
                                                    ptrdiff_t stride, int first, int end, float keep,
                                                    Values value) {
  offset += first * stride;
  if (stack.element == CONIFER_ELEMENT_HALF) {
    blend_line ((__half *) stack.data + offset, stride, first, end, keep, 1 / stack.unit, value);
  } else if (keep != 1) {
    blend_line ((float *) stack.data + offset, stride, first, end, keep, 1, value);
  } else { /* no other thread adds here, so this repeats exactly, and it does not wait for a load */
    float *element = (float *) stack.data + offset;
#pragma unroll 4
    for (int k = first; k < end; k++, element += stride)
      asm volatile("red.global.add.f32 [%0], %1;" ::"l"(__cvta_generic_to_global (element)), "f"(value (k)));
  }
}
