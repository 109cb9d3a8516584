/* Saving volumes, projects, pictures, figures and videos. */
#include "app/window-private.h"

#include "app/model/video.h"
#include "app/pages/figure-form.h"
#include "app/support/file-dialog.h"
#include "app/viewer/grab.h"
#include "app/viewer/scene.h"
#include "io/files.h"
#include "io/volumes/volume-format.h"

enum { TURNTABLE_FRAMES = 120 };

static void on_replacing_answered (ConiferWindow *self, const char *response) {
  if (g_str_equal (response, "yes"))
    self->write (self, (ConiferDestination){ self->save_path, TRUE });
  else
    conifer_window_forget_intent (self);
}

static gboolean names_a_format (const char *path) {
  const ConiferVolumeFormat *format = conifer_volume_format_for (path, NULL);
  return format && format->endings[0];
}

static gboolean is_taken (const char *path) {
  g_autoptr (GDir) entries = g_dir_open (path, 0, NULL);
  return entries ? g_dir_read_name (entries) != NULL : g_file_test (path, G_FILE_TEST_EXISTS);
}

/* The chooser has asked about replacing a file of the name as typed, but not about one with an ending added.
 */
static void on_chosen (GtkWidget *widget, const char *path, const char *format_ending) {
  ConiferWindow *self = CONIFER_WINDOW (widget);
  g_autoptr (GError) error = NULL;
  gboolean is_whole =
      self->ending ? conifer_path_ends_with (path, self->ending, NULL) : names_a_format (path);
  g_free (self->save_path);
  self->save_path = g_strconcat (path,
                                 is_whole        ? ""
                                 : self->ending  ? self->ending
                                 : format_ending ? format_ending
                                                 : ".tif",
                                 NULL);
  gboolean taken = is_taken (self->save_path);
  g_autofree char *name = g_filename_display_basename (self->save_path);
  g_autofree char *body = g_strdup_printf (_ ("“%s” already exists."), name);
  if (taken && !conifer_document_check_not_replaced (self->models.document, self->save_path, &error)) {
    conifer_toast_error (widget, error);
    conifer_window_forget_intent (self);
  } else if (taken && !(is_whole && g_file_test (path, G_FILE_TEST_IS_REGULAR))) {
    conifer_question_confirm (widget, _ ("Replace It?"), body, _ ("_Replace"),
                              G_CALLBACK (on_replacing_answered));
  } else {
    self->write (self, (ConiferDestination){ self->save_path, taken });
  }
}

static void on_refusal_answered (ConiferWindow *self, const char *response) {
  if (!g_str_equal (response, "yes"))
    conifer_window_forget_intent (self);
  conifer_saver_answer (self->saver, g_str_equal (response, "yes"));
}

static void on_refused (ConiferWindow *self, const GError *error) {
  conifer_question_confirm (GTK_WIDGET (self), _ ("Replace It?"), error->message, _ ("_Replace"),
                            G_CALLBACK (on_refusal_answered));
}

/* The suggested name is the scan's, followed by `tail`. */
static char *suggest_path (ConiferWindow *self, const char *tail) {
  const char *input = conifer_document_get_path (self->models.document);
  return input ? conifer_output_path_for (input, NULL, tail) : g_strconcat ("pine-cone", tail, NULL);
}

static void choose (ConiferWindow *self, const char *title, const char *tail, const char *ending,
                    ConiferWriteFunc write) {
  g_autofree char *path = suggest_path (self, tail);
  self->write = write;
  self->ending = ending;
  conifer_choose_file (GTK_WIDGET (self),
                       &(ConiferFileRequest){ CONIFER_CHOOSE_SAVE, title, path,
                                              (ConiferFileCancelledFunc) conifer_window_forget_intent },
                       on_chosen);
}

static void write_volume (ConiferWindow *self, ConiferDestination destination) {
  const ConiferPin *pin = conifer_pins_find (self->models.pins, self->pin_to_save);
  if (pin)
    conifer_saver_save_pin (self->saver, destination, pin);
  else
    conifer_saver_save_volume (self->saver, destination);
}

static void choose_volume (ConiferWindow *self, const char *title, char *path, ConiferWriteFunc write) {
  *strrchr (path, '.') = '\0'; /* the format gives the ending */
  self->write = write;
  self->ending = NULL;
  if (conifer_sidebar_commit (self->sidebar))
    conifer_choose_file (GTK_WIDGET (self),
                         &(ConiferFileRequest){ CONIFER_CHOOSE_SAVE_VOLUME, title, path,
                                                (ConiferFileCancelledFunc) conifer_window_forget_intent },
                         on_chosen);
  else
    conifer_window_forget_intent (self);
}

static void save_volume (GSimpleAction *action, GVariant *pin_id, gpointer data) {
  ConiferWindow *self = data;
  const char *input = conifer_document_get_path (self->models.document);
  g_autofree char *path =
      input ? conifer_unused_volume_path (input, NULL) : suggest_path (self, "-volume.tif");
  self->pin_to_save = pin_id ? g_variant_get_uint32 (pin_id) : 0;
  choose_volume (self, _ ("Save the Volume"), path, write_volume);
}

