#include "app/model/autosave.h"

#include "app/support/latest-task.h"
#include "app/support/signals.h"

#include <fcntl.h>
#include <glib/gi18n.h>
#include <glib/gstdio.h>
#include <sys/file.h>

/* A window's file. The kernel lets go of the lock beside it however the process ends. Shared with the
 * workers, and the last of them to let go does the final write or the removal. */
typedef struct {
  char *path;
  int lock;             /* -1 until the first write */
  ConiferProject *kept; /* to be left behind; else NULL */
} Copy;

typedef struct {
  Copy *copy;
  ConiferProject *project; /* NULL when there is nothing to lose */
} Update;

typedef struct {
  char *path, *name;
} Lost;

struct _ConiferAutosave {
  GObject parent_instance;
  ConiferDocument *document;
  ConiferReconstruction *reconstruction;
  ConiferSaver *saver;
  Copy *copy;
  ConiferLatestTask *writer, *finder;
};

G_DEFINE_FINAL_TYPE (ConiferAutosave, conifer_autosave, G_TYPE_OBJECT)

static guint found_signal;

static char *folder_path (void) {
  return g_build_filename (g_get_user_state_dir (), "conifer", "autosave", NULL);
}

/* -1 if another holds it. */
static int take_lock (const char *path) {
  g_autofree char *lock_path = g_strconcat (path, ".lock", NULL);
  int lock = open (lock_path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  if (lock < 0 || flock (lock, LOCK_EX | LOCK_NB) == 0)
    return lock;
  close (lock);
  return -1;
}

static void remove_files (const char *path) {
  g_autofree char *lock_path = g_strconcat (path, ".lock", NULL);
  g_remove (path);
  g_remove (lock_path);
}

static gboolean write_copy (Copy *copy, const ConiferProject *project, GError **error) {
  g_autofree char *folder = folder_path ();
  if (copy->lock < 0 && g_mkdir_with_parents (folder, 0700) == 0)
    copy->lock = take_lock (copy->path);
  return conifer_project_write (project, copy->path, TRUE, error);
}

static void close_copy (gpointer data) {
  Copy *copy = data;
  if (copy->kept)
    write_copy (copy, copy->kept, NULL);
  else
    remove_files (copy->path);
  if (copy->lock >= 0)
    close (copy->lock);
  g_clear_pointer (&copy->kept, conifer_project_free);
  g_free (copy->path);
}

static void copy_unref (gpointer copy) {
  g_atomic_rc_box_release_full (copy, close_copy);
}

static void update_free (gpointer data) {
  Update *update = data;
  g_clear_pointer (&update->project, conifer_project_free);
  copy_unref (update->copy);
  g_free (update);
}

static gboolean update_in_thread (gpointer data, const ConiferMonitor *monitor, GError **error) {
  const Update *update = data;
  if (update->project)
    return write_copy (update->copy, update->project, error);
  g_remove (update->copy->path);
  return TRUE;
}

/* A home folder that cannot be written must not interrupt the work at every edit. */
static void on_updated (gpointer self, gpointer update, const GError *error) {
  if (error)
    g_debug ("No autosave: %s", error->message);
}

/* The record of a run that goes on, or has failed, would end it where it is. */
static ConiferProject *dup_project (ConiferAutosave *self) {
  return conifer_reconstruction_get_status (self->reconstruction).state == CONIFER_RUN_FINISHED
             ? conifer_saver_dup_project (self->saver)
             : conifer_document_dup_project (self->document);
}

static void update (ConiferAutosave *self) {
  gboolean is_work =
      conifer_document_has_scan (self->document) && !conifer_document_is_simulated (self->document);
  Update request = { g_atomic_rc_box_acquire (self->copy), is_work ? dup_project (self) : NULL };
  conifer_latest_task_submit (self->writer, g_memdup2 (&request, sizeof request));
}

const char *conifer_autosave_keep (ConiferAutosave *self) {
  g_clear_pointer (&self->copy->kept, conifer_project_free);
  self->copy->kept = conifer_document_has_scan (self->document) ? dup_project (self) : NULL;
  return self->copy->path;
}

static gboolean is_left_behind (const char *path) {
  int lock = take_lock (path);
  return lock >= 0 && close (lock) == 0;
}

static gboolean find_in_thread (gpointer data, const ConiferMonitor *monitor, GError **error) {
  Lost *lost = data;
  g_autofree char *folder = folder_path ();
  g_autoptr (GDir) dir = g_dir_open (folder, 0, NULL);
  time_t newest = 0;
  for (const char *name = NULL; dir && (name = g_dir_read_name (dir));) {
    g_autofree char *path = g_build_filename (folder, name, NULL);
    GStatBuf status;
    if (!g_str_has_suffix (name, CONIFER_PROJECT_SUFFIX) || g_stat (path, &status) != 0
        || status.st_mtime < newest || !is_left_behind (path))
      continue;
    g_autoptr (ConiferProject) project = conifer_project_read (path, NULL);
    if (!project)
      continue;
    newest = status.st_mtime;
    g_free (lost->path);
    g_free (lost->name);
    *lost = (Lost){ g_steal_pointer (&path), project->input ? g_filename_display_basename (project->input)
                                                            : g_strdup (_ ("Demonstration")) };
  }
  return TRUE;
}

static void on_found (gpointer self, gpointer data, const GError *error) {
  const Lost *lost = data;
  if (lost->path)
    g_signal_emit (self, found_signal, 0, lost->path, lost->name);
}

static void lost_free (gpointer data) {
  Lost *lost = data;
  g_free (lost->path);
  g_free (lost->name);
  g_free (lost);
}

void conifer_autosave_look_for_lost (ConiferAutosave *self) {
  conifer_latest_task_submit (self->finder, g_new0 (Lost, 1));
}

static void discard_in_thread (gpointer path) {
  remove_files (path);
  g_free (path);
}

void conifer_autosave_discard (const char *path) {
  conifer_free_in_background (g_strdup (path), discard_in_thread);
}

/* This window's own copy takes its place. */
static void on_recovered (ConiferAutosave *self, const char *path) {
  conifer_autosave_discard (path);
}

ConiferAutosave *conifer_autosave_new (ConiferDocument *document, ConiferReconstruction *reconstruction,
                                       ConiferSaver *saver) {
  ConiferAutosave *self = g_object_new (CONIFER_TYPE_AUTOSAVE, NULL);
  self->document = g_object_ref (document);
  self->reconstruction = g_object_ref (reconstruction);
  self->saver = g_object_ref (saver);
  conifer_listen (document, "opened", update, self);
  conifer_listen (document, "edited", update, self);
  conifer_listen (reconstruction, "ended", update, self);
  conifer_listen (document, "recovered", on_recovered, self);
  return self;
}

static void conifer_autosave_finalize (GObject *object) {
  ConiferAutosave *self = CONIFER_AUTOSAVE (object);
  conifer_latest_task_free (self->writer);
  conifer_latest_task_free (self->finder);
  conifer_free_in_background (self->copy, copy_unref);
  g_object_unref (self->saver);
  g_object_unref (self->reconstruction);
  g_object_unref (self->document);
  G_OBJECT_CLASS (conifer_autosave_parent_class)->finalize (object);
}

static void conifer_autosave_class_init (ConiferAutosaveClass *klass) {
  G_OBJECT_CLASS (klass)->finalize = conifer_autosave_finalize;
  found_signal = g_signal_new ("found", CONIFER_TYPE_AUTOSAVE, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                               G_TYPE_NONE, 2, G_TYPE_STRING, G_TYPE_STRING);
}

static void conifer_autosave_init (ConiferAutosave *self) {
  static const ConiferTaskKind writing = { update_in_thread, on_updated, update_free };
  static const ConiferTaskKind finding = { find_in_thread, on_found, lost_free };
  g_autofree char *folder = folder_path (), *id = g_uuid_string_random ();
  self->writer = conifer_latest_task_new (&writing, self);
  self->finder = conifer_latest_task_new (&finding, self);
  self->copy = g_atomic_rc_box_new (Copy);
  *self->copy = (Copy){ g_strconcat (folder, G_DIR_SEPARATOR_S, id, CONIFER_PROJECT_SUFFIX, NULL), -1 };
}
