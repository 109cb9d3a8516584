/* The shear in float on the CUDA cores: for cards without the tensor kernel, for precision=float, and for
 * volumes of a few slices. A lane resamples source rows onto its columns and marches down them, sharing each
 * among the target rows that it overlaps. A block's warps take neighbouring planes, which read nearly the
 * same elements. */
#include "shear-common.cuh"

namespace {

constexpr int WARPS = 8, TAPS = 3, COLUMNS = 4, ROWS = 16;

struct RowReader {
  const float *taps[COLUMNS];
  float weights[COLUMNS][TAPS], loaded[COLUMNS][TAPS];

  /* Columns outside the source get no weight, so their taps may read anywhere. */
  __device__ RowReader (const float *row, float edge, float scale, int width) {
    const float last_start = (float) (divide_up (width, CONIFER_CHUNK) * CONIFER_CHUNK - TAPS);
#pragma unroll
    for (int c = 0; c < COLUMNS; c++) {
      float low = edge + scale * (c * WARP_LANES), start = conifer_clamp (floorf (low), 0, last_start);
      taps[c] = row + (int) start;
      low -= start;
#pragma unroll
      for (int k = 0; k < TAPS; k++)
        weights[c][k] = __saturatef (low + scale - k) - __saturatef (low - k);
    }
  }

  __device__ void load (int offset) {
#pragma unroll
    for (int c = 0; c < COLUMNS; c++)
#pragma unroll
      for (int k = 0; k < TAPS; k++)
        loaded[c][k] = __ldg (taps[c] + offset + k);
  }

  __device__ void resample (float (&values)[COLUMNS]) const {
#pragma unroll
    for (int c = 0; c < COLUMNS; c++)
      values[c] = weights[c][0] * loaded[c][0] + weights[c][1] * loaded[c][1] + weights[c][2] * loaded[c][2];
  }
};

__device__ __forceinline__ void add_source (float (&sums)[ROWS][COLUMNS], const ConiferShearLaunch &launch,
                                            int source, const ConiferPair &pair, int left, int top) {
  /* Source element k runs from k to k + 1. */
  const float scale = pair.scale, height = (float) pair.source_size[1];
  const float edge_u = fmaf (scale, left - 0.5f, pair.at[0]) + 0.5f,
              edge_w = fmaf (scale, top - 0.5f, pair.at[1]) + 0.5f;
  if (edge_u >= pair.source_size[0] || edge_u + scale * (COLUMNS * WARP_LANES) <= 0 || edge_w >= height
      || edge_w + scale * ROWS <= 0)
    return;

  const float first_row = fmaxf (floorf (edge_w), 0), origin = edge_w - first_row, limit = height - first_row;
  const int pitch = launch.source.chunks * CONIFER_CHUNK, last_offset = ((int) limit - 1) * pitch;
  RowReader reader (float_row (launch.source, (int) first_row, source),
                    fmaf (scale, threadIdx.x % WARP_LANES, edge_u), scale, pair.source_size[0]);
  const float gain = __uint_as_float (pair.gain);
  float values[COLUMNS], done = fmaxf (origin, 0), row_end = 1;
  int offset = 0;
  /* It loads one row early, to hide the latency. */
  auto next_row = [&] {
    reader.resample (values);
    offset = min (offset + pitch, last_offset);
    reader.load (offset);
  };
  auto add_until = [&] (int row, float until) {
    float share = (until - done) * gain;
#pragma unroll
    for (int c = 0; c < COLUMNS; c++)
      sums[row][c] = fmaf (share, values[c], sums[row][c]);
    done = until;
  };
  reader.load (0);
  next_row ();
#pragma unroll
  for (int row = 0; row < ROWS; row++) {
    const float end = conifer_clamp (fmaf (scale, row + 1, origin), 0, limit);
#pragma unroll 1
    for (; end > row_end; row_end += 1) {
      add_until (row, row_end);
      next_row ();
    }
    add_until (row, end);
  }
}

/* Reads this warp's share of the rows that the block will want from a source, an element a sector, so that
 * they reach the cache a source ahead. The result means nothing, but using it keeps the loads. */
struct Prefetch {
  static constexpr int SHARE = (ROWS * 3 / 2 + WARPS - 1) / WARPS;
  float values[SHARE] = {};

