/* The ray pair's kernels. Each function queues its work on the stream and returns. */
#pragma once

#include "device/block.h"
#include "device/interpolation.h"
#include "device/projector-direction.h"
#include "device/ray-model.h"

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A batch of the input as floats, filtered linearly, with zero all around. */
typedef struct {
  cudaArray_t array; /* NULL until it is made */
  cudaTextureObject_t texture;
  cudaSurfaceObject_t surface;
  int width, rows, planes;
  int layered; /* views are layers; slices make a 3D texture */
} ConiferRayTexture;

typedef struct {
  cudaStream_t stream;
  int multiprocessors;
  cudaTextureObject_t texture;
  ConiferBlock volume, projections; /* the input's data is read from the texture */
  float scale, keep;                /* output = keep x output + scale x sum */
  int (*may_go_on) (void *data);    /* asked before each piece of the work */
  void *data;
} ConiferRayLaunch;

/* The block may be smaller than the texture. */
cudaError_t conifer_ray_fill_texture (const ConiferRayTexture *texture, const ConiferBlock *block,
                                      cudaStream_t stream);

/* The tables are in device memory, with an entry for every view of the scan. */
cudaError_t conifer_ray_project (const ConiferRayLaunch *launch, const ConiferRayFan *fans,
                                 ConiferRayBox box);
cudaError_t conifer_ray_backproject (const ConiferRayLaunch *launch, const ConiferRayCamera *cameras,
                                     ConiferRayWeighting weighting);

/* A pair of device/resampling.h. It reads the input where it lies, and uses no texture. */
cudaError_t conifer_ray_resample (const ConiferRayLaunch *launch, ConiferInterpolation kernel,
                                  ConiferDirection direction, const ConiferRayFan *fans,
                                  const ConiferRayCamera *cameras);

#ifdef __cplusplus
}
#endif
