#include "app/model/document.h"

#include "app/model/history.h"
#include "app/model/preferences.h"
#include "app/support/latest-task.h"
#include "app/support/signals.h"
#include "settings/recipe.h"

#include <glib/gi18n.h>

enum { OPENED, EDITED, CHANGED, RECOVERED, FAILED, N_SIGNALS };

struct _ConiferDocument {
  GObject parent_instance;
  char *name, *path;
  ConiferResult *volume;
  ConiferKeptWorksheet worksheet;
  ConiferProject *project; /* as opened */
  ConiferDataset *dataset;
  ConiferSettings *read_with; /* the settings with which the dataset was opened, or is being opened */
  ConiferSettings *saved;
  GError *reading_problem;
  ConiferHistory *history;
  ConiferOutlook *outlook;
  ConiferLatestTask *opener;
  ConiferOpening *refused; /* the last that failed */
  ConiferLoading loading;
};

G_DEFINE_FINAL_TYPE (ConiferDocument, conifer_document, G_TYPE_OBJECT)

static guint signals[N_SIGNALS];

static void emit_changed (ConiferDocument *self) {
  g_signal_emit (self, signals[CHANGED], 0);
}

static gboolean any_differs (const ConiferSettings *a, const ConiferSettings *b) {
  for (ConiferKey key = 0; key < CONIFER_N_KEYS; key++)
    if (conifer_settings_differ (a, b, key))
      return TRUE;
  return FALSE;
}

static void replace_copy (ConiferSettings **place, const ConiferSettings *settings) {
  ConiferSettings *copy = conifer_settings_copy (settings);
  g_clear_pointer (place, conifer_settings_free);
  *place = copy;
}

static void drop_dataset (ConiferDocument *self) {
  conifer_free_in_background (g_steal_pointer (&self->dataset), (GDestroyNotify) conifer_dataset_unref);
  g_clear_error (&self->reading_problem);
}

static void forget (ConiferDocument *self) {
  drop_dataset (self);
  conifer_free_in_background (g_steal_pointer (&self->volume), (GDestroyNotify) conifer_result_unref);
  conifer_kept_worksheet_clear (&self->worksheet);
  g_clear_pointer (&self->name, g_free);
  g_clear_pointer (&self->path, g_free);
  g_clear_pointer (&self->project, conifer_project_free);
  g_clear_pointer (&self->history, conifer_history_free);
}

static void adopt (ConiferDocument *self, ConiferOpening *opening) {
  forget (self);
  gboolean is_unsaved = opening->as == CONIFER_OPEN_RECOVERED || opening->as_recipe;
  self->path = g_strdup (is_unsaved ? opening->project->input : opening->path);
  self->name = self->path ? g_filename_display_basename (self->path) : g_strdup (_ ("Demonstration"));
  self->volume = g_steal_pointer (&opening->volume);
  self->project = g_steal_pointer (&opening->project);
  self->worksheet = opening->worksheet;
  opening->worksheet = (ConiferKeptWorksheet){ 0 };
  g_autoptr (ConiferSettings) settings =
      self->project ? conifer_project_final_settings (self->project) : conifer_settings_new ();
  self->history = conifer_history_new (settings);
  g_autoptr (ConiferSettings) nothing = conifer_settings_new ();
  replace_copy (&self->saved, is_unsaved ? nothing : settings);
  replace_copy (&self->read_with, settings);
  if (self->path)
    conifer_preferences_add_recent (conifer_preferences_get (), self->path);
}

static gboolean open_in_thread (gpointer opening, const ConiferMonitor *monitor, GError **error) {
  return conifer_opening_run (opening, monitor, error);
}

static void on_opened (gpointer owner, gpointer data, const GError *error) {
  ConiferDocument *self = owner;
  ConiferOpening *opening = data;
  self->loading.active = FALSE;
  if (error) {
    g_clear_pointer (&self->refused, conifer_opening_free);
    self->refused = g_memdup2 (&(ConiferOpening){ opening->as, g_steal_pointer (&opening->path),
                                                  g_steal_pointer (&opening->typed),
                                                  g_steal_pointer (&opening->fallback), .as_recipe = TRUE },
                               sizeof *opening);
    g_signal_emit (self, signals[FAILED], 0, error);
    emit_changed (self);
    return;
  }
  if (opening->as != CONIFER_OPEN_AGAIN)
    adopt (self, opening);
  self->dataset = g_steal_pointer (&opening->dataset);
  self->reading_problem = g_steal_pointer (&opening->problem);
  g_signal_emit (self, signals[opening->as == CONIFER_OPEN_AGAIN ? EDITED : OPENED], 0);
  if (opening->as == CONIFER_OPEN_RECOVERED)
    g_signal_emit (self, signals[RECOVERED], 0, opening->path);
  conifer_outlook_follow (self->outlook, self->dataset, conifer_document_get_settings (self));
}

