/* The kernels of every element-wise step and stencil. */
#include "launch.h"
#include "storage.cuh"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <type_traits>

namespace {

constexpr int THREADS = 256, WARPS = THREADS / 32;
constexpr int GROUP = 4; /* elements that a thread moves at once */
constexpr int TILE_COLUMNS = 32, TILE_ROWS = THREADS / TILE_COLUMNS;

constexpr int count_near (const char *access) {
  return *access == 'n' ? 1 + count_near (access + 1) : 0;
}

__device__ __forceinline__ ConiferPoint make_point (const ConiferStepCall &call, int column, int row,
                                                    int plane) {
  const ConiferBlock &block = call.blocks[0];
  ConiferPoint point = {};
  point.column = column;
  point.row = block.first_row + row;
  point.plane = block.first_plane + plane * max (block.plane_step, 1);
  point.columns = block.width;
  point.rows = call.rows;
  point.planes = call.planes;
  return point;
}

__device__ __forceinline__ float load_broadcast (const ConiferStepCall &call, int array,
                                                 const ConiferPoint &point) {
  return __ldg (call.table + conifer_broadcast_index (&call.broadcasts[array], &point));
}

/* A thread's totals. Terms gather in float for a few elements, because most cards are slow at doubles. */
template <typename Step> struct Tally {
  ConiferTotals totals = {};
  float recent[CONIFER_STEP_SUMS] = {};

  __device__ __forceinline__ void add (const ConiferPoint &point) {
#pragma unroll
    for (int s = 0; s < Step::n_sums; s++)
      recent[s] += point.sum[s];
#pragma unroll
    for (int a = 0; a < Step::arrays; a++)
      if (conifer_access_writes (Step::access (a)) && isfinite (point.value[a]))
        totals.peak[a] = fmaxf (totals.peak[a], fabsf (point.value[a]));
  }

  __device__ __forceinline__ void carry () {
#pragma unroll
    for (int s = 0; s < Step::n_sums; s++) {
      totals.sum[s] += recent[s];
      recent[s] = 0;
    }
  }

  __device__ __forceinline__ void publish (ConiferTotals *all) {
    __shared__ ConiferTotals warps[WARPS];
    if (all == nullptr)
      return;
    for (int distance = 16; distance > 0; distance /= 2) {
#pragma unroll
      for (int s = 0; s < Step::n_sums; s++)
        totals.sum[s] += __shfl_down_sync (~0U, totals.sum[s], distance);
#pragma unroll
      for (int a = 0; a < Step::arrays; a++)
        if (conifer_access_writes (Step::access (a)))
          totals.peak[a] = fmaxf (totals.peak[a], __shfl_down_sync (~0U, totals.peak[a], distance));
    }
    int thread = threadIdx.y * blockDim.x + threadIdx.x;
    if (thread % 32 == 0)
      warps[thread / 32] = totals;
    __syncthreads ();
    if (thread == 0) {
#pragma unroll 1
      for (int warp = 1; warp < WARPS; warp++)
        conifer_totals_add (&warps[0], &warps[warp]);
      all[blockIdx.x] = warps[0];
    }
  }
};

struct alignas (8) HalfGroup {
  __half values[GROUP];
};

/* `aligned` says that every group is whole and may be moved in one access. */
__device__ __forceinline__ void load_group (const ConiferBlock &block, size_t offset, int count, bool aligned,
                                            float (&values)[GROUP]) {
  if (!aligned) {
#pragma unroll
    for (int i = 0; i < GROUP; i++)
      values[i] = i < count ? load_element (block, offset + i) : 0;
  } else if (block.element == CONIFER_ELEMENT_HALF) {
    HalfGroup group = static_cast<const HalfGroup *> (block.data)[offset / GROUP];
#pragma unroll
    for (int i = 0; i < GROUP; i++)
      values[i] = __half2float (group.values[i]) * block.unit;
  } else {
    float4 group = static_cast<const float4 *> (block.data)[offset / GROUP];
    values[0] = group.x, values[1] = group.y, values[2] = group.z, values[3] = group.w;
  }
}

__device__ __forceinline__ void store_group (const ConiferBlock &block, size_t offset, int count,
                                             bool aligned, const float (&values)[GROUP], float unit) {
  if (!aligned) {
#pragma unroll
    for (int i = 0; i < GROUP; i++)
      if (i < count)
        store_element (block, offset + i, values[i], unit);
  } else if (block.element == CONIFER_ELEMENT_HALF) {
    HalfGroup group;
#pragma unroll
    for (int i = 0; i < GROUP; i++)
      group.values[i] = to_half (values[i], unit);
    static_cast<HalfGroup *> (block.data)[offset / GROUP] = group;
  } else {
    static_cast<float4 *> (block.data)[offset / GROUP] =
        make_float4 (values[0], values[1], values[2], values[3]);
  }
}

template <typename Step>
__device__ __forceinline__ void run_group (const ConiferStepCall &call, int column, int row, int plane,
                                           bool aligned, Tally<Step> &tally) {
  int count = call.blocks[0].width - column;
  float values[Step::arrays][GROUP] = {};
#pragma unroll
  for (int a = 0; a < Step::arrays; a++)
    if (conifer_access_reads (Step::access (a)) && Step::access (a) != 'b')
      load_group (call.blocks[a], conifer_block_offset (&call.blocks[a], column, row, plane), count, aligned,
                  values[a]);
#pragma unroll
  for (int i = 0; i < GROUP; i++) {
    if (i >= count)
      continue;
    ConiferPoint point = make_point (call, column + i, row, plane);
#pragma unroll
    for (int a = 0; a < Step::arrays; a++)
      point.value[a] = Step::access (a) == 'b' ? load_broadcast (call, a, point) : values[a][i];
    Step::run (&point, call.arguments);
#pragma unroll
    for (int a = 0; a < Step::arrays; a++)
      values[a][i] = point.value[a];
    tally.add (point);
  }
  tally.carry ();
#pragma unroll
  for (int a = 0; a < Step::arrays; a++)
    if (conifer_access_writes (Step::access (a)) && !call.dry_run)
      store_group (call.blocks[a], conifer_block_offset (&call.blocks[a], column, row, plane), count, aligned,
                   values[a], call.written_units[a]);
}

template <typename Step>
__global__ void __launch_bounds__ (THREADS)
    element_kernel (const __grid_constant__ ConiferStepCall call, bool aligned, ConiferTotals *totals) {
  const ConiferBlock &block = call.blocks[0];
  Tally<Step> tally;
  unsigned n_lines = (unsigned) block.rows * block.planes;
  for (unsigned line = blockIdx.x * blockDim.y + threadIdx.y; line < n_lines; line += gridDim.x * blockDim.y)
    for (int column = threadIdx.x * GROUP; column < block.width; column += blockDim.x * GROUP)
      run_group<Step> (call, column, line % block.rows, line / block.rows, aligned, tally);
  tally.publish (totals);
}

/* A tile and its surroundings in shared memory, so that neighbours lie at constant offsets. */
template <typename Step> struct Tile {
  static constexpr int planes = Step::near > 2 ? 4 : 8;
  /* With cells, the first column and row of threads only give shares to the others. */
  static constexpr int rim = std::is_void_v<typename Step::Cells> ? 0 : 1;
  static constexpr int columns = TILE_COLUMNS - rim, rows = TILE_ROWS - rim;
  static constexpr int row_stride = TILE_COLUMNS + 2 * Step::radius;
  static constexpr int plane_stride = row_stride * (TILE_ROWS + 2 * Step::radius);
  static constexpr int array_stride = plane_stride * (planes + 2 * Step::radius);
  float values[Step::near * array_stride];

  __device__ __forceinline__ void load (const ConiferStepCall &call, int3 corner) {
    const ConiferBlock &shape = call.blocks[0];
    for (int at = threadIdx.y * TILE_COLUMNS + threadIdx.x; at < plane_stride; at += THREADS) {
      int column = conifer_clamp_index (corner.x + at % row_stride - Step::radius, shape.width);
      int row = conifer_clamp_index (corner.y + at / row_stride - Step::radius, shape.rows);
#pragma unroll
      for (int a = 0; a < Step::near; a++)
        load_pillar (call, a, column, row, corner.z - Step::radius, values + a * array_stride + at);
    }
  }

  /* Away from the block's ends the loads depend on no branch, and so are in flight together. */
  static __device__ __forceinline__ void load_pillar (const ConiferStepCall &call, int array, int column,
                                                      int row, int first_plane, float *to) {
    constexpr int depth = planes + 2 * Step::radius;
    const ConiferBlock &own = call.blocks[array];
    if (first_plane < 0 || first_plane + depth > own.planes) {
#pragma unroll 1
      for (int i = 0; i < depth; i++) {
        int plane = first_plane + i;
        const ConiferBlock *block = conifer_step_find_plane (&call, array, &plane);
        to[i * plane_stride] = load_element (*block, conifer_block_offset (block, column, row, plane));
      }
    } else if (own.element == CONIFER_ELEMENT_HALF) {
      const __half *from =
          static_cast<const __half *> (own.data) + conifer_block_offset (&own, column, row, first_plane);
#pragma unroll
      for (int i = 0; i < depth; i++)
        to[i * plane_stride] = __half2float (__ldg (from + i * own.plane_stride)) * own.unit;
    } else {
      const float *from =
          static_cast<const float *> (own.data) + conifer_block_offset (&own, column, row, first_plane);
#pragma unroll
      for (int i = 0; i < depth; i++)
        to[i * plane_stride] = __ldg (from + i * own.plane_stride);
    }
  }

  __device__ __forceinline__ ConiferPoint point_at (const ConiferStepCall &call, int3 top, int depth) const {
    ConiferPoint point = make_point (call, top.x, top.y, top.z + depth);
    point.neighbourhood = values + (depth + Step::radius) * plane_stride
                          + (threadIdx.y + Step::radius) * row_stride + threadIdx.x + Step::radius;
    point.row_stride = row_stride;
    point.plane_stride = plane_stride;
    point.array_stride = array_stride;
    return point;
  }
};

/* A thread's elements of a tile. Taken together, their loads are in flight at once, and what neighbours along
 * the pillar have in common is worked out once. */
template <typename Step> struct Pillar {
  static constexpr int planes = Tile<Step>::planes;
  const ConiferStepCall &call;
  const int3 top;
  const int count; /* that lie in the block */
  float values[Step::arrays][planes] = {};
  float2 shares[planes] = {}; /* own and common */

  template <typename Element, typename Visit> __device__ __forceinline__ void visit (int array, Visit take) {
    const ConiferBlock &block = call.blocks[array];
    Element *element =
        static_cast<Element *> (block.data) + conifer_block_offset (&block, top.x, top.y, top.z);
#pragma unroll
    for (int depth = 0; depth < planes; depth++, element += block.plane_stride)
      if (depth < count)
        take (*element, values[array][depth]);
  }

  __device__ __forceinline__ void load () {
#pragma unroll
    for (int a = Step::near; a < Step::arrays; a++) {
      if (!conifer_access_reads (Step::access (a)) || Step::access (a) == 'b')
        continue;
      const float unit = call.blocks[a].unit;
      if (call.blocks[a].element == CONIFER_ELEMENT_HALF)
        visit<__half> (a, [=] (const __half &stored, float &value) { value = __half2float (stored) * unit; });
      else
        visit<float> (a, [] (const float &stored, float &value) { value = stored; });
    }
  }

  /* Each thread works out the cells that begin at its elements, and passes shares on to the next column and
   * row. The whole block calls it. */
  __device__ __forceinline__ void gather_cells (const Tile<Step> &tile) {
    __shared__ float2 for_next_row[planes][TILE_ROWS][TILE_COLUMNS];
    auto cell_at = [&] (int depth) {
      return Step::Cells::at (tile.point_at (call, top, depth), call.arguments);
    };
    auto from_left = [] (float value) { return __shfl_up_sync (~0U, value, 1); };
    ConiferCellShares above = cell_at (-1);
#pragma unroll
    for (int depth = 0; depth < planes; depth++) {
      const ConiferCellShares below = cell_at (depth);
      auto for_row = [&] (int j) {
        return (above.own[1][j][0] + below.own[0][j][0])
               + from_left (above.own[1][j][1] + below.own[0][j][1]);
      };
      const float common = above.common + below.common;
      shares[depth] = { for_row (0), common + from_left (common) };
      for_next_row[depth][threadIdx.y][threadIdx.x] = { for_row (1), shares[depth].y };
      above = below;
    }
    __syncthreads ();
#pragma unroll
    for (int depth = 0; depth < planes; depth++) {
      const float2 passed = for_next_row[depth][(threadIdx.y - 1) % TILE_ROWS][threadIdx.x];
      shares[depth] = { shares[depth].x + passed.x, shares[depth].y + passed.y };
    }
  }

  __device__ __forceinline__ void run (const Tile<Step> &tile, Tally<Step> &tally) {
    if constexpr (Tile<Step>::rim > 0)
      gather_cells (tile);
#pragma unroll
    for (int depth = 0; depth < planes; depth++) {
      ConiferPoint point = tile.point_at (call, top, depth);
#pragma unroll
      for (int a = 0; a < Step::arrays; a++)
        if (a < Step::near)
          point.value[a] = point.neighbourhood[a * point.array_stride];
        else
          point.value[a] =
              Step::access (a) == 'b' && depth < count ? load_broadcast (call, a, point) : values[a][depth];
      point.own_shares = shares[depth].x;
      point.common_shares = shares[depth].y;
      Step::run (&point, call.arguments);
      if (depth < count)
        tally.add (point);
#pragma unroll
      for (int a = Step::near; a < Step::arrays; a++)
        values[a][depth] = point.value[a];
    }
  }

  __device__ __forceinline__ void store () {
#pragma unroll
    for (int a = Step::near; a < Step::arrays; a++) {
      if (!conifer_access_writes (Step::access (a)) || call.dry_run)
        continue;
      const float unit = call.written_units[a];
      if (call.blocks[a].element == CONIFER_ELEMENT_HALF)
        visit<__half> (a, [=] (__half &stored, float value) { stored = to_half (value, unit); });
      else
        visit<float> (a, [] (float &stored, float value) { stored = value; });
    }
  }
};

template <typename Step>
__global__ void __launch_bounds__ (THREADS, Step::radius > 1 ? 2 : 4)
    stencil_kernel (const __grid_constant__ ConiferStepCall call, uint3 tiles, ConiferTotals *totals) {
  __shared__ Tile<Step> tile;
  const ConiferBlock &block = call.blocks[0];
  Tally<Step> tally;
  for (unsigned index = blockIdx.x; index < tiles.x * tiles.y * tiles.z; index += gridDim.x) {
    int3 corner = make_int3 (index % tiles.x * tile.columns - tile.rim,
                             index / tiles.x % tiles.y * tile.rows - tile.rim,
                             index / (tiles.x * tiles.y) * tile.planes);
    int3 top = make_int3 (corner.x + threadIdx.x, corner.y + threadIdx.y, corner.z);
    bool inside =
        (int) min (threadIdx.x, threadIdx.y) >= tile.rim && top.x < block.width && top.y < block.rows;
    Pillar<Step> pillar = { call, top, inside ? block.planes - top.z : 0 };
    pillar.load ();
    tile.load (call, corner);
    __syncthreads ();
    pillar.run (tile, tally);
    pillar.store ();
    tally.carry ();
    __syncthreads ();
  }
  tally.publish (totals);
}

unsigned divide_up (size_t a, size_t b) {
  return (unsigned) ((a + b - 1) / b);
}

bool is_aligned (const ConiferBlock &block) {
  return block.width % GROUP == 0 && block.plane_stride % GROUP == 0
         && (uintptr_t) block.data % (GROUP * conifer_element_bytes (block.element)) == 0;
}

/* Returns the number of thread blocks. */
template <typename Step>
int launch (const ConiferStepCall &call, ConiferTotals *totals, cudaStream_t stream) {
  const ConiferBlock &block = call.blocks[0];
  unsigned grid = CONIFER_STEP_THREAD_BLOCKS;
  if constexpr (Step::near > 0) {
    uint3 tiles = { divide_up (block.width, Tile<Step>::columns), divide_up (block.rows, Tile<Step>::rows),
                    divide_up (block.planes, Tile<Step>::planes) };
    grid = std::min (grid, tiles.x * tiles.y * tiles.z);
    stencil_kernel<Step><<<grid, dim3 (TILE_COLUMNS, TILE_ROWS), 0, stream>>> (call, tiles, totals);
  } else {
    unsigned across = 32;
    while (across < THREADS && across * 2 * GROUP <= (unsigned) block.width)
      across *= 2;
    grid = std::min (grid, divide_up ((size_t) block.rows * block.planes, THREADS / across));
    bool aligned = std::all_of (call.blocks, call.blocks + Step::arrays, is_aligned);
    element_kernel<Step><<<grid, dim3 (across, THREADS / across), 0, stream>>> (call, aligned, totals);
  }
  return (int) grid;
}

/* The kernels make a list of themselves as the module loads. */
struct Kernel {
  const char *name;
  size_t argument_bytes;
  int (*launch) (const ConiferStepCall &, ConiferTotals *, cudaStream_t);
  const Kernel *next;
  static inline const Kernel *first;

