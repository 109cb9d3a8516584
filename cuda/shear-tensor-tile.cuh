/* One warp adds one source to its tile of 64 columns, on the tensor cores: tile += Wu . source . Ww^T.
 *
 * A first product resamples eight source rows onto sixteen target columns. A target overlaps at most three
 * sources, so Wu is 2:4 sparse, given the order within a chunk. Its result is already laid out as the left
 * operand of the second product, which resamples sixteen such rows onto eight target rows. The weights are
 * made in registers, each lane computing just the entries that it holds. */
#pragma once

#include "shear-tensor-step.cuh"

/* [column group][row group][as an mma accumulator: column lane / 4 (+ 8), row lane % 4 x 2 (+ 1)] */
template <int ROWS> using TileSums = float[COLUMN_GROUPS][ROWS / 8][4];

static __device__ __forceinline__ __half2 overlaps (const TileStart &step, __half2 distances) {
  return __hfma2_sat (__habs2 (distances), step.slope, step.reach);
}

/* What a lane's place in the operands adds to its distances and addresses. */
struct TileLane {
  float target;    /* within a group of eight */
  float mirror;    /* the middle of the source columns that its first weights are for */
  float between;   /* its first two source rows */
  float chooser;   /* the target for which it makes the sparse product's metadata */
  unsigned offset; /* of the row that it gives to ldmatrix, from a part's start */

  /* Passing through a shuffle keeps the compiler from making these again in every step. */
  __device__ explicit TileLane (unsigned column_bytes) {
    const int lane = threadIdx.x % WARP_LANES;
    auto kept = [&] (auto value) { return __shfl_sync (ALL_LANES, value, lane); };
    target = kept ((float) (lane / 4));
    mirror = kept (lane / 2 % 2 * 8 + lane % 2 * 2 + 2.5f);
    between = kept (lane % 4 * 2 + 0.5f);
    chooser = kept ((float) (lane / 4 + lane / 2 % 2 * 16));
    offset = kept (lane / 8 * column_bytes + lane % 8 * CHUNK_BYTES);
  }
};

/* The same in source elements, for one step. */
struct LaneOffsets {
  float across, down, chooser;
  unsigned bytes;

  LaneOffsets () = default;

  __device__ __forceinline__ LaneOffsets (const TileLane &lane, float scale)
      : across (fmaf (scale, lane.target, -lane.mirror)), down (fmaf (scale, lane.target, -lane.between)),
        chooser (fmaf (scale, lane.chooser, -3.5f)), bytes (lane.offset) {
  }
};

/* Of every four stored elements a target takes the first two or the last
 * two. Those pairs lie mirrored about a point, at 2.5 and 1.5 from it, so the distance to that point gives
 * the weights and its sign the choice. */
struct ColumnWeights {
  unsigned values[4], choices;

  __device__ __forceinline__ ColumnWeights (const TileStart &step, const LaneOffsets &lane, int group) {
    const float scale = step.scale;
    const float near = step.u.of[group] + lane.across, far = fmaf (scale, 8, near);
    const __half2 pair = __floats2half2_rn (-0.5f, 0.5f);
#pragma unroll
    for (int half = 0; half < 2; half++) {
      const __half2 both = __floats2half2_rn (fabsf (near - 16 * half) - 2, fabsf (far - 16 * half) - 2);
      values[2 * half] = same_bits<unsigned> (overlaps (step, __hadd2 (__low2half2 (both), pair)));
      values[2 * half + 1] = same_bits<unsigned> (overlaps (step, __hadd2 (__high2half2 (both), pair)));
    }

    /* The choices repeat every eight elements and change every two, where neither pair has weight. Half of
     * the lanes make them for an even group and half for the next. */
    const float phase = lane.chooser + step.u.of[group & ~1];
    const unsigned phases =
        __byte_perm (__float_as_uint (fmaf (phase, 0.5f, ROUNDER)),
                     __float_as_uint (fmaf (fmaf (scale, 8, phase), 0.5f, ROUNDER)), 0x0040);
    asm("prmt.b32 %0, 0x44e4ee4e, 0, %1;" : "=r"(choices) : "r"((phases & 0x0303) * 0x11));
  }
};

