#include "engine/slab-writer.h"

/* One downloads a batch while the other's is in the sink. */
enum { THREADS = 2 };

typedef struct {
  ConiferSlabWriter *writer;
  char *pinned;
  GError *error;
  GThread *thread;
} Runner;

struct ConiferSlabWriter {
  ConiferWorker *worker;
  ConiferBlock slab;
  const ConiferSink *sink;
  int batch;      /* planes */
  int next_plane; /* atomic */
  Runner runners[THREADS];
};

static void *deliver (void *data) {
  Runner *runner = data;
  ConiferSlabWriter *self = runner->writer;
  for (int first; (first = g_atomic_int_add (&self->next_plane, self->batch)) < self->slab.planes;) {
    ConiferBlock from = conifer_block_cut (self->slab, first, self->batch);
    ConiferBlock to = conifer_block_dense (from, runner->pinned, from.element);
    if (g_cancellable_set_error_if_cancelled (self->worker->engine->root->cancellable, &runner->error)
        || !conifer_device_download (self->worker->device, to, from, &runner->error)
        || !self->sink->write (conifer_block_span (&to), to.data, self->sink->data, &runner->error))
      g_atomic_int_set (&self->next_plane, self->slab.planes);
  }
  return NULL;
}

ConiferSlabWriter *conifer_slab_writer_new (ConiferWorker *worker, ConiferBlock slab,
                                            const ConiferSink *sink) {
  size_t plane_bytes = conifer_block_plane_bytes (&slab);
  size_t room_planes = worker->engine->plan->transfer_bytes / plane_bytes;
  int threads = (int) MIN (room_planes, THREADS);
  char *pinned = conifer_worker_get_transfer (worker, 2);
  ConiferSlabWriter *self = g_new (ConiferSlabWriter, 1);
  *self = (ConiferSlabWriter){ worker, slab, sink, conifer_even_length (slab.planes, room_planes / threads) };
  for (int i = 0; i < threads && pinned != NULL; i++)
    self->runners[i] = (Runner){ self, pinned + (size_t) i * self->batch * plane_bytes };
  return self;
}

void conifer_slab_writer_start (ConiferSlabWriter *self) {
  for (Runner *runner = self->runners; runner < self->runners + THREADS; runner++)
    if (runner->pinned != NULL && self->worker->error == NULL)
      runner->thread = g_thread_try_new ("slab writer", deliver, runner, &self->worker->error);
}

void conifer_slab_writer_join (ConiferSlabWriter *self) {
  if (self == NULL)
    return;
  for (Runner *runner = self->runners; runner < self->runners + THREADS; runner++) {
    if (runner->thread != NULL)
      g_thread_join (runner->thread);
    if (self->worker->error == NULL)
      self->worker->error = g_steal_pointer (&runner->error);
    g_clear_error (&runner->error);
  }
  g_free (self);
}
