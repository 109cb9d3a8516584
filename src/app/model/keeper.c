#include "app/model/keeper.h"

#include "app/model/setting-text.h"
#include "app/support/latest-task.h"
#include "app/support/signals.h"
#include "device/host.h"

enum { CHANGED, KEPT, CANNOT_KEEP, FAILED, N_SIGNALS };

typedef enum { FOR_THE_USER, FOR_FDK, BEFORE_REPLACING } Reason;

typedef struct {
  Reason reason;
  guint id;
  ConiferRun *run;
  ConiferResult *result;
  ConiferSnapshot *snapshot;
} Copy;

struct _ConiferKeeper {
  GObject parent_instance;
  ConiferDocument *document;
  ConiferReconstruction *reconstruction;
  ConiferPins *pins;
  ConiferLatestTask *copier;
};

G_DEFINE_FINAL_TYPE (ConiferKeeper, conifer_keeper, G_TYPE_OBJECT)

static guint signals[N_SIGNALS];

static void copy_free (gpointer data) {
  Copy *copy = data;
  g_clear_pointer (&copy->snapshot, conifer_snapshot_unref);
  g_clear_pointer (&copy->result, conifer_result_unref);
  conifer_run_unref (copy->run);
  g_free (copy);
}

static gboolean copy_in_thread (gpointer data, const ConiferMonitor *monitor, GError **error) {
  Copy *copy = data;
  copy->result = conifer_run_pin (copy->run, monitor, error);
  if (copy->result)
    copy->snapshot = conifer_result_snapshot (copy->result,
                                              &(ConiferSnapshotRequest){ .position = { -1, -1, -1 } }, error);
  return copy->snapshot != NULL;
}

static guint add_picture (ConiferKeeper *self, gboolean automatic) {
  const ConiferSnapshot *snapshot = conifer_reconstruction_get_snapshot (self->reconstruction);
  ConiferSettings *settings =
      conifer_settings_copy (conifer_reconstruction_get_settings (self->reconstruction));
  if (automatic)
    conifer_settings_set (settings, CONIFER_KEY_METHOD, "fdk", CONIFER_ORIGIN_TYPED, NULL);
  return conifer_pins_add (
      self->pins,
      (ConiferPin){ .run_number = conifer_reconstruction_get_status (self->reconstruction).run_number,
                    .label = conifer_snapshot_describe (snapshot),
                    .settings = settings,
                    .snapshot = conifer_snapshot_keep (snapshot),
                    .automatic = automatic });
}

static guint add_volume (ConiferKeeper *self, Reason reason) {
  Copy copy = { reason, add_picture (self, reason == FOR_FDK),
                conifer_run_ref (conifer_reconstruction_get_run (self->reconstruction)) };
  conifer_latest_task_submit (self->copier, g_memdup2 (&copy, sizeof copy));
  g_signal_emit (self, signals[CHANGED], 0);
  return copy.id;
}

/* The pins share half of the memory, or the `host-memory` that was set, with this run and the next. */
static gboolean has_room (ConiferKeeper *self) {
  g_autoptr (ConiferSetup) present =
      conifer_run_dup_setup (conifer_reconstruction_get_run (self->reconstruction));
  const ConiferSetup *next = conifer_outlook_get_setup (conifer_document_get_outlook (self->document));
  const GPtrArray *pins = conifer_pins_get_all (self->pins);
  size_t voxels = conifer_grid_voxels (&present->grid);
  for (guint i = 0; i < pins->len; i++) {
    const ConiferPin *pin = g_ptr_array_index (pins, i);
    voxels += pin->result ? conifer_grid_voxels (&pin->result->grid) : 0;
  }
  return (double) (voxels * sizeof (float) + MAX (present->host_bytes, next ? next->host_bytes : 0))
         <= conifer_settings_number (conifer_document_get_settings (self->document), CONIFER_KEY_HOST_MEMORY,
                                     (double) conifer_host_total_bytes () / 2);
}

/* The demonstration is made again in moments, so it is not worth a question. */
static void give_up (ConiferKeeper *self) {
  if (conifer_document_is_simulated (self->document)) {
    conifer_reconstruction_replace (self->reconstruction);
  } else {
    conifer_reconstruction_withdraw (self->reconstruction);
    g_signal_emit (self, signals[CANNOT_KEEP], 0);
  }
}

static void hand_over (ConiferKeeper *self, const ConiferPin *pin) {
  g_signal_emit (self, signals[KEPT], 0, pin->label);
  conifer_pins_make_lasting (self->pins, pin->id);
  conifer_reconstruction_replace (self->reconstruction);
}

static void keep_what_is_at_stake (ConiferKeeper *self) {
  if (!conifer_reconstruction_is_at_stake (self->reconstruction)
      || conifer_latest_task_is_busy (self->copier))
    return;
  const ConiferPin *present = conifer_keeper_find_present (self);
  if (present) {
    hand_over (self, present);
  } else if (conifer_keeper_can_pin (self) && has_room (self)) {
    conifer_run_stop (conifer_reconstruction_get_run (self->reconstruction));
    add_volume (self, BEFORE_REPLACING);
  } else {
    give_up (self);
  }
}

