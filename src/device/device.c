/* Checks each call once, for every back end. Memory is in ledger.c. */
#include "device/device.h"

#include "base/error.h"
#include "device/drivers.h"
#include "device/faults.h"
#include "device/ledger.h"
#include "device/peers.h"

#include <glib/gi18n-lib.h>

static void clear (void *data) {
  ConiferDevice *self = data;
  conifer_device_enter (self, NULL);
  self->back_end->close (self);
  conifer_ledger_clear (self);
}

static ConiferDevice *open_device (const ConiferDeviceInfo *info, size_t cap_bytes, gboolean is_guest,
                                   GError **error) {
  const ConiferDriver *driver = info->is_gpu ? conifer_driver_of (info) : NULL;
  if (driver != NULL && driver->module == NULL) {
    g_set_error_literal (error, CONIFER_ERROR, CONIFER_ERROR_DEVICE, driver->problem);
    return NULL;
  }
  g_autoptr (ConiferDevice) self = g_atomic_rc_box_new0 (ConiferDevice);
  self->back_end = driver != NULL ? driver->module->back_end : &conifer_cpu_back_end;
  self->info = *info;
  conifer_ledger_init (self, cap_bytes);
  self->is_guest = is_guest;
  self->checked &= !is_guest;
  return conifer_device_enter (self, error) && self->back_end->open (self, error) ? g_steal_pointer (&self)
                                                                                  : NULL;
}

ConiferDevice *conifer_device_open (const ConiferDeviceInfo *info, size_t cap_bytes, GError **error) {
  return open_device (info, cap_bytes, FALSE, error);
}

ConiferDevice *conifer_device_open_as_guest (const ConiferDeviceInfo *info, size_t cap_bytes,
                                             GError **error) {
  return open_device (info, cap_bytes, TRUE, error);
}

ConiferDevice *conifer_device_ref (ConiferDevice *self) {
  return g_atomic_rc_box_acquire (self);
}

void conifer_device_unref (ConiferDevice *self) {
  g_atomic_rc_box_release_full (self, clear);
}

const ConiferDeviceInfo *conifer_device_get_info (const ConiferDevice *self) {
  return &self->info;
}

gboolean conifer_device_enter (ConiferDevice *self, GError **error) {
  return self->back_end->enter == NULL || self->back_end->enter (self, error);
}

void *conifer_device_allocate_host (ConiferDevice *self, size_t bytes, GError **error) {
  if (!conifer_fault_pass (CONIFER_FAULT_ALLOCATION, error) || !conifer_device_enter (self, error))
    return NULL;
  return self->back_end->allocate_host (self, MAX (bytes, 1), error);
}

void conifer_device_release_host (ConiferDevice *self, void *memory) {
  if (memory == NULL)
    return;
  conifer_device_enter (self, NULL);
  self->back_end->release_host (self, memory);
}

static gboolean is_empty (const ConiferBlock *block) {
  return block->width == 0 || block->rows == 0 || block->planes == 0;
}

gboolean conifer_device_copy (ConiferDevice *self, ConiferDeviceQueue queue, const ConiferCopy *copy,
                              GError **error) {
  g_return_val_if_fail (copy->to_device == self || copy->from_device == self, FALSE);
  g_return_val_if_fail (copy->to.element == copy->from.element && copy->to.width == copy->from.width
                            && copy->to.rows == copy->from.rows && copy->to.planes == copy->from.planes,
                        FALSE);
  if (is_empty (&copy->to))
    return TRUE;
  if (!conifer_fault_pass (CONIFER_FAULT_COPY, error)
      || !conifer_ledger_check_block (copy->to_device, &copy->to, error)
      || !conifer_ledger_check_block (copy->from_device, &copy->from, error))
    return FALSE;
  ConiferDevice *other = copy->to_device == self ? copy->from_device : copy->to_device;
  if (!self->info.is_gpu && other != NULL && other->info.is_gpu)
    return conifer_device_enter (other, error) && other->back_end->copy_now (other, copy, error);
  if (other != NULL && other->info.is_gpu && !conifer_peers_are_trusted (copy->to_device, copy->from_device))
    return conifer_peers_relay (self, queue, copy, error);
  return conifer_device_enter (self, error) && self->back_end->copy (self, queue, copy, error);
}

gboolean conifer_device_download (ConiferDevice *self, ConiferBlock to, ConiferBlock from, GError **error) {
  g_return_val_if_fail (self->info.is_gpu, FALSE);
  return conifer_fault_pass (CONIFER_FAULT_COPY, error) && conifer_ledger_check_block (self, &from, error)
         && conifer_device_enter (self, error)
         && self->back_end->copy_now (self, &(ConiferCopy){ to, from, NULL, self }, error);
}

gboolean conifer_device_mark (ConiferDevice *self, ConiferDeviceQueue queue, ConiferFence *fence,
                              GError **error) {
  *fence = (ConiferFence){ .device = self, .queue = queue };
  return self->back_end->mark == NULL
         || (conifer_device_enter (self, error) && self->back_end->mark (self, queue, fence, error));
}