static void on_progress (gpointer owner, const char *stage, double fraction) {
  ConiferDocument *self = owner;
  self->loading.stage = stage;
  self->loading.fraction = fraction;
  emit_changed (self);
}

static void start_opening (ConiferDocument *self, ConiferOpening opening) {
  self->loading = (ConiferLoading){ TRUE, opening.as == CONIFER_OPEN_AGAIN, _ ("Opening"), 0 };
  conifer_latest_task_replace (self->opener, g_memdup2 (&opening, sizeof opening));
}

static ConiferSettings *preferred_settings (void) {
  static const ConiferKey keys[] = { CONIFER_KEY_DEVICES, CONIFER_KEY_MEMORY, CONIFER_KEY_HOST_MEMORY };
  ConiferSettings *settings = conifer_settings_new ();
  for (size_t i = 0; i < G_N_ELEMENTS (keys); i++) {
    g_autofree char *text = NULL;
    g_object_get (conifer_preferences_get (), conifer_setting_info (keys[i])->name, &text, NULL);
    conifer_settings_set (settings, keys[i], text, CONIFER_ORIGIN_TYPED, NULL);
  }
  return settings;
}

void conifer_document_open (ConiferDocument *self, ConiferOpenAs as, const char *path,
                            const ConiferSettings *typed) {
  start_opening (self, (ConiferOpening){ .as = as,
                                         .path = path ? g_canonicalize_filename (path, NULL) : NULL,
                                         .typed = typed ? conifer_settings_copy (typed) : NULL,
                                         .fallback = preferred_settings () });
  emit_changed (self);
}

void conifer_document_open_as_recipe (ConiferDocument *self) {
  g_autofree ConiferOpening *opening = g_steal_pointer (&self->refused);
  g_return_if_fail (opening);
  start_opening (self, *opening);
  emit_changed (self);
}

void conifer_document_cancel_loading (ConiferDocument *self) {
  conifer_latest_task_cancel (self->opener);
  self->loading.active = FALSE;
  emit_changed (self);
}

static gboolean is_unread (ConiferDocument *self) {
  return self->project && !self->loading.active && (!self->dataset || self->reading_problem);
}

static void follow_settings (ConiferDocument *self) {
  const ConiferSettings *settings = conifer_document_get_settings (self);
  if (is_unread (self) || conifer_settings_stale (self->read_with, settings) == CONIFER_STALE_SCAN) {
    drop_dataset (self);
    replace_copy (&self->read_with, settings);
    start_opening (self, (ConiferOpening){ .as = CONIFER_OPEN_AGAIN,
                                           .project = conifer_project_new (self->project->input, settings) });
  }
  g_signal_emit (self, signals[EDITED], 0);
  conifer_outlook_follow (self->outlook, self->dataset, settings);
}

void conifer_document_retry (ConiferDocument *self) {
  if (is_unread (self))
    follow_settings (self);
}

void conifer_document_replace_settings (ConiferDocument *self, const ConiferSettings *settings,
                                        guint gesture) {
  if (!self->project)
    return;
  conifer_history_push (self->history, settings, gesture);
  follow_settings (self);
}

ConiferProject *conifer_document_take_recipe (ConiferDocument *self, const ConiferProject *recipe,
                                              GError **error) {
  g_return_val_if_fail (self->project, NULL);
  ConiferProject *taken = conifer_recipe_apply (recipe, self->project->input, NULL, error);
  if (!taken)
    return NULL;
  g_autoptr (ConiferSettings) settings = conifer_project_final_settings (taken);
  /* These describe the computer, and not the work. */
  for (ConiferKey key = 0; key < CONIFER_N_KEYS; key++)
    if (conifer_setting_info (key)->group == CONIFER_GROUP_COMPUTING
        && !conifer_settings_origin (settings, key))
      conifer_settings_assign (settings, conifer_document_get_settings (self), key);
  conifer_document_replace_settings (self, settings, 0);
  return taken;
}

gboolean conifer_document_edit (ConiferDocument *self, ConiferKey key, const char *text, guint gesture,
                                GError **error) {
  const ConiferSettings *before = conifer_document_get_settings (self);
  g_autoptr (ConiferSettings) after = conifer_settings_copy (before);
  if (!conifer_settings_set (after, key, text, CONIFER_ORIGIN_TYPED, error))
    return FALSE;
  if ((key == CONIFER_KEY_CENTRE || key == CONIFER_KEY_TILT) && !conifer_settings_is (after, key, "auto"))
    conifer_outlook_fix_axis (self->outlook, after);
  if (key >= CONIFER_KEY_STRENGTH && key <= CONIFER_KEY_HUBER_THRESHOLD
      && conifer_settings_origin (after, key) && !conifer_settings_is (after, key, "auto"))
    conifer_outlook_fix_prior (self->outlook, after);
  if (conifer_settings_differ (before, after, key)
      || conifer_settings_origin (before, key) != conifer_settings_origin (after, key))
    conifer_document_replace_settings (self, after, gesture);
  return TRUE;
}

