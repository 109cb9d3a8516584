#include "app/model/saver.h"

#include "analysis/section.h"
#include "app/support/latest-task.h"
#include "app/support/signals.h"
#include "base/error.h"
#include "io/volumes/volume-format.h"
#include "io/writing/draft.h"
#include "setup/record.h"
#include "volume/result-file.h"

/* Exactly one of the six things to write is set. */
typedef struct {
  char *path;
  gboolean name_confirmed, overwrite;
  ConiferRun *run;
  ConiferResult *result;
  ConiferProject *project;
  GdkTexture *texture;
  GBytes *bytes;
  ConiferExportJob job;
  ConiferPose *pose; /* for the volume of the run or the result */
  int dots_per_inch;
  ConiferDataset *dataset;   /* with a project that has no record of its scan yet */
  ConiferSetup *setup;       /* likewise, for what has been measured */
  ConiferSettings *settings; /* the user's, where the file records them */
  ConiferRunStatus status;   /* of a volume from a run or a pin: its run and its iteration */
} Request;

struct _ConiferSaver {
  GObject parent_instance;
  ConiferDocument *document;
  ConiferReconstruction *reconstruction;
  ConiferLatestTask *task;
  GQueue waiting;
  gboolean awaits_answer; /* about the first that waits */
  double fraction;
};

G_DEFINE_FINAL_TYPE (ConiferSaver, conifer_saver, G_TYPE_OBJECT)

static guint changed_signal, saved_signal, saved_work_signal, failed_signal, refused_signal;

static void request_free (gpointer data) {
  Request *request = data;
  g_free (request->path);
  g_free (request->pose);
  if (request->job.data)
    request->job.free_data (request->job.data);
  g_clear_pointer (&request->run, conifer_run_unref);
  g_clear_pointer (&request->result, conifer_result_unref);
  g_clear_pointer (&request->project, conifer_project_free);
  g_clear_pointer (&request->dataset, conifer_dataset_unref);
  g_clear_pointer (&request->setup, conifer_setup_unref);
  g_clear_object (&request->texture);
  g_clear_pointer (&request->bytes, g_bytes_unref);
  g_clear_pointer (&request->settings, conifer_settings_free);
  g_free (request);
}

static gboolean write_aligned (const Request *request, ConiferDestination destination,
                               const ConiferMonitor *monitor, GError **error) {
  g_autoptr (ConiferResult) whole =
      request->run ? conifer_run_pin (request->run, monitor, error) : conifer_result_ref (request->result);
  if (!whole)
    return FALSE;
  ConiferField field = conifer_field_of_result (whole);
  g_autoptr (ConiferResult) aligned = conifer_resample (&field, request->pose, monitor, error);
  return aligned && conifer_result_save (aligned, destination, request->settings, monitor, error);
}

/* GDK's own encoder records no resolution. */
static GBytes *encode_figure (GdkTexture *texture, int dots_per_inch, GError **error) {
  g_autoptr (GdkPixbuf) pixbuf = gdk_pixbuf_get_from_texture (texture);
  g_autofree char *dpi = g_strdup_printf ("%d", dots_per_inch);
  char *bytes = NULL;
  gsize size = 0;
  return gdk_pixbuf_save_to_buffer (pixbuf, &bytes, &size, "png", error, "x-dpi", dpi, "y-dpi", dpi, NULL)
             ? g_bytes_new_take (bytes, size)
             : NULL;
}

static gboolean write_request (Request *request, gboolean overwrite, const ConiferMonitor *monitor,
                               GError **error) {
  ConiferDestination destination = { request->path, overwrite };
  if (request->job.write)
    return request->job.write (request->job.data, destination, monitor, error);
  if (request->pose)
    return write_aligned (request, destination, monitor, error);
  if (request->run) {
    request->status = conifer_run_status (request->run);
    return conifer_run_save (request->run, destination, request->settings, monitor, error);
  }
  if (request->result)
    return conifer_result_save (request->result, destination,
                                request->status.run_number ? request->settings : NULL, monitor, error);
  if (request->dataset)
    conifer_dataset_record (request->dataset, request->setup, request->project);
  if (request->project)
    return conifer_project_write (request->project, request->path, overwrite, error);
  if (!request->bytes)
    request->bytes = request->dots_per_inch ? encode_figure (request->texture, request->dots_per_inch, error)
                                            : gdk_texture_save_to_png_bytes (request->texture);
  return request->bytes
         && conifer_draft_save (request->path, g_bytes_get_data (request->bytes, NULL),
                                (gssize) g_bytes_get_size (request->bytes), overwrite, error);
}