static gboolean check_fence (ConiferDevice *self, ConiferFence fence, GError **error) {
  if (fence.device == NULL || fence.device == self)
    return TRUE;
  g_set_error (error, CONIFER_ERROR, CONIFER_ERROR_DEVICE, _ ("%s was given something that it does not own"),
               self->info.name);
  return FALSE;
}

gboolean conifer_device_hold (ConiferDevice *self, ConiferDeviceQueue queue, ConiferFence until,
                              GError **error) {
  return check_fence (self, until, error)
         && (until.serial == 0
             || (conifer_device_enter (self, error) && self->back_end->hold (self, queue, until, error)));
}

gboolean conifer_device_follow_stream (ConiferDevice *self, void *stream, GError **error) {
  return self->back_end->join == NULL
         || (conifer_device_enter (self, error) && self->back_end->join (self, stream, FALSE, error));
}

gboolean conifer_device_lead_stream (ConiferDevice *self, void *stream, GError **error) {
  if (self->back_end->join == NULL)
    return conifer_device_finish (self, error);
  return conifer_device_enter (self, error) && self->back_end->join (self, stream, TRUE, error);
}

gboolean conifer_device_wait (ConiferDevice *self, ConiferFence fence, GError **error) {
  return check_fence (self, fence, error)
         && (fence.serial == 0
             || (conifer_device_enter (self, error) && self->back_end->wait (self, fence, error)));
}

gboolean conifer_device_finish (ConiferDevice *self, GError **error) {
  return self->back_end->finish == NULL
         || (conifer_device_enter (self, error) && self->back_end->finish (self, error));
}

/* What every kernel on two blocks does first. */
static gboolean begin_launch (ConiferDevice *self, const ConiferBlock *a, const ConiferBlock *b,
                              GError **error) {
  return conifer_fault_pass (CONIFER_FAULT_LAUNCH, error) && conifer_ledger_check_block (self, a, error)
         && conifer_ledger_check_block (self, b, error) && conifer_device_enter (self, error);
}

gboolean conifer_device_step (ConiferDevice *self, const ConiferStepCall *call, ConiferTotals *totals,
                              GError **error) {
  if (totals != NULL)
    *totals = (ConiferTotals){ 0 };
  if (is_empty (&call->blocks[0]))
    return TRUE;
  for (int i = 0; i < call->kind->n_arrays; i++)
    if (!conifer_ledger_check_block (self, &call->blocks[i], error)
        || (i < CONIFER_STEP_HALO
            && !(conifer_ledger_check_block (self, &call->before[i], error)
                 && conifer_ledger_check_block (self, &call->after[i], error))))
      return FALSE;
  return conifer_fault_pass (CONIFER_FAULT_LAUNCH, error) && conifer_device_enter (self, error)
         && self->back_end->step (self, call, totals, error);
}

gboolean conifer_device_filter (ConiferDevice *self, const ConiferFilterCall *call, GError **error) {
  g_return_val_if_fail (call->output.width == call->input.width + call->filter.before + call->filter.after,
                        FALSE);
  g_return_val_if_fail (call->filter.length >= call->output.width, FALSE);
  return is_empty (&call->input)
         || (begin_launch (self, &call->input, &call->output, error)
             && self->back_end->filter (self, call, error));
}

gboolean conifer_device_correct (ConiferDevice *self, const ConiferCorrection *call, GError **error) {
  return is_empty (&call->output)
         || (begin_launch (self, &call->output, &call->output, error)
             && self->back_end->correct (self, call, error));
}

gboolean conifer_device_retrieve_phase (ConiferDevice *self, const ConiferPhaseRetrieval *call,
                                        GError **error) {
  return is_empty (&call->output)
         || (begin_launch (self, &call->input, &call->output, error)
             && self->back_end->retrieve_phase (self, call, error));
}

gboolean conifer_device_sample (ConiferDevice *self, const ConiferSampleCall *call, GError **error) {
  return is_empty (&call->output)
         || (begin_launch (self, &call->input, &call->output, error)
             && self->back_end->sample (self, call, error));
}

void conifer_device_trim (ConiferDevice *self) {
  if (self->back_end->trim != NULL && conifer_device_enter (self, NULL))
    self->back_end->trim (self);
}

ConiferProjector *conifer_device_projector_new (ConiferDevice *self, const ConiferProjectorInfo *info,
                                                GError **error) {
  if (!conifer_fault_pass (CONIFER_FAULT_ALLOCATION, error) || !conifer_device_enter (self, error))
    return NULL;
  ConiferProjector *projector = self->back_end->projector_new (self, info, error);
  if (projector != NULL)
    conifer_ledger_recount (self, projector, 0);
  return projector;
}

gboolean conifer_device_project (ConiferDevice *self, ConiferProjector *projector,
                                 const ConiferProjection *call, GError **error) {
  if (!conifer_ledger_check (self, projector, 0, error)
      || !begin_launch (self, &call->volume, &call->projections, error))
    return FALSE;
  gboolean applied = projector->apply (projector, call, error);
  conifer_ledger_recount (self, projector, projector->host_bytes);
  return applied;
}

void conifer_device_projector_free (ConiferDevice *self, ConiferProjector *projector) {
  if (projector == NULL)
    return;
  conifer_ledger_remove (self, projector);
  conifer_device_finish (self, NULL);
  projector->free (projector);
}
