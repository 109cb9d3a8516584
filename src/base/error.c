#include "base/error.h"

#include <glib/gi18n-lib.h>
#include <sys/mman.h>

GQuark conifer_error_quark (void) {
  return g_quark_from_string ("conifer-error");
}

void conifer_set_memory_error (GError **error, double bytes) {
  g_set_error (error, CONIFER_ERROR, CONIFER_ERROR_MEMORY, _ ("Not enough memory for %.1f GB more"),
               bytes / 1e9);
}

/* In small pages, first touching a volume takes longer than filling it. */
static void ask_for_huge_pages (char *memory, size_t bytes) {
  size_t skipped = -(guintptr) memory % CONIFER_HUGE_PAGE_BYTES;
  if (bytes >= 2 * CONIFER_HUGE_PAGE_BYTES)
    madvise (memory + skipped, (bytes - skipped) / CONIFER_HUGE_PAGE_BYTES * CONIFER_HUGE_PAGE_BYTES,
             MADV_HUGEPAGE);
}

void *conifer_allocate (size_t count, size_t element_bytes, GError **error) {
  void *memory = g_try_malloc_n (MAX (count, 1), element_bytes);
  if (memory == NULL)
    conifer_set_memory_error (error, (double) count * (double) element_bytes);
  else
    ask_for_huge_pages (memory, count * element_bytes);
  return memory;
}
