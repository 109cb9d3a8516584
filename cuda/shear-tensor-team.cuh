/* The first product on Hopper, for four warps whose tiles lie one behind the other. They read the source
 * once, without passing it through registers, and make the next weights while the tensor cores work. */
#pragma once

#include "shear-tensor-tile.cuh"

#define GROUP_OF_ROWS(k) "=r"(rows[k][0]), "=r"(rows[k][1])
#define INPUTS                                                                                               \
  "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(descriptor), "r"(weights.choices), "n"(GROUP % 2)

template <int GROUP, int COUNT>
static __device__ __forceinline__ void start_section (unsigned (&rows)[COUNT][2],
                                                      const ColumnWeights &weights, unsigned part) {
  const unsigned (&a)[4] = weights.values;
  const unsigned long long descriptor = part | 8ULL << 32; /* the next eight rows follow at once */
  if constexpr (COUNT == 5)
    asm volatile(
        "wgmma.mma_async.sp.sync.aligned.m64n40k32.f16.f16.f16 {%0, %1, %2, %3, %4, %5, %6, %7, %8, %9}, "
        "{%10, %11, %12, %13}, %14, %15, %16, 0, 1, 1, 0;"
        : GROUP_OF_ROWS (0), GROUP_OF_ROWS (1), GROUP_OF_ROWS (2), GROUP_OF_ROWS (3), GROUP_OF_ROWS (4)
        : INPUTS);
  else
    asm volatile("wgmma.mma_async.sp.sync.aligned.m64n72k32.f16.f16.f16 {%0, %1, %2, %3, %4, %5, %6, %7, %8, "
                 "%9, %10, %11, "
                 "%12, %13, %14, %15, %16, %17}, {%18, %19, %20, %21}, %22, %23, %24, 0, 1, 1, 0;"
                 : GROUP_OF_ROWS (0), GROUP_OF_ROWS (1), GROUP_OF_ROWS (2), GROUP_OF_ROWS (3),
                   GROUP_OF_ROWS (4), GROUP_OF_ROWS (5), GROUP_OF_ROWS (6), GROUP_OF_ROWS (7),
                   GROUP_OF_ROWS (8)
                 : INPUTS);
}

#undef GROUP_OF_ROWS
#undef INPUTS

/* Keeps the compiler from moving what makes or uses this register across the instructions around it. */
static __device__ __forceinline__ void pin (unsigned &value) {
  asm volatile("" : "+r"(value)::"memory");
}

template <int GROUP, typename Rows>
static __device__ __forceinline__ void start_columns (typename Rows::Resampled &rows, const TileStep &step,
                                                      const LaneOffsets &lane) {
  ColumnWeights across (step.start, lane, GROUP);
#pragma unroll
  for (unsigned &value : across.values)
    pin (value);
  pin (across.choices);
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
  for (int section = 0; section < Rows::COUNT; section++)
    start_section<GROUP> (rows[section], across,
                          step.columns.of[GROUP] + step.rows.of[Rows::FIRST + section]);
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

/* Two column groups at once. A deeper pipeline is slower, as the second products queue behind the first. */
template <int GROUP, typename Rows>
static __device__ __forceinline__ void start_half (typename Rows::Resampled (&rows)[2], const TileStep &step,
                                                   const LaneOffsets &lane) {
  start_columns<GROUP, Rows> (rows[0], step, lane);
  start_columns<GROUP + 1, Rows> (rows[1], step, lane);
}

template <int SECTIONS, int COUNT>
static __device__ __forceinline__ void finish_half (unsigned (&rows)[2][SECTIONS][COUNT][2]) {
  asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
#pragma unroll
  for (int k = 0; k < 4 * SECTIONS * COUNT; k++)
    pin (rows[k / 2 / COUNT / SECTIONS][k / 2 / COUNT % SECTIONS][k / 2 % COUNT][k % 2]);
}

template <typename Rows, typename Sums, typename Callback>
static __device__ __forceinline__ void add_source_as_team (Sums &sums, const TileStep &step,
                                                           const LaneOffsets &lane, Callback after_reading) {
  typename Rows::Resampled left[2], right[2];
  start_half<0, Rows> (left, step, lane);
  const RowWeights<Rows> down (step.start, step.w, lane);
  finish_half (left);
  down.apply (sums[0], left[0]);
  down.apply (sums[1], left[1]);
  start_half<2, Rows> (right, step, lane);
  finish_half (right);
  after_reading ();
  down.apply (sums[2], right[0]);
  down.apply (sums[3], right[1]);
}
