#include "app/model/whole-volume.h"

#include "app/support/latest-task.h"
#include "app/support/signals.h"
#include "device/host.h"

typedef struct {
  ConiferRun *run;
  ConiferResult *result;
} Copy;

struct _ConiferWholeVolume {
  GObject parent_instance;
  ConiferLatestTask *copier;
  ConiferResult *result;
  guint run_number; /* these two as last asked for, so that a copy that fails is not tried again */
  int iteration;
};

G_DEFINE_FINAL_TYPE (ConiferWholeVolume, conifer_whole_volume, G_TYPE_OBJECT)

static guint changed_signal;

static void copy_free (gpointer data) {
  Copy *copy = data;
  g_clear_pointer (&copy->result, conifer_result_unref);
  conifer_run_unref (copy->run);
  g_free (copy);
}

static gboolean copy_in_thread (gpointer data, const ConiferMonitor *monitor, GError **error) {
  Copy *copy = data;
  copy->result = conifer_run_pin (copy->run, monitor, error);
  return copy->result != NULL;
}

static void take (ConiferWholeVolume *self, ConiferResult *result) {
  conifer_free_in_background (self->result, (GDestroyNotify) conifer_result_unref);
  self->result = result;
}

static void on_copied (gpointer owner, gpointer data, const GError *error) {
  if (!error)
    take (owner, g_steal_pointer (&((Copy *) data)->result));
  g_signal_emit (owner, changed_signal, 0);
}

void conifer_whole_volume_forget (ConiferWholeVolume *self) {
  conifer_latest_task_cancel (self->copier);
  take (self, NULL);
  self->run_number = 0;
}

const ConiferResult *conifer_whole_volume_follow (ConiferWholeVolume *self, const ConiferModels *models) {
  const ConiferSnapshot *newest = conifer_reconstruction_get_snapshot (models->reconstruction);
  ConiferRun *run = conifer_reconstruction_get_run (models->reconstruction);
  if (!newest || newest->run_number != self->run_number)
    conifer_whole_volume_forget (self);
  if (!newest || !run || conifer_latest_task_is_busy (self->copier)
      || (newest->run_number == self->run_number && newest->iteration == self->iteration))
    return self->result;

  ConiferRunStatus status = conifer_reconstruction_get_status (models->reconstruction);
  if (status.run_number != newest->run_number || !status.has_volume)
    return self->result;
  const ConiferPin *pin = conifer_keeper_find_present (models->keeper);
  self->run_number = newest->run_number;
  self->iteration = newest->iteration;
  if (pin && pin->result)
    take (self, conifer_result_ref (pin->result));
  else if (conifer_grid_voxels (&newest->grid) * sizeof (float) <= conifer_host_total_bytes () / 4)
    conifer_latest_task_submit (self->copier, g_memdup2 (&(Copy){ conifer_run_ref (run) }, sizeof (Copy)));
  return self->result;
}

static void conifer_whole_volume_finalize (GObject *object) {
  conifer_whole_volume_forget (CONIFER_WHOLE_VOLUME (object));
  conifer_latest_task_free (CONIFER_WHOLE_VOLUME (object)->copier);
  G_OBJECT_CLASS (conifer_whole_volume_parent_class)->finalize (object);
}

static void conifer_whole_volume_class_init (ConiferWholeVolumeClass *klass) {
  G_OBJECT_CLASS (klass)->finalize = conifer_whole_volume_finalize;
  changed_signal = conifer_signal_new (klass, "changed", G_TYPE_NONE);
}

static void conifer_whole_volume_init (ConiferWholeVolume *self) {
  static const ConiferTaskKind copying = { copy_in_thread, on_copied, copy_free };
  self->copier = conifer_latest_task_new (&copying, self);
}
