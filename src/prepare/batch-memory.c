#include "prepare/batch-memory.h"

#include "base/error.h"

static _Thread_local ConiferBatchMemory spare;
static _Thread_local gboolean is_kept;

float *conifer_batch_memory_take (ConiferBatchMemory *self, size_t count, GError **error) {
  *self = spare;
  spare = (ConiferBatchMemory){ 0 };
  if (!self->floats || self->count < count) {
    g_free (self->floats);
    self->floats = conifer_allocate (count, sizeof (float), error);
    self->count = self->floats ? count : 0;
  }
  return self->floats;
}

void conifer_batch_memory_clear (ConiferBatchMemory *self) {
  gboolean stays = is_kept && self->count > spare.count;
  g_free (stays ? spare.floats : self->floats);
  spare = stays ? *self : spare;
  *self = (ConiferBatchMemory){ 0 };
}

void conifer_batch_memory_keep (gboolean keeps) {
  is_kept = keeps;
  g_free (spare.floats);
  spare = (ConiferBatchMemory){ 0 };
}
