/* A step adds one source to all of a block's tiles. The warp that fetches the source also works out where
 * each tile reads it, a lane to a quarter of a tile, so that the warps that multiply need only look it up. */
#pragma once

#include "shear-common.cuh"

constexpr int MAX_WARPS = 8, COLUMN_GROUPS = CONIFER_TENSOR_TILE_WIDTH / 16, CHUNK_BYTES = 16;

/* Hopper's warps can multiply in teams of four, straight from shared memory, where they read the same part.
 */
constexpr int TEAM_WARPS = 4;
#if defined(__CUDA_ARCH_FEAT_SM90_ALL) && CUDART_VERSION >= 12020
constexpr bool HAS_TEAMS = true;
#else
constexpr bool HAS_TEAMS = false;
#endif

/* The products read this far beyond the elements that have weight. */
constexpr int OVERREAD_ROWS = 16, OVERREAD_CHUNKS = 2;

/* A section of n groups of eight target rows reads n + 1 groups of source rows, each target group using two
 * neighbours. That holds while the scale is near enough to one that the two do not drift apart. A step's
 * method is that n plus these flags. Where a source's edge crosses a tile, one half of it may need nothing.
 */
enum { SKIP = 0, END = 1, AS_TEAM = 16, NO_UPPER_HALF = 32, NO_LOWER_HALF = 64 };

template <int ROWS, int METHOD> struct Sections {
  static constexpr int GROUPS = METHOD % AS_TEAM, FIRST = METHOD & NO_UPPER_HALF ? 1 : 0,
                       COUNT = METHOD & (NO_UPPER_HALF | NO_LOWER_HALF) ? 1 : ROWS / 8 / GROUPS;
  using Resampled = unsigned[COUNT][GROUPS + 1][2]; /* the first product, by groups of source rows */
};

template <typename Value> struct __align__ (16) Quarters {
  Value of[COLUMN_GROUPS];
};

/* What a warp needs first. */
struct __align__ (16) TileStart {
  float scale;
  __half2 slope, reach, gain;
  Quarters<float> u;
  int method;
};

/* Each column group and each section reads a part of the window, in which its first target lies at u or w.
 * A part's address is the sum of the two: in bytes, or for a team as the low half of a matrix descriptor. */
struct TileStep {
  TileStart start;
  Quarters<float> w;
  Quarters<unsigned> columns, rows;
};

/* One tile against a window. Source element k runs from k to k + 1. */
struct TilePlace {
  bool meets;
  float u, w;                     /* of the first target */
  int first_row, end_row;         /* of the source */
  unsigned address, column_bytes; /* in shared memory */
};

/* The source elements from `first` up to `end`. */
struct Span {
  int first, end;

  /* What `count` targets overlap, from one at `position`, when `drift` may be added to that. */
  static __device__ __forceinline__ Span of (float position, float scale, int count, float drift) {
    const float edge = fmaf (scale, -0.5f, position + 0.5f);
    return { __float2int_rd (edge + fminf (drift, 0)),
             __float2int_ru (fmaf (scale, count, edge) + fmaxf (drift, 0)) };
  }

  __device__ __forceinline__ Span of_team (bool meets) const {
    unsigned least = meets ? __byte_perm (first, -end, 0x5410) : 0x3fff3fff;
    for (int step = COLUMN_GROUPS; step < TEAM_WARPS * COLUMN_GROUPS; step *= 2)
      least = __vmins2 (least, __shfl_xor_sync (ALL_LANES, least, step));
    return { (short) least, -((int) least >> 16) };
  }
};

/* Votes among runs of COUNT lanes. */
template <int COUNT> struct Poll {
  const unsigned mask = ((1 << COUNT) - 1U) << (threadIdx.x % WARP_LANES / COUNT * COUNT);

  __device__ __forceinline__ bool any (bool condition) const {
    return (__ballot_sync (ALL_LANES, condition) & mask) != 0;
  }
};

/* How a lane's quarter is read. */
struct Reading {
  int method, first_column, first_row;

  /* `sections` are for four groups and for eight. Leaves the reading as it is where neither fits. */
  template <int ROWS, int LANES>
  __device__ __forceinline__ void improve (int flags, bool allowed, Span columns, const Span (&sections)[2],
                                           bool upper, bool lower) {
    const Poll<LANES> poll;
    const int unneeded =
        ROWS < 64 ? 0 : (poll.any (upper) ? 0 : NO_UPPER_HALF) + (poll.any (lower) ? 0 : NO_LOWER_HALF);
#pragma unroll
    for (int k = 0; k < ROWS / 32; k++)
      if (!poll.any (!allowed || sections[k].end - sections[k].first > 16) && (k == 0 || unneeded == 0))
        *this = { (4 << k) + flags + unneeded, columns.first, sections[k].first };
  }
};

/* The whole warp calls it. */
template <int ROWS, bool TEAMS>
static __device__ __forceinline__ void plan_step (TileStep &step, const ConiferPair &pair,
                                                  const TilePlace &place) {
  const int quarter = threadIdx.x % COLUMN_GROUPS;
  const float scale = pair.scale, u = fmaf (scale, 16 * quarter, place.u),
              middle = fmaf (scale, 31.5f, place.w + 0.5f);
  auto section_start = [&] (int groups) { return fmaf (scale, quarter * groups * 8 % ROWS, place.w); };
  auto section = [&] (int groups) {
    return Span::of (section_start (groups), scale, 8, 8 * (groups - 1) * (scale - 1));
  };
  const Span columns = Span::of (u, scale, 16, 0), sections[2] = { section (4), section (8) };
  const bool meets = place.meets, upper = meets && middle > place.first_row,
             lower = meets && middle < place.end_row;

  Reading reading = { meets ? 2 : SKIP, columns.first, section (2).first };
  reading.improve<ROWS, COLUMN_GROUPS> (0, meets, columns, sections, upper, lower);
  if constexpr (TEAMS) {
    const Span shared = columns.of_team (meets);
    const unsigned width =
        shared.end - (shared.first & -CONIFER_CHUNK); /* huge where no tile meets the source */
    reading.improve<ROWS, TEAM_WARPS * COLUMN_GROUPS> (
        AS_TEAM, width <= 32, shared, { sections[0].of_team (meets), sections[1].of_team (meets) }, upper,
        lower);
  }

  /* A tile that misses the source goes through its team's motions with no weight. */
  const int chunk = reading.first_column >> 3;
  const unsigned column = chunk * place.column_bytes, row = place.address + reading.first_row * CHUNK_BYTES;
  const bool as_team = TEAMS && reading.method & AS_TEAM;
  step.start.u.of[quarter] = meets ? u - chunk * CONIFER_CHUNK : 0;
  step.w.of[quarter] = meets ? section_start (reading.method % AS_TEAM) - reading.first_row : 0;
  step.columns.of[quarter] = as_team ? (column + (place.column_bytes << 16)) / CHUNK_BYTES : column;
  step.rows.of[quarter] = as_team ? row / CHUNK_BYTES : row;
  if (quarter == 0) {
    *(uint4 *) &step.start = { __float_as_uint (scale), pair.slope, pair.reach, meets ? pair.gain : 0 };
    step.start.method = reading.method;
  }
}
