/* The shear on the tensor cores, for compute capability 8.0 and later: half operands, float sums. Each warp
 * keeps one tile of one target in registers while every source that meets it passes through shared memory. */
#include "shear-tensor-ring.cuh"
#include "shear-tensor-team.cuh"

namespace {

/* Where there are teams, one more does all the fetching, and hands most of its registers to the other two. */
template <int ROWS> constexpr bool IN_TEAMS = ROWS == 64 && HAS_TEAMS;
template <int ROWS> constexpr int MOST_THREADS = (MAX_WARPS + (IN_TEAMS<ROWS> ? TEAM_WARPS : 0)) * WARP_LANES;

/* Sums leave through shared memory sixteen columns at a time, at pitches that spread over the banks. */
constexpr int OUT_ROW_PITCH = 20;
__host__ __device__ constexpr int out_tile_pitch (int rows) {
  return rows * OUT_ROW_PITCH + 4;
}
static_assert (MAX_WARPS * out_tile_pitch (64) * sizeof (float) <= CONIFER_TENSOR_LEAST_RING_BYTES);

struct WarpTile {
  int slot;      /* among the block's planes */
  int corner[2]; /* from the origin of the tiles */
  bool wanted;
  ConiferTarget target;
};

struct __align__ (16) Header {
  Label labels[CONIFER_TENSOR_MAX_STAGES];
  WarpTile tiles[MAX_WARPS];
  int counts[MAX_WARPS + TEAM_WARPS];
  int most_chunks, most_rows; /* of any window */
};

__host__ __device__ int list_bytes (int sources) {
  return sizeof (Header) + sources * sizeof (Window);
}

__host__ __device__ int adding_warps (const ConiferTensorTiling &tiling) {
  return tiling.planes * tiling.tiles_across * tiling.tiles_down;
}

#if __CUDA_ARCH__ >= 800

template <int ROWS>
__device__ WarpTile place_tile (const ConiferShearLaunch &launch, const ConiferTensorTiling &tiling,
                                int warp) {
  const int within = warp / tiling.planes;
  WarpTile tile = { warp % tiling.planes,
                    { (int) (blockIdx.y * tiling.tiles_across + within % tiling.tiles_across)
                          * CONIFER_TENSOR_TILE_WIDTH,
                      (int) (blockIdx.z * tiling.tiles_down + within / tiling.tiles_across) * ROWS } };
  tile.target = launch.targets[blockIdx.x * tiling.planes + tile.slot];
  const int u = tile.corner[0] - tile.target.first[0], w = tile.corner[1] - tile.target.first[1];
  tile.wanted = tile.target.size[0] > 0 && u < tile.target.size[0] && u + CONIFER_TENSOR_TILE_WIDTH > 0
                && w < tile.target.size[1] && w + ROWS > 0;
  return tile;
}

template <int ROWS>
__device__ Window find_window (const Header &header, const ConiferPair *pairs,
                               const ConiferTensorTiling &tiling, int source) {
  constexpr float MARGIN = 0.01f; /* for the rounding of the weights */
  float low[2] = { 1e9f, 1e9f }, high[2] = { -1e9f, -1e9f };
  int2 size = {};
  Window window = {};
#pragma unroll
  for (int warp = 0; warp < MAX_WARPS; warp++) {
    const WarpTile &tile = header.tiles[warp];
    const ConiferPair pair = load_pair (pairs + tile.slot); /* of which the first half is used */
    /* Source element k runs from k to k + 1. */
    const float left = fmaf (pair.scale, tile.corner[0] - 0.5f, pair.at[0]) + 0.5f,
                right = fmaf (pair.scale, CONIFER_TENSOR_TILE_WIDTH, left);
    const float top = fmaf (pair.scale, tile.corner[1] - 0.5f, pair.at[1]) + 0.5f,
                bottom = fmaf (pair.scale, ROWS, top);
    if (tile.wanted && pair.scale != 0 && right > 0 && left < pair.source_size[0] && bottom > 0
        && top < pair.source_size[1]) {
      low[0] = fminf (low[0], left), high[0] = fmaxf (high[0], right);
      low[1] = fminf (low[1], top), high[1] = fmaxf (high[1], bottom);
      size = { pair.source_size[0], pair.source_size[1] };
      window.warps |= 1 << warp;
    }
  }
  window.source = source;
  window.first_chunk = __float2int_rd (low[0] - MARGIN) >> 3;
  window.first_row = __float2int_rd (low[1] - MARGIN) & ~1; /* a sector holds two */
  window.chunks =
      min ((__float2int_rd (high[0] + MARGIN) >> 3) + 1 - window.first_chunk, tiling.window_chunks);
  window.rows = min (__float2int_rd (high[1] + MARGIN) + 1 - window.first_row, tiling.window_rows);
  window.chunks_inside = min (divide_up (size.x, CONIFER_CHUNK) - window.first_chunk, (int) window.chunks);
  window.rows_inside = min (size.y - window.first_row, (int) window.rows);
  return window;
}

/* Lists, in order, the sources that meet any of the block's tiles, and returns how many there are. */
template <int ROWS>
__device__ int list_windows (Window *windows, Header &header, const ConiferShearLaunch &launch,
                             const ConiferTensorTiling &tiling) {
  const int lane = threadIdx.x % WARP_LANES, warp = threadIdx.x / WARP_LANES;
  int count = 0;
  for (int first = 0; first < launch.source.planes; first += blockDim.x) {
    const int source = first + threadIdx.x;
    Window window = {};
    if (source < launch.source.planes)
      window = find_window<ROWS> (
          header, launch.pairs + source * launch.n_targets + blockIdx.x * tiling.planes, tiling, source);
    const unsigned met = __ballot_sync (ALL_LANES, window.warps != 0);
    const int chunks = __reduce_max_sync (ALL_LANES, window.warps != 0 ? window.chunks : 0);
    const int rows = __reduce_max_sync (ALL_LANES, window.warps != 0 ? window.rows : 0);
    if (lane == 0) {
      header.counts[warp] = __popc (met);
      atomicMax (&header.most_chunks, chunks);
      atomicMax (&header.most_rows, rows);
    }
    __syncthreads ();
    for (int other = 0; other < blockDim.x / WARP_LANES; other++) {
      if (other == warp && window.warps != 0)
        windows[count + __popc (met & ((1U << lane) - 1))] = window;
      count += header.counts[other];
    }
    __syncthreads ();
  }
  return count;
}

/* The sources that a block goes through. */
struct Walk {
  const ConiferShearLaunch &launch;
  const ConiferTensorTiling &tiling;
  const Header &header;
  const Window *windows;
  int count;
  Ring ring;

