/* Huge pages, touched beforehand, are pinned in half the time that cudaHostAlloc () takes, and only an eighth
 * of that is inside the driver, where other threads' copies would wait for it. */
#include "pinned.h"

#include "base/error.h"
#include "base/parallel.h"
#include "base/rounding.h"

#include <cuda_runtime_api.h>
#include <sys/mman.h>
#include <unistd.h>

/* Kept just before the memory. */
typedef struct {
  char *start;
  size_t bytes;
} Mapping;

/* One thread takes a second to touch 2 GB of new memory. */
#define TOUCHING_TASK_BYTES ((size_t) 32 << 20)

static void touch_pages (size_t task, void *data) {
  const Mapping *memory = data;
  size_t page_bytes = (size_t) sysconf (_SC_PAGESIZE), start = task * TOUCHING_TASK_BYTES;
  for (size_t at = start; at < MIN (start + TOUCHING_TASK_BYTES, memory->bytes); at += page_bytes)
    ((volatile char *) memory->start)[at] = 0;
}

void *conifer_cuda_pinned_new (size_t bytes, GError **error) {
  size_t page_bytes = (size_t) sysconf (_SC_PAGESIZE);
  size_t alignment = bytes >= CONIFER_HUGE_PAGE_BYTES ? CONIFER_HUGE_PAGE_BYTES : page_bytes;
  Mapping mapping = { .bytes = alignment + MAX (bytes, 1) };
  mapping.start = mmap (NULL, mapping.bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping.start == MAP_FAILED) {
    conifer_set_memory_error (error, (double) bytes);
    return NULL;
  }
  char *memory = mapping.start + (alignment - (guintptr) mapping.start % alignment);
  ((Mapping *) memory)[-1] = mapping;
  madvise (memory, bytes, MADV_HUGEPAGE);
  madvise (memory, bytes, MADV_DONTFORK); /* or starting ffmpeg would copy every pinned page */
  conifer_parallel_for (CONIFER_DIVIDE_UP (bytes, TOUCHING_TASK_BYTES), touch_pages,
                        &(Mapping){ memory, bytes });
  if (cudaHostRegister (memory, MAX (bytes, 1), cudaHostRegisterPortable) != cudaSuccess)
    cudaGetLastError ();
  return memory;
}

void conifer_cuda_pinned_free (void *memory) {
  if (cudaHostUnregister (memory) != cudaSuccess)
    cudaGetLastError ();
  Mapping mapping = ((Mapping *) memory)[-1];
  munmap (mapping.start, mapping.bytes);
}
