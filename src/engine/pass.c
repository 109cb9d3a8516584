/* Takes one worker's share through a pass: in place if it is resident, else block by block, with the next
 * block's upload and the last one's download beside the kernels. */
#include "base/error.h"
#include "base/rounding.h"
#include "engine/operation.h"
#include "engine/scaling.h"
#include "engine/transfer.h"

#include <glib/gi18n-lib.h>

/* A block of each of the pass's arrays. */
typedef struct {
  ConiferBlock blocks[CONIFER_STEP_ARRAYS];
  ConiferFence arrived, free;
} Slot;

typedef struct {
  const ConiferPass *pass;
  ConiferWorker *worker;
  ConiferBlock share;
  size_t block_bytes;
  gboolean by_rows;
  int thickness, n_blocks, depth;
  Slot slots[2];
} Stream;

static void run_operations (const ConiferPass *pass, ConiferWorker *worker, ConiferBlock *blocks) {
  for (int i = 0; i < pass->n_operations && !conifer_worker_has_stopped (worker); i++) {
    const ConiferOperation *operation = pass->operations[i];
    ConiferBlock *own[CONIFER_STEP_ARRAYS] = { 0 };
    for (int a = 0; operation->access[a] != '\0'; a++)
      own[a] = &blocks[conifer_pass_find (pass, operation->arrays[a])];
    operation->run (operation, worker, own);
  }
}

/* Other workers may be reading a volume's records for their halos, but a volume that is only read here is
 * already in one unit, and is left alone. */
static void run_in_place (const ConiferPass *pass, ConiferWorker *worker, ConiferBlock share) {
  ConiferBlock blocks[CONIFER_STEP_ARRAYS];
  for (int i = 0; i < pass->n_arrays; i++) {
    blocks[i] = conifer_block_at (pass->arrays[i]->parts[worker->index].block, &share);
    if (!conifer_scaling_look_up (pass->arrays[i], &blocks[i])) {
      conifer_scaling_unify (worker, pass->arrays[i], &blocks[i]);
      conifer_scaling_record (pass->arrays[i], &blocks[i]);
    }
  }
  run_operations (pass, worker, blocks);
  for (int i = 0; i < pass->n_arrays; i++)
    if (pass->written[i])
      conifer_scaling_record (pass->arrays[i], &blocks[i]);
}

/* Whole planes travel best, but a band of rows sees only some of the volume. */
static gboolean choose_blocks (Stream *stream) {
  const ConiferShare *share = stream->worker->share;
  const ConiferPass *pass = stream->pass;
  stream->depth = conifer_share_depth (share);
  stream->block_bytes = share->slot_bytes / (size_t) (stream->depth * pass->n_arrays)
                        / CONIFER_BLOCK_ALIGNMENT * CONIFER_BLOCK_ALIGNMENT;
  size_t most = stream->block_bytes / conifer_block_plane_bytes (&stream->share);
  if (pass->arrays[0]->space == CONIFER_SPACE_VOLUME)
    most = MIN (most, (size_t) share->block_slices);
  else
    stream->by_rows = most == 0 || (pass->has_operator && !stream->worker->engine->plan->split_by_views);
  if (stream->by_rows)
    most = stream->block_bytes / (conifer_block_bytes (&stream->share) / (size_t) stream->share.rows);

  int count = stream->by_rows ? stream->share.rows : stream->share.planes;
  stream->thickness = conifer_even_length (count, most);
  stream->n_blocks = CONIFER_DIVIDE_UP (count, stream->thickness);
  if (most == 0)
    g_set_error (&stream->worker->error, CONIFER_ERROR, CONIFER_ERROR_MEMORY,
                 _ ("%s: more arrays are in use than its memory was planned for"), share->device.name);
  return most > 0;
}

static ConiferBlock shape_of_block (const Stream *stream, int index) {
  if (!stream->by_rows)
    return conifer_block_cut (stream->share, index * stream->thickness, stream->thickness);
  ConiferRange rows = { stream->share.first_row + index * stream->thickness, stream->thickness };
  return conifer_block_crop (stream->share, rows, conifer_block_span (&stream->share));
}

static void bring_in (Stream *stream, int index, char *slots) {
  const ConiferPass *pass = stream->pass;
  Slot *slot = &stream->slots[index % stream->depth];
  ConiferBlock shape = shape_of_block (stream, index);
  conifer_worker_hold (stream->worker, CONIFER_QUEUE_UPLOAD, slot->free);
  for (int i = 0; i < pass->n_arrays; i++) {
    int place = index % stream->depth * pass->n_arrays + i;
    slot->blocks[i] =
        conifer_block_dense (shape, slots + (size_t) place * stream->block_bytes, shape.element);
    if (pass->fetched[i])
      conifer_worker_fetch (stream->worker, CONIFER_QUEUE_UPLOAD, pass->arrays[i], slot->blocks[i]);
  }
  conifer_worker_mark (stream->worker, CONIFER_QUEUE_UPLOAD, &slot->arrived);
}

static void work_and_send_home (Stream *stream, Slot *slot) {
  const ConiferPass *pass = stream->pass;
  ConiferWorker *worker = stream->worker;
  conifer_worker_hold (worker, CONIFER_QUEUE_COMPUTE, slot->arrived);
  for (int i = 0; i < pass->n_arrays; i++)
    if (pass->fetched[i])
      conifer_scaling_unify (worker, pass->arrays[i], &slot->blocks[i]);
  run_operations (pass, worker, slot->blocks);

  conifer_worker_order (worker, CONIFER_QUEUE_COMPUTE, CONIFER_QUEUE_DOWNLOAD);
  for (int i = 0; i < pass->n_arrays && !pass->discard; i++)
    if (pass->written[i])
      conifer_worker_send_home (worker, pass->arrays[i], slot->blocks[i]);
  conifer_worker_mark (worker, CONIFER_QUEUE_DOWNLOAD, &slot->free);
}

static void run_streamed (const ConiferPass *pass, ConiferWorker *worker, ConiferBlock share) {
  Stream stream = { .pass = pass, .worker = worker, .share = share };
  char *slots = conifer_worker_get_slots (worker);
  if (slots == NULL || !choose_blocks (&stream))
    return;
  int brought = 0;
  for (int index = 0; index < stream.n_blocks && !conifer_worker_has_stopped (worker); index++) {
    while (brought < MIN (index + stream.depth, stream.n_blocks))
      bring_in (&stream, brought++, slots);
    work_and_send_home (&stream, &stream.slots[index % stream.depth]);
    /* Keeps the thread within a block of its device, where it notices a cancellation in time. */
    conifer_worker_wait (worker, stream.slots[(index + 1) % stream.depth].free);
  }
}

void conifer_pass_run (ConiferWorker *worker, void *data) {
  const ConiferPass *pass = data;
  ConiferBlock share = conifer_array_share_of (pass->arrays[0], worker->index, pass->operations[0]->shape);
  worker->totals = (ConiferTotals){ 0 };
  if (conifer_block_is_empty (&share))
    return;
  int thickness = (share.planes - 1) / MAX (pass->slabs, 1) + 1;
  if (pass->arrays[0]->parts[worker->index].home != CONIFER_HOME_DEVICE)
    run_streamed (pass, worker, share);
  else
    for (int first = 0; first < share.planes; first += thickness)
      run_in_place (pass, worker, conifer_block_cut (share, first, thickness));
  for (int i = 0; i < pass->n_operations; i++)
    if (pass->operations[i]->end != NULL)
      pass->operations[i]->end (pass->operations[i], worker);
}
