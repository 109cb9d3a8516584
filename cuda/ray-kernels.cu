/* Both directions of the ray pair make one texture fetch for each update, and the texture units are what
 * limits them. The matched pairs are limited by arithmetic. */
#include "ray-kernels.h"
#include "storage.cuh"

#include "device/resampling.h"

#include <algorithm>
#include <climits>

namespace {

constexpr int THREADS = 256, WARP = 32;
constexpr int TILE_EDGE = 16, RUN_SLICES = 8; /* a thread of the back projection sums a run along slices */
constexpr int SHARED_CAMERAS = 32;
/* Rays end less than a voxel outside their slab, where interpolation still touches two more planes. */
constexpr int GUARD_PLANES = 2;
/* About 20 ms on any card, which keeps a display responsive and far from its watchdog. */
constexpr size_t LAUNCH_FETCHES_PER_MULTIPROCESSOR = size_t{ 1 } << 26;

__host__ __device__ int tiles_over (int length, int tile_length) {
  return (length + tile_length - 1) / tile_length;
}

__device__ void deliver (const ConiferBlock &output, size_t at, float keep, float value) {
  store_element (output, at, keep != 0 ? value + keep * load_element (output, at) : value, output.unit);
}

__device__ int3 tile_at (size_t index, int across, int down) {
  size_t line = index / across;
  return make_int3 (static_cast<int> (index % across), static_cast<int> (line % down),
                    static_cast<int> (line / down));
}

/* Texels are centred on halves. Subtracting the block's start last is exact, so the hardware rounds each
 * weight the same way however the array is split. */
__device__ float texel_coordinate (float place, float first) {
  return (place + 0.5f) - first;
}

__global__ void fill_texture (ConiferRayTexture texture, ConiferBlock block, int planes) {
  int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
  if (column >= texture.width || row >= texture.rows)
    return;
  for (int plane = blockIdx.z; plane < planes; plane += gridDim.z) {
    bool inside = row < block.rows && plane < block.planes;
    float value = inside ? load_element (block, conifer_block_offset (&block, column, row, plane)) : 0;
    if (texture.layered)
      surf2DLayeredwrite (value, texture.surface, column * sizeof value, row, plane);
    else
      surf3Dwrite (value, texture.surface, column * sizeof value, row, plane);
  }
}

__device__ int least_in_warp (int value) {
  for (int distance = WARP / 2; distance > 0; distance /= 2)
    value = min (value, __shfl_xor_sync (~0U, value, distance));
  return value;
}

/* A warp crosses each plane together, wherever its rays enter, so that its fetches lie side by side. */
__device__ float sum_along (const ConiferRay &ray, cudaTextureObject_t texture, float first_slice) {
  constexpr int IN_FLIGHT = 4;
  bool hits = ray.first < ray.end;
  int first = least_in_warp (hits ? ray.first : INT_MAX), end = -least_in_warp (hits ? -ray.end : 0);
  float own_first = ray.first, own_end = ray.end, sum = 0;
  for (int group = first; group < end; group += IN_FLIGHT) {
    float samples[IN_FLIGHT];
#pragma unroll
    for (int i = 0; i < IN_FLIGHT; i++) {
      float k = static_cast<float> (group) + i;
      float x = texel_coordinate (ray.base[0] + k * ray.slope[0], 0);
      float y = texel_coordinate (ray.base[1] + k * ray.slope[1], 0);
      float z = texel_coordinate (ray.base[2] + k * ray.slope[2], first_slice);
      samples[i] = k >= own_first && k < own_end ? tex3DLod<float> (texture, x, y, z, 0) : 0;
    }
    sum += (samples[0] + samples[1]) + (samples[2] + samples[3]);
  }
  return sum;
}

/* A block is columns x rows x views. Tiles run through all views before the next rows, so that the blocks in
 * flight read the same slices. */
__global__ void __launch_bounds__ (THREADS)
    project (ConiferRayLaunch launch, const ConiferRayFan *fans, ConiferRayBox box, size_t first_tile) {
  const ConiferBlock &output = launch.projections;
  int3 tile = tile_at (first_tile + blockIdx.x, tiles_over (output.width, blockDim.x),
                       tiles_over (output.planes, blockDim.z));
  int column = tile.x * blockDim.x + threadIdx.x, plane = tile.y * blockDim.z + threadIdx.z;
  int row = tile.z * blockDim.y + threadIdx.y;
  bool inside = column < output.width && row < output.rows && plane < output.planes;
  ConiferRay ray = {};
  if (inside)
    ray = conifer_ray_through (&fans[output.first_plane + plane * output.plane_step], &box, column,
                               output.first_row + row);
  float sum = sum_along (ray, launch.texture, box.first[2]);
  if (inside && (sum != 0 || launch.keep != 1))
    deliver (output, conifer_block_offset (&output, column, row, plane), launch.keep,
             launch.scale * ray.step_voxels * sum);
}

/* Its barriers also keep the block's warps on the same views, which they then share in the cache. */
__device__ void share_cameras (ConiferRayCamera *shared, const ConiferRayCamera *cameras,
                               const ConiferBlock &projections, int first_plane, int count) {
  int i = threadIdx.y * TILE_EDGE + threadIdx.x;
  __syncthreads ();
  if (i < count)
    shared[i] = cameras[projections.first_plane + (first_plane + i) * projections.plane_step];
  __syncthreads ();
}

template <int RUN, ConiferRayWeighting WEIGHTING>
__global__ void __launch_bounds__ (THREADS, 4)
    backproject (ConiferRayLaunch launch, const ConiferRayCamera *cameras, size_t first_tile) {
  __shared__ __align__ (16) ConiferRayCamera shared[SHARED_CAMERAS];
  const ConiferBlock &output = launch.volume, &input = launch.projections;
  int3 tile = tile_at (first_tile + blockIdx.x, tiles_over (output.width, TILE_EDGE),
                       tiles_over (output.rows, TILE_EDGE));
  int x = tile.x * TILE_EDGE + threadIdx.x, y = tile.y * TILE_EDGE + threadIdx.y, z = tile.z * RUN;
  float first_slice = output.first_plane + z, first_row = input.first_row;
  float sums[RUN] = {};
  for (int first_plane = 0; first_plane < input.planes; first_plane += SHARED_CAMERAS) {
    int count = min (SHARED_CAMERAS, input.planes - first_plane);
    share_cameras (shared, cameras, input, first_plane, count);
#pragma unroll(RUN == 1 ? 4 : 1)
    for (int i = 0; i < count; i++) {
      const ConiferRayCamera camera = shared[i];
#pragma unroll
      for (int k = 0; k < RUN; k++) {
        ConiferRayLanding at = conifer_ray_land (&camera, WEIGHTING, x, y, first_slice + k);
        sums[k] += at.weight
                   * tex2DLayeredLod<float> (launch.texture, texel_coordinate (at.column, 0),
                                             texel_coordinate (at.row, first_row), first_plane + i, 0);
      }
    }
  }
#pragma unroll
  for (int k = 0; k < RUN; k++)
    if (x < output.width && y < output.rows && z + k < output.planes)
      deliver (output, conifer_block_offset (&output, x, y, z + k), launch.keep, launch.scale * sums[k]);
}

/* Calls queue (first tile, count) for pieces that are short, yet long enough to fill the card. */
template <typename Queue>
cudaError_t launch_in_pieces (const ConiferRayLaunch &launch, size_t tiles, size_t fetches_per_thread,
                              Queue queue) {
  size_t per_multiprocessor =
      LAUNCH_FETCHES_PER_MULTIPROCESSOR / (THREADS * std::max<size_t> (fetches_per_thread, 1));
  size_t piece = std::max<size_t> (per_multiprocessor, 8) * launch.multiprocessors;
  for (size_t first = 0; first < tiles && launch.may_go_on (launch.data); first += piece)
    queue (first, static_cast<unsigned> (std::min (piece, tiles - first)));
  return cudaGetLastError ();
}

template <int RUN, ConiferRayWeighting WEIGHTING>
cudaError_t backproject_runs (const ConiferRayLaunch &launch, const ConiferRayCamera *cameras) {
  const ConiferBlock &volume = launch.volume;
  size_t tiles = static_cast<size_t> (tiles_over (volume.width, TILE_EDGE))
                 * tiles_over (volume.rows, TILE_EDGE) * tiles_over (volume.planes, RUN);
  size_t fetches = static_cast<size_t> (launch.projections.planes) * RUN;
  return launch_in_pieces (launch, tiles, fetches, [&] (size_t first, unsigned count) {
    backproject<RUN, WEIGHTING>
        <<<count, dim3 (TILE_EDGE, TILE_EDGE), 0, launch.stream>>> (launch, cameras, first);
  });
}

template <ConiferRayWeighting WEIGHTING>
cudaError_t backproject_weighted (const ConiferRayLaunch &launch, const ConiferRayCamera *cameras) {
  return launch.volume.planes > RUN_SLICES / 2 ? backproject_runs<RUN_SLICES, WEIGHTING> (launch, cameras)
                                               : backproject_runs<1, WEIGHTING> (launch, cameras);
}

/* A thread for each element of the output. */
template <ConiferInterpolation KERNEL, ConiferDirection DIRECTION>
__global__ void __launch_bounds__ (THREADS) resample (ConiferRayLaunch launch, const ConiferRayFan *fans,
                                                      const ConiferRayCamera *cameras, size_t first_tile) {
  const ConiferBlock volume = launch.volume, projections = launch.projections;
  const ConiferBlock &output = DIRECTION == CONIFER_PROJECT ? projections : volume;
  int3 tile = tile_at (first_tile + blockIdx.x, tiles_over (output.width, blockDim.x),
                       tiles_over (output.rows, blockDim.y));
  int x = tile.x * blockDim.x + threadIdx.x, y = tile.y * blockDim.y + threadIdx.y;
  if (x >= output.width || y >= output.rows)
    return;
  float sum = 0;
  if constexpr (DIRECTION == CONIFER_PROJECT) {
    const ConiferRayFan fan = fans[projections.first_plane + tile.z * projections.plane_step];
    sum = conifer_resampling_project (KERNEL, &fan, &volume, x, projections.first_row + y);
  } else {
    const float voxel[3] = { static_cast<float> (x), static_cast<float> (y),
                             static_cast<float> (volume.first_plane + tile.z) };
    for (int plane = 0; plane < projections.planes; plane++) {
      int view = projections.first_plane + plane * projections.plane_step;
      const ConiferRayCamera camera = cameras[view];
      if constexpr (DIRECTION == CONIFER_BACKPROJECT_FDK) {
        sum += conifer_resampling_land (KERNEL, &camera, &projections, plane, voxel);
      } else {
        const ConiferRayFan fan = fans[view];
        sum += conifer_resampling_gather (KERNEL, &fan, &camera, &projections, plane, voxel);
      }
    }
  }
  deliver (output, conifer_block_offset (&output, x, y, tile.z), launch.keep, launch.scale * sum);
}

template <ConiferInterpolation KERNEL>
cudaError_t resample_with (const ConiferRayLaunch &launch, ConiferDirection direction,
                           const ConiferRayFan *fans, const ConiferRayCamera *cameras) {
  constexpr size_t FETCHES_A_SAMPLE = KERNEL == CONIFER_CUBIC ? 16 : 4; /* that would take as long */
  const ConiferBlock &volume = launch.volume;
  bool forward = direction == CONIFER_PROJECT;
  const ConiferBlock &output = forward ? launch.projections : volume;
  int height = output.rows > 1 ? THREADS / WARP : 1;
  dim3 threads (THREADS / height, height);
  size_t tiles = static_cast<size_t> (tiles_over (output.width, threads.x))
                 * tiles_over (output.rows, threads.y) * output.planes;
  size_t samples = forward ? std::max ({ volume.width, volume.rows, volume.planes })
                           : launch.projections.planes * (direction == CONIFER_BACKPROJECT ? 4 : 1);
  auto kernel = forward                            ? resample<KERNEL, CONIFER_PROJECT>
                : direction == CONIFER_BACKPROJECT ? resample<KERNEL, CONIFER_BACKPROJECT>
                                                   : resample<KERNEL, CONIFER_BACKPROJECT_FDK>;
  return launch_in_pieces (launch, tiles, samples * FETCHES_A_SAMPLE, [&] (size_t first, unsigned count) {
    kernel<<<count, threads, 0, launch.stream>>> (launch, fans, cameras, first);
  });
}

} // namespace

