#include "launch.h"
#include "storage.cuh"

#include <algorithm>

namespace {

constexpr int THREADS = 256;
constexpr size_t MOST_THREAD_BLOCKS = 65536;

__global__ void __launch_bounds__ (THREADS) sample_kernel (const __grid_constant__ ConiferSampleCall call) {
  const ConiferBlock &output = call.output;
  unsigned n_lines = (unsigned) output.rows * output.planes;
  for (unsigned line = blockIdx.x * blockDim.y + threadIdx.y; line < n_lines;
       line += gridDim.x * blockDim.y) {
    int row = line % output.rows, plane = line / output.rows;
    int y = call.first[1] + row * call.factor[1], z = call.first[2] + plane * call.factor[2];
    int rows = min (call.factor[1], call.end[1] - y), planes = min (call.factor[2], call.end[2] - z);
    for (int column = threadIdx.x; column < output.width; column += blockDim.x) {
      int x = call.first[0] + column * call.factor[0], columns = min (call.factor[0], call.end[0] - x);
      float sum = 0;
      for (int k = 0; k < planes; k++)
        for (int j = 0; j < rows; j++)
          for (int i = 0; i < columns; i++)
            sum += load_element (call.input, conifer_block_offset (&call.input, x + i, y + j, z + k));
      store_element (output, conifer_block_offset (&output, column, row, plane),
                     sum / ((float) columns * rows * planes), output.unit);
    }
  }
}

} // namespace

cudaError_t conifer_launch_sample (const ConiferSampleCall *call, cudaStream_t stream) {
  unsigned across = 1;
  while (across < THREADS && (int) across < call->output.width)
    across *= 2;
  dim3 threads (across, THREADS / across);
  size_t n_lines = (size_t) call->output.rows * call->output.planes;
  unsigned grid = (unsigned) std::min (MOST_THREAD_BLOCKS, (n_lines + threads.y - 1) / threads.y);
  sample_kernel<<<grid, threads, 0, stream>>> (*call);
  return cudaGetLastError ();
}