  /* Fills a stage, as one of `shares` warps. The item after the last only says that it is the end. */
  template <int ROWS>
  __device__ __forceinline__ void supply (Stage stage, int item, int share, int shares) const {
    const Window window = same_bits<Window> (*(const uint4 *) &windows[min (item, count - 1)]);
    const int warp = threadIdx.x % WARP_LANES / COLUMN_GROUPS;
    const WarpTile &tile = header.tiles[warp];
    const ConiferPair pair = load_pair (
        launch.pairs + (window.source * launch.n_targets + blockIdx.x * tiling.planes + tile.slot));
    TileStep &step = stage.label ().steps[warp];
    Stage::wait (stage.emptied (), stage.parity ^ 1);
    if (item == count) {
      step.start.method = END;
    } else {
      ring.fetch (stage, window, launch.source, share, shares);
      if (share == 0)
        plan_step<ROWS, IN_TEAMS<ROWS>> (
            step, pair,
            { (window.warps >> warp & 1) != 0,
              fmaf (pair.scale, tile.corner[0], pair.at[0]) - window.first_chunk * CONIFER_CHUNK,
              fmaf (pair.scale, tile.corner[1], pair.at[1]) - window.first_row, -window.first_row,
              window.rows_inside, ring.elements (stage), ring.column_bytes });
    }
    if constexpr (IN_TEAMS<ROWS>) /* their products read by another path, which must see the copies too */
      asm volatile("cp.async.wait_all; fence.proxy.async.shared::cta;" ::: "memory");
    else
      asm volatile("cp.async.mbarrier.arrive.shared.b64 [%0];" ::"r"(stage.filled ()) : "memory");
    Stage::arrive (stage.filled ());
  }

