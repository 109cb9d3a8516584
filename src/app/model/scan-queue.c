#include "app/model/scan-queue.h"

#include "app/analysis/exports.h"
#include "app/support/latest-task.h"
#include "app/support/signals.h"
#include "run/run.h"
#include "settings/recipe.h"

#include <glib/gi18n.h>

typedef struct {
  char *input, *folder, *output, *outcome;
  ConiferProject *recipe;
  ConiferWorksheet *sheet;
  guint exports;
  gboolean is_saved;
} Job;

struct _ConiferScanQueue {
  GObject parent_instance;
  GPtrArray *items;
  ConiferQueued *running;
  char *folder;
  ConiferWorksheet *sheet;
  guint exports, last_id;
  ConiferLatestTask *task;
};

G_DEFINE_FINAL_TYPE (ConiferScanQueue, conifer_scan_queue, G_TYPE_OBJECT)

static guint changed_signal, emptied_signal;

char *conifer_output_path_for (const char *input, const char *folder, const char *ending) {
  g_autofree char *parent = g_path_get_dirname (input);
  g_autofree char *name = g_path_get_basename (input);
  char *dot = strrchr (name, '.');
  if (dot && dot != name && !g_file_test (input, G_FILE_TEST_IS_DIR))
    *dot = '\0';
  return g_strconcat (folder ? folder : parent, G_DIR_SEPARATOR_S, name, ending, NULL);
}

char *conifer_unused_volume_path (const char *input, const char *folder) {
  for (int number = 1;; number++) {
    g_autofree char *ending =
        number == 1 ? g_strdup ("-volume.tif") : g_strdup_printf ("-volume-%d.tif", number);
    g_autofree char *path = conifer_output_path_for (input, folder, ending);
    g_autofree char *beside = conifer_project_path_beside (path);
    if (!g_file_test (path, G_FILE_TEST_EXISTS) && !g_file_test (beside, G_FILE_TEST_EXISTS))
      return g_steal_pointer (&path);
  }
}

static gboolean reconstruct (Job *job, const ConiferMonitor *monitor, GError **error) {
  g_autoptr (ConiferProject) project = conifer_recipe_apply (job->recipe, job->input, NULL, error);
  g_autoptr (ConiferDataset) dataset = project ? conifer_dataset_open (project, monitor, error) : NULL;
  if (!dataset)
    return FALSE;
  job->output = conifer_unused_volume_path (job->input, job->folder);
  g_autoptr (ConiferRun) run =
      conifer_run_new (dataset, project, &(ConiferRunOptions){ .output = job->output });
  if (!conifer_run_wait (run, monitor, error))
    return FALSE;
  /* Nobody has looked at this scan, so its row tells of a centre that was not found, and the like. */
  g_autoptr (ConiferSetup) setup = conifer_run_dup_setup (run);
  GString *outcome = g_string_new (NULL);
  g_string_printf (outcome, _ ("Saved as %s"), job->output);
  for (guint i = 0; i < setup->warnings->len; i++)
    g_string_append_printf (outcome, "\n%s", g_array_index (setup->warnings, ConiferWarning, i).message);
  job->outcome = g_string_free (outcome, FALSE);
  return TRUE;
}

static gboolean work (gpointer data, const ConiferMonitor *monitor, GError **error) {
  Job *job = data;
  job->is_saved = reconstruct (job, monitor, error);
  if (!job->is_saved || !job->exports)
    return job->is_saved;
  GString *outcome = g_string_new (job->outcome);
  gboolean exported = conifer_export_beside (job->output, job->sheet, job->exports, outcome, monitor, error);
  g_prefix_error (error, "%s\n", job->outcome);
  g_free (job->outcome);
  job->outcome = g_string_free (outcome, FALSE);
  return exported;
}

static void job_free (gpointer data) {
  Job *job = data;
  g_free (job->input);
  g_free (job->folder);
  g_free (job->output);
  g_free (job->outcome);
  conifer_project_free (job->recipe);
  conifer_worksheet_free (job->sheet);
  g_free (job);
}

static void item_free (gpointer data) {
  ConiferQueued *item = data;
  g_free (item->input);
  g_free (item->message);
  g_free (item->output);
  conifer_project_free (item->recipe);
  conifer_worksheet_free (item->sheet);
  g_free (item);
}

static void set_message (ConiferQueued *item, const char *message) {
  g_free (item->message);
  item->message = g_strdup (message);
}

