/* The ring of windows that a block's warps read from shared memory. Barriers in memory let them drift apart,
 * so that one builds weights while another multiplies. */
#pragma once

#include "shear-tensor-step.cuh"

/* The part of one source that a block needs. */
struct __align__ (16) Window {
  int first_row;
  short first_chunk, source;
  unsigned char warps; /* a bit for each whose tile meets the source */
  unsigned char chunks, chunks_inside;
  unsigned short rows, rows_inside; /* counted from first_row; later rows are beyond the source */
};

/* What goes with a window. The windows lie side by side elsewhere, so that what is read beyond one is finite.
 */
struct __align__ (16) Label {
  unsigned long long filled, emptied; /* barriers */
  TileStep steps[MAX_WARPS];
};

/* Before the first window and after the last. */
static inline __host__ __device__ int ring_margin_bytes (int rows) {
  return (OVERREAD_CHUNKS * rows + 2 * OVERREAD_ROWS) * CHUNK_BYTES;
}

/* A stage as one trip round the ring sees it. */
struct Stage {
  unsigned address, parity; /* of its label, in shared memory */

  __device__ unsigned filled () const {
    return address + offsetof (Label, filled);
  }

  __device__ unsigned emptied () const {
    return address + offsetof (Label, emptied);
  }

  __device__ Label &label () const {
    return *(Label *) __cvta_shared_to_generic (address);
  }

  static __device__ void wait (unsigned barrier, unsigned phase) {
#if __CUDA_ARCH__ >= 900
    asm volatile("{ .reg .pred done; AGAIN: mbarrier.try_wait.parity.shared.b64 done, [%0], %1; @!done "
                 "bra.uni AGAIN; }" ::"r"(barrier),
                 "r"(phase)
                 : "memory");
#else
    asm volatile("{ .reg .pred done; AGAIN: mbarrier.test_wait.parity.shared.b64 done, [%0], %1;"
                 "  @!done nanosleep.u32 32; @!done bra AGAIN; }" ::"r"(barrier),
                 "r"(phase)
                 : "memory");
#endif
  }

  /* The whole warp calls it, and counts once. */
  static __device__ void arrive (unsigned barrier) {
    __syncwarp ();
    asm volatile("{ .reg .b64 state; .reg .pred first; .reg .u32 lane;"
#if __CUDA_ARCH__ >= 900 && CUDART_VERSION >= 12000
                 "elect.sync _|first, 0xffffffff;"
#else
                 "mov.u32 lane, %%laneid; setp.eq.u32 first, lane, 0;"
#endif
                 "@first mbarrier.arrive.shared.b64 state, [%0]; }" ::"r"(barrier)
                 : "memory");
  }
};

struct Ring {
  static constexpr int ROWS_AT_ONCE = 8, CHUNKS_AT_ONCE = WARP_LANES / ROWS_AT_ONCE;
  unsigned labels, windows, stage_bytes, column_bytes, stages; /* the first two are in shared memory */

  /* As many stages for windows of up to this size as fit. */
  __device__ Ring (const Label *first, const void *memory, unsigned bytes, int chunks, int rows)
      : labels (__cvta_generic_to_shared (first)),
        windows (__cvta_generic_to_shared (memory) + OVERREAD_ROWS * CHUNK_BYTES) {
    rows = divide_up (rows, ROWS_AT_ONCE) * ROWS_AT_ONCE;
    column_bytes = rows * CHUNK_BYTES;
    stage_bytes = chunks * column_bytes;
    stages = min ((bytes - ring_margin_bytes (rows)) / stage_bytes, CONIFER_TENSOR_MAX_STAGES);
  }

  /* At most one trip further on. */
  __device__ Stage after (Stage stage, int steps) const {
    const unsigned address = stage.address + steps * sizeof (Label), trip = stages * sizeof (Label);
    return address < labels + trip ? Stage{ address, stage.parity }
                                   : Stage{ address - trip, stage.parity ^ 1 };
  }

  __device__ unsigned elements (Stage stage) const {
    return windows + (stage.address - labels) / (unsigned) sizeof (Label) * stage_bytes;
  }

