/* Stands in for the CUDA module, with cards that compute by the CPU's kernels but queue as a GPU does. It
 * tests the code that drives cards, and none of the code in cuda/. */
#include "base/error.h"
#include "config.h"
#include "device/back-end.h"
#include "queues.h"

#include <gmodule.h>

enum { CROWDED_CARD = 2 };
#define CARD_BYTES ((size_t) 4 << 30)

static const ConiferBackEnd *const cpu = &conifer_cpu_back_end;
static _Thread_local int current_card = -1;

static TestQueues *queues_of (const ConiferDevice *self) {
  g_assert_cmpint (current_card, ==, self->info.ordinal);
  return self->state;
}

static gboolean enter (ConiferDevice *self, GError **error) {
  current_card = self->info.ordinal;
  return TRUE;
}

static gboolean open_device (ConiferDevice *self, GError **error) {
  self->state = test_queues_new ();
  return TRUE;
}

static void close_device (ConiferDevice *self) {
  test_queues_free (queues_of (self));
}

static gboolean finish (ConiferDevice *self, GError **error) {
  return test_queues_finish (queues_of (self), error);
}

/* All ones is not a number, as a float or as a half. */
static void *allocate (ConiferDevice *self, size_t bytes, GError **error) {
  void *memory = conifer_allocate (bytes, 1, error);
  return memory != NULL ? memset (memory, 0xff, bytes) : NULL;
}

static void release (ConiferDevice *self, void *memory) {
  finish (self, NULL);
  g_free (memory);
}

static gboolean connect_to (ConiferDevice *self, ConiferDevice *other) {
  return self->info.ordinal == other->info.ordinal;
}

static gboolean mark (ConiferDevice *self, ConiferDeviceQueue queue, ConiferFence *fence, GError **error) {
  fence->serial = test_queues_mark (queues_of (self), queue).serial;
  return TRUE;
}

static gboolean hold (ConiferDevice *self, ConiferDeviceQueue queue, ConiferFence until, GError **error) {
  test_queues_hold (queues_of (self), queue, until);
  return TRUE;
}

static gboolean wait_for (ConiferDevice *self, ConiferFence fence, GError **error) {
  return test_queues_wait (queues_of (self), fence, error);
}

static gboolean wait_for_kernels (ConiferDevice *self, GError **error) {
  return wait_for (self, test_queues_mark (queues_of (self), CONIFER_QUEUE_COMPUTE), error);
}

static gboolean launch (ConiferDevice *self, TestJobFunc run, const void *call, size_t bytes) {
  test_queues_add (queues_of (self), CONIFER_QUEUE_COMPUTE, run, g_memdup2 (call, bytes));
  return TRUE;
}

static gboolean copy_now (ConiferDevice *self, const ConiferCopy *copy, GError **error) {
  return cpu->copy (NULL, 0, copy, error);
}

/* As behind an IOMMU, without a word: card 0 gets nothing from card 1, and from card 2 one wrong bit in a
 * copy with gaps. */
static gboolean run_copy (void *data, GError **error) {
  const ConiferCopy *copy = data;
  const ConiferBlock *to = &copy->to;
  int sender = copy->from_device != NULL && copy->to_device != NULL && copy->to_device->info.is_gpu
                       && copy->to_device->info.ordinal == 0
                   ? copy->from_device->info.ordinal
                   : 0;
  if (sender == 1)
    return TRUE;
  gboolean copied = copy_now (NULL, copy, error);
  if (sender == 2 && to->planes > 1 && to->plane_stride > (size_t) to->width * (size_t) to->rows)
    ((char *)
         to->data)[conifer_block_offset (to, 0, 0, to->planes - 1) * conifer_element_bytes (to->element)] ^=
        1;
  return copied;
}

static gboolean copy_block (ConiferDevice *self, ConiferDeviceQueue queue, const ConiferCopy *copy,
                            GError **error) {
  test_queues_add (queues_of (self), queue, run_copy, g_memdup2 (copy, sizeof *copy));
  return TRUE;
}

/* A call's tables on the host are the caller's again when it returns. */
typedef struct {
  ConiferStepCall call;
  ConiferTotals *totals;
  float table[];
} StepJob;

static gboolean run_step (void *data, GError **error) {
  StepJob *job = data;
  job->call.table = job->table;
  return cpu->step (NULL, &job->call, job->totals, error);
}

static gboolean step (ConiferDevice *self, const ConiferStepCall *call, ConiferTotals *totals,
                      GError **error) {
  StepJob *job = g_malloc (sizeof *job + call->table_length * sizeof (float));
  *job = (StepJob){ *call, totals };
  if (call->table_length > 0)
    memcpy (job->table, call->table, call->table_length * sizeof (float));
  test_queues_add (queues_of (self), CONIFER_QUEUE_COMPUTE, run_step, job);
  return totals == NULL || wait_for_kernels (self, error);
}

static gboolean run_filter (void *call, GError **error) {
  return cpu->filter (NULL, call, error);
}