  /* No more warps take turns than there are stages, or one could mistake an earlier trip for its own. */
  template <int ROWS> __device__ __forceinline__ void supply_all (int warp) const {
    const int shares = tiling.warps_a_window, turns = min (TEAM_WARPS / shares, ring.stages),
              first = warp / shares;
    Stage stage = ring.after ({ ring.labels, 0 }, first);
    for (int item = first; item <= count && first < turns; item += turns, stage = ring.after (stage, turns))
      supply<ROWS> (stage, item, warp % shares, shares);
  }
};

/* A warp's way through them. With two warps to a scheduler nothing else hides a latency, so each step reads
 * what the next one needs, and steps of one method follow each other through a single branch. */
template <int ROWS> struct Adder {
  const Walk &walk;
  TileSums<ROWS> &sums;
  const int warp;
  const TileLane lane;
  Stage stage;
  int item, to_supply;
  TileStart start;
  LaneOffsets offsets;

  __device__ Adder (const Walk &walk, TileSums<ROWS> &sums, int warp)
      : walk (walk), sums (sums), warp (warp), lane (walk.ring.column_bytes), stage{ walk.ring.labels, 0 },
        item (0), to_supply (warp / walk.tiling.warps_a_window) {
  }

  /* Without a team that fetches, the warps take turns at it. */
  __device__ __forceinline__ bool has_turn () const {
    const int lead = walk.ring.stages - (walk.ring.stages > 3 ? 2 : 1);
    return !IN_TEAMS<ROWS> && to_supply <= item + lead && to_supply <= walk.count;
  }

  __device__ __forceinline__ void take_turns () {
    const int shares = walk.tiling.warps_a_window;
    for (; has_turn (); to_supply += adding_warps (walk.tiling) / shares)
      walk.supply<ROWS> (walk.ring.after (stage, to_supply - item), to_supply, warp & (shares - 1), shares);
  }

  __device__ __forceinline__ void look_ahead () {
    Stage::wait (stage.filled (), stage.parity);
    start = stage.label ().steps[warp].start;
    start.method = __shfl_sync (ALL_LANES, start.method, 0);
    offsets = LaneOffsets (lane, start.scale);
  }

  template <int METHOD> __device__ __forceinline__ bool repeat () {
    if (start.method != METHOD)
      return false;
    auto after_reading = [&] {
      Stage::arrive (stage.emptied ());
      stage = walk.ring.after (stage, 1);
      item++;
      look_ahead ();
    };
    do {
      TileStep step = stage.label ().steps[warp];
      step.start = start;
      if constexpr (METHOD == SKIP)
        after_reading ();
      else if constexpr (METHOD & AS_TEAM)
        add_source_as_team<Sections<ROWS, METHOD>> (sums, step, offsets, after_reading);
      else
        add_source_alone (sums, step, offsets,
                          RowWeights<Sections<ROWS, METHOD>> (step.start, step.w, offsets), after_reading);
    } while (start.method == METHOD && !has_turn ());
    return true;
  }

  template <int FLAGS> __device__ __forceinline__ bool repeat_tall () {
    return repeat<FLAGS + 8> () || repeat<FLAGS + 4> () || repeat<FLAGS + 4 + NO_UPPER_HALF> ()
           || repeat<FLAGS + 4 + NO_LOWER_HALF> ();
  }

  /* False at the end. */
  __device__ __forceinline__ bool repeat_any () {
    if constexpr (IN_TEAMS<ROWS>)
      if (start.method & AS_TEAM)
        return repeat_tall<AS_TEAM> ();
    if constexpr (ROWS == 64)
      return repeat_tall<0> () || repeat<2> () || repeat<SKIP> ();
    else
      return repeat<4> () || repeat<2> () || repeat<SKIP> ();
  }

  __device__ __forceinline__ void add_all () {
    take_turns ();
    look_ahead ();
    while (repeat_any ())
      take_turns ();
  }
};

/* Writes sixteen columns of every tile, with the lanes along whichever axis is contiguous in the target. */
template <int ROWS>
__device__ __forceinline__ void write_columns (const float *staged, const Header &header, int first_column,
                                               const ConiferShearLaunch &launch, bool across_planes) {
  const ConiferStack &to = launch.target;
  const int lane = threadIdx.x % WARP_LANES, warp = threadIdx.x / WARP_LANES,
            owner = across_planes ? lane % 8 : warp;
  const ConiferTarget &target = header.tiles[owner].target;
  const int left = header.tiles[owner].corner[0] + first_column - target.first[0],
            top = header.tiles[owner].corner[1] - target.first[1];
  staged += owner * out_tile_pitch (ROWS);
  if (to.stride[1] == 1 && to.stride[0] != 1) {
    for (int row = lane; row < ROWS; row += WARP_LANES)
      if (top + row >= 0 && top + row < target.size[1])
        update_line (to, conifer_stack_offset (&to, left, top + row, target.plane), to.stride[0],
                     max (-left, 0), min (16, target.size[0] - left), launch.keep,
                     [&] (int k) { return staged[row * OUT_ROW_PITCH + k]; });
    return;
  }
  const int column = across_planes ? warp % 4 * 4 + lane / 8 : lane % 16,
            row = (across_planes ? warp / 4 : lane / 16) * (ROWS / 2);
  if (left + column >= 0 && left + column < target.size[0])
    update_line (to, conifer_stack_offset (&to, left + column, top + row, target.plane), to.stride[1],
                 max (-top - row, 0), min (ROWS / 2, target.size[1] - top - row), launch.keep,
                 [&] (int k) { return staged[(row + k) * OUT_ROW_PITCH + column]; });
}

template <int ROWS>
__device__ __forceinline__ void write_tiles (const TileSums<ROWS> &sums, float *staged, const Header &header,
                                             const ConiferShearLaunch &launch,
                                             const ConiferTensorTiling &tiling) {
  const int lane = threadIdx.x % WARP_LANES;
  const float gain = launch.gain / source_scale (launch.source);
  float *own =
      staged + threadIdx.x / WARP_LANES * out_tile_pitch (ROWS) + lane % 4 * 2 * OUT_ROW_PITCH + lane / 4;
#pragma unroll 1
  for (int group = 0; group < COLUMN_GROUPS; group++) {
    __syncthreads ();
#pragma unroll
    for (int fixed = 0; fixed < COLUMN_GROUPS; fixed++) /* registers cannot be indexed by a loop's counter */
      if (fixed == group)
#pragma unroll
        for (int k = 0; k < ROWS / 2; k++)
          own[(k / 4 * 8 + k % 2) * OUT_ROW_PITCH + k / 2 % 2 * 8] = sums[fixed][k / 4][k % 4] * gain;
    __syncthreads ();
    write_columns<ROWS> (staged, header, 16 * group, launch,
                         launch.target.stride[2] == 1 && tiling.planes == MAX_WARPS);
  }
}

#endif

template <int ROWS>
__global__ __launch_bounds__ (MOST_THREADS<ROWS>,
                              1) void shear_tensor (const __grid_constant__ ConiferShearLaunch launch,
                                                    const __grid_constant__ ConiferTensorTiling tiling) {
#if __CUDA_ARCH__ >= 800
  extern __shared__ __align__ (128) char shared[];
  Header &header = *(Header *) shared;
  Window *windows = (Window *) (&header + 1);
  char *stages = shared + list_bytes (launch.source.planes);

  if (threadIdx.x < MAX_WARPS)
    header.tiles[threadIdx.x] =
        place_tile<ROWS> (launch, tiling, min (threadIdx.x, adding_warps (tiling) - 1));
  if (threadIdx.x == 0)
    header.most_chunks = header.most_rows = 1;
  __syncthreads ();
  auto uniform = [] (int value) { return __shfl_sync (ALL_LANES, value, 0); };
  const int count = uniform (list_windows<ROWS> (windows, header, launch, tiling)),
            warp = uniform (threadIdx.x / WARP_LANES);
  if (count == 0 && launch.keep == 1)
    return;

  const Walk walk = { launch,
                      tiling,
                      header,
                      windows,
                      count,
                      Ring (header.labels, stages, tiling.ring_bytes, uniform (header.most_chunks),
                            uniform (header.most_rows)) };
  walk.ring.initialise (tiling.warps_a_window, adding_warps (tiling));
  __syncthreads ();
  if constexpr (IN_TEAMS<ROWS>) {
    if (warp >= MAX_WARPS) {
      asm volatile("setmaxnreg.dec.sync.aligned.u32 56;");
      if (count > 0)
        walk.supply_all<ROWS> (warp - MAX_WARPS);
      return;
    }
    asm volatile("setmaxnreg.inc.sync.aligned.u32 224;");
  }
  TileSums<ROWS> sums = {};
  if (count > 0)
    Adder<ROWS> (walk, sums, warp).add_all ();
  walk.ring.retire ();
  write_tiles<ROWS> (sums, (float *) stages, header, launch, tiling);
#endif
}

} // namespace

