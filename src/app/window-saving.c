/* Saving volumes, projects, pictures and videos. */
#include "app/window-private.h"

#include "app/model/video.h"
#include "app/support/file-dialog.h"
#include "app/viewer/grab.h"
#include "base/error.h"

enum { TURNTABLE_FRAMES = 120 };

static char *suggest_path (ConiferWindow *self, const char *ending) {
  const char *input = conifer_document_get_path (self->models.document);
  return input ? conifer_output_path_for (input, NULL, ending) : g_strconcat ("pine-cone", ending, NULL);
}

static void choose (ConiferWindow *self, const char *title, const char *ending,
                    ConiferFileChosenFunc chosen) {
  g_autofree char *path = suggest_path (self, ending);
  conifer_choose_file (
      GTK_WIDGET (self),
      &(ConiferFileRequest){ CONIFER_CHOOSE_SAVE, title, path,
                             .cancelled = (ConiferFileCancelledFunc) conifer_window_forget_intent },
      chosen);
}

/* The chooser has asked about replacing the name as typed, but not about one with an ending added. */
static char *with_ending (ConiferWindow *self, const char *path, const char *ending) {
  if (g_str_has_suffix (path, ending))
    return g_strdup (path);
  g_autofree char *completed = g_strconcat (path, ending, NULL);
  if (!g_file_test (completed, G_FILE_TEST_EXISTS))
    return g_steal_pointer (&completed);
  g_autoptr (GError) error =
      g_error_new (CONIFER_ERROR, CONIFER_ERROR_OUTPUT,
                   _ ("“%s” already exists. To replace it, type the name with its ending."), completed);
  conifer_toast_error (GTK_WIDGET (self), error);
  conifer_window_forget_intent (self);
  return NULL;
}

static void on_volume_chosen (GtkWidget *widget, const char *path, const char *format) {
  static const char *const endings[] = { ".tif", ".tiff", ".nrrd", ".h5", ".hdf5" };
  ConiferWindow *self = CONIFER_WINDOW (widget);
  const char *ending = g_strcmp0 (format, "folder") == 0 ? "/" : format ? format : ".tif";
  for (size_t i = 0; i < G_N_ELEMENTS (endings); i++)
    ending = g_str_has_suffix (path, endings[i]) ? endings[i] : ending;
  g_autofree char *completed = with_ending (self, path, ending);
  const ConiferPin *pin = conifer_pins_find (self->models.pins, self->pin_to_save);
  if (completed && pin)
    conifer_saver_save_pin (self->saver, completed, pin);
  else if (completed)
    conifer_saver_save_volume (self->saver, completed);
}

static void save_volume (GSimpleAction *action, GVariant *target, gpointer data) {
  ConiferWindow *self = data;
  const ConiferFileOption formats[] = {
    { ".tif", _ ("TIFF stack, for Fiji") },
    { "folder", _ ("Folder of TIFF slices") },
    { ".nrrd", _ ("NRRD, for 3D Slicer and ParaView") },
    { ".h5", "HDF5" },
    { NULL },
  };
  const char *input = conifer_document_get_path (self->models.document);
  g_autofree char *path =
      input ? conifer_unused_volume_path (input, NULL) : suggest_path (self, "-volume.tif");
  self->pin_to_save = target ? g_variant_get_uint32 (target) : 0;
  *strrchr (path, '.') = '\0'; /* the format gives the ending */
  if (conifer_sidebar_commit (self->sidebar))
    conifer_choose_file (GTK_WIDGET (self),
                         &(ConiferFileRequest){ CONIFER_CHOOSE_SAVE, _ ("Save the Volume"), path,
                                                _ ("Format"), formats,
                                                (ConiferFileCancelledFunc) conifer_window_forget_intent },
                         on_volume_chosen);
  else
    conifer_window_forget_intent (self);
}

static void on_project_chosen (GtkWidget *self, const char *path, const char *option) {
  g_autofree char *completed = with_ending (CONIFER_WINDOW (self), path, CONIFER_PROJECT_SUFFIX);
  if (completed)
    conifer_saver_save_project (CONIFER_WINDOW (self)->saver, completed);
}

static void save_project (GSimpleAction *action, GVariant *target, gpointer self) {
  if (conifer_sidebar_commit (CONIFER_WINDOW (self)->sidebar))
    choose (self, _ ("Save the Project"), CONIFER_PROJECT_SUFFIX, on_project_chosen);
  else
    conifer_window_forget_intent (self);
}

