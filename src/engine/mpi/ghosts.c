#include "engine/mpi/ghosts.h"

#include "base/error.h"
#include "cpu/operations.h"
#include "engine/scaling.h"
#include "engine/scratch-file.h"

#include <string.h>

/* A message holds a block's elements without gaps, then the records of its rows' units. */
static size_t message_bytes (const ConiferArray *array, const ConiferBlock *block) {
  return conifer_block_bytes (block)
         + (array->exponents != NULL ? (size_t) block->rows * (size_t) block->planes : 0);
}

static void move_exponents (const ConiferArray *array, const ConiferBlock *message, gboolean packing) {
  gint8 *packed = (gint8 *) message->data + conifer_block_bytes (message);
  for (int plane = 0; plane < message->planes && array->exponents != NULL; plane++, packed += message->rows) {
    gint8 *recorded = conifer_scaling_exponents (array, message, plane);
    memcpy (packing ? packed : recorded, packing ? recorded : packed, (size_t) message->rows);
  }
}

/* The smallest shape that holds what a rank's shares need of one part. */
static ConiferBlock piece_for (const ConiferArray *array, int part, int rank, const ConiferBlock *needs) {
  const ConiferPlan *plan = array->engine->plan;
  ConiferRange rows = { 0 }, span = { 0 };
  ConiferBlock piece = { 0 };
  for (int share = 0; share < plan->n_shares; share++) {
    if (plan->shares[share].device.rank != rank || conifer_block_is_empty (&needs[share]))
      continue;
    ConiferBlock needed = conifer_array_share_of (array, part, needs[share]);
    if (conifer_block_is_empty (&needed))
      continue;
    piece = needed;
    rows = conifer_range_hull (rows, conifer_block_rows (&needed));
    span = conifer_range_hull (span, conifer_block_span (&needed));
  }
  piece.first_row = rows.first;
  piece.rows = rows.count;
  piece.first_plane = span.first;
  piece.planes = span.count > 0 ? (span.count - 1) / piece.plane_step + 1 : 0;
  return piece;
}

static gboolean pack (const ConiferArray *array, const ConiferPart *part, const ConiferBlock *message,
                      GError **error) {
  move_exponents (array, message, TRUE);
  if (part->home == CONIFER_HOME_FILE)
    return conifer_scratch_read (
        (ConiferScratchFile){ part->descriptor, array->engine->scratch_folder, &part->block }, message,
        error);
  ConiferBlock from = conifer_block_at (part->block, message);
  if (part->home == CONIFER_HOME_DEVICE)
    return conifer_device_copy (part->device, CONIFER_QUEUE_DOWNLOAD,
                                &(ConiferCopy){ *message, from, NULL, part->device }, error)
           && conifer_device_finish (part->device, error);
  conifer_cpu_copy (&(ConiferCopy){ *message, from });
  return TRUE;
}

/* Adds the message that carries a part to a rank, if this rank is at either end of one. */
static gboolean post (ConiferArray *array, int share, int to_rank, const ConiferBlock *needs,
                      GArray *messages, GError **error) {
  int rank = conifer_cluster_rank (array->engine->cluster),
      from_rank = array->engine->plan->shares[share].device.rank;
  if (from_rank == to_rank || (rank != from_rank && rank != to_rank))
    return TRUE;
  ConiferBlock piece = piece_for (array, share, to_rank, needs);
  if (conifer_block_is_empty (&piece))
    return TRUE;
  ConiferMessage message = { .bytes = message_bytes (array, &piece),
                             .sending = rank == from_rank,
                             .peer = rank == from_rank ? to_rank : from_rank };
  message.data = conifer_allocate (message.bytes, 1, error);
  if (message.data == NULL)
    return FALSE;
  g_array_append_val (messages, message);
  piece = conifer_block_dense (piece, message.data, piece.element);
  if (!message.sending)
    array->parts[share].ghost = piece;
  return !message.sending || pack (array, &array->parts[share], &piece, error);
}

static void free_if_sent (void *data) {
  ConiferMessage *message = data;
  if (message->sending)
    g_free (message->data);
}

void conifer_ghosts_exchange (ConiferArray *array, ConiferNeedFunc need, const void *data) {
  ConiferEngine *engine = array->engine;
  const ConiferPlan *plan = engine->plan;
  g_autofree ConiferBlock *needs = g_new (ConiferBlock, plan->n_shares);
  for (int share = 0; share < plan->n_shares; share++)
    needs[share] = need (share, data);

  g_autoptr (GArray) messages = g_array_new (FALSE, FALSE, sizeof (ConiferMessage));
  g_array_set_clear_func (messages, free_if_sent);
  for (int share = 0; share < plan->n_shares; share++)
    for (int rank = 0; rank < plan->ranks && engine->error == NULL; rank++)
      post (array, share, rank, needs, messages, &engine->error);
  if (engine->error != NULL)
    return;

  conifer_cluster_exchange (engine->cluster, (const ConiferMessage *) messages->data, (int) messages->len);
  for (int share = 0; share < plan->n_shares; share++)
    if (array->parts[share].ghost.data != NULL)
      move_exponents (array, &array->parts[share].ghost, FALSE);
}

void conifer_ghosts_clear (ConiferArray *array) {
  for (int share = 0; share < array->engine->plan->n_shares; share++)
    g_clear_pointer (&array->parts[share].ghost.data, g_free);
}
