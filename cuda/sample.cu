#include "launch.h"
#include "storage.cuh"

#include <algorithm>

namespace {

constexpr int THREADS = 256, COLUMNS = 4; /* a thread's, whose loads are in flight together */
constexpr size_t MOST_THREAD_BLOCKS = 16384;

template <typename Element>
__global__ void __launch_bounds__ (THREADS) sample_kernel (const __grid_constant__ ConiferSampleCall call) {
  const ConiferBlock &input = call.input, &output = call.output;
  const float unit = sizeof (Element) == 2 ? input.unit : 1;
  const unsigned n_lines = (unsigned) output.rows * output.planes;
  const int apart = blockDim.x * call.factor[0];
  for (unsigned line = blockIdx.x * blockDim.y + threadIdx.y; line < n_lines;
       line += gridDim.x * blockDim.y) {
    int row = line % output.rows, plane = line / output.rows;
    int y = call.first[1] + row * call.factor[1], z = call.first[2] + plane * call.factor[2];
    int rows = min (call.factor[1], call.end[1] - y), planes = min (call.factor[2], call.end[2] - z);
    for (int column = threadIdx.x; column < output.width; column += COLUMNS * blockDim.x) {
      int x = call.first[0] + column * call.factor[0], left = call.end[0] - x;
      float sums[COLUMNS] = {};
      for (int k = 0; k < planes; k++)
        for (int j = 0; j < rows; j++) {
          const Element *from = (const Element *) input.data + conifer_block_offset (&input, x, y + j, z + k);
#pragma unroll 1
          for (int i = 0; i < call.factor[0]; i++) {
            Element loaded[COLUMNS] = {};
#pragma unroll
            for (int c = 0; c < COLUMNS; c++)
              if (c * apart + i < left)
                loaded[c] = from[c * apart + i];
#pragma unroll
            for (int c = 0; c < COLUMNS; c++)
              sums[c] += (float) loaded[c] * unit;
          }
        }
      const size_t offset = conifer_block_offset (&output, column, row, plane);
#pragma unroll
      for (int c = 0; c < COLUMNS; c++)
        if (c * apart < left)
          store_element (output, offset + c * blockDim.x,
                         sums[c] / ((float) min (call.factor[0], left - c * apart) * rows * planes),
                         output.unit);
    }
  }
}

} // namespace

cudaError_t conifer_launch_sample (const ConiferSampleCall *call, cudaStream_t stream) {
  unsigned across = 1;
  while (across < THREADS && (int) across * COLUMNS < call->output.width)
    across *= 2;
  dim3 threads (across, THREADS / across);
  size_t n_lines = (size_t) call->output.rows * call->output.planes;
  unsigned grid = (unsigned) std::min (MOST_THREAD_BLOCKS, (n_lines + threads.y - 1) / threads.y);
  auto kernel = call->input.element == CONIFER_ELEMENT_HALF ? sample_kernel<__half> : sample_kernel<float>;
  kernel<<<grid, threads, 0, stream>>> (*call);
  return cudaGetLastError ();
}