static void advance (ConiferScanQueue *self) {
  for (guint i = 0; !self->running && i < self->items->len; i++) {
    ConiferQueued *item = g_ptr_array_index (self->items, i);
    if (item->state != CONIFER_QUEUED_WAITING)
      continue;
    Job job = { g_strdup (item->input),          g_strdup (self->folder),        NULL,         NULL,
                g_steal_pointer (&item->recipe), g_steal_pointer (&item->sheet), self->exports };
    item->state = CONIFER_QUEUED_RUNNING;
    self->running = item;
    conifer_latest_task_submit (self->task, g_memdup2 (&job, sizeof job));
  }
  g_signal_emit (self, changed_signal, 0);
}

static void on_progress (gpointer owner, const char *stage, double fraction) {
  ConiferScanQueue *self = owner;
  set_message (self->running, stage);
  self->running->fraction = fraction;
  g_signal_emit (self, changed_signal, 0);
}

static void on_done (gpointer owner, gpointer data, const GError *error) {
  ConiferScanQueue *self = owner;
  ConiferQueued *item = g_steal_pointer (&self->running);
  item->state = error ? CONIFER_QUEUED_FAILED : CONIFER_QUEUED_DONE;
  item->output = ((Job *) data)->is_saved ? g_strdup (((Job *) data)->output) : NULL;
  set_message (item, error ? error->message : ((Job *) data)->outcome);
  advance (self);
  if (!self->running)
    g_signal_emit (self, emptied_signal, 0);
}

void conifer_scan_queue_add (ConiferScanQueue *self, const char *input, const ConiferProject *recipe) {
  ConiferQueued *item = g_new (ConiferQueued, 1);
  *item =
      (ConiferQueued){ ++self->last_id, g_canonicalize_filename (input, NULL),
                       recipe ? conifer_project_copy (recipe) : NULL, conifer_worksheet_copy (self->sheet) };
  g_ptr_array_add (self->items, item);
  advance (self);
}

void conifer_scan_queue_remove (ConiferScanQueue *self, guint id) {
  if (self->running && self->running->id == id) {
    conifer_latest_task_cancel (self->task);
    self->running = NULL;
  }
  for (guint i = 0; i < self->items->len; i++)
    if (((ConiferQueued *) g_ptr_array_index (self->items, i))->id == id)
      g_ptr_array_remove_index (self->items, i);
  advance (self);
}

void conifer_scan_queue_set_folder (ConiferScanQueue *self, const char *folder) {
  g_free (self->folder);
  self->folder = g_strdup (folder);
  g_signal_emit (self, changed_signal, 0);
}

const char *conifer_scan_queue_get_folder (ConiferScanQueue *self) {
  return self->folder;
}

void conifer_scan_queue_set_exports (ConiferScanQueue *self, guint exports) {
  self->exports = exports;
}

void conifer_scan_queue_set_worksheet (ConiferScanQueue *self, const ConiferWorksheet *sheet) {
  conifer_worksheet_free (self->sheet);
  self->sheet = conifer_worksheet_copy (sheet);
}

const GPtrArray *conifer_scan_queue_get_all (ConiferScanQueue *self) {
  return self->items;
}

guint conifer_scan_queue_count (ConiferScanQueue *self, ConiferQueuedState state) {
  guint count = 0;
  for (guint i = 0; i < self->items->len; i++)
    count += ((ConiferQueued *) g_ptr_array_index (self->items, i))->state == state;
  return count;
}

guint conifer_scan_queue_count_left (ConiferScanQueue *self) {
  return conifer_scan_queue_count (self, CONIFER_QUEUED_WAITING) + (self->running != NULL);
}

static void conifer_scan_queue_finalize (GObject *object) {
  ConiferScanQueue *self = CONIFER_SCAN_QUEUE (object);
  conifer_latest_task_free (self->task);
  g_ptr_array_unref (self->items);
  conifer_worksheet_free (self->sheet);
  g_free (self->folder);
  G_OBJECT_CLASS (conifer_scan_queue_parent_class)->finalize (object);
}

static void conifer_scan_queue_class_init (ConiferScanQueueClass *klass) {
  G_OBJECT_CLASS (klass)->finalize = conifer_scan_queue_finalize;
  changed_signal = conifer_signal_new (klass, "changed", G_TYPE_NONE);
  emptied_signal = conifer_signal_new (klass, "emptied", G_TYPE_NONE);
}

static void conifer_scan_queue_init (ConiferScanQueue *self) {
  static const ConiferTaskKind reconstructing = { work, on_done, job_free, on_progress };
  self->task = conifer_latest_task_new (&reconstructing, self);
  self->sheet = conifer_worksheet_new ();
  self->items = g_ptr_array_new_with_free_func (item_free);
}
