#include "engine/transfer.h"

#include "engine/scaling.h"
#include "engine/scratch-file.h"

typedef gboolean (*HostReader) (const void *data, const ConiferBlock *to, GError **error);

static ConiferScratchFile file_of (const ConiferArray *array, const ConiferPart *part) {
  return (ConiferScratchFile){ part->descriptor, array->engine->scratch_folder, &part->block };
}

static int planes_a_transfer (const ConiferWorker *worker, const ConiferBlock *block) {
  return conifer_even_length (block->planes,
                              worker->engine->plan->transfer_bytes / conifer_block_plane_bytes (block));
}

/* The reader fills one pinned buffer while the other is on its way to the card. */
static void upload (ConiferWorker *worker, ConiferDeviceQueue queue, ConiferBlock to, HostReader read,
                    const void *data) {
  int batch = planes_a_transfer (worker, &to);
  for (int first = 0; first < to.planes && !conifer_worker_has_stopped (worker); first += batch) {
    ConiferBlock piece = conifer_block_cut (to, first, batch);
    ConiferBuffer *transfer = conifer_worker_take_transfer (worker);
    ConiferBlock pinned = conifer_block_dense (piece, transfer->data, piece.element);
    if (worker->error == NULL && read (data, &pinned, &worker->error))
      conifer_worker_copy (worker, queue, &(ConiferCopy){ piece, pinned, worker->device, NULL });
    conifer_worker_mark (worker, queue, &transfer->free);
  }
}

static gboolean read_file (const void *file, const ConiferBlock *to, GError **error) {
  return conifer_scratch_read (*(const ConiferScratchFile *) file, to, error);
}

void conifer_worker_fetch_part (ConiferWorker *worker, ConiferDeviceQueue queue, const ConiferArray *array,
                                int share, ConiferBlock to) {
  const ConiferPart *part = &array->parts[share];
  to = conifer_array_share_of (array, share, to);
  if (conifer_block_is_empty (&to) || worker->error != NULL)
    return;

  if (part->home == CONIFER_HOME_FILE) {
    ConiferScratchFile file = file_of (array, part);
    if (worker->share->device.is_gpu)
      upload (worker, queue, to, read_file, &file);
    else
      read_file (&file, &to, &worker->error);
  } else {
    ConiferBlock from = conifer_block_at (part->home == CONIFER_HOME_REMOTE ? part->ghost : part->block, &to);
    conifer_worker_copy (
        worker, queue,
        &(ConiferCopy){ to, from, worker->device, part->home == CONIFER_HOME_DEVICE ? part->device : NULL });
  }

  if (part->home == CONIFER_HOME_HOST || part->home == CONIFER_HOME_FILE)
    worker->usage.streamed_bytes += conifer_block_bytes (&to);
  if (share != worker->index)
    worker->usage.exchanged_bytes += conifer_block_bytes (&to);
}

void conifer_worker_fetch (ConiferWorker *worker, ConiferDeviceQueue queue, const ConiferArray *array,
                           ConiferBlock to) {
  for (int share = 0; share < array->engine->plan->n_shares; share++)
    conifer_worker_fetch_part (worker, queue, array, share, to);
}

ConiferDelivery conifer_worker_dispatch (ConiferWorker *worker, ConiferBlock block) {
  if (!worker->share->device.is_gpu)
    return (ConiferDelivery){ block };
  ConiferBuffer *transfer = conifer_worker_take_transfer (worker);
  ConiferBlock pinned = conifer_block_dense (block, transfer->data, block.element);
  conifer_worker_order (worker, CONIFER_QUEUE_COMPUTE, CONIFER_QUEUE_DOWNLOAD);
  conifer_worker_copy (worker, CONIFER_QUEUE_DOWNLOAD, &(ConiferCopy){ pinned, block, NULL, worker->device });
  conifer_worker_mark (worker, CONIFER_QUEUE_DOWNLOAD, &transfer->free);
  return (ConiferDelivery){ pinned, transfer->free };
}

int conifer_worker_dispatch_planes (const ConiferWorker *worker, const ConiferBlock *block) {
  size_t room = MIN (worker->share->staging_bytes, worker->engine->plan->transfer_bytes);
  return conifer_even_length (block->planes, room / conifer_block_plane_bytes (block));
}