static ConiferViewer *viewer_of (ConiferWindow *self) {
  return conifer_volume_page_get_viewer (self->volume_page);
}

static void write_aligned (ConiferWindow *self, ConiferDestination destination) {
  conifer_saver_save_aligned (self->saver, destination,
                              &conifer_viewer_get_scene (viewer_of (self))->worksheet->pose);
}

static void save_aligned (GSimpleAction *action, GVariant *target, gpointer self) {
  g_autofree char *path = suggest_path (self, "-aligned.tif");
  choose_volume (self, _ ("Save the Aligned Volume"), path, write_aligned);
}

void conifer_window_drop_export (ConiferWindow *self) {
  conifer_free_in_background (self->job.data, self->job.free_data);
  self->job = (ConiferExportJob){ 0 };
}

static void write_export (ConiferWindow *self, ConiferDestination destination) {
  ConiferExportJob job = self->job;
  self->job = (ConiferExportJob){ 0 };
  if (job.write)
    conifer_saver_export (self->saver, destination, job);
}

void conifer_window_export (ConiferWindow *self, const char *title, const char *tail, const char *ending,
                            ConiferExportJob job) {
  conifer_window_drop_export (self);
  self->job = job;
  choose (self, title, tail, ending, write_export);
}

static void write_project (ConiferWindow *self, ConiferDestination destination) {
  conifer_saver_save_project (self->saver, destination);
}

static void save_project (GSimpleAction *action, GVariant *target, gpointer self) {
  if (conifer_sidebar_commit (CONIFER_WINDOW (self)->sidebar))
    choose (self, _ ("Save the Project"), CONIFER_PROJECT_SUFFIX, CONIFER_PROJECT_SUFFIX, write_project);
  else
    conifer_window_forget_intent (self);
}

static GdkTexture *grab_page (ConiferWindow *self) {
  GtkWidget *page = adw_view_stack_get_visible_child (self->pages);
  if (CONIFER_IS_VOLUME_PAGE (page) && !self->presenting)
    return conifer_viewer_grab (viewer_of (self), CONIFER_PANE_ALL);
  if (CONIFER_IS_PROJECTION_PAGE (page))
    return conifer_grab_widget (conifer_projection_page_get_pictures (self->projection_page));
  return conifer_grab_widget (
      CONIFER_IS_TRIAL_PAGE (page) ? conifer_trial_page_get_pictures (self->trial_page) : page);
}

static void write_picture (ConiferWindow *self, ConiferDestination destination) {
  conifer_saver_save_picture (self->saver, destination, self->picture, 0);
}

static void save_picture (GSimpleAction *action, GVariant *target, gpointer data) {
  ConiferWindow *self = data;
  g_autoptr (GdkTexture) texture = grab_page (self);
  if (!texture)
    return;
  g_clear_object (&self->picture);
  self->picture = g_steal_pointer (&texture);
  choose (self, _ ("Save the Picture"), ".png", ".png", write_picture);
}

typedef struct {
  ConiferWindow *window; /* gone once the drawing is cancelled */
  char *path;
  gboolean overwrite;
} Commission;

void conifer_window_stop_drawing (ConiferWindow *self) {
  g_cancellable_cancel (self->drawing);
  g_clear_object (&self->drawing);
}

static void on_figure_drawn (GObject *viewer, GAsyncResult *result, gpointer data) {
  g_autofree Commission *commission = data;
  g_autofree char *path = commission->path;
  g_autoptr (GError) error = NULL;
  g_autoptr (GdkTexture) texture = conifer_figure_draw_finish (result, &error);
  if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    return;
  ConiferWindow *self = commission->window;
  g_clear_object (&self->drawing);
  if (texture)
    conifer_saver_save_picture (self->saver, (ConiferDestination){ path, commission->overwrite }, texture,
                                (int) self->figure.dots_per_inch);
  else
    conifer_toast_error (GTK_WIDGET (self), error);
  conifer_window_update (self);
}

static void write_figure (ConiferWindow *self, ConiferDestination destination) {
  Commission commission = { self, g_strdup (destination.path), destination.overwrite };
  conifer_window_stop_drawing (self);
  self->drawing = g_cancellable_new ();
  conifer_figure_draw_async (viewer_of (self), &self->figure, self->drawing, on_figure_drawn,
                             g_memdup2 (&commission, sizeof commission));
  conifer_window_update (self);
}

static ConiferFigureForm *form_in (AdwMessageDialog *dialog) {
  return CONIFER_FIGURE_FORM (adw_message_dialog_get_extra_child (dialog));
}

static void on_figure_edited (AdwMessageDialog *dialog) {
  adw_message_dialog_set_response_enabled (dialog, "save",
                                           conifer_figure_form_get (form_in (dialog), &(ConiferFigure){ 0 }));
}

