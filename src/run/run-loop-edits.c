/* Steering, its record and its replay. */
#include "run/run-loop.h"

#include "settings/options.h"
#include "setup/alignment.h"
#include "setup/record.h"

static int given_limit (const ConiferSettings *settings) {
  return (int) conifer_settings_number (settings, CONIFER_KEY_ITERATIONS, -1);
}

/* The length is recorded once, for the whole run. */
static gboolean changes_steps (const ConiferSettings *a, const ConiferSettings *b, ConiferKey key) {
  return conifer_setting_info (key)->stale == CONIFER_STALE_STEP && key != CONIFER_KEY_ITERATIONS
         && conifer_settings_differ (a, b, key);
}

static gboolean any_changes_steps (const ConiferSettings *a, const ConiferSettings *b) {
  for (ConiferKey key = 0; key < CONIFER_N_KEYS; key++)
    if (changes_steps (a, b, key))
      return TRUE;
  return FALSE;
}

static void want (ConiferRunLoop *self, const ConiferSettings *settings) {
  ConiferSettings *copy = conifer_settings_copy (settings);
  conifer_settings_free (self->wanted);
  self->wanted = copy;
}

/* FDK owes nothing to the image before it, so it starts the record afresh. */
static gboolean needs_new_fdk (const ConiferRunLoop *self) {
  return conifer_settings_is (self->wanted, CONIFER_KEY_METHOD, "fdk")
         && (conifer_settings_differ (self->wanted, self->applied, CONIFER_KEY_METHOD)
             || conifer_settings_differ (self->wanted, self->applied, CONIFER_KEY_FILTER));
}

static void take_edits (ConiferRunLoop *self, const ConiferSettings *settings) {
  int done = (int) self->history->len, limit = given_limit (settings);
  gboolean new_steps = any_changes_steps (self->wanted, settings);
  if (limit != given_limit (self->wanted))
    self->limit = limit;
  if (new_steps && self->limit >= 0 && self->limit <= done)
    self->limit = done + limit;
  self->converged &= !new_steps;
  want (self, settings);
  if (!self->applied || !needs_new_fdk (self))
    return;
  self->phase = MIN (self->phase, CONIFER_RUN_PHASE_START);
  self->next_edit = self->project->edits->len;
  self->carries_over = FALSE;
  g_clear_pointer (&self->start, conifer_result_unref);
}

gboolean conifer_run_loop_steer (ConiferRunLoop *self, const ConiferSettings *settings, GError **error) {
  ConiferSolverOptions options = conifer_options_solver (settings);
  if (self->phase != CONIFER_RUN_PHASE_SETUP
      && !conifer_solver_options_check (&options, self->setup->geometry, error))
    return FALSE;
  self->next_edit = self->project->edits->len;
  self->replays = FALSE;
  take_edits (self, settings);
  return TRUE;
}

void conifer_run_loop_restart (ConiferRunLoop *self, const ConiferSettings *settings) {
  want (self, settings ? settings : self->project->settings);
  self->next_edit = settings ? self->project->edits->len : 0;
  self->replays = settings == NULL;
  self->phase = CONIFER_RUN_PHASE_SETUP;
  if (self->carries_over)
    g_clear_pointer (&self->start, conifer_result_unref);
  self->carries_over = FALSE;
}

void conifer_run_loop_replay (ConiferRunLoop *self, int before_iteration) {
  const GArray *edits = self->project->edits;
  g_autoptr (ConiferSettings) settings = conifer_settings_copy (self->wanted);
  guint first = self->next_edit;
  for (; self->next_edit < edits->len; self->next_edit++) {
    const ConiferEdit *edit = &g_array_index (edits, ConiferEdit, self->next_edit);
    if (edit->iteration >= before_iteration || (self->limit >= 0 && edit->iteration >= self->limit))
      break;
    conifer_settings_set (settings, edit->key, edit->text, CONIFER_ORIGIN_PROJECT, NULL);
  }
  if (self->next_edit > first)
    take_edits (self, settings);
}