static gboolean check_what_goes_with (const char *volume_path, GError **error) {
  const ConiferVolumeFormat *format = conifer_volume_format_for (volume_path, error);
  g_autofree char *project = conifer_project_path_beside (volume_path);
  if (!format || !conifer_draft_check (project, FALSE, error))
    return FALSE;
  if (!format->data_ending)
    return TRUE;
  g_autofree char *stem = g_strndup (volume_path, strlen (volume_path) - strlen (format->endings[0]));
  g_autofree char *data = g_strconcat (stem, format->data_ending, NULL);
  return conifer_draft_check (data, FALSE, error);
}

static gboolean write_in_thread (gpointer data, const ConiferMonitor *monitor, GError **error) {
  Request *request = data;
  gboolean gives_up_a_file = !request->overwrite && request->name_confirmed
                             && g_file_test (request->path, G_FILE_TEST_IS_REGULAR)
                             && !conifer_wrote (request->path);
  if (gives_up_a_file && (request->run || request->result) && !check_what_goes_with (request->path, error))
    return FALSE;
  return write_request (request, request->overwrite || gives_up_a_file, monitor, error);
}

static void advance (ConiferSaver *self) {
  if (!conifer_saver_is_active (self) && !g_queue_is_empty (&self->waiting)) {
    self->fraction = 0;
    conifer_latest_task_submit (self->task, g_queue_pop_head (&self->waiting));
  }
  g_signal_emit (self, changed_signal, 0);
}

static void on_progress (gpointer owner, const char *stage, double fraction) {
  CONIFER_SAVER (owner)->fraction = fraction;
  g_signal_emit (owner, changed_signal, 0);
}

static void on_written (gpointer owner, gpointer data, const GError *error) {
  g_autoptr (ConiferSaver) self = g_object_ref (owner);
  Request *request = data;
  if (g_error_matches (error, CONIFER_ERROR, CONIFER_ERROR_FOREIGN_FILE)) {
    g_queue_push_head (&self->waiting, g_memdup2 (request, sizeof *request));
    *request = (Request){ 0 };
    self->awaits_answer = TRUE;
    g_signal_emit (self, refused_signal, 0, error);
    return;
  }
  if (!error && request->status.run_number)
    conifer_reconstruction_mark_saved (self->reconstruction, request->status.run_number,
                                       request->status.iteration);
  gboolean is_work = !error && !request->pose && (request->project || request->run || request->result);
  if (is_work)
    g_signal_emit (self, saved_work_signal, 0, request->path);
  if (is_work
      && (request->project || (request->run && !conifer_reconstruction_is_stale (self->reconstruction))))
    conifer_document_mark_saved (self->document, request->settings);
  advance (self);
  if (error)
    g_signal_emit (self, failed_signal, 0, error);
  else
    g_signal_emit (self, saved_signal, 0, request->path);
}

static void save (ConiferSaver *self, ConiferDestination destination, Request request) {
  request.path = g_strdup (destination.path);
  request.name_confirmed = destination.overwrite;
  request.settings = conifer_settings_copy (conifer_document_get_settings (self->document));
  g_queue_push_tail (&self->waiting, g_memdup2 (&request, sizeof request));
  advance (self);
}

gboolean conifer_saver_has_volume (ConiferSaver *self) {
  return conifer_document_get_volume (self->document)
         || conifer_reconstruction_get_status (self->reconstruction).has_volume;
}

static void save_present (ConiferSaver *self, ConiferDestination destination, const ConiferPose *pose) {
  const ConiferResult *opened = conifer_document_get_volume (self->document);
  ConiferRun *run = opened ? NULL : conifer_reconstruction_get_run (self->reconstruction);
  if (opened || run)
    save (self, destination,
          (Request){ .result = opened ? conifer_result_ref (opened) : NULL,
                     .run = run ? conifer_run_ref (run) : NULL,
                     .pose = g_memdup2 (pose, sizeof *pose) });
}

void conifer_saver_save_volume (ConiferSaver *self, ConiferDestination destination) {
  save_present (self, destination, NULL);
}

void conifer_saver_save_aligned (ConiferSaver *self, ConiferDestination destination,
                                 const ConiferPose *pose) {
  save_present (self, destination, pose);
}

void conifer_saver_export (ConiferSaver *self, ConiferDestination destination, ConiferExportJob job) {
  save (self, destination, (Request){ .job = job });
}