static GdkTexture *grab_page (ConiferWindow *self) {
  GtkWidget *page = adw_view_stack_get_visible_child (self->pages);
  if (CONIFER_IS_VOLUME_PAGE (page) && !self->presenting)
    return conifer_viewer_grab (conifer_volume_page_get_viewer (self->volume_page), CONIFER_PANE_ALL);
  if (CONIFER_IS_PROJECTION_PAGE (page))
    return conifer_grab_widget (conifer_projection_page_get_pictures (self->projection_page));
  return conifer_grab_widget (
      CONIFER_IS_TRIAL_PAGE (page) ? conifer_trial_page_get_pictures (self->trial_page) : page);
}

static void on_picture_chosen (GtkWidget *widget, const char *path, const char *option) {
  ConiferWindow *self = CONIFER_WINDOW (widget);
  g_autofree char *completed = with_ending (self, path, ".png");
  if (completed)
    conifer_saver_save_picture (self->saver, completed, self->picture);
}

static void save_picture (GSimpleAction *action, GVariant *target, gpointer data) {
  ConiferWindow *self = data;
  g_autoptr (GdkTexture) texture = grab_page (self);
  if (!texture)
    return;
  g_clear_object (&self->picture);
  self->picture = g_steal_pointer (&texture);
  choose (self, _ ("Save the Picture"), ".png", on_picture_chosen);
}

static void on_contents_chosen (GtkWidget *self, const char *path, const char *option) {
  conifer_saver_save_bytes (CONIFER_WINDOW (self)->saver, path, CONIFER_WINDOW (self)->contents);
}

static void on_viewer_saves (ConiferWindow *self, const char *name, GBytes *contents) {
  g_autofree char *ending = g_strconcat ("-", name, NULL);
  g_clear_pointer (&self->contents, g_bytes_unref);
  self->contents = g_bytes_ref (contents);
  choose (self, _ ("Save"), ending, on_contents_chosen);
}

static void on_viewer_saves_picture (ConiferWindow *self, const char *name, GdkTexture *picture) {
  g_autofree char *ending = g_strconcat ("-", name, NULL);
  g_set_object (&self->picture, picture);
  choose (self, _ ("Save the Picture"), ending, on_picture_chosen);
}

static void on_video_chosen (GtkWidget *widget, const char *path, const char *option) {
  ConiferWindow *self = CONIFER_WINDOW (widget);
  g_autofree char *completed = with_ending (self, path, conifer_video_has_encoder () ? ".mp4" : "");
  conifer_window_show_page (self, "volume");
  if (completed && self->recording == CONIFER_RECORD_TURNTABLE)
    conifer_recorder_record_turntable (self->recorder, self->volume_page, TURNTABLE_FRAMES, completed);
  else if (completed)
    conifer_recorder_record_iterations (self->recorder, self->volume_page,
                                        conifer_reconstruction_get_timeline (self->models.reconstruction),
                                        completed);
}

static void record (GSimpleAction *action, GVariant *target, gpointer data) {
  ConiferWindow *self = data;
  gboolean turntable = g_str_equal (g_action_get_name (G_ACTION (action)), "record-turntable"),
           encodes = conifer_video_has_encoder ();
  g_autofree char *ending =
      g_strconcat (turntable ? "-turntable" : "-iterations", encodes ? ".mp4" : "", NULL);
  self->recording = turntable ? CONIFER_RECORD_TURNTABLE : CONIFER_RECORD_ITERATIONS;
  choose (self, encodes ? _ ("Record a Video") : _ ("Record Numbered Pictures (ffmpeg Is Not Installed)"),
          ending, on_video_chosen);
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
  };
  g_action_map_add_action_entries (G_ACTION_MAP (self), entries, G_N_ELEMENTS (entries), self);
  conifer_listen (self->saver, "saved", on_saved, self);
  conifer_listen (self->saver, "failed", conifer_toast_error, self);
  conifer_listen (self->recorder, "ended", on_recorded, self);
  conifer_listen (conifer_volume_page_get_viewer (self->volume_page), "save", on_viewer_saves, self);
  conifer_listen (conifer_volume_page_get_viewer (self->volume_page), "save-picture", on_viewer_saves_picture,
                  self);
}
