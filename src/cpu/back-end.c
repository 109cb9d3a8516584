#include "base/error.h"
#include "base/parallel.h"
#include "base/rounding.h"
#include "cpu/correct.h"
#include "cpu/operations.h"
#include "cpu/projectors.h"

#include <string.h>

enum { COPY_TASK_BYTES = 1 << 20 };

static gboolean open_device (ConiferDevice *self, GError **error) {
  return TRUE;
}

static void close_device (ConiferDevice *self) {
}

static void *allocate (ConiferDevice *self, size_t bytes, GError **error) {
  return conifer_allocate (bytes, 1, error);
}

static void release (ConiferDevice *self, void *memory) {
  g_free (memory);
}

typedef struct {
  const ConiferCopy *copy;
  size_t element_bytes, plane_bytes, planes_a_task;
} CopyWork;

static void copy_planes (size_t task, void *data) {
  const CopyWork *work = data;
  const ConiferBlock *to = &work->copy->to, *from = &work->copy->from;
  size_t end = MIN ((task + 1) * work->planes_a_task, (size_t) to->planes);
  for (size_t plane = task * work->planes_a_task; plane < end; plane++)
    memcpy ((char *) to->data + plane * to->plane_stride * work->element_bytes,
            (const char *) from->data + plane * from->plane_stride * work->element_bytes, work->plane_bytes);
}

void conifer_cpu_copy (const ConiferCopy *copy) {
  CopyWork work = { .copy = copy, .element_bytes = conifer_element_bytes (copy->to.element) };
  work.plane_bytes = (size_t) copy->to.width * (size_t) copy->to.rows * work.element_bytes;
  work.planes_a_task = COPY_TASK_BYTES / work.plane_bytes + 1;
  conifer_parallel_for (CONIFER_DIVIDE_UP ((size_t) copy->to.planes, work.planes_a_task), copy_planes, &work);
}

static gboolean copy_block (ConiferDevice *self, ConiferDeviceQueue queue, const ConiferCopy *copy,
                            GError **error) {
  conifer_cpu_copy (copy);
  return TRUE;
}

static gboolean correct (ConiferDevice *self, const ConiferCorrection *call, GError **error) {
  conifer_cpu_correct (call);
  return TRUE;
}

static gboolean retrieve_phase (ConiferDevice *self, const ConiferPhaseRetrieval *call, GError **error) {
  return conifer_cpu_retrieve_phase (call, error);
}

static ConiferProjector *projector_new (ConiferDevice *self, const ConiferProjectorInfo *info,
                                        GError **error) {
  if (info->kind >= CONIFER_PROJECTOR_NEAREST)
    return conifer_cpu_resampling_new (info, error);
  return info->kind == CONIFER_PROJECTOR_RAY ? conifer_cpu_ray_new (info, error)
                                             : conifer_cpu_shear_new (info, error);
}

const ConiferBackEnd conifer_cpu_back_end = {
  .open = open_device,
  .close = close_device,
  .allocate = allocate,
  .release = release,
  .allocate_host = allocate,
  .release_host = release,
  .copy = copy_block,
  .step = conifer_cpu_step,
  .filter = conifer_cpu_filter,
  .sample = conifer_cpu_sample,
  .correct = correct,
  .retrieve_phase = retrieve_phase,
  .projector_new = projector_new,
};
