/* Host memory that every card can copy to and from while the host goes on. Any thread. */
#pragma once

#include <glib.h>

/* Where the memory cannot be pinned it is ordinary, and copies only overlap less. */
void *conifer_cuda_pinned_new (size_t bytes, GError **error);
/* No copy may still be using it. */
void conifer_cuda_pinned_free (void *memory);