/* A block that has begun to go home goes whole, cancelled or not, or its unit would be wrong for a part. */
static void download_to_file (ConiferWorker *worker, ConiferScratchFile file, ConiferBlock from) {
  int batch = planes_a_transfer (worker, &from);
  for (int first = 0; first < from.planes && worker->error == NULL; first += batch) {
    ConiferDelivery delivery = conifer_worker_dispatch (worker, conifer_block_cut (from, first, batch));
    conifer_worker_wait (worker, delivery.ready);
    if (worker->error == NULL)
      conifer_scratch_write (file, &delivery.block, &worker->error);
  }
}

void conifer_worker_send_home (ConiferWorker *worker, ConiferArray *array, ConiferBlock from) {
  const ConiferPart *part = &array->parts[worker->index];
  if (worker->error != NULL)
    return;
  if (part->home == CONIFER_HOME_HOST)
    conifer_worker_copy (worker, CONIFER_QUEUE_DOWNLOAD,
                         &(ConiferCopy){ conifer_block_at (part->block, &from), from, NULL, worker->device });
  else if (worker->share->device.is_gpu)
    download_to_file (worker, file_of (array, part), from);
  else
    conifer_scratch_write (file_of (array, part), &from, &worker->error);
  conifer_scaling_record (array, &from);
  worker->usage.streamed_bytes += conifer_block_bytes (&from);
}

gboolean conifer_worker_holds (const ConiferWorker *worker, const ConiferArray *array, ConiferBlock shape) {
  ConiferBlock own = conifer_array_share_of (array, worker->index, shape);
  return array->parts[worker->index].home == CONIFER_HOME_DEVICE && own.rows == shape.rows
         && own.planes == shape.planes && conifer_scaling_look_up (array, &own);
}

int conifer_worker_batch (const ConiferWorker *worker, const ConiferArray *array, ConiferBlock shape) {
  if (conifer_block_is_empty (&shape) || conifer_worker_holds (worker, array, shape))
    return MAX (shape.planes, 1);
  return conifer_even_length (shape.planes,
                              worker->share->staging_bytes / conifer_block_plane_bytes (&shape));
}

ConiferBlock conifer_worker_gather (ConiferWorker *worker, const ConiferArray *array, ConiferBlock shape,
                                    void *memory) {
  ConiferBlock block = conifer_block_dense (shape, memory, shape.element);
  conifer_worker_fetch (worker, CONIFER_QUEUE_GATHER, array, block);
  conifer_worker_order (worker, CONIFER_QUEUE_GATHER, CONIFER_QUEUE_COMPUTE);
  conifer_scaling_unify (worker, array, &block);
  return block;
}

ConiferBlock conifer_worker_borrow (ConiferWorker *worker, const ConiferArray *array, ConiferBlock shape) {
  if (conifer_worker_holds (worker, array, shape)) {
    ConiferBlock block = conifer_block_at (array->parts[worker->index].block, &shape);
    conifer_scaling_look_up (array, &block);
    return block;
  }
  g_assert (conifer_block_bytes (&shape) <= worker->share->staging_bytes);
  return conifer_worker_gather (worker, array, shape,
                                conifer_worker_take_stage (worker, CONIFER_QUEUE_GATHER));
}

static gboolean read_source (const void *data, const ConiferBlock *to, GError **error) {
  const ConiferSource *source = data;
  return source->read ((ConiferBox){ conifer_block_rows (to), conifer_block_span (to) }, to->data,
                       source->data, error);
}

ConiferDeviceQueue conifer_source_queue (const ConiferSource *source) {
  return source->fill != NULL ? CONIFER_QUEUE_COMPUTE : CONIFER_QUEUE_GATHER;
}

void conifer_worker_read_source (ConiferWorker *worker, const ConiferSource *source, ConiferBlock to) {
  if (worker->error != NULL)
    return;
  if (source->fill != NULL) {
    if (conifer_device_enter (worker->device, &worker->error))
      source->fill (worker->device, &to, source->data, &worker->error);
  } else if (worker->share->device.is_gpu) {
    upload (worker, CONIFER_QUEUE_GATHER, to, read_source, source);
    conifer_worker_order (worker, CONIFER_QUEUE_GATHER, CONIFER_QUEUE_COMPUTE);
  } else {
    read_source (source, &to, &worker->error);
  }
}
