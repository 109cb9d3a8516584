/* Compiled while configuring, to learn whether nvcc works here. It uses what the kernels need of a toolkit.
 */
#include <algorithm>
#include <cmath>
#include <cuda_fp16.h>
#include <cufft.h>

__global__ void probe (const __grid_constant__ float value, __half *result) {
  *result = __float2half (sqrtf (value));
}
