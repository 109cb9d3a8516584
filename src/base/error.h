/* Errors are GErrors whose translated message names the file or setting and the cause.
 * Cancellation is G_IO_ERROR_CANCELLED. */
#pragma once

#include <glib.h>

#define CONIFER_ERROR (conifer_error_quark ())
GQuark conifer_error_quark (void);

typedef enum {
  CONIFER_ERROR_INPUT,        /* a file or a request that the user can mend */
  CONIFER_ERROR_OUTPUT,       /* a result could not be written */
  CONIFER_ERROR_MEMORY,       /* an allocation failed */
  CONIFER_ERROR_DEVICE,       /* a device is missing or has failed */
  CONIFER_ERROR_FOREIGN_FILE, /* an output would replace what Conifer did not write; `overwrite` allows it */
} ConiferError;

#define CONIFER_HUGE_PAGE_BYTES ((size_t) 2 << 20)

/* Sets the error for an allocation that failed. */
void conifer_set_memory_error (GError **error, double bytes);

/* Allocates count x element_bytes, uninitialised, for g_free (). Overflow and exhaustion are errors. */
void *conifer_allocate (size_t count, size_t element_bytes, GError **error);
