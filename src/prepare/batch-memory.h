/* Memory for a batch of frames. First touching it costs as much as a pass over the frames, so a thread that
 * makes many passes can keep it from one to the next. */
#pragma once

#include <glib.h>

typedef struct {
  float *floats;
  size_t count;
} ConiferBatchMemory;

/* At least so many floats, of any values; NULL on failure. */
float *conifer_batch_memory_take (ConiferBatchMemory *self, size_t count, GError **error);
void conifer_batch_memory_clear (ConiferBatchMemory *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (ConiferBatchMemory, conifer_batch_memory_clear)

/* Between TRUE and FALSE, this thread keeps the largest that was cleared. */
void conifer_batch_memory_keep (gboolean keeps);