template <typename Rows> struct RowWeights {
  static constexpr int GROUPS = Rows::GROUPS;
  unsigned values[Rows::COUNT * GROUPS][2]; /* for the even source group, then the odd one */

  __device__ __forceinline__ RowWeights (const TileStart &step, const Quarters<float> w,
                                         const LaneOffsets &lane) {
    const __half2 pair = __floats2half2_rn (0.5f, -0.5f);
#pragma unroll
    for (int group = 0; group < Rows::COUNT * GROUPS; group++) {
      const int k = group % GROUPS;
      const float first = w.of[Rows::FIRST + group / GROUPS] + lane.down,
                  upper = k == 0 ? first : fmaf (step.scale - 1, 8 * k, first);
      const __half2 both = __floats2half2_rn (upper, upper - 8);
      values[group][k % 2] =
          same_bits<unsigned> (__hmul2 (overlaps (step, __hadd2 (__low2half2 (both), pair)), step.gain));
      values[group][1 - k % 2] =
          same_bits<unsigned> (__hmul2 (overlaps (step, __hadd2 (__high2half2 (both), pair)), step.gain));
    }
  }

  /* Even source groups take the first half of the operand and odd ones the second, which saves moving both.
   */
  __device__ __forceinline__ void apply (float (*sums)[4], const typename Rows::Resampled &rows) const {
    sums += Rows::FIRST * GROUPS;
#pragma unroll
    for (int group = 0; group < Rows::COUNT * GROUPS; group++) {
      const int section = group / GROUPS, k = group % GROUPS;
      const unsigned (&even)[2] = rows[section][k + k % 2], (&odd)[2] = rows[section][k + 1 - k % 2];
      asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "
          "{%0, %1, %2, %3};"
          : "+f"(sums[group][0]), "+f"(sums[group][1]), "+f"(sums[group][2]), "+f"(sums[group][3])
          : "r"(even[0]), "r"(even[1]), "r"(odd[0]), "r"(odd[1]), "r"(values[group][0]),
            "r"(values[group][1]));
    }
  }
};

#if CUDART_VERSION >= 12050
#define SPARSE_MMA "mma.sp::ordered_metadata"
#else
#define SPARSE_MMA "mma.sp"
#endif

/* Resamples COUNT groups of eight source rows onto a group of target columns. */
template <int GROUP, int COUNT, int DONE = 0>
static __device__ __forceinline__ void resample_columns (unsigned (&rows)[COUNT][2],
                                                         const ColumnWeights &weights, unsigned address) {
  unsigned b[4];
  const unsigned (&a)[4] = weights.values;
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4 + %5];"
               : "=r"(b[0]), "=r"(b[1]), "=r"(b[2]), "=r"(b[3])
               : "r"(address), "n"(DONE * 8 * CHUNK_BYTES));
  asm(SPARSE_MMA ".sync.aligned.m16n8k32.row.col.f16.f16.f16.f16 {%0, %1}, {%2, %3, %4, %5}, {%6, %7, %8, "
                 "%9}, {%10, %10}, %11, %12;"
      : "=r"(rows[DONE][0]), "=r"(rows[DONE][1])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]), "r"(b[2]), "r"(b[3]), "r"(0),
        "r"(weights.choices), "n"(GROUP % 2));
  if constexpr (DONE + 1 < COUNT)
    resample_columns<GROUP, COUNT, DONE + 1> (rows, weights, address);
}

template <int GROUP = 0, typename Sums, typename Rows, typename Callback>
static __device__ __forceinline__ void
add_source_alone (Sums &sums, const TileStep &step, const LaneOffsets &lane, const RowWeights<Rows> &down,
                  Callback after_reading) {
  const ColumnWeights across (step.start, lane, GROUP);
  typename Rows::Resampled rows;
#pragma unroll
  for (int section = 0; section < Rows::COUNT; section++)
    resample_columns<GROUP> (rows[section], across,
                             step.columns.of[GROUP] + step.rows.of[Rows::FIRST + section] + lane.bytes);
  if constexpr (GROUP + 1 == COLUMN_GROUPS)
    after_reading ();
  down.apply (sums[GROUP], rows);
  if constexpr (GROUP + 1 < COLUMN_GROUPS)
    add_source_alone<GROUP + 1> (sums, step, lane, down, after_reading);
}