void conifer_saver_save_pin (ConiferSaver *self, ConiferDestination destination, const ConiferPin *pin) {
  save (self, destination,
        (Request){ .result = conifer_result_ref (pin->result),
                   .status = { .run_number = pin->run_number, .iteration = pin->result->iteration } });
}

ConiferProject *conifer_saver_dup_project (ConiferSaver *self) {
  if (!conifer_reconstruction_get_status (self->reconstruction).has_volume
      || conifer_reconstruction_is_stale (self->reconstruction))
    return conifer_document_dup_project (self->document);
  ConiferProject *project = conifer_run_dup_project (conifer_reconstruction_get_run (self->reconstruction));
  for (ConiferKey key = 0; key < CONIFER_N_KEYS; key++)
    if (conifer_setting_info (key)->stale == CONIFER_STALE_NOTHING)
      conifer_settings_assign (project->settings, conifer_document_get_settings (self->document), key);
  return project;
}

void conifer_saver_save_project (ConiferSaver *self, ConiferDestination destination) {
  if (!conifer_document_has_scan (self->document))
    return;
  Request request = { .project = conifer_saver_dup_project (self) };
  ConiferDataset *dataset = conifer_document_get_dataset (self->document);
  ConiferOutlook *outlook = conifer_document_get_outlook (self->document);
  if (dataset && !request.project->fingerprint) {
    request.dataset = conifer_dataset_ref (dataset);
    if (conifer_outlook_is_settled (outlook) && conifer_outlook_get_setup (outlook))
      request.setup = conifer_setup_ref (conifer_outlook_get_setup (outlook));
  }
  save (self, destination, request);
}

void conifer_saver_save_bytes (ConiferSaver *self, ConiferDestination destination, GBytes *bytes) {
  save (self, destination, (Request){ .bytes = g_bytes_ref (bytes) });
}

void conifer_saver_save_picture (ConiferSaver *self, ConiferDestination destination, GdkTexture *texture,
                                 int dots_per_inch) {
  save (self, destination, (Request){ .texture = g_object_ref (texture), .dots_per_inch = dots_per_inch });
}

void conifer_saver_answer (ConiferSaver *self, gboolean overwrite) {
  if (!self->awaits_answer)
    return;
  self->awaits_answer = FALSE;
  if (overwrite)
    ((Request *) g_queue_peek_head (&self->waiting))->overwrite = TRUE;
  else
    conifer_free_in_background (g_queue_pop_head (&self->waiting), request_free);
  advance (self);
}

gboolean conifer_saver_is_active (ConiferSaver *self) {
  return self->awaits_answer || conifer_latest_task_is_busy (self->task);
}

double conifer_saver_get_fraction (ConiferSaver *self) {
  return self->fraction;
}

void conifer_saver_cancel (ConiferSaver *self) {
  while (!g_queue_is_empty (&self->waiting))
    conifer_free_in_background (g_queue_pop_head (&self->waiting), request_free);
  conifer_latest_task_cancel (self->task);
  self->awaits_answer = FALSE;
  advance (self);
}

ConiferSaver *conifer_saver_new (ConiferDocument *document, ConiferReconstruction *reconstruction) {
  ConiferSaver *self = g_object_new (CONIFER_TYPE_SAVER, NULL);
  self->document = g_object_ref (document);
  self->reconstruction = g_object_ref (reconstruction);
  return self;
}

static void conifer_saver_finalize (GObject *object) {
  ConiferSaver *self = CONIFER_SAVER (object);
  g_queue_clear_full (&self->waiting, request_free);
  conifer_latest_task_free (self->task);
  g_object_unref (self->reconstruction);
  g_object_unref (self->document);
  G_OBJECT_CLASS (conifer_saver_parent_class)->finalize (object);
}

static void conifer_saver_class_init (ConiferSaverClass *klass) {
  G_OBJECT_CLASS (klass)->finalize = conifer_saver_finalize;
  changed_signal = conifer_signal_new (klass, "changed", G_TYPE_NONE);
  saved_signal = conifer_signal_new (klass, "saved", G_TYPE_STRING);
  saved_work_signal = conifer_signal_new (klass, "saved-work", G_TYPE_STRING);
  failed_signal = conifer_signal_new (klass, "failed", G_TYPE_ERROR);
  refused_signal = conifer_signal_new (klass, "refused", G_TYPE_ERROR);
}

static void conifer_saver_init (ConiferSaver *self) {
  static const ConiferTaskKind writing = { write_in_thread, on_written, request_free, on_progress };
  self->task = conifer_latest_task_new (&writing, self);
}