static void on_copied (gpointer owner, gpointer data, const GError *error) {
  ConiferKeeper *self = owner;
  Copy *copy = data;
  const ConiferPin *pin = conifer_pins_find (self->pins, copy->id);
  /* The solver may have gone on since the picture on screen. */
  if (pin && !error && (copy->reason != FOR_FDK || copy->result->iteration == pin->snapshot->iteration))
    conifer_pins_complete (self->pins, copy->id, g_steal_pointer (&copy->result),
                           copy->reason == FOR_FDK ? NULL : conifer_snapshot_describe (copy->snapshot));
  if (error && copy->reason == FOR_THE_USER)
    g_signal_emit (self, signals[FAILED], 0, error);
  if (error && copy->reason == BEFORE_REPLACING) {
    conifer_pins_remove (self->pins, copy->id);
    if (conifer_reconstruction_is_at_stake (self->reconstruction))
      give_up (self);
  }
  if (copy->run == conifer_reconstruction_get_run (self->reconstruction)
      && !conifer_latest_task_is_busy (self->copier))
    conifer_reconstruction_release (self->reconstruction);
  keep_what_is_at_stake (self);
  g_signal_emit (self, signals[CHANGED], 0);
}

static void on_fdk_made (ConiferKeeper *self) {
  const ConiferSnapshot *snapshot = conifer_reconstruction_get_snapshot (self->reconstruction);
  const GPtrArray *pins = conifer_pins_get_all (self->pins);
  gboolean finished = conifer_reconstruction_get_status (self->reconstruction).state == CONIFER_RUN_FINISHED;
  gboolean whole = conifer_reconstruction_is_held (self->reconstruction)
                   || (finished && conifer_volume_is_easily_kept (&snapshot->grid));
  const ConiferPin *earlier = pins->len ? g_ptr_array_index (pins, 0) : NULL;
  if (whole)
    add_volume (self, FOR_FDK);
  else if (!earlier || !earlier->automatic || !earlier->result
           || conifer_settings_stale (earlier->settings,
                                      conifer_reconstruction_get_settings (self->reconstruction))
                  > CONIFER_STALE_STEP)
    add_picture (self, TRUE);
}

static void on_opened (ConiferKeeper *self) {
  conifer_latest_task_cancel (self->copier);
  conifer_pins_clear (self->pins);
}

gboolean conifer_keeper_can_pin (ConiferKeeper *self) {
  return conifer_reconstruction_get_status (self->reconstruction).has_volume
         && conifer_reconstruction_get_snapshot (self->reconstruction)
         && !conifer_latest_task_is_busy (self->copier);
}

void conifer_keeper_pin (ConiferKeeper *self) {
  g_return_if_fail (conifer_keeper_can_pin (self));
  conifer_pins_choose (self->pins, add_volume (self, FOR_THE_USER));
}

GPtrArray *conifer_keeper_list_unsaved (ConiferKeeper *self) {
  const GPtrArray *pins = conifer_pins_get_all (self->pins);
  GPtrArray *unsaved = g_ptr_array_new ();
  for (guint i = 0; i < pins->len; i++) {
    ConiferPin *pin = g_ptr_array_index (pins, i);
    if (pin->result && !pin->automatic
        && !conifer_reconstruction_was_saved (self->reconstruction, pin->run_number, pin->result->iteration))
      g_ptr_array_add (unsaved, pin);
  }
  return unsaved;
}

const ConiferPin *conifer_keeper_find_present (ConiferKeeper *self) {
  ConiferRun *run = conifer_reconstruction_get_run (self->reconstruction);
  ConiferRunStatus status = run ? conifer_run_status (run) : (ConiferRunStatus){ 0 };
  const GPtrArray *pins = conifer_pins_get_all (self->pins);
  for (guint i = pins->len; i-- > 0;) {
    const ConiferPin *pin = g_ptr_array_index (pins, i);
    if (pin->result && pin->run_number == status.run_number && pin->result->iteration == status.iteration)
      return pin;
  }
  return NULL;
}

ConiferKeeper *conifer_keeper_new (ConiferDocument *document, ConiferReconstruction *reconstruction,
                                   ConiferPins *pins) {
  ConiferKeeper *self = g_object_new (CONIFER_TYPE_KEEPER, NULL);
  self->document = g_object_ref (document);
  self->reconstruction = g_object_ref (reconstruction);
  self->pins = g_object_ref (pins);
  conifer_listen (document, "opened", on_opened, self);
  conifer_listen (reconstruction, "fdk-made", on_fdk_made, self);
  conifer_listen (reconstruction, "changed", keep_what_is_at_stake, self);
  return self;
}

static void conifer_keeper_finalize (GObject *object) {
  ConiferKeeper *self = CONIFER_KEEPER (object);
  conifer_latest_task_free (self->copier);
  g_object_unref (self->pins);
  g_object_unref (self->reconstruction);
  g_object_unref (self->document);
  G_OBJECT_CLASS (conifer_keeper_parent_class)->finalize (object);
}

static void conifer_keeper_class_init (ConiferKeeperClass *klass) {
  G_OBJECT_CLASS (klass)->finalize = conifer_keeper_finalize;
  signals[CHANGED] = conifer_signal_new (klass, "changed", G_TYPE_NONE);
  signals[KEPT] = conifer_signal_new (klass, "kept", G_TYPE_STRING);
  signals[CANNOT_KEEP] = conifer_signal_new (klass, "cannot-keep", G_TYPE_NONE);
  signals[FAILED] = conifer_signal_new (klass, "failed", G_TYPE_ERROR);
}

static void conifer_keeper_init (ConiferKeeper *self) {
  static const ConiferTaskKind copying = { copy_in_thread, on_copied, copy_free };
  self->copier = conifer_latest_task_new (&copying, self);
}
