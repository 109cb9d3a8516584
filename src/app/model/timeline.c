#include "app/model/timeline.h"

#include "app/model/setting-text.h"
#include "app/support/latest-task.h"

static void clear_step (gpointer step) {
  g_free (((ConiferTimelineStep *) step)->edits);
}

static GPtrArray *pictures_new (void) {
  return g_ptr_array_new_with_free_func ((GDestroyNotify) conifer_snapshot_unref);
}

void conifer_timeline_init (ConiferTimeline *self) {
  self->steps = g_array_new (FALSE, FALSE, sizeof (ConiferTimelineStep));
  g_array_set_clear_func (self->steps, clear_step);
  self->pictures = pictures_new ();
}

void conifer_timeline_clear (ConiferTimeline *self) {
  g_clear_pointer (&self->steps, g_array_unref);
  g_clear_pointer (&self->pictures, g_ptr_array_unref);
}

void conifer_timeline_restart (ConiferTimeline *self, guint run_number) {
  self->run_number = run_number;
  g_array_set_size (self->steps, 0);
  conifer_free_in_background (self->pictures, (GDestroyNotify) g_ptr_array_unref);
  self->pictures = pictures_new ();
}

static gboolean belongs (ConiferTimeline *self, guint run_number) {
  if (run_number > self->run_number)
    conifer_timeline_restart (self, run_number);
  return run_number == self->run_number;
}

static char *describe_edits (ConiferRun *run, int iterations_done) {
  g_autoptr (ConiferProject) project = conifer_run_dup_project (run);
  GString *text = g_string_new (NULL);
  for (guint i = 0; project && i < project->edits->len; i++) {
    const ConiferEdit *edit = &g_array_index (project->edits, ConiferEdit, i);
    if (edit->iteration != iterations_done)
      continue;
    g_autofree char *words = conifer_setting_describe (edit->key, edit->text, NULL);
    g_string_append_printf (text, "%s%s", text->len ? " · " : "", words);
  }
  return g_string_free (text, FALSE);
}

void conifer_timeline_take_steps (ConiferTimeline *self, ConiferRun *run) {
  ConiferTimelineStep step;
  while (conifer_run_pop_iteration (run, &step.iteration)) {
    if (!belongs (self, step.iteration.run_number))
      continue;
    step.edits = step.iteration.edited ? describe_edits (run, step.iteration.number - 1) : NULL;
    g_array_append_val (self->steps, step);
  }
}

static ConiferSnapshot *picture_at (const ConiferTimeline *self, guint index) {
  return g_ptr_array_index (self->pictures, index);
}

static guint most_dispensable (const ConiferTimeline *self) {
  guint best = 1;
  for (guint i = 2; i + 1 < self->pictures->len; i++)
    if (picture_at (self, i + 1)->iteration - picture_at (self, i - 1)->iteration
        < picture_at (self, best + 1)->iteration - picture_at (self, best - 1)->iteration)
      best = i;
  return best;
}

void conifer_timeline_add_picture (ConiferTimeline *self, const ConiferSnapshot *snapshot,
                                   size_t budget_bytes) {
  if (!belongs (self, snapshot->run_number))
    return;
  guint count = self->pictures->len;
  if (count > 0 && picture_at (self, count - 1)->iteration == snapshot->iteration)
    g_ptr_array_remove_index (self->pictures, count - 1);
  g_ptr_array_add (self->pictures, conifer_snapshot_keep (snapshot));

  size_t bytes = 0;
  for (guint i = 0; i < self->pictures->len; i++)
    bytes += conifer_snapshot_host_bytes (picture_at (self, i));
  while (bytes > budget_bytes && self->pictures->len > 2) {
    guint index = most_dispensable (self);
    bytes -= conifer_snapshot_host_bytes (picture_at (self, index));
    g_ptr_array_remove_index (self->pictures, index);
  }
}

ConiferSnapshot *conifer_timeline_find_picture (const ConiferTimeline *self, double iteration) {
  ConiferSnapshot *nearest = NULL;
  for (guint i = 0; i < self->pictures->len; i++)
    if (!nearest
        || fabs (picture_at (self, i)->iteration - iteration) < fabs (nearest->iteration - iteration))
      nearest = picture_at (self, i);
  return nearest;
}

const ConiferIteration *conifer_timeline_last_iteration (const ConiferTimeline *self) {
  return self->steps->len ? &g_array_index (self->steps, ConiferTimelineStep, self->steps->len - 1).iteration
                          : NULL;
}