int conifer_shear_tensor_ring_bytes (int chunks, int rows, int stages) {
  return stages * chunks * rows * CHUNK_BYTES + ring_margin_bytes (rows);
}

int conifer_shear_tensor_list_bytes (int sources) {
  return list_bytes (sources);
}

bool conifer_shear_tensor_has_teams (void) {
  cudaFuncAttributes attributes;
  return cudaFuncGetAttributes (&attributes, shear_tensor<64>) == cudaSuccess
         && attributes.maxThreadsPerBlock > MAX_WARPS * WARP_LANES;
}

int conifer_shear_tensor_architecture (void) {
  cudaFuncAttributes attributes;
  return cudaFuncGetAttributes (&attributes, shear_tensor<64>) == cudaSuccess ? attributes.ptxVersion : 0;
}

void conifer_launch_shear_tensor (const ConiferShearLaunch *launch, const ConiferTensorTiling *tiling,
                                  cudaStream_t stream) {
  auto kernel = tiling->tile_rows == 64 ? shear_tensor<64> : shear_tensor<32>;
  /* Always the card's limit: the attribute belongs to the kernel, which other threads launch too. */
  int card = 0, limit_bytes = 0;
  cudaGetDevice (&card);
  cudaDeviceGetAttribute (&limit_bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, card);
  cudaFuncSetAttribute (kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, limit_bytes);

  dim3 grid (launch->n_targets / tiling->planes,
             divide_up (launch->extent[0], tiling->tiles_across * CONIFER_TENSOR_TILE_WIDTH),
             divide_up (launch->extent[1], tiling->tiles_down * tiling->tile_rows));
  cudaFuncAttributes attributes;
  if (cudaFuncGetAttributes (&attributes, kernel) != cudaSuccess)
    return;
  int threads = adding_warps (*tiling) * WARP_LANES,
      bytes = list_bytes (launch->source.planes) + tiling->ring_bytes;
  if (attributes.maxThreadsPerBlock > MAX_WARPS * WARP_LANES) {
    threads = attributes.maxThreadsPerBlock;
    bytes = limit_bytes; /* so that no other stream's block moves in among registers that change hands */
  }
  kernel<<<grid, threads, bytes, stream>>> (*launch, *tiling);
}
