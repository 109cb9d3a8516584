/* Where the arrays lie on the one device that computes, its projector works on them as they are. Otherwise an
 * engine takes them in and out, and splits or streams them as its plan says. */
#include "run/planned-operator.h"

#include "base/parallel.h"
#include "base/setting-error.h"
#include "engine/array.h"
#include "engine/plan-private.h"
#include "engine/region.h"
#include "setup/planning.h"

#include <glib/gi18n-lib.h>

/* What a projector holds beside its scratch. */
enum { SPARE_BYTES = 1 << 16 };

struct ConiferPlannedOperator {
  ConiferSetup *setup;
  int card;
  GCancellable *cancellable;

  ConiferDevice *device;
  ConiferProjector *projector;

  ConiferEngine *engine;
  ConiferArray *volume, *projections;
};

static gboolean open_engine (ConiferPlannedOperator *self, GError **error) {
  self->engine = conifer_setup_make_engine (self->setup, (ConiferEngineOptions){ self->cancellable }, error);
  self->volume = self->engine ? conifer_array_new (self->engine, CONIFER_SPACE_VOLUME, error) : NULL;
  self->projections =
      self->volume ? conifer_array_new (self->engine, CONIFER_SPACE_PROJECTIONS, error) : NULL;
  return self->projections != NULL;
}

static gboolean open_projector (ConiferPlannedOperator *self, const ConiferDeviceInfo *device,
                                size_t cap_bytes, size_t scratch_bytes, GError **error) {
  ConiferProjectorInfo info = conifer_plan_projector_info (self->setup->plan);
  info.precision = MIN (info.precision, CONIFER_PRECISION_MIXED); /* the arrays are floats */
  info.scratch_bytes = scratch_bytes;
  self->device = conifer_device_open_as_guest (device, cap_bytes, error);
  self->projector = self->device ? conifer_device_projector_new (self->device, &info, error) : NULL;
  return self->projector != NULL;
}

static gboolean open_on_host (ConiferPlannedOperator *self, GError **error) {
  const ConiferPlan *plan = self->setup->plan;
  const ConiferShare *share = plan->shares;
  if (plan->n_shares > 1 || share->device.is_gpu || plan->placement != CONIFER_PLACEMENT_RESIDENT)
    return open_engine (self, error);
  return open_projector (self, &share->device, share->cap_bytes, share->projector_bytes, error);
}

static gboolean may_use_card (const ConiferSetup *setup, int card) {
  for (const ConiferShare *share = setup->plan->shares; share < setup->plan->shares + setup->plan->n_shares;
       share++)
    if (conifer_device_is_cuda (&share->device) && share->device.ordinal == card)
      return TRUE;
  return conifer_settings_origin (setup->settings, CONIFER_KEY_DEVICES) == CONIFER_ORIGIN_DEFAULT;
}

/* The plan counted two arrays that the caller already holds, so the scratch is sized here. */
static gboolean open_on_card (ConiferPlannedOperator *self, GError **error) {
  const ConiferSetup *setup = self->setup;
  g_autofree char *name = g_strdup_printf ("cuda:%d", self->card);
  if (!may_use_card (setup, self->card))
    return conifer_set_setting_error (error, "devices", _ ("the arrays are on %s, which is not one of %s"),
                                      name, conifer_settings_text (setup->settings, CONIFER_KEY_DEVICES));
  g_autoptr (GArray) cards = conifer_devices_parse (name, error);
  if (cards == NULL)
    return FALSE;
  const ConiferDeviceInfo *card = &g_array_index (cards, ConiferDeviceInfo, 0);
  size_t cap_bytes =
      (size_t) conifer_settings_number (setup->settings, CONIFER_KEY_MEMORY, (double) card->free_bytes);
  ConiferProjectorInfo info = conifer_plan_projector_info (setup->plan);
  ConiferScratch scratch = conifer_projector_scratch (&info, setup->grid.size[2]);
  size_t room_bytes = MIN (cap_bytes - MIN (cap_bytes, SPARE_BYTES), card->free_bytes / 2);
  return open_projector (self, card, cap_bytes, CLAMP (room_bytes, scratch.least_bytes, scratch.ample_bytes),
                         error);
}

ConiferPlannedOperator *conifer_planned_operator_new (const ConiferSetup *setup, int card,
                                                      GCancellable *cancellable, GError **error) {
  ConiferPlannedOperator *self = g_new0 (ConiferPlannedOperator, 1);
  self->setup = conifer_setup_ref (setup);
  self->card = card;
  g_set_object (&self->cancellable, cancellable);
  if (card < 0 ? open_on_host (self, error) : open_on_card (self, error))
    return self;
  conifer_planned_operator_free (self);
  return NULL;
}

void conifer_planned_operator_free (ConiferPlannedOperator *self) {
  if (self->device != NULL) {
    conifer_device_projector_free (self->device, self->projector);
    conifer_device_unref (self->device);
  }
  conifer_array_free (self->volume);
  conifer_array_free (self->projections);
  conifer_engine_free (self->engine);
  g_clear_object (&self->cancellable);
  conifer_setup_unref (self->setup);
  g_free (self);
}

int conifer_planned_operator_get_card (const ConiferPlannedOperator *self) {
  return self->card;
}

static ConiferBlock whole_block (float *values, int width, int rows, int planes) {
  return conifer_block_dense (
      (ConiferBlock){ .width = width, .rows = rows, .planes = planes, .plane_step = 1 }, values,
      CONIFER_ELEMENT_FLOAT);
}

static gboolean apply_in_place (ConiferPlannedOperator *self, const ConiferProjection *call, void *stream,
                                GError **error) {
  if (!conifer_device_follow_stream (self->device, stream, error))
    return FALSE;
  conifer_parallel_watch (self->cancellable);
  gboolean applied = conifer_device_project (self->device, self->projector, call, error);
  conifer_parallel_watch (NULL);
  /* Even after a failure, what was queued must come before the caller's next use of the memory. */
  return conifer_device_lead_stream (self->device, stream, applied ? error : NULL) && applied
         && !g_cancellable_set_error_if_cancelled (self->cancellable, error);
}

gboolean conifer_planned_operator_apply (ConiferPlannedOperator *self, ConiferDirection direction,
                                         float *volume, float *projections, void *stream, GError **error) {
  const ConiferGeometry *scan = self->setup->geometry;
  const int *size = self->setup->grid.size;
  if (self->projector != NULL)
    return apply_in_place (
        self,
        &(ConiferProjection){ direction, whole_block (volume, size[0], size[1], size[2]),
                              whole_block (projections, scan->columns, scan->rows, scan->n_views), .gain = 1,
                              .cancellable = self->cancellable },
        stream, error);
  gboolean forward = direction == CONIFER_PROJECT;
  ConiferArray *from = forward ? self->volume : self->projections,
               *to = forward ? self->projections : self->volume;
  if (!conifer_array_set_values (from, forward ? volume : projections, error))
    return FALSE;
  (forward ? conifer_project : conifer_backproject) (to, from, CONIFER_ALL_VIEWS, 1, 0);
  return conifer_array_get_values (to, forward ? projections : volume, error);
}

gboolean conifer_planned_operator_finish (ConiferPlannedOperator *self, GError **error) {
  return self->device == NULL || conifer_device_finish (self->device, error);
}
