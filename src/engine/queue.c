/* Decides which operations share a pass. */
#include "engine/mpi/ghosts.h"
#include "engine/operation.h"

#include <string.h>

/* Each array in a pass thins its blocks, and thin slabs make an operator borrow the same rows again. */
enum { MOST_OPERATIONS = 16, MOST_ARRAYS_BESIDE_OPERATOR = 4 };

void conifer_operation_free (ConiferOperation *self) {
  if (self->clear != NULL)
    self->clear (self);
  g_free (self);
}

int conifer_pass_find (const ConiferPass *pass, const ConiferArray *array) {
  for (int i = 0; i < pass->n_arrays; i++)
    if (pass->arrays[i] == array)
      return i;
  return -1;
}

/* FALSE if the pass has no room for its arrays. */
static gboolean include (ConiferPass *pass, const ConiferOperation *operation) {
  for (int a = 0; operation->access[a] != '\0'; a++) {
    int index = conifer_pass_find (pass, operation->arrays[a]);
    if (index < 0 && pass->n_arrays == CONIFER_STEP_ARRAYS)
      return FALSE;
    if (index < 0)
      pass->arrays[index = pass->n_arrays++] = operation->arrays[a];
    pass->fetched[index] |= conifer_access_reads (operation->access[a]) && !pass->written[index];
  }
  for (int a = 0; operation->access[a] != '\0'; a++)
    pass->written[conifer_pass_find (pass, operation->arrays[a])] |=
        conifer_access_writes (operation->access[a]);
  pass->has_operator |= operation->input != NULL;
  pass->discard |= operation->discard;
  pass->slabs = MAX (pass->slabs, operation->slabs);
  return TRUE;
}

static ConiferPass describe (const GPtrArray *queue) {
  ConiferPass pass = { .operations = (ConiferOperation *const *) queue->pdata,
                       .n_operations = (int) queue->len };
  for (int i = 0; i < pass.n_operations; i++)
    include (&pass, pass.operations[i]);
  return pass;
}

static gboolean borrows (const ConiferOperation *operation) {
  return operation->input != NULL || operation->radius > 0;
}

/* Halos come from an array's home, so a stencil must not share a pass with a write to its input. */
static gboolean spoils_halos (const ConiferPass *pass, const ConiferOperation *operation) {
  for (int a = 0; operation->access[a] == 'n'; a++)
    if (pass->written[conifer_pass_find (pass, operation->arrays[a])])
      return TRUE;
  return FALSE;
}

static gboolean same_elements (const ConiferOperation *a, const ConiferOperation *b) {
  return a->arrays[0]->space == b->arrays[0]->space && a->shape.first_row == b->shape.first_row
         && a->shape.rows == b->shape.rows && a->shape.first_plane == b->shape.first_plane
         && a->shape.planes == b->shape.planes && a->shape.plane_step == b->shape.plane_step;
}

static gboolean can_join (const ConiferEngine *engine, const ConiferOperation *operation) {
  ConiferPass pass = describe (engine->queue);
  if (pass.n_operations == MOST_OPERATIONS || !same_elements (pass.operations[0], operation)
      || !include (&pass, operation) || (pass.has_operator && pass.n_arrays > MOST_ARRAYS_BESIDE_OPERATOR)
      || spoils_halos (&pass, operation))
    return FALSE;
  for (int i = 0; i < pass.n_operations; i++) {
    /* Another rank's part has one ghost at a time. */
    gboolean rivals = engine->cluster != NULL && borrows (operation) && borrows (pass.operations[i]);
    if (rivals || spoils_halos (&pass, pass.operations[i]))
      return FALSE;
  }
  return TRUE;
}

void conifer_operation_queue (ConiferOperation *self) {
  ConiferEngine *engine = self->arrays[0]->engine;
  if (engine->queue->len > 0 && !can_join (engine, self))
    conifer_engine_flush (engine);
  g_ptr_array_add (engine->queue, self);
}

static ConiferBlock reach_of_share (int share, const void *data) {
  const ConiferOperation *operation = data;
  ConiferBlock own = conifer_array_share_of (operation->arrays[0], share, operation->shape);
  if (conifer_block_is_empty (&own))
    return own;
  if (operation->input != NULL)
    return operation->reach (operation, own);
  ConiferRange slices = { own.first_plane - operation->radius, own.planes + 2 * operation->radius };
  return conifer_block_crop (operation->shape, conifer_block_rows (&own), slices);
}

static void exchange_ghosts (const ConiferOperation *operation, GPtrArray *with_ghosts) {
  guint before = with_ghosts->len;
  if (operation->input != NULL)
    g_ptr_array_add (with_ghosts, operation->input);
  for (int a = 0; operation->radius > 0 && operation->access[a] == 'n'; a++)
    if (!g_ptr_array_find (with_ghosts, operation->arrays[a], NULL))
      g_ptr_array_add (with_ghosts, operation->arrays[a]);
  for (guint i = before; i < with_ghosts->len; i++)
    conifer_ghosts_exchange (with_ghosts->pdata[i], reach_of_share, operation);
}

void conifer_engine_flush (ConiferEngine *engine) {
  if (engine->queue->len == 0)
    return;
  ConiferPass pass = describe (engine->queue);
  g_autoptr (GPtrArray) with_ghosts = g_ptr_array_new_with_free_func ((GDestroyNotify) conifer_ghosts_clear);
  for (int i = 0; i < pass.n_operations && engine->cluster != NULL; i++)
    exchange_ghosts (pass.operations[i], with_ghosts);
  if (engine->error == NULL)
    conifer_workers_run (engine, conifer_pass_run, &pass);
  g_ptr_array_set_size (engine->queue, 0);
}
