#include "opencl/buffers.h"

#include "base/error.h"
#include "device/scoped-lock.h"
#include "opencl/calls.h"

#include <glib/gi18n-lib.h>

#define FIRST_ADDRESS ((guintptr) 1 << 62)

/* A driver may set as much aside on the card, where the plan has not counted it. */
#define MOST_PINNED_BYTES ((size_t) 128 << 20)

typedef struct {
  ConiferClCard *card;
  cl_mem buffer;
} Pinned;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static GPtrArray *buffers; /* by the high part of the address, with gaps */
static GHashTable *pinned;

static guint index_of (const void *address) {
  return (guint) (((guintptr) address - FIRST_ADDRESS) >> CONIFER_CL_OFFSET_BITS);
}

static void *give_address (cl_mem buffer) {
  CONIFER_LOCK_FOR_SCOPE (&lock);
  if (buffers == NULL)
    buffers = g_ptr_array_new ();
  guint index = buffers->len;
  if (!g_ptr_array_find (buffers, NULL, &index))
    g_ptr_array_add (buffers, NULL);
  buffers->pdata[index] = buffer;
  return GSIZE_TO_POINTER (FIRST_ADDRESS + ((guintptr) index << CONIFER_CL_OFFSET_BITS));
}

void *conifer_cl_buffer_new (ConiferClCard *card, size_t bytes, GError **error) {
  cl_int status;
  cl_mem buffer = clCreateBuffer (card->context, CL_MEM_READ_WRITE, bytes, NULL, &status);
  if (!conifer_cl_check (status, _ ("allocating memory"), error))
    return NULL;
  /* Drivers look for the memory only when it is first used. */
  status = clEnqueueWriteBuffer (card->errands, buffer, CL_TRUE, 0, 1, "", 0, NULL, NULL);
  if (status == CL_SUCCESS)
    status = clFinish (card->errands);
  if (conifer_cl_check (status, _ ("allocating memory"), error))
    return give_address (buffer);
  clReleaseMemObject (buffer);
  return NULL;
}

void conifer_cl_buffer_free (void *address) {
  if (address == NULL)
    return;
  clReleaseMemObject (conifer_cl_buffer_of (address));
  CONIFER_LOCK_FOR_SCOPE (&lock);
  buffers->pdata[index_of (address)] = NULL;
}

cl_mem conifer_cl_buffer_of (const void *address) {
  CONIFER_LOCK_FOR_SCOPE (&lock);
  return buffers != NULL && (guintptr) address >= FIRST_ADDRESS && index_of (address) < buffers->len
             ? buffers->pdata[index_of (address)]
             : NULL;
}

size_t conifer_cl_offset_of (const void *address) {
  return (guintptr) address & (((guintptr) 1 << CONIFER_CL_OFFSET_BITS) - 1);
}

static void *pin (ConiferClCard *card, size_t bytes) {
  cl_mem buffer =
      clCreateBuffer (card->context, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, bytes, NULL, NULL);
  if (buffer == NULL)
    return NULL;
  void *memory = clEnqueueMapBuffer (card->errands, buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes, 0,
                                     NULL, NULL, NULL);
  if (memory == NULL) {
    clReleaseMemObject (buffer);
    return NULL;
  }
  CONIFER_LOCK_FOR_SCOPE (&lock);
  if (pinned == NULL)
    pinned = g_hash_table_new (NULL, NULL);
  g_hash_table_insert (pinned, memory, g_memdup2 (&(Pinned){ card, buffer }, sizeof (Pinned)));
  return memory;
}

void *conifer_cl_pinned_new (ConiferClCard *card, size_t bytes, GError **error) {
  void *memory = bytes <= MOST_PINNED_BYTES ? pin (card, bytes) : NULL;
  return memory != NULL ? memory : conifer_allocate (bytes, 1, error);
}

static Pinned *take_pinned (void *memory) {
  CONIFER_LOCK_FOR_SCOPE (&lock);
  void *found = NULL;
  if (pinned != NULL)
    g_hash_table_steal_extended (pinned, memory, NULL, &found);
  return found;
}

void conifer_cl_pinned_free (void *memory) {
  g_autofree Pinned *found = take_pinned (memory);
  if (found == NULL) {
    g_free (memory);
    return;
  }
  clEnqueueUnmapMemObject (found->card->errands, found->buffer, memory, 0, NULL, NULL);
  clFinish (found->card->errands);
  clReleaseMemObject (found->buffer);
}
