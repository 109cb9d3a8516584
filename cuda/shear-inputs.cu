/* Makes what the shear reads: the packed slabs, their scale, and the table of pairs. */
#include "shear-common.cuh"

namespace {

constexpr int THREADS = 256;

template <typename Element> __global__ void find_peak (ConiferBlock block, float *peak) {
  size_t count = (size_t) block.width * block.rows;
  float magnitude = 0;
  for (int plane = blockIdx.y; plane < block.planes; plane += gridDim.y) {
    const Element *values = (const Element *) block.data + plane * block.plane_stride;
#pragma unroll 8
    for (size_t k = blockIdx.x * THREADS + threadIdx.x; k < count; k += gridDim.x * THREADS)
      magnitude = fmaxf (magnitude, fabsf ((float) __ldg (values + k)));
  }
  raise_peak (peak, magnitude * (sizeof (Element) == 2 ? block.unit : 1));
}

/* A tile is 32 columns of 32 chunks. The columns are neighbours along u, or where that would waste the
 * sectors that are read, the same chunk of neighbouring slabs. */
template <typename Element, int CONTIGUOUS_AXIS>
__global__ __launch_bounds__ (THREADS, 4) void pack (ConiferStack slabs, ConiferSourcePlanes packed) {
  constexpr int SIDE = 32, ROW_PITCH = CONIFER_CHUNK + 1, COLUMN_PITCH = SIDE * ROW_PITCH + 9;
  constexpr bool ACROSS_SLABS = CONTIGUOUS_AXIS == 2;
  __shared__ float tile[SIDE * COLUMN_PITCH];
  const int lane = threadIdx.x % SIDE, warp = threadIdx.x / SIDE, first_row = blockIdx.y * SIDE;
  auto chunk_of = [&] (int column) { return ACROSS_SLABS ? blockIdx.z : blockIdx.x * SIDE + column; };
  auto slab_of = [&] (int column) { return ACROSS_SLABS ? blockIdx.x * SIDE + column : blockIdx.z; };

  /* Each thread walks down the rows, or along u where the rows are contiguous. */
  constexpr bool DOWN = CONTIGUOUS_AXIS != 1;
  const int column = ACROSS_SLABS ? lane : DOWN ? threadIdx.x / CONIFER_CHUNK : 0;
  const int element = CONTIGUOUS_AXIS == 0 ? threadIdx.x % CONIFER_CHUNK : warp, row = DOWN ? 0 : lane;
  const int u = chunk_of (column) * CONIFER_CHUNK + element, w = first_row + row, slab = slab_of (column);
  const bool inside = u < slabs.size[0] && w < slabs.size[1] && slab < slabs.size[2];
  const int count = !inside ? 0 : DOWN ? slabs.size[1] - w : divide_up (slabs.size[0] - u, CONIFER_CHUNK);
  const Element *from = (const Element *) slabs.data + conifer_stack_offset (&slabs, u, w, slab);
  const ptrdiff_t step = DOWN ? slabs.stride[1] : slabs.stride[0] * CONIFER_CHUNK;
  float *to = tile + column * COLUMN_PITCH + row * ROW_PITCH + element;
  Element values[SIDE] = {}; /* all loads leave before the first is used */
  if (count >= SIDE) {
#pragma unroll
    for (int k = 0; k < SIDE; k++)
      values[k] = __ldg (from + k * step);
  } else {
#pragma unroll
    for (int k = 0; k < SIDE; k++)
      if (k < count)
        values[k] = __ldg (from + k * step);
  }
#pragma unroll
  for (int k = 0; k < SIDE; k++)
    to[k * (DOWN ? ROW_PITCH : COLUMN_PITCH)] = (float) values[k] * slabs.unit;
  __syncthreads ();

  if (packed.halves) {
    const float scale = source_scale (packed);
    for (int k = warp; k < SIDE; k += THREADS / SIDE)
      if (chunk_of (k) < packed.chunks && slab_of (k) < packed.planes && first_row + lane < packed.rows)
        store_chunk (packed, chunk_of (k), first_row + lane, slab_of (k),
                     tile + k * COLUMN_PITCH + lane * ROW_PITCH, 1, scale);
    return;
  }
  const int own = threadIdx.x / CONIFER_CHUNK, within = threadIdx.x % CONIFER_CHUNK;
  if (chunk_of (own) < packed.chunks && slab_of (own) < packed.planes)
    for (int k = 0; k < min (SIDE, packed.rows - first_row); k++)
      float_row (packed, first_row + k, slab_of (own))[chunk_of (own) * CONIFER_CHUNK + within] =
          tile[own * COLUMN_PITCH + k * ROW_PITCH + within];
}

template <typename Element>
void launch_pack (const ConiferStack &slabs, const ConiferSourcePlanes &packed, cudaStream_t stream) {
  int row_tiles = divide_up (packed.rows, 32);
  dim3 along_u (divide_up (packed.chunks, 32), row_tiles, packed.planes);
  if (slabs.stride[0] == 1)
    pack<Element, 0><<<along_u, THREADS, 0, stream>>> (slabs, packed);
  else if (slabs.stride[1] == 1)
    pack<Element, 1><<<along_u, THREADS, 0, stream>>> (slabs, packed);
  else
    pack<Element, 2><<<dim3 (divide_up (packed.planes, 32), row_tiles, packed.chunks), THREADS, 0, stream>>> (
        slabs, packed);
}

__device__ ConiferPair make_pair (const ConiferShearLaunch &launch, const ConiferSheet &sheet,
                                  ConiferShear shear, const int source_size[2]) {
  auto rounded = [] (float value) { return __half2float (__float2half_rn (value)); };
  auto twice = [] (float value) { return same_bits<unsigned> (__float2half2_rn (value)); };
  /* Each constant makes up for the rounding of the last, so that the weights keep their mean. */
  const float scale = (float) shear.scale, plateau = fminf (scale, 1);
  const float reach = rounded ((1 + scale) / (2 * plateau)),
              slope = rounded ((2 * reach - 1) * plateau / scale);
  const float height = scale * slope / (2 * reach - 1),
              gain = conifer_shear_gain (&sheet, scale, launch.slots != nullptr, launch.for_fdk);
  return { scale,
           { (float) shear.at[0], (float) shear.at[1] },
           { (unsigned short) source_size[0], (unsigned short) source_size[1] },
           twice (-slope),
           twice (reach),
           launch.source.halves ? twice (gain * height * height) : __float_as_uint (gain) };
}

__global__ void fill_tables (const __grid_constant__ ConiferShearLaunch launch) {
  const int target = blockIdx.x * blockDim.x + threadIdx.x, source = blockIdx.y * blockDim.y + threadIdx.y;
  if (target >= launch.n_targets || source >= launch.source.planes)
    return;
  const bool to_sheets = launch.slots != nullptr;
  const int index = to_sheets ? launch.slots[target].sheet : source;
  ConiferPair pair = {};
  ConiferTarget place = {};
  if (to_sheets ? index >= 0 : target < launch.slab_size[2]) {
    const ConiferSheet &sheet = launch.sheets[index];
    const int slab = launch.first_slab + (to_sheets ? source : target);
    const int *origin = to_sheets ? launch.slots[target].tile_origin : launch.slab_origin;
    if (to_sheets)
      place = { index,
                { sheet.origin[0] - origin[0], sheet.origin[1] - origin[1] },
                { sheet.size[0], sheet.size[1] } };
    else
      place = { target, { 0, 0 }, { launch.slab_size[0], launch.slab_size[1] } };
    if (slab >= sheet.first_slab && slab < sheet.end_slab && sheet.columns > 0)
      pair =
          to_sheets
              ? make_pair (
                  launch, sheet,
                  conifer_shear_between (conifer_sheet_to_slab (&sheet, slab), origin, launch.slab_origin),
                  launch.slab_size)
              : make_pair (launch, sheet,
                           conifer_shear_between (conifer_slab_to_sheet (&sheet, slab), origin, sheet.origin),
                           sheet.size);
  }
  launch.pairs[source * launch.n_targets + target] = pair;
  if (source == 0)
    launch.targets[target] = place;
}

} // namespace

void conifer_launch_peak (const ConiferBlock *block, float *peak, cudaStream_t stream) {
  size_t per_plane = (size_t) block->width * block->rows;
  dim3 grid ((unsigned) min (per_plane / (THREADS * 32) + 1, (size_t) 1024), min (block->planes, 256));
  if (block->element == CONIFER_ELEMENT_HALF)
    find_peak<__half><<<grid, THREADS, 0, stream>>> (*block, peak);
  else
    find_peak<float><<<grid, THREADS, 0, stream>>> (*block, peak);
}

void conifer_launch_pack (const ConiferStack *slabs, const ConiferSourcePlanes *packed, cudaStream_t stream) {
  if (slabs->element == CONIFER_ELEMENT_HALF)
    launch_pack<__half> (*slabs, *packed, stream);
  else
    launch_pack<float> (*slabs, *packed, stream);
}

void conifer_launch_shear_tables (const ConiferShearLaunch *launch, cudaStream_t stream) {
  dim3 grid (divide_up (launch->n_targets, 32), divide_up (launch->source.planes, 8));
  fill_tables<<<grid, dim3 (32, 8), 0, stream>>> (*launch);
}