gboolean conifer_run_loop_record_edits (ConiferRunLoop *self) {
  gboolean edited = any_changes_steps (self->applied, self->wanted);
  for (ConiferKey key = 0; key < CONIFER_N_KEYS; key++)
    if (changes_steps (self->applied, self->wanted, key))
      conifer_project_add_edit (
          self->record, (int) self->history->len, key,
          conifer_settings_origin (self->wanted, key) ? conifer_settings_text (self->wanted, key) : "");
  if (self->replays && conifer_project_has_interruption (self->project, (int) self->history->len))
    conifer_project_add_interruption (self->record, (int) self->history->len);
  conifer_settings_free (self->applied);
  self->applied = conifer_settings_copy (self->wanted);
  return edited;
}

/* A project cannot say which of two rival settings was the later. */
static void make_repeatable (ConiferSettings *settings, const ConiferSettings *used) {
  if (!conifer_settings_text (used, CONIFER_KEY_ANGLES))
    conifer_settings_reset (settings, CONIFER_KEY_ANGLES);
  ConiferSolverOptions options = conifer_options_solver (settings);
  if (options.lambda < 0)
    conifer_settings_reset (settings, CONIFER_KEY_LAMBDA);
  if (conifer_settings_applies (settings, CONIFER_KEY_PRIOR)
      && !conifer_settings_is (settings, CONIFER_KEY_PRIOR, "auto")
      && conifer_settings_choice (settings, CONIFER_KEY_PRIOR) != (int) options.prior)
    conifer_settings_reset (settings, CONIFER_KEY_PRIOR);
  /* FDK keeps the shifts that were measured for mbir. */
  if (conifer_settings_is (used, CONIFER_KEY_SHIFTS, "auto") && !conifer_alignment_is_wanted (settings))
    conifer_settings_set (settings, CONIFER_KEY_SHIFTS, "auto", CONIFER_ORIGIN_PROJECT, NULL);
  conifer_settings_reset (settings, CONIFER_KEY_CHECKPOINT);
}

void conifer_run_loop_forget (ConiferRunLoop *self) {
  static guint run_count;
  if (self->applied || self->run_number == 0)
    self->run_number = g_atomic_int_add (&run_count, 1) + 1;
  g_clear_pointer (&self->applied, conifer_settings_free);
  g_array_set_size (self->history, 0);
  self->has_volume = self->is_fdk = self->converged = self->saved = self->overran = self->mid_step = FALSE;
  self->earlier_passes = 0;
  self->resumed_at = self->checkpoint_at = 0;
  self->limit = given_limit (self->wanted);
  conifer_project_free (self->record);
  self->record = conifer_project_new (self->project->input, self->wanted);
  self->record->file = g_strdup (self->project->file);
  if (!self->setup)
    return;
  make_repeatable (self->record->settings, self->setup->settings);
  conifer_dataset_record (self->dataset, self->setup, self->record);
}

gboolean conifer_run_loop_can_iterate (const ConiferRunLoop *self) {
  return self->phase == CONIFER_RUN_PHASE_ITERATE
         && !conifer_settings_is (self->wanted, CONIFER_KEY_METHOD, "fdk");
}

gboolean conifer_run_loop_at_end (const ConiferRunLoop *self) {
  if (!conifer_run_loop_can_iterate (self))
    return self->phase == CONIFER_RUN_PHASE_ITERATE;
  if (self->limit >= 0)
    return (int) self->history->len >= self->limit;
  return self->converged && self->next_edit == self->project->edits->len;
}

ConiferProject *conifer_run_loop_dup_project (const ConiferRunLoop *self) {
  ConiferProject *project = conifer_project_copy (self->record);
  for (ConiferKey key = 0; key < CONIFER_N_KEYS; key++)
    if (conifer_setting_info (key)->group == CONIFER_GROUP_OUTPUT || key == CONIFER_KEY_ITERATIONS)
      conifer_settings_assign (project->settings, self->wanted, key);
  int done = (int) self->history->len, limit = given_limit (self->wanted);
  gboolean ends_here_by_itself = limit >= 0 ? limit == done
                                            : self->converged && !self->overran
                                                  && project->edits->len + project->interruptions->len == 0;
  if (self->applied && !conifer_settings_is (self->applied, CONIFER_KEY_METHOD, "fdk")
      && !ends_here_by_itself)
    conifer_settings_fill (project->settings, CONIFER_KEY_ITERATIONS, done, CONIFER_ORIGIN_PROJECT);
  return project;
}