cudaError_t conifer_ray_fill_texture (const ConiferRayTexture *texture, const ConiferBlock *block,
                                      cudaStream_t stream) {
  constexpr int PLANES_PER_THREAD = 8;
  int planes = std::min (texture->planes, block->planes + (texture->layered ? 0 : GUARD_PLANES));
  dim3 threads (WARP, THREADS / WARP);
  dim3 blocks (tiles_over (texture->width, threads.x), tiles_over (texture->rows, threads.y),
               std::max (tiles_over (planes, PLANES_PER_THREAD), 1));
  fill_texture<<<blocks, threads, 0, stream>>> (*texture, *block, planes);
  return cudaGetLastError ();
}

cudaError_t conifer_ray_project (const ConiferRayLaunch *launch, const ConiferRayFan *fans,
                                 ConiferRayBox box) {
  const ConiferBlock &projections = launch->projections;
  dim3 threads (WARP, THREADS / WARP, 1);
  while (threads.y > 1 && static_cast<int> (threads.y) >= 2 * projections.rows) {
    threads.y /= 2;
    threads.z *= 2;
  }
  size_t tiles = static_cast<size_t> (tiles_over (projections.width, threads.x))
                 * tiles_over (projections.rows, threads.y) * tiles_over (projections.planes, threads.z);
  size_t fetches = std::max ({ launch->volume.width, launch->volume.rows, launch->volume.planes });
  return launch_in_pieces (*launch, tiles, fetches, [&] (size_t first, unsigned count) {
    project<<<count, threads, 0, launch->stream>>> (*launch, fans, box, first);
  });
}

cudaError_t conifer_ray_backproject (const ConiferRayLaunch *launch, const ConiferRayCamera *cameras,
                                     ConiferRayWeighting weighting) {
  if (weighting == CONIFER_RAY_WEIGHT_CONE)
    return backproject_weighted<CONIFER_RAY_WEIGHT_CONE> (*launch, cameras);
  if (weighting == CONIFER_RAY_WEIGHT_PARALLEL)
    return backproject_weighted<CONIFER_RAY_WEIGHT_PARALLEL> (*launch, cameras);
  return backproject_weighted<CONIFER_RAY_WEIGHT_FDK> (*launch, cameras);
}

cudaError_t conifer_ray_resample (const ConiferRayLaunch *launch, ConiferInterpolation kernel,
                                  ConiferDirection direction, const ConiferRayFan *fans,
                                  const ConiferRayCamera *cameras) {
  if (kernel == CONIFER_NEAREST)
    return resample_with<CONIFER_NEAREST> (*launch, direction, fans, cameras);
  if (kernel == CONIFER_LINEAR)
    return resample_with<CONIFER_LINEAR> (*launch, direction, fans, cameras);
  return resample_with<CONIFER_CUBIC> (*launch, direction, fans, cameras);
}