  /* The whole block calls it, and then synchronises. What is read without weight must still be finite. */
  __device__ void initialise (int to_fill, int to_empty) const {
    const unsigned start = windows - OVERREAD_ROWS * CHUNK_BYTES,
                   bytes = stages * stage_bytes + ring_margin_bytes (column_bytes / CHUNK_BYTES);
    for (unsigned at = threadIdx.x * 16; at < bytes; at += blockDim.x * 16)
      asm volatile("st.shared.v4.b32 [%0], {0, 0, 0, 0};" ::"r"(start + at) : "memory");
    if (threadIdx.x < 2 * stages)
      asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(own_barrier ()),
                   "r"(threadIdx.x % 2 == 0 ? to_fill : to_empty)
                   : "memory");
  }

  /* All warps that add call it; any others must return. A barrier left valid may be written back over the
   * next block's memory when the card switches to another program. */
  __device__ void retire () const {
    __syncthreads ();
    if (threadIdx.x < 2 * stages)
      asm volatile("mbarrier.inval.shared.b64 [%0];" ::"r"(own_barrier ()) : "memory");
  }

  __device__ unsigned own_barrier () const {
    return labels + threadIdx.x / 2 * sizeof (Label) + threadIdx.x % 2 * sizeof (Label::filled);
  }

  /* Several copies from one pair of addresses; the compiler would work out an address for each. */
  template <int COUNT, bool CLIPPED, int STEP = 0>
  static __device__ __forceinline__ void copy_rows (unsigned to, const uint4 *from, int left, unsigned row,
                                                    unsigned rows_inside) {
    constexpr int DONE = STEP * ROWS_AT_ONCE;
    if constexpr (CLIPPED)
      asm volatile("{ .reg .pred wanted, outside; setp.gt.s32 wanted, %2, %3; setp.ge.u32 outside, %4, %5;"
                   "  @wanted cp.async.cg.shared.global [%0 + %6], [%1 + %6], 16, outside; }" ::"r"(to),
                   "l"(from), "r"(left), "n"(DONE), "r"(row + DONE), "r"(rows_inside), "n"(DONE * CHUNK_BYTES)
                   : "memory");
    else
      asm volatile("{ .reg .pred wanted; setp.gt.s32 wanted, %2, %3;"
                   "  @wanted cp.async.cg.shared.global [%0 + %4], [%1 + %4], 16; }" ::"r"(to),
                   "l"(from), "r"(left), "n"(DONE), "n"(DONE * CHUNK_BYTES)
                   : "memory");
    if constexpr (STEP + 1 < COUNT)
      copy_rows<COUNT, CLIPPED, STEP + 1> (to, from, left, row, rows_inside);
  }

  template <bool CLIPPED>
  __device__ __forceinline__ void copy_window (Stage stage, Window window, const ConiferSourcePlanes &source,
                                               int share, int shares) const {
    constexpr int COUNT = CLIPPED ? 5 : 10;
    const int lane = threadIdx.x % WARP_LANES, top = max (-window.first_row, 0),
              first_row = lane % ROWS_AT_ONCE;
    const uint4 *corner = (const uint4 *) source.data
                          + ((ptrdiff_t) window.source * source.chunks + window.first_chunk) * source.rows
                          + window.first_row + first_row;
#pragma unroll 1
    for (int chunk = share * CHUNKS_AT_ONCE + lane / ROWS_AT_ONCE; chunk < window.chunks;
         chunk += shares * CHUNKS_AT_ONCE) {
      const unsigned rows_inside =
          chunk + window.first_chunk >= 0 && chunk < window.chunks_inside ? window.rows_inside - top : 0;
      const uint4 *from = corner + chunk * source.rows;
      unsigned to = elements (stage) + chunk * column_bytes + first_row * CHUNK_BYTES, row = first_row - top;
#pragma unroll 1
      for (int left = window.rows - first_row; left > 0; left -= COUNT * ROWS_AT_ONCE) {
        copy_rows<COUNT, CLIPPED> (to, from, left, row, rows_inside);
        to += COUNT * ROWS_AT_ONCE * CHUNK_BYTES, from += COUNT * ROWS_AT_ONCE, row += COUNT * ROWS_AT_ONCE;
      }
    }
  }

  /* Each of `shares` warps copies every so many groups of four columns. Outside the source it writes zeros.
   */
  __device__ void fetch (Stage stage, Window window, const ConiferSourcePlanes &source, int share,
                         int shares) const {
    if (window.first_chunk >= 0 && window.first_row >= 0 && window.chunks_inside == window.chunks
        && window.rows_inside == window.rows)
      copy_window<false> (stage, window, source, share, shares);
    else
      copy_window<true> (stage, window, source, share, shares);
  }
};