  __device__ void start (const ConiferShearLaunch &launch, int source, const ConiferPair &pair, int left,
                         int top) {
    const int sector = threadIdx.x % WARP_LANES, first_row = threadIdx.x / WARP_LANES;
    const int u = __float2int_rd (fmaf (pair.scale, left, pair.at[0])) + sector * CONIFER_CHUNK;
    const int w = __float2int_rd (fmaf (pair.scale, top - 0.5f, pair.at[1]) + 0.5f) + first_row;
    const bool wanted = (unsigned) u < pair.source_size[0]
                        && sector * CONIFER_CHUNK < pair.scale * COLUMNS * WARP_LANES + CONIFER_CHUNK;
#pragma unroll
    for (int k = 0; k < SHARE; k++)
      if (wanted && (unsigned) (w + k * WARPS) < pair.source_size[1]
          && first_row + k * WARPS < pair.scale * ROWS + 2)
        values[k] = __ldg (float_row (launch.source, w + k * WARPS, source) + u);
  }

  __device__ float finish () const {
    float sum = 0;
#pragma unroll
    for (int k = 0; k < SHARE; k++)
      sum += values[k];
    return 0 * sum;
  }
};

__global__ __launch_bounds__ (WARPS *WARP_LANES,
                              2) void shear_float (const __grid_constant__ ConiferShearLaunch launch) {
  const int slot = blockIdx.x * WARPS + threadIdx.x / WARP_LANES;
  const int left = blockIdx.y * COLUMNS * WARP_LANES, top = blockIdx.z * ROWS;
  const ConiferTarget target = launch.targets[slot];
  const int first_u = left - target.first[0], first_w = top - target.first[1];
  const bool wanted = first_u < target.size[0] && first_u + COLUMNS * WARP_LANES > 0
                      && first_w < target.size[1] && first_w + ROWS > 0;

  float sums[ROWS][COLUMNS] = {};
  const ConiferPair *pairs = launch.pairs + slot;
  const int last = launch.source.planes - 1;
  ConiferPair pair = load_pair (pairs), next = load_pair (pairs + min (1, last) * launch.n_targets);
  for (int source = 0; source <= last; source++) {
    if (source % 2 == 0)
      __syncthreads (); /* so that the warps find each other's rows in the cache */
    const ConiferPair after_next = load_pair (pairs + min (source + 2, last) * launch.n_targets);
    Prefetch prefetch;
    prefetch.start (launch, min (source + 1, last), next, left, top);
    if (wanted && pair.scale != 0)
      add_source (sums, launch, source, pair, left, top);
    sums[0][0] += prefetch.finish ();
    pair = next;
    next = after_next;
  }

  __shared__ float column[ROWS][WARPS * WARP_LANES]; /* registers cannot be indexed by a loop's counter */
#pragma unroll
  for (int c = 0; c < COLUMNS; c++) {
#pragma unroll
    for (int row = 0; row < ROWS; row++)
      column[row][threadIdx.x] = sums[row][c] * launch.gain;
    const int u = first_u + c * WARP_LANES + threadIdx.x % WARP_LANES;
    if (u >= 0 && u < target.size[0])
      update_line (launch.target, conifer_stack_offset (&launch.target, u, first_w, target.plane),
                   launch.target.stride[1], max (-first_w, 0), min (ROWS, target.size[1] - first_w),
                   launch.keep, [&] (int row) { return column[row][threadIdx.x]; });
  }
}

} // namespace

void conifer_launch_shear_float (const ConiferShearLaunch *launch, cudaStream_t stream) {
  dim3 grid (launch->n_targets / WARPS, divide_up (launch->extent[0], COLUMNS * WARP_LANES),
             divide_up (launch->extent[1], ROWS));
  shear_float<<<grid, WARPS * WARP_LANES, 0, stream>>> (*launch);
}
