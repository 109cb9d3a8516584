/* The shear in float onto slabs of a few rows, as in the back projection of one slice. A warp's lanes take
 * neighbouring slabs, which read nearly the same part of a sheet, so the cache serves them together. Over a
 * short run of columns the footprints drift little from one element a column, so a lane holds the run's
 * elements in registers, and only the weights vary. A block's warps take turns at the sheets. */
#include "shear-common.cuh"

namespace {

constexpr int WARPS = 4, RESIDENT_BLOCKS = 5, TAPS = 3, RUN = 8, TILE_WIDTH = WARP_LANES;

/* A run reads up to this many elements more than it has columns. Its footprints may drift by one less. */
constexpr int WIDEST_REACH = 5;
static_assert (RUN * (CONIFER_SHEET_MAX_SCALE + 0.05 - 1) <= WIDEST_REACH - 1);

/* How a lane reads one sheet. Element k runs from k to k + 1. */
struct Reading {
  int rows;                 /* that it meets; may be none */
  const float *lines[TAPS]; /* those rows from column `first`; the last stands in for the rest */
  float shares[TAPS];
  int first, width;
  float scale, edge; /* of the tile, from `first` */
};

__device__ __forceinline__ Reading plan_reading (const ConiferSourcePlanes &sheets, int sheet,
                                                 const ConiferPair &pair, int left, int row) {
  const float scale = pair.scale, edge_u = fmaf (scale, left - 0.5f, pair.at[0]) + 0.5f,
              edge_w = fmaf (scale, row - 0.5f, pair.at[1]) + 0.5f;
  const int first_row = max (__float2int_rd (edge_w), 0),
            end_row = min (__float2int_ru (edge_w + scale), (int) pair.source_size[1]),
            pitch = sheets.chunks * CONIFER_CHUNK;
  Reading reading;
  reading.first = __float2int_rd (edge_u);
  reading.width = pair.source_size[0];
  reading.scale = scale;
  reading.edge = edge_u - reading.first;
  const bool meets = reading.first < reading.width && fmaf (scale, TILE_WIDTH, edge_u) > 0;
  reading.rows = meets ? max (end_row - first_row, 0) : 0;
  const float *line = float_row (sheets, 0, sheet) + (first_row * pitch + reading.first);
#pragma unroll
  for (int k = 0; k < TAPS; k++) {
    const float low = edge_w - (first_row + k);
    line += k > 0 && k < reading.rows ? pitch : 0;
    reading.lines[k] = line;
    reading.shares[k] =
        k < reading.rows ? (__saturatef (low + scale) - __saturatef (low)) * __uint_as_float (pair.gain) : 0;
  }
  return reading;
}

/* What lies beyond a sheet's ends is loaded too, and then masked, as a branch would wait for each load. It is
 * always within the scratch memory. */
template <int ROWS, bool MAY_OVERHANG>
__device__ __forceinline__ float blend_rows (const Reading &reading, int start, int k) {
  float blend = reading.shares[0] * __ldg (reading.lines[0] + start + k);
#pragma unroll
  for (int row = 1; row < ROWS; row++)
    blend = fmaf (reading.shares[row], __ldg (reading.lines[row] + start + k), blend);
  return !MAY_OVERHANG || (unsigned) (reading.first + start + k) < reading.width ? blend : 0;
}

template <int ROWS, int REACH, bool MAY_OVERHANG = false>
__device__ __forceinline__ void add_sheet (float (&sums)[TILE_WIDTH], const Reading &reading) {
  const float drift = reading.scale - 1, lag = fminf (RUN * drift, 0);
#pragma unroll
  for (int run = 0; run < TILE_WIDTH; run += RUN) {
    const float edge = fmaf (reading.scale, run, reading.edge), start = __fadd_rd (edge + lag, ROUNDER);
    float line[RUN + REACH];
#pragma unroll
    for (int k = 0; k < RUN + REACH; k++)
      line[k] =
          blend_rows<ROWS, MAY_OVERHANG> (reading, __float_as_int (start) - __float_as_int (ROUNDER), k);

    /* The share of element c + d that lies before column c. */
    const float offset = edge - (start - ROUNDER);
    auto before = [&] (int c, int d) {
      return d < 0 ? 1 : d == REACH ? 0 : __saturatef (fmaf (drift, c, offset - d));
    };
#pragma unroll
    for (int c = 0; c < RUN; c++)
#pragma unroll
      for (int d = 0; d <= REACH; d++)
        sums[run + c] = fmaf (before (c + 1, d - 1) - before (c, d), line[c + d], sums[run + c]);
  }
}

template <int REACH>
__device__ __forceinline__ void add_rows (float (&sums)[TILE_WIDTH], const Reading &reading, int rows) {
  if (rows == 1)
    add_sheet<1, REACH> (sums, reading);
  else if (rows == 2)
    add_sheet<2, REACH> (sums, reading);
  else
    add_sheet<TAPS, REACH> (sums, reading);
}

/* The lanes agree on the least work that serves them all. */
__device__ __forceinline__ void add_reading (float (&sums)[TILE_WIDTH], const Reading &reading) {
  auto any = [&] (bool holds) { return __any_sync (ALL_LANES, reading.rows > 0 && holds); };
  const float drift = RUN * fabsf (reading.scale - 1);
  const bool overhangs =
      reading.first < WIDEST_REACH
      || reading.first + fmaf (reading.scale, TILE_WIDTH, WIDEST_REACH + 2) > reading.width;
  const bool needs_all = any (overhangs || drift > 2), drifts_far = any (drift > 1);
  const int rows = 1 + any (reading.rows > 1) + any (reading.rows > 2);
  if (reading.rows == 0)
    return;
  if (needs_all)
    add_sheet<TAPS, WIDEST_REACH, true> (sums, reading);
  else if (drifts_far)
    add_rows<3> (sums, reading, rows);
  else
    add_rows<2> (sums, reading, rows);
}

__global__
__launch_bounds__ (WARPS *WARP_LANES,
                   RESIDENT_BLOCKS) void shear_slice (const __grid_constant__ ConiferShearLaunch launch) {
  const int warp = threadIdx.x / WARP_LANES, lane = threadIdx.x % WARP_LANES;
  const int first_slab = blockIdx.x * WARP_LANES, left = blockIdx.y * TILE_WIDTH, row = blockIdx.z;
  const int slabs = min (launch.slab_size[2] - first_slab, WARP_LANES),
            columns = min (launch.slab_size[0] - left, TILE_WIDTH), last = launch.source.planes - 1;

  float sums[TILE_WIDTH] = {};
  const ConiferPair *pairs = launch.pairs + first_slab + min (lane, slabs - 1);
  ConiferPair pair = load_pair (pairs + min (warp, last) * launch.n_targets);
  for (int sheet = warp; sheet <= last; sheet += WARPS) {
    const Reading reading = plan_reading (launch.source, sheet, pair, left, row);
    pair = load_pair (pairs + min (sheet + WARPS, last) * launch.n_targets);
    add_reading (sums, reading);
  }

  /* The sums leave with the lanes along whichever way the volume is contiguous. */
  __shared__ float tiles[WARPS][WARP_LANES][TILE_WIDTH + 1];
#pragma unroll
  for (int c = 0; c < TILE_WIDTH; c++)
    tiles[warp][lane][c] = sums[c];
  __syncthreads ();
  const ConiferStack &target = launch.target;
  const bool along_u = target.stride[0] == 1;
  const int u = along_u ? lane : 0, slab = along_u ? 0 : lane, first = warp * (WARP_LANES / WARPS);
  auto total = [&] (int k) {
    float sum = 0;
    for (int part = 0; part < WARPS; part++)
      sum += along_u ? tiles[part][k][lane] : tiles[part][lane][k];
    return sum * launch.gain;
  };
  if (u < columns && slab < slabs)
    update_line (target, conifer_stack_offset (&target, left + u, row, first_slab + slab),
                 target.stride[along_u ? 2 : 0], first,
                 min (first + WARP_LANES / WARPS, along_u ? slabs : columns), launch.keep, total);
}

} // namespace

void conifer_launch_shear_slice (const ConiferShearLaunch *launch, cudaStream_t stream) {
  dim3 grid (divide_up (launch->slab_size[2], WARP_LANES), divide_up (launch->slab_size[0], TILE_WIDTH),
             launch->slab_size[1]);
  shear_slice<<<grid, WARPS * WARP_LANES, 0, stream>>> (*launch);
}