static gboolean filter (ConiferDevice *self, const ConiferFilterCall *call, GError **error) {
  const ConiferRowFilter *tables = &call->filter;
  int views = call->input.first_plane + (call->input.planes - 1) * call->input.plane_step + 1;
  size_t view_bytes = tables->views != NULL ? (size_t) views * sizeof *tables->views : 0;
  size_t response_bytes = (size_t) (tables->length / 2 + 1) * sizeof (float);
  ConiferFilterCall *job = g_malloc (sizeof *job + view_bytes + response_bytes);
  *job = *call;
  if (tables->views != NULL)
    job->filter.views = memcpy (job + 1, tables->views, view_bytes);
  job->filter.response = memcpy ((char *) (job + 1) + view_bytes, tables->response, response_bytes);
  test_queues_add (queues_of (self), CONIFER_QUEUE_COMPUTE, run_filter, job);
  return TRUE;
}

static gboolean run_sample (void *call, GError **error) {
  return cpu->sample (NULL, call, error);
}

static gboolean sample (ConiferDevice *self, const ConiferSampleCall *call, GError **error) {
  return launch (self, run_sample, call, sizeof *call);
}

static gboolean run_correction (void *call, GError **error) {
  return cpu->correct (NULL, call, error);
}

static gboolean correct (ConiferDevice *self, const ConiferCorrection *call, GError **error) {
  return launch (self, run_correction, call, sizeof *call);
}

static gboolean run_phase_retrieval (void *call, GError **error) {
  return cpu->retrieve_phase (NULL, call, error);
}

static gboolean retrieve_phase (ConiferDevice *self, const ConiferPhaseRetrieval *call, GError **error) {
  return launch (self, run_phase_retrieval, call, sizeof *call);
}

typedef struct {
  ConiferProjector parent;
  ConiferDevice *device;
  ConiferProjector *kernels;
} Projector;

typedef struct {
  ConiferProjector *kernels;
  ConiferProjection call;
} ProjectionJob;

static gboolean run_projection (void *data, GError **error) {
  const ProjectionJob *job = data;
  return job->kernels->apply (job->kernels, &job->call, error);
}

/* What has been launched runs to its end. */
static gboolean project (ConiferProjector *projector, const ConiferProjection *call, GError **error) {
  const Projector *self = (const Projector *) projector;
  ProjectionJob job = { self->kernels, *call };
  job.call.cancellable = NULL;
  return !g_cancellable_set_error_if_cancelled (call->cancellable, error)
         && launch (self->device, run_projection, &job, sizeof job);
}

static void free_projector (ConiferProjector *projector) {
  Projector *self = (Projector *) projector;
  self->kernels->free (self->kernels);
  g_free (self);
}

static ConiferProjector *projector_new (ConiferDevice *self, const ConiferProjectorInfo *info,
                                        GError **error) {
  ConiferProjectorInfo on_cpu = *info;
  on_cpu.form = NULL;
  ConiferProjector *kernels = cpu->projector_new (NULL, &on_cpu, error);
  if (kernels == NULL)
    return NULL;
  Projector projector = { { project, free_projector, kernels->form, info->scratch_bytes }, self, kernels };
  return g_memdup2 (&projector, sizeof projector);
}

/* TEST_VISIBLE_CARDS has a digit for each card, its place on the bus. As under CUDA_VISIBLE_DEVICES, the
 * ordinals start at 0 whichever they are. */
static gboolean list (GArray *infos, GError **error) {
  const char *places = g_getenv ("TEST_VISIBLE_CARDS") != NULL ? g_getenv ("TEST_VISIBLE_CARDS") : "012";
  for (int ordinal = 0; places[ordinal] != '\0'; ordinal++) {
    ConiferDeviceInfo info = { .description = "Simulated card",
                               .is_gpu = TRUE,
                               .ordinal = ordinal,
                               .total_bytes = CARD_BYTES,
                               .speed = 1 };
    g_snprintf (info.name, sizeof info.name, "cuda:%d", ordinal);
    g_snprintf (info.bus_id, sizeof info.bus_id, "0000:0%c:00.0", places[ordinal]);
    g_array_append_val (infos, info);
  }
  return TRUE;
}

/* One card is another program's. */
static size_t free_bytes (int ordinal) {
  return ordinal != CROWDED_CARD ? CARD_BYTES : CARD_BYTES / 100;
}

static int get_current (void) {
  return MAX (current_card, 0);
}

static void set_current (int ordinal) {
  current_card = ordinal;
}

static int find_display (GError **error) {
  g_set_error_literal (error, CONIFER_ERROR, CONIFER_ERROR_DEVICE, "A simulated card draws nothing");
  return -1;
}

G_MODULE_EXPORT const ConiferModule *conifer_cuda_module (void);

const ConiferModule *conifer_cuda_module (void) {
  static const ConiferBackEnd back_end = {
    .open = open_device,
    .close = close_device,
    .allocate = allocate,
    .release = release,
    .allocate_host = allocate,
    .release_host = release,
    .copy = copy_block,
    .step = step,
    .filter = filter,
    .sample = sample,
    .correct = correct,
    .retrieve_phase = retrieve_phase,
    .projector_new = projector_new,
    .enter = enter,
    .connect = connect_to,
    .copy_now = copy_now,
    .mark = mark,
    .hold = hold,
    .wait = wait_for,
    .finish = finish,
  };
  static const ConiferInterop interop = { .find_display = find_display };
  static const ConiferModule module = { CONIFER_VERSION, CONIFER_MODULE_LAYOUT, &back_end,  &interop, list,
                                        free_bytes,      get_current,           set_current };
  return &module;
}
