#include "app/model/outlook.h"

#include "app/support/latest-task.h"
#include "app/support/signals.h"
#include "setup/resolve.h"

/* Long enough for a drag or a typed number to end first. */
enum { EXAMINE_DELAY_MS = 400 };

typedef struct {
  ConiferDataset *dataset;
  ConiferSettings *settings;
  ConiferResolve depth;
  ConiferSetup *setup;
  ConiferSettings *complete;
} Request;

struct _ConiferOutlook {
  GObject parent_instance;
  ConiferDataset *dataset;
  ConiferSettings *given, *complete;
  ConiferSetup *setup, *diagnosis;
  GError *problem;
  ConiferLatestTask *resolver, *examiner;
  guint examine_timer;
  const char *found_prior; /* interned, or NULL */
};

G_DEFINE_FINAL_TYPE (ConiferOutlook, conifer_outlook, G_TYPE_OBJECT)

static guint changed_signal;

static Request *request_new (ConiferOutlook *self, ConiferResolve depth) {
  Request *request = g_new (Request, 1);
  *request = (Request){ conifer_dataset_ref (self->dataset), conifer_settings_copy (self->given), depth };
  return request;
}

static void request_free (gpointer data) {
  Request *request = data;
  g_clear_pointer (&request->setup, conifer_setup_unref);
  g_clear_pointer (&request->complete, conifer_settings_free);
  conifer_settings_free (request->settings);
  conifer_dataset_unref (request->dataset);
  g_free (request);
}

static gboolean resolve (gpointer data, const ConiferMonitor *monitor, GError **error) {
  Request *request = data;
  request->setup =
      conifer_dataset_resolve (request->dataset, request->settings, request->depth, monitor, error);
  request->complete = request->setup ? conifer_settings_copy (request->setup->settings)
                                     : conifer_dataset_complete (request->dataset, request->settings);
  return request->setup != NULL;
}

/* It may be the last to hold the scan's frames. */
static void drop_setup (ConiferSetup **setup) {
  conifer_free_in_background (g_steal_pointer (setup), (GDestroyNotify) conifer_setup_unref);
}

static void on_resolved (gpointer owner, gpointer data, const GError *error) {
  ConiferOutlook *self = owner;
  Request *request = data;
  drop_setup (&self->setup);
  g_clear_error (&self->problem);
  conifer_settings_free (self->complete);
  self->setup = g_steal_pointer (&request->setup);
  self->problem = error ? g_error_copy (error) : NULL;
  self->complete = g_steal_pointer (&request->complete);
  g_signal_emit (self, changed_signal, 0);
}

/* The dataset now remembers what it measured, so a quick resolve brings those values in. A failure here will
 * meet the run as well, which reports it. */
static void on_examined (gpointer owner, gpointer data, const GError *error) {
  ConiferOutlook *self = owner;
  Request *request = data;
  drop_setup (&self->diagnosis);
  self->diagnosis = g_steal_pointer (&request->setup);
  conifer_latest_task_replace (self->resolver, request_new (self, CONIFER_RESOLVE_QUICK));
}

static void examine (gpointer data) {
  ConiferOutlook *self = data;
  self->examine_timer = 0;
  conifer_latest_task_replace (self->examiner, request_new (self, CONIFER_RESOLVE_INSPECT));
}

static void stop_examining (ConiferOutlook *self) {
  g_clear_handle_id (&self->examine_timer, g_source_remove);
  conifer_latest_task_cancel (self->examiner);
}

static void adopt_dataset (ConiferOutlook *self, ConiferDataset *dataset) {
  stop_examining (self);
  conifer_latest_task_cancel (self->resolver);
  conifer_free_in_background (self->dataset, (GDestroyNotify) conifer_dataset_unref);
  self->dataset = dataset ? conifer_dataset_ref (dataset) : NULL;
  drop_setup (&self->setup);
  drop_setup (&self->diagnosis);
  g_clear_error (&self->problem);
}

/* Typing a default changes no text, but the self-check may then no longer replace it. */
static gboolean overrules_otherwise (const ConiferSettings *a, const ConiferSettings *b) {
  for (ConiferKey key = 0; key < CONIFER_N_KEYS; key++)
    if (conifer_setting_info (key)->stale >= CONIFER_STALE_SOLVER
        && conifer_settings_origin (a, key) != conifer_settings_origin (b, key))
      return TRUE;
  return FALSE;
}

