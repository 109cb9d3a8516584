#include "correct.h"

#include <algorithm>

namespace {

constexpr int THREADS = 128, MOST_BLOCKS = 65535;

/* A thread for each column; rows and planes beyond the grid's limits are looped over. */
dim3 grid_for (int columns, int rows, int planes) {
  return dim3 ((columns + THREADS - 1) / THREADS, std::min ((rows + 3) / 4, MOST_BLOCKS),
               std::min (planes, MOST_BLOCKS));
}

template <typename Visit> __device__ void for_each_pixel (int columns, int rows, int planes, Visit visit) {
  int column = blockIdx.x * THREADS + threadIdx.x;
  if (column >= columns)
    return;
  for (int plane = blockIdx.z; plane < planes; plane += gridDim.z)
    for (int row = blockIdx.y; row < rows; row += gridDim.y)
      visit (column, row, plane);
}

__global__ void normalise (const __grid_constant__ ConiferCorrection call) {
  for_each_pixel (call.stored_columns, call.stored_rows, call.output.planes,
                  [&] (int column, int row, int plane) {
                    conifer_correction_normalise (&call, plane, (size_t) row * call.stored_columns + column);
                  });
}

__global__ void finish (const __grid_constant__ ConiferCorrection call) {
  for_each_pixel (call.output.width, call.output.rows, call.output.planes,
                  [&] (int column, int row, int plane) {
                    if (unsigned int repaired = conifer_correction_finish (&call, column, row, plane))
                      atomicAdd (call.repaired + (size_t) plane * call.output.rows + row, repaired);
                  });
}

__global__ void load_phase (const __grid_constant__ ConiferPhaseRetrieval call, float *images) {
  for_each_pixel (call.padded_columns, call.padded_rows, call.output.planes,
                  [&] (int column, int row, int plane) {
                    images[((size_t) plane * call.padded_rows + row) * call.padded_columns + column] =
                        conifer_phase_load (&call, column, row, plane);
                  });
}

__global__ void filter_phase (const __grid_constant__ ConiferPhaseRetrieval call, float2 *spectra) {
  int width = call.padded_columns / 2 + 1;
  for_each_pixel (width, call.padded_rows, call.output.planes, [&] (int column, int row, int plane) {
    float2 &value = spectra[((size_t) plane * call.padded_rows + row) * width + column];
    float gain = conifer_phase_gain (&call, column, row);
    value = make_float2 (gain * value.x, gain * value.y);
  });
}

__global__ void store_phase (const __grid_constant__ ConiferPhaseRetrieval call, const float *images) {
  for_each_pixel (call.output.width, call.output.rows, call.output.planes,
                  [&] (int column, int row, int plane) {
                    const float *padded = images + plane * conifer_phase_padded_pixels (&call);
                    conifer_phase_store (&call, padded[conifer_phase_padded_offset (&call, column, row)],
                                         column, row, plane);
                  });
}

dim3 grid_of (const ConiferBlock &block) {
  return grid_for (block.width, block.rows, block.planes);
}

} // namespace

cudaError_t conifer_cuda_launch_correction (const ConiferCorrection *call, cudaStream_t stream) {
  dim3 stored = grid_for (call->stored_columns, call->stored_rows, call->output.planes);
  normalise<<<stored, THREADS, 0, stream>>> (*call);
  finish<<<grid_of (call->output), THREADS, 0, stream>>> (*call);
  return cudaGetLastError ();
}

cudaError_t conifer_cuda_launch_phase_load (const ConiferPhaseRetrieval *call, float *images,
                                            cudaStream_t stream) {
  dim3 padded = grid_for (call->padded_columns, call->padded_rows, call->output.planes);
  load_phase<<<padded, THREADS, 0, stream>>> (*call, images);
  return cudaGetLastError ();
}

cudaError_t conifer_cuda_launch_phase_filter (const ConiferPhaseRetrieval *call, float2 *spectra,
                                              cudaStream_t stream) {
  dim3 frequencies = grid_for (call->padded_columns / 2 + 1, call->padded_rows, call->output.planes);
  filter_phase<<<frequencies, THREADS, 0, stream>>> (*call, spectra);
  return cudaGetLastError ();
}

cudaError_t conifer_cuda_launch_phase_store (const ConiferPhaseRetrieval *call, const float *images,
                                             cudaStream_t stream) {
  store_phase<<<grid_of (call->output), THREADS, 0, stream>>> (*call, images);
  return cudaGetLastError ();
}
