/* The kernels of the shear-warp projector. Each launcher only queues work; errors surface in
 * cudaGetLastError (). Pointers inside the structures are device memory.
 *
 * The shear reads its source planes in one of two layouts, both padded with zeros to whole chunks of eight:
 *   floats  [plane][w][u]
 *   halves  [plane][u / 8][w][8], scaled by a power of two, each chunk in the order 0 1 5 4 2 3 7 6 */
#pragma once

#include "device/projector-direction.h"
#include "device/stack.h"
#include "geometry/sheet.h"

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CONIFER_CHUNK 8

typedef struct {
  void *data;
  int chunks, rows, planes;
  bool halves;
  /* For halves: the largest magnitude of what they were made from, and the power of two it is scaled to. */
  float *peak;
  int peak_exponent;
} ConiferSourcePlanes;

/* A place for a sheet among the shear's targets. The tiles of neighbouring slots line up on the slabs. */
typedef struct {
  int sheet; /* -1 where the slot is empty */
  int tile_origin[2];
} ConiferSlot;

typedef struct {
  int plane;
  int first[2], size[2]; /* of the plane, counted from the origin of the tiles */
} ConiferTarget;

/* One source onto one target. */
typedef struct {
  float scale; /* 0 where they do not meet */
  float at[2];
  unsigned short source_size[2];
  unsigned slope, reach, gain; /* pairs of halves: an overlap is gain x saturate (reach + slope x distance) */
  /* Where the sources are floats, gain holds one float instead. */
  unsigned padding;
} ConiferPair;

typedef struct {
  const ConiferSheet *sheets;
  const ConiferSlot *slots; /* NULL where the targets are slabs */
  bool for_fdk;
  int n_targets; /* with empty ones */
  int first_slab, slab_origin[2];
  int slab_size[3];
  ConiferSourcePlanes source;
  ConiferStack target;
  float gain, keep;
  ConiferTarget *targets; /* filled by conifer_launch_shear_tables () */
  ConiferPair *pairs;     /* likewise; [source][target] */
  int extent[2];          /* that the tiles must cover */
} ConiferShearLaunch;

/* How the tensor-core kernel's warps, each with a tile 64 wide, share a block and its window on a source. */
typedef struct {
  int tile_rows; /* 32 or 64 */
  int planes, tiles_across, tiles_down;
  int window_chunks, window_rows; /* at most; the rows a multiple of eight */
  int ring_bytes;     /* for two such windows or more; a block fits as many of its own as it can */
  int warps_a_window; /* that share the copying of one window: a power of two */
} ConiferTensorTiling;

#define CONIFER_TENSOR_TILE_WIDTH 64
#define CONIFER_TENSOR_LEAST_RING_BYTES 41984 /* the sums leave through it */
#define CONIFER_TENSOR_MAX_STAGES 8

typedef struct {
  const ConiferSheet *sheets;
  int n_sheets, size[2], columns;
  ConiferDirection direction;
  ConiferStack detector;
  int first_row, repeat_top, repeat_bottom;
  float keep;
  float *halfway;
  ConiferStack sums;          /* the sheets of a forward projection */
  ConiferSourcePlanes source; /* the sheets of a back projection */
} ConiferWarpLaunch;

/* Raises *peak to the block's largest magnitude. */
void conifer_launch_peak (const ConiferBlock *block, float *peak, cudaStream_t stream);
void conifer_launch_pack (const ConiferStack *slabs, const ConiferSourcePlanes *packed, cudaStream_t stream);
void conifer_launch_shear_tables (const ConiferShearLaunch *launch, cudaStream_t stream);
void conifer_launch_shear_float (const ConiferShearLaunch *launch, cudaStream_t stream);
void conifer_launch_shear_row (const ConiferShearLaunch *launch, cudaStream_t stream);
void conifer_launch_shear_slice (const ConiferShearLaunch *launch, cudaStream_t stream);
void conifer_launch_shear_tensor (const ConiferShearLaunch *launch, const ConiferTensorTiling *tiling,
                                  cudaStream_t stream);
void conifer_launch_warp_to_detector (const ConiferWarpLaunch *launch, cudaStream_t stream);
void conifer_launch_warp_to_sheets (const ConiferWarpLaunch *launch, cudaStream_t stream);

/* Shared memory for a ring of windows, and beside the ring. */
int conifer_shear_tensor_ring_bytes (int chunks, int rows, int stages);
int conifer_shear_tensor_list_bytes (int sources);
/* Whether four warps of the current card go faster where their tiles read nearly the same columns. */
bool conifer_shear_tensor_has_teams (void);
/* The compute capability, such as 80, that the current card's copy of the tensor kernel was compiled for. */
int conifer_shear_tensor_architecture (void);

#ifdef __cplusplus
}
#endif