void conifer_outlook_follow (ConiferOutlook *self, ConiferDataset *dataset, const ConiferSettings *settings) {
  gboolean another_scan = dataset != self->dataset || !dataset;
  gboolean worth_examining = another_scan
                             || conifer_settings_stale (self->given, settings) >= CONIFER_STALE_SOLVER
                             || conifer_settings_differ (self->given, settings, CONIFER_KEY_METHOD)
                             || overrules_otherwise (self->given, settings);
  if (another_scan)
    adopt_dataset (self, dataset);
  for (ConiferKey key = 0; key < CONIFER_N_KEYS; key++)
    if (another_scan || conifer_settings_differ (self->given, settings, key))
      conifer_settings_assign (self->complete, settings, key);
  conifer_settings_free (self->given);
  self->given = conifer_settings_copy (settings);

  if (dataset)
    conifer_latest_task_replace (self->resolver, request_new (self, CONIFER_RESOLVE_QUICK));
  if (dataset && worth_examining && conifer_dataset_info (dataset)->input
      && conifer_dataset_info (dataset)->has_images) {
    stop_examining (self);
    self->examine_timer = g_timeout_add_once (another_scan ? 0 : EXAMINE_DELAY_MS, examine, self);
  }
  g_signal_emit (self, changed_signal, 0);
}

const ConiferSettings *conifer_outlook_get_settings (ConiferOutlook *self) {
  return self->complete;
}

const ConiferSetup *conifer_outlook_get_setup (ConiferOutlook *self) {
  return self->setup;
}

const GError *conifer_outlook_get_problem (ConiferOutlook *self) {
  return self->problem;
}

const ConiferSetup *conifer_outlook_get_diagnosis (ConiferOutlook *self) {
  return self->diagnosis ? self->diagnosis : self->setup;
}

void conifer_outlook_fix_axis (ConiferOutlook *self, ConiferSettings *settings) {
  static const ConiferKey keys[] = { CONIFER_KEY_CENTRE, CONIFER_KEY_TILT };
  if (conifer_settings_is (settings, CONIFER_KEY_DIRECTION, "auto")
      && conifer_settings_origin (self->complete, CONIFER_KEY_DIRECTION) == CONIFER_ORIGIN_MEASURED)
    conifer_settings_assign (settings, self->complete, CONIFER_KEY_DIRECTION);
  for (size_t i = 0; i < G_N_ELEMENTS (keys); i++) {
    double found = conifer_settings_number (self->complete, keys[i], NAN);
    if (conifer_settings_is (settings, keys[i], "auto") && !isnan (found))
      conifer_settings_set_numbers (settings, keys[i], &found, 1,
                                    conifer_settings_origin (self->complete, keys[i])
                                            == CONIFER_ORIGIN_MEASURED
                                        ? CONIFER_ORIGIN_MEASURED
                                        : CONIFER_ORIGIN_TYPED,
                                    NULL);
  }
}

void conifer_outlook_note_prior (ConiferOutlook *self, const ConiferSettings *used) {
  gboolean found = used && conifer_settings_origin (used, CONIFER_KEY_PRIOR) == CONIFER_ORIGIN_MEASURED;
  self->found_prior = found ? g_intern_string (conifer_settings_text (used, CONIFER_KEY_PRIOR)) : NULL;
}

void conifer_outlook_fix_prior (ConiferOutlook *self, ConiferSettings *settings) {
  if (self->found_prior && conifer_settings_is (self->complete, CONIFER_KEY_PRIOR, "auto"))
    conifer_settings_set (settings, CONIFER_KEY_PRIOR, self->found_prior, CONIFER_ORIGIN_TYPED, NULL);
}

gboolean conifer_outlook_is_settled (ConiferOutlook *self) {
  return !conifer_latest_task_is_busy (self->resolver);
}

gboolean conifer_outlook_is_examining (ConiferOutlook *self) {
  return self->examine_timer != 0 || conifer_latest_task_is_busy (self->examiner);
}

static void conifer_outlook_finalize (GObject *object) {
  ConiferOutlook *self = CONIFER_OUTLOOK (object);
  adopt_dataset (self, NULL);
  conifer_latest_task_free (self->resolver);
  conifer_latest_task_free (self->examiner);
  conifer_settings_free (self->given);
  conifer_settings_free (self->complete);
  G_OBJECT_CLASS (conifer_outlook_parent_class)->finalize (object);
}

static void conifer_outlook_class_init (ConiferOutlookClass *klass) {
  G_OBJECT_CLASS (klass)->finalize = conifer_outlook_finalize;
  changed_signal = conifer_signal_new (klass, "changed", G_TYPE_NONE);
}

static void conifer_outlook_init (ConiferOutlook *self) {
  static const ConiferTaskKind resolving = { resolve, on_resolved, request_free };
  static const ConiferTaskKind examining = { resolve, on_examined, request_free };
  self->resolver = conifer_latest_task_new (&resolving, self);
  self->examiner = conifer_latest_task_new (&examining, self);
  self->given = conifer_settings_new ();
  self->complete = conifer_settings_new ();
}
