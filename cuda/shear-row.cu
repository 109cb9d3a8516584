/* The shear in float onto sheets of a few rows, as in the projection of one slice. With no march down the
 * rows to share a lane's taps, a warp first blends the source's rows into one line in shared memory, and then
 * resamples that.
 */
#include "shear-common.cuh"

namespace {

constexpr int WARPS = 8, TAPS = 3, COLUMNS = 16, TILE_WIDTH = COLUMNS * WARP_LANES;
/* A line is moved four elements to a lane at a time, and holds a tile's shadow at the largest scale. */
constexpr int ROUND = 4 * WARP_LANES, ROUNDS = 6;
static_assert (TILE_WIDTH * (CONIFER_SHEET_MAX_SCALE + 0.05) + 4 + TAPS <= ROUNDS * ROUND);

/* How a tile reads one source. Source element k runs from k to k + 1. */
struct __align__ (16) Reading {
  float scale, edge;  /* of the tile, along the line */
  int first, end;     /* the source's columns that the line starts at, and that it has nothing from */
  float shares[TAPS]; /* of the source's rows */
  int first_row;
};

__device__ Reading plan_reading (const ConiferPair &pair, int left, int row) {
  const float scale = pair.scale, edge_u = fmaf (scale, left - 0.5f, pair.at[0]) + 0.5f,
              edge_w = fmaf (scale, row - 0.5f, pair.at[1]) + 0.5f;
  const int first = __float2int_rd (edge_u) & -4;
  Reading reading = { scale, edge_u - first, first,
                      min (__float2int_ru (fmaf (scale, TILE_WIDTH, edge_u)), (int) pair.source_size[0]) };
  reading.first_row = __float2int_rd (edge_w);
#pragma unroll
  for (int k = 0; k < TAPS; k++) {
    const float low = edge_w - (reading.first_row + k);
    if ((unsigned) (reading.first_row + k) < pair.source_size[1] && max (first, 0) < reading.end)
      reading.shares[k] = (__saturatef (low + scale) - __saturatef (low)) * __uint_as_float (pair.gain);
  }
  return reading;
}

/* Beyond the source the line has zeros. */
__device__ __forceinline__ void blend_rows (float4 *line, const float *source, int pitch,
                                            const Reading &reading) {
  const int lane = threadIdx.x % WARP_LANES, column = reading.first + 4 * lane;
  float4 blend[ROUNDS] = {};
#pragma unroll
  for (int row = 0; row < TAPS; row++) {
    const float share = reading.shares[row], *from = source + ((reading.first_row + row) * pitch + column);
    if (share == 0)
      continue;
    float4 fours[ROUNDS] = {};
#pragma unroll
    for (int k = 0; k < ROUNDS; k++)
      if ((unsigned) (column + k * ROUND) < reading.end)
        fours[k] = __ldg ((const float4 *) (from + k * ROUND));
#pragma unroll
    for (int k = 0; k < ROUNDS; k++)
      blend[k] = { fmaf (share, fours[k].x, blend[k].x), fmaf (share, fours[k].y, blend[k].y),
                   fmaf (share, fours[k].z, blend[k].z), fmaf (share, fours[k].w, blend[k].w) };
  }
  __syncwarp ();
#pragma unroll
  for (int k = 0; k < ROUNDS; k++)
    if (k * ROUND < fmaf (reading.scale, TILE_WIDTH, 4 + TAPS))
      line[k * WARP_LANES + lane] = blend[k];
  __syncwarp ();
}

__device__ __forceinline__ void add_line (float (&sums)[COLUMNS], const float *line, const Reading &reading) {
  const float scale = reading.scale, own_edge = fmaf (scale, threadIdx.x % WARP_LANES, reading.edge);
#pragma unroll
  for (int c = 0; c < COLUMNS; c++) {
    const float low = fmaf (scale, c * WARP_LANES, own_edge), whole = __fadd_rd (low, ROUNDER);
    const float *taps = line + (__float_as_uint (whole) & 0xffff);
    const float room = whole - (ROUNDER - 1) - low, near = fminf (room, scale),
                far = __saturatef (scale - 1 - room);
    sums[c] = fmaf (scale - near - far, taps[1], fmaf (near, taps[0], sums[c]));
    if (far > 0)
      sums[c] = fmaf (far, taps[2], sums[c]);
  }
}

__global__ __launch_bounds__ (WARPS *WARP_LANES,
                              3) void shear_row (const __grid_constant__ ConiferShearLaunch launch) {
  __shared__ float4 lines[WARPS][ROUNDS * WARP_LANES];
  __shared__ Reading readings[WARPS][WARP_LANES];
  const int warp = threadIdx.x / WARP_LANES, lane = threadIdx.x % WARP_LANES,
            slot = blockIdx.x * WARPS + warp;
  const ConiferTarget target = launch.targets[slot];
  const int left = blockIdx.y * TILE_WIDTH, first_u = left - target.first[0],
            w = blockIdx.z - target.first[1];
  if (first_u >= target.size[0] || first_u + TILE_WIDTH <= 0 || w < 0 || w >= target.size[1])
    return;

  float sums[COLUMNS] = {};
  for (int first = 0; first < launch.source.planes; first += WARP_LANES) {
    Reading own = {};
    if (first + lane < launch.source.planes)
      own = plan_reading (load_pair (launch.pairs + (first + lane) * launch.n_targets + slot), left,
                          blockIdx.z);
    __syncwarp ();
    readings[warp][lane] = own;
    __syncwarp ();
    for (unsigned met = __ballot_sync (ALL_LANES, own.shares[0] + own.shares[1] + own.shares[2] != 0);
         met != 0; met &= met - 1) {
      const int index = __ffs (met) - 1;
      const Reading reading = readings[warp][index];
      blend_rows (lines[warp], float_row (launch.source, 0, first + index),
                  launch.source.chunks * CONIFER_CHUNK, reading);
      add_line (sums, (const float *) lines[warp], reading);
    }
  }

  float *line = (float *) lines[warp] + lane; /* registers cannot be indexed by a loop's counter */
  __syncwarp ();
#pragma unroll
  for (int c = 0; c < COLUMNS; c++)
    line[c * WARP_LANES] = sums[c] * launch.gain;
  const int u = first_u + lane;
  update_line (launch.target, conifer_stack_offset (&launch.target, u, w, target.plane),
               launch.target.stride[0] * WARP_LANES, divide_up (max (-u, 0), WARP_LANES),
               min (divide_up (max (target.size[0] - u, 0), WARP_LANES), COLUMNS), launch.keep,
               [&] (int c) { return line[c * WARP_LANES]; });
}

} // namespace

void conifer_launch_shear_row (const ConiferShearLaunch *launch, cudaStream_t stream) {
  dim3 grid (launch->n_targets / WARPS, divide_up (launch->extent[0], TILE_WIDTH), launch->extent[1]);
  shear_row<<<grid, WARPS * WARP_LANES, 0, stream>>> (*launch);
}
