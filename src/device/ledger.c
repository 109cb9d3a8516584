#include "device/ledger.h"

#include "base/error.h"
#include "device/faults.h"

#include <glib/gi18n-lib.h>

static int compare_addresses (const void *a, const void *b) {
  return ((guintptr) a > (guintptr) b) - ((guintptr) a < (guintptr) b);
}

static gboolean reserve (ConiferDevice *self, size_t bytes, GError **error) {
  if (!conifer_fault_pass (CONIFER_FAULT_ALLOCATION, error))
    return FALSE;
  CONIFER_LOCK_FOR_SCOPE (&self->lock);
  if (bytes > self->cap_bytes - MIN (self->used_bytes, self->cap_bytes)) {
    g_autofree char *wanted = g_format_size_full (bytes, G_FORMAT_SIZE_IEC_UNITS);
    g_autofree char *cap = g_format_size_full (self->cap_bytes, G_FORMAT_SIZE_IEC_UNITS);
    g_set_error (error, CONIFER_ERROR, CONIFER_ERROR_MEMORY, _ ("%s: %s more would exceed its %s of memory"),
                 self->info.name, wanted, cap);
    return FALSE;
  }
  self->used_bytes += bytes;
  self->peak_bytes = MAX (self->peak_bytes, self->used_bytes);
  return TRUE;
}

static void unreserve (ConiferDevice *self, size_t bytes) {
  CONIFER_LOCK_FOR_SCOPE (&self->lock);
  self->used_bytes -= bytes;
}

void conifer_ledger_init (ConiferDevice *device, size_t cap_bytes) {
  pthread_mutex_init (&device->lock, NULL);
  device->allocations = g_tree_new (compare_addresses);
  device->cap_bytes = cap_bytes;
  device->checked = g_getenv ("CONIFER_CHECK_DEVICES") != NULL;
  device->allocate = conifer_device_allocate;
  device->release = conifer_device_release;
  device->reserve = reserve;
  device->unreserve = unreserve;
}

void conifer_ledger_clear (ConiferDevice *device) {
  g_warn_if_fail (g_tree_nnodes (device->allocations) == 0);
  g_tree_unref (device->allocations);
  pthread_mutex_destroy (&device->lock);
}

size_t conifer_device_peak_bytes (ConiferDevice *self) {
  CONIFER_LOCK_FOR_SCOPE (&self->lock);
  return self->peak_bytes;
}

void *conifer_device_allocate (ConiferDevice *self, size_t bytes, GError **error) {
  if (!conifer_device_enter (self, error) || !reserve (self, bytes, error))
    return NULL;
  void *memory = self->back_end->allocate (self, MAX (bytes, 1), error);
  if (memory == NULL) {
    unreserve (self, bytes);
    return NULL;
  }
  CONIFER_LOCK_FOR_SCOPE (&self->lock);
  g_tree_insert (self->allocations, memory, GSIZE_TO_POINTER (bytes));
  return memory;
}

void conifer_device_release (ConiferDevice *self, void *memory) {
  if (memory == NULL)
    return;
  conifer_ledger_remove (self, memory);
  conifer_device_enter (self, NULL);
  self->back_end->release (self, memory);
}

void conifer_ledger_recount (ConiferDevice *device, void *object, size_t bytes) {
  CONIFER_LOCK_FOR_SCOPE (&device->lock);
  device->used_bytes += bytes - GPOINTER_TO_SIZE (g_tree_lookup (device->allocations, object));
  device->peak_bytes = MAX (device->peak_bytes, device->used_bytes);
  g_tree_insert (device->allocations, object, GSIZE_TO_POINTER (bytes));
}

void conifer_ledger_remove (ConiferDevice *device, void *object) {
  CONIFER_LOCK_FOR_SCOPE (&device->lock);
  device->used_bytes -= GPOINTER_TO_SIZE (g_tree_lookup (device->allocations, object));
  gboolean owned = g_tree_remove (device->allocations, object);
  g_warn_if_fail (owned);
}

gboolean conifer_ledger_check (ConiferDevice *device, const void *start, size_t bytes, GError **error) {
  if (device == NULL || !device->checked)
    return TRUE;
  CONIFER_LOCK_FOR_SCOPE (&device->lock);
  GTreeNode *next = g_tree_upper_bound (device->allocations, start);
  GTreeNode *node = next != NULL ? g_tree_node_previous (next) : g_tree_node_last (device->allocations);
  if (node != NULL
      && (guintptr) start + bytes <= (guintptr) g_tree_node_key (node) + (guintptr) g_tree_node_value (node))
    return TRUE;
  g_set_error (error, CONIFER_ERROR, CONIFER_ERROR_DEVICE, _ ("%s was given something that it does not own"),
               device->info.name);
  return FALSE;
}

gboolean conifer_ledger_check_block (ConiferDevice *device, const ConiferBlock *block, GError **error) {
  if (block->planes == 0 || block->rows == 0)
    return TRUE;
  size_t elements = conifer_block_offset (block, 0, block->rows, block->planes - 1);
  return conifer_ledger_check (device, block->data, elements * conifer_element_bytes (block->element), error);
}