gboolean conifer_document_can_travel (ConiferDocument *self, int step) {
  return conifer_history_can_move (self->history, step);
}

void conifer_document_travel (ConiferDocument *self, int step) {
  conifer_history_move (self->history, step);
  follow_settings (self);
}

ConiferLoading conifer_document_get_loading (ConiferDocument *self) {
  return self->loading;
}

const char *conifer_document_get_name (ConiferDocument *self) {
  return self->name;
}

const char *conifer_document_get_path (ConiferDocument *self) {
  return self->path;
}

const ConiferResult *conifer_document_get_volume (ConiferDocument *self) {
  return self->volume;
}

const ConiferKeptWorksheet *conifer_document_get_worksheet (ConiferDocument *self) {
  return &self->worksheet;
}

gboolean conifer_document_has_scan (ConiferDocument *self) {
  return self->project != NULL;
}

gboolean conifer_document_is_simulated (ConiferDocument *self) {
  return self->project && !self->project->input;
}

ConiferDataset *conifer_document_get_dataset (ConiferDocument *self) {
  return self->dataset;
}

ConiferOutlook *conifer_document_get_outlook (ConiferDocument *self) {
  return self->outlook;
}

const ConiferGrid *conifer_document_get_grid (ConiferDocument *self) {
  const ConiferSetup *setup = conifer_outlook_get_setup (self->outlook);
  return setup ? &setup->grid : NULL;
}

const GError *conifer_document_get_problem (ConiferDocument *self) {
  return self->reading_problem ? self->reading_problem : conifer_outlook_get_problem (self->outlook);
}

const ConiferSettings *conifer_document_get_settings (ConiferDocument *self) {
  return conifer_history_current (self->history);
}

ConiferProject *conifer_document_dup_project (ConiferDocument *self) {
  g_return_val_if_fail (self->project, NULL);
  g_autoptr (ConiferSettings) as_opened = conifer_project_final_settings (self->project);
  if (any_differs (as_opened, conifer_document_get_settings (self)))
    return conifer_project_new (self->project->input, conifer_document_get_settings (self));
  return conifer_project_copy (self->project);
}

gboolean conifer_document_check_not_replaced (ConiferDocument *self, const char *path, GError **error) {
  g_autoptr (ConiferProject) project =
      self->project ? conifer_project_new (self->project->input, conifer_document_get_settings (self)) : NULL;
  return !project || conifer_dataset_check_not_replaced (self->dataset, project, path, error);
}

gboolean conifer_document_is_modified (ConiferDocument *self) {
  return any_differs (self->saved, conifer_document_get_settings (self));
}

void conifer_document_mark_saved (ConiferDocument *self, const ConiferSettings *settings) {
  replace_copy (&self->saved, settings);
  emit_changed (self);
}

static void conifer_document_finalize (GObject *object) {
  ConiferDocument *self = CONIFER_DOCUMENT (object);
  conifer_latest_task_free (self->opener);
  forget (self);
  g_object_unref (self->outlook);
  g_clear_pointer (&self->refused, conifer_opening_free);
  conifer_settings_free (self->saved);
  g_clear_pointer (&self->read_with, conifer_settings_free);
  G_OBJECT_CLASS (conifer_document_parent_class)->finalize (object);
}

static void conifer_document_class_init (ConiferDocumentClass *klass) {
  G_OBJECT_CLASS (klass)->finalize = conifer_document_finalize;
  signals[OPENED] = conifer_signal_new (klass, "opened", G_TYPE_NONE);
  signals[EDITED] = conifer_signal_new (klass, "edited", G_TYPE_NONE);
  signals[CHANGED] = conifer_signal_new (klass, "changed", G_TYPE_NONE);
  signals[RECOVERED] = conifer_signal_new (klass, "recovered", G_TYPE_STRING);
  signals[FAILED] = conifer_signal_new (klass, "failed", G_TYPE_ERROR);
}

static void conifer_document_init (ConiferDocument *self) {
  static const ConiferTaskKind opening = { open_in_thread, on_opened, (GDestroyNotify) conifer_opening_free,
                                           on_progress };
  self->opener = conifer_latest_task_new (&opening, self);
  self->saved = conifer_settings_new ();
  self->history = conifer_history_new (self->saved);
  self->outlook = g_object_new (CONIFER_TYPE_OUTLOOK, NULL);
  conifer_listen (self->outlook, "changed", emit_changed, self);
}
