/* Keeps the measurements beside the volume or project that was opened or last saved, after every edit. */
#include "app/window-private.h"

#include "app/viewer/scene.h"

typedef struct {
  GWeakRef window;
  char *path;
  ConiferWorksheet *sheet;
} Note;

static ConiferScene *scene_of (ConiferWindow *self) {
  return conifer_viewer_get_scene (conifer_volume_page_get_viewer (self->volume_page));
}

static void note_free (gpointer data) {
  Note *note = data;
  g_weak_ref_clear (&note->window);
  g_free (note->path);
  conifer_worksheet_free (note->sheet);
  g_free (note);
}

static gboolean write_in_thread (gpointer data, const ConiferMonitor *monitor, GError **error) {
  const Note *note = data;
  return conifer_worksheet_write (note->sheet, note->path, FALSE, error);
}

static void keep_at (ConiferWindow *self, const char *path, const ConiferWorksheet *stored) {
  g_free (self->worksheet_path);
  self->worksheet_path = g_strdup (path);
  conifer_worksheet_free (self->stored_worksheet);
  self->stored_worksheet = stored ? conifer_worksheet_copy (stored) : NULL;
}

/* After a failure the measurements have no file, so it is told once, and again as a loss when the window
 * closes. */
static void on_written (gpointer owner, gpointer data, const GError *error) {
  Note *note = data;
  g_autoptr (ConiferWindow) self = g_weak_ref_get (&note->window);
  if (!error || !self || g_strcmp0 (note->path, self->worksheet_path) != 0)
    return;
  keep_at (self, NULL, NULL);
  conifer_toast (GTK_WIDGET (self), _ ("The measurements could not be kept: %s"), error->message);
}

/* The writer lasts as long as the process, so that an edit just before the window closes is still written. */
static void store (ConiferWindow *self) {
  static const ConiferTaskKind writing = { write_in_thread, on_written, note_free };
  static ConiferLatestTask *writer;
  const ConiferWorksheet *sheet = scene_of (self)->worksheet;
  if (!self->worksheet_path || conifer_worksheet_equal (sheet, self->stored_worksheet))
    return;
  if (!writer)
    writer = conifer_latest_task_new (&writing, NULL);
  Note *note = g_new0 (Note, 1);
  g_weak_ref_init (&note->window, self);
  note->path = g_strdup (self->worksheet_path);
  note->sheet = conifer_worksheet_copy (sheet);
  keep_at (self, note->path, sheet);
  conifer_latest_task_submit (writer, note);
}

/* A file that could not be read is left as it is. */
static void on_scene_changed (ConiferWindow *self, ConiferSceneChange change) {
  const ConiferKeptWorksheet *opened = conifer_document_get_worksheet (self->models.document);
  if (change & CONIFER_CHANGE_RESET) {
    keep_at (self, opened->sheet ? opened->path : NULL, opened->sheet);
    if (opened->problem)
      conifer_toast_error (GTK_WIDGET (self), opened->problem);
  } else if ((change & (CONIFER_CHANGE_SHAPES | CONIFER_CHANGE_TOOL)) && !scene_of (self)->dragging) {
    store (self);
  }
}

static void on_work_saved (ConiferWindow *self, const char *path) {
  g_autofree char *beside = conifer_worksheet_path_beside (path);
  g_autoptr (ConiferWorksheet) empty = conifer_worksheet_new ();
  keep_at (self, beside, empty);
  store (self);
}

gboolean conifer_window_has_unsaved_gauges (ConiferWindow *self) {
  return !self->worksheet_path && scene_of (self)->worksheet->gauges->len > 0;
}

void conifer_window_keep_worksheet (ConiferWindow *self) {
  conifer_listen (scene_of (self), "changed", on_scene_changed, self);
  conifer_listen (self->saver, "saved-work", on_work_saved, self);
}