  Kernel (const char *step, size_t bytes, decltype (launch) launcher)
      : name (step), argument_bytes (bytes), launch (launcher), next (first) {
    first = this;
  }
};

} // namespace

#define CONIFER_NO_CELLS void
#define CONIFER_CELL_KERNEL(name)                                                                            \
  struct name##_cells {                                                                                      \
    static __device__ __forceinline__ ConiferCellShares at (const ConiferPoint &point,                       \
                                                            const float *arguments) {                        \
      return CONIFER_CELL_AT (name, &point, arguments);                                                      \
    }                                                                                                        \
  };

#define CONIFER_STEP_KERNEL(name, reach, cells, names, letters, sums, ...)                                   \
  struct name##_step {                                                                                       \
    using Cells = cells;                                                                                     \
    static constexpr int arrays = sizeof (letters) - 1, near = count_near (letters), radius = reach,         \
                         n_sums = sums;                                                                      \
    static_assert (near <= CONIFER_STEP_HALO && near * radius <= CONIFER_STEP_HALO);                         \
    static __device__ __forceinline__ char access (int array) {                                              \
      return letters[array];                                                                                 \
    }                                                                                                        \
    static __device__ __forceinline__ void run (ConiferPoint *point, const float *arguments) {               \
      CONIFER_STEP_AT (name, point, arguments);                                                              \
    }                                                                                                        \
  };                                                                                                         \
  const Kernel name##_kernel (#name, sizeof (name##_arguments), launch<name##_step>);

#define CONIFER_STEPS_ONLY
namespace steps {
#include "step-sources.h"
}

cudaError_t conifer_launch_step (const ConiferStepCall *call, ConiferTotals *totals, int *n_totals,
                                 cudaStream_t stream) {
  for (const Kernel *kernel = Kernel::first; kernel != nullptr; kernel = kernel->next)
    if (strcmp (kernel->name, call->kind->name) == 0
        && kernel->argument_bytes == call->kind->argument_bytes) {
      *n_totals = kernel->launch (*call, totals, stream);
      return cudaGetLastError ();
    }
  return cudaErrorSymbolNotFound;
}