static void on_figure_answered (ConiferWindow *self, const char *response, AdwMessageDialog *dialog) {
  if (g_str_equal (response, "save") && conifer_figure_form_get (form_in (dialog), &self->figure))
    choose (self, _ ("Save the Figure"), "-figure.png", ".png", write_figure);
}

static void save_figure (GSimpleAction *action, GVariant *target, gpointer data) {
  ConiferWindow *self = data;
  conifer_window_show_page (self, "volume");
  AdwMessageDialog *dialog =
      conifer_question_new (GTK_WIDGET (self), _ ("Figure for Print"), "", G_CALLBACK (on_figure_answered));
  adw_message_dialog_set_extra_child (dialog,
                                      GTK_WIDGET (conifer_figure_form_new (viewer_of (self), &self->figure)));
  adw_message_dialog_add_response (dialog, "close", _ ("_Cancel"));
  conifer_question_suggest (dialog, "save", _ ("_Save…"));
  conifer_listen (form_in (dialog), "changed", on_figure_edited, dialog);
  on_figure_edited (dialog);
  gtk_window_present (GTK_WINDOW (dialog));
}

static void write_contents (ConiferWindow *self, ConiferDestination destination) {
  conifer_saver_save_bytes (self->saver, destination, self->contents);
}

static void on_viewer_saves (ConiferWindow *self, const char *name, GBytes *contents) {
  g_autofree char *tail = g_strconcat ("-", name, NULL);
  g_clear_pointer (&self->contents, g_bytes_unref);
  self->contents = g_bytes_ref (contents);
  choose (self, _ ("Save"), tail, "", write_contents);
}

static void on_viewer_saves_picture (ConiferWindow *self, const char *name, GdkTexture *picture) {
  g_autofree char *tail = g_strconcat ("-", name, NULL);
  g_set_object (&self->picture, picture);
  choose (self, _ ("Save the Picture"), tail, ".png", write_picture);
}

static void write_video (ConiferWindow *self, ConiferDestination destination) {
  conifer_window_show_page (self, "volume");
  if (self->recording == CONIFER_RECORD_TURNTABLE)
    conifer_recorder_record_turntable (self->recorder, self->volume_page, TURNTABLE_FRAMES, destination);
  else if (self->recording == CONIFER_RECORD_SLICES)
    conifer_recorder_record_slices (self->recorder, self->volume_page, self->filmed, destination);
  else
    conifer_recorder_record_iterations (self->recorder, self->volume_page,
                                        conifer_reconstruction_get_timeline (self->models.reconstruction),
                                        destination);
}

static void record (GSimpleAction *action, GVariant *target, gpointer data) {
  ConiferWindow *self = data;
  const char *name = g_action_get_name (G_ACTION (action)) + strlen ("record");
  gboolean encodes = conifer_video_has_encoder ();
  g_autofree char *tail = g_strconcat (name, encodes ? ".mp4" : "", NULL);
  self->filmed = target ? MIN (g_variant_get_uint32 (target), CONIFER_PANE_XY) : CONIFER_PANE_XY;
  self->recording = target                             ? CONIFER_RECORD_SLICES
                    : g_str_equal (name, "-turntable") ? CONIFER_RECORD_TURNTABLE
                                                       : CONIFER_RECORD_ITERATIONS;
  choose (self, encodes ? _ ("Record a Video") : _ ("Record Numbered Pictures (ffmpeg Is Not Installed)"),
          tail, encodes ? ".mp4" : "", write_video);
}

static void on_saved (ConiferWindow *self, const char *path) {
  g_autofree char *name = g_filename_display_basename (path);
  conifer_toast (GTK_WIDGET (self), _ ("Saved as %s"), name);
}

static void on_recorded (ConiferWindow *self, const GError *error) {
  if (error)
    conifer_toast_error (GTK_WIDGET (self), error);
  else
    conifer_toast (GTK_WIDGET (self), _ ("The recording is saved"));
}

void conifer_window_add_saving_actions (ConiferWindow *self) {
  static const GActionEntry entries[] = {
    { "save-volume", save_volume },   { "save-pin", save_volume, "u" }, { "save-project", save_project },
    { "save-picture", save_picture }, { "record-turntable", record },   { "record-iterations", record },
    { "record-slices", record, "u" }, { "save-figure", save_figure },   { "save-aligned", save_aligned },
  };
  g_action_map_add_action_entries (G_ACTION_MAP (self), entries, G_N_ELEMENTS (entries), self);
  conifer_listen (self->saver, "saved", on_saved, self);
  conifer_listen (self->saver, "failed", conifer_toast_error, self);
  conifer_listen (self->saver, "refused", on_refused, self);
  conifer_listen (self->recorder, "ended", on_recorded, self);
  conifer_listen (viewer_of (self), "save", on_viewer_saves, self);
  conifer_listen (viewer_of (self), "save-picture", on_viewer_saves_picture, self);
}
