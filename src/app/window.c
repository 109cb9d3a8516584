#include "app/window-private.h"

#include "app/model/preferences.h"
#include "app/pages/start-page.h"
#include "device/device-list.h"
#include "view/space.h"

/* After this long, the user has probably turned to something else. */
static const double long_run_seconds = 20;

G_DEFINE_FINAL_TYPE (ConiferWindow, conifer_window, ADW_TYPE_APPLICATION_WINDOW)

static void show_activity (ConiferWindow *self) {
  ConiferLoading loading = conifer_document_get_loading (self->models.document);
  gboolean saving = conifer_saver_is_active (self->saver),
           recording = conifer_recorder_is_active (self->recorder);
  gtk_widget_set_visible (self->activity, saving || recording || self->drawing || loading.active);
  if (self->drawing) {
    conifer_label_update (self->activity_label, _ ("Drawing the figure"));
    gtk_progress_bar_pulse (self->activity_progress);
  } else if (saving || recording) {
    conifer_label_update (self->activity_label, saving ? _ ("Saving") : _ ("Recording"));
    gtk_progress_bar_set_fraction (self->activity_progress,
                                   saving ? conifer_saver_get_fraction (self->saver)
                                          : conifer_recorder_get_fraction (self->recorder));
  } else if (loading.active) {
    conifer_label_update (self->activity_label, loading.stage);
    adw_status_page_set_title (self->loading_page, loading.stage);
    gtk_progress_bar_set_fraction (self->activity_progress, loading.fraction);
    gtk_progress_bar_set_fraction (self->loading_progress, loading.fraction);
  }
}

static char *describe_input (ConiferDocument *document) {
  const ConiferResult *volume = conifer_document_get_volume (document);
  const char *name = conifer_document_get_name (document);
  if (volume)
    return g_strdup_printf (_ ("%s · %d × %d × %d voxels of %.4g %s"), name, volume->grid.size[0],
                            volume->grid.size[1], volume->grid.size[2], volume->grid.voxel_mm,
                            conifer_length_unit (&volume->grid));
  if (!conifer_document_get_dataset (document))
    return g_strdup (name);
  const ConiferDatasetInfo *info = conifer_dataset_info (conifer_document_get_dataset (document));
  return g_strdup_printf (
      ngettext ("%s · %s · %d view of %d × %d pixels", "%s · %s · %d views of %d × %d pixels", info->views),
      name, info->format, info->views, info->columns, info->rows);
}

/* Opening has already looked for cards, so asking is quick. */
static char *describe_devices (ConiferDocument *document, const ConiferSetup *setup) {
  if (conifer_settings_is (conifer_document_get_settings (document), CONIFER_KEY_DEVICES, "auto")
      && conifer_devices_why_no_gpu ())
    return g_strdup_printf (_ ("Computing on the CPU. %s"), conifer_devices_why_no_gpu ());
  return g_strdup_printf (_ ("Computing on %s"),
                          conifer_settings_text (setup->settings, CONIFER_KEY_DEVICES));
}

static void show_status (ConiferWindow *self) {
  ConiferDocument *document = self->models.document;
  const ConiferSetup *setup = conifer_outlook_get_setup (conifer_document_get_outlook (document));
  const char *name = conifer_document_get_name (document);
  g_autofree char *input = describe_input (document);
  g_autofree char *title = name ? g_strdup_printf ("%s – Conifer", name) : g_strdup ("Conifer");
  g_autofree char *devices = setup ? describe_devices (document, setup) : NULL;
  conifer_label_update (self->scan_label, input);
  conifer_label_show (self->device_label, devices);
  conifer_widget_update_tooltip (GTK_WIDGET (self->device_label), devices);
  if (g_strcmp0 (title, gtk_window_get_title (GTK_WINDOW (self))) != 0)
    gtk_window_set_title (GTK_WINDOW (self), title);
}

static void show_upload (ConiferWindow *self) {
  g_autofree char *upload = NULL, *note = NULL;
  g_object_get (conifer_volume_page_get_viewer (self->volume_page), "upload", &upload, "upload-note", &note,
                NULL);
  conifer_label_show (self->upload_label, g_strcmp0 (upload, "interop") == 0
                                              ? _ ("Display: CUDA–OpenGL interop")
                                          : g_strcmp0 (upload, "host") == 0 ? _ ("Display: host upload")
                                                                            : NULL);
  conifer_widget_update_tooltip (GTK_WIDGET (self->upload_label), note);
}

void conifer_window_update (ConiferWindow *self) {
  ConiferDocument *document = self->models.document;
  ConiferLoading loading = conifer_document_get_loading (document);
  gboolean opening = loading.active && !loading.again, has_scan = conifer_document_has_scan (document);
  gboolean at_work = !opening && conifer_document_get_name (document), wants_sidebar = FALSE;
  g_object_get (conifer_preferences_get (), "show-sidebar", &wants_sidebar, NULL);

  gtk_stack_set_visible_child_name (self->phases, opening ? "loading" : at_work ? "work" : "start");
  gtk_stack_set_visible_child_name (self->centre, at_work ? "switcher" : "title");
  adw_view_stack_page_set_visible (adw_view_stack_get_page (self->pages, GTK_WIDGET (self->projection_page)),
                                   has_scan);
  adw_view_stack_page_set_visible (adw_view_stack_get_page (self->pages, GTK_WIDGET (self->trial_page)),
                                   has_scan);
  gtk_widget_set_visible (self->back_button, at_work && !has_scan && self->last_scan);
  gtk_widget_set_visible (GTK_WIDGET (self->sidebar), has_scan && wants_sidebar && !self->presenting);
  gtk_widget_set_visible (self->header, !self->presenting);
  gtk_widget_set_visible (self->status_bar, !self->presenting);
  gtk_widget_set_visible (self->edit_buttons, at_work && has_scan);
  gtk_widget_set_visible (self->view_buttons, at_work);
  show_status (self);
  show_activity (self);
  conifer_window_update_actions (self);
}

void conifer_window_show_page (ConiferWindow *self, const char *name) {
  GtkWidget *child = adw_view_stack_get_child_by_name (self->pages, name);
  if (child && adw_view_stack_page_get_visible (adw_view_stack_get_page (self->pages, child)))
    adw_view_stack_set_visible_child (self->pages, child);
}

static void on_opened (ConiferWindow *self) {
  gboolean has_volume = self->runs_on_opening || !conifer_document_has_scan (self->models.document);
  conifer_recorder_cancel (self->recorder);
  conifer_window_stop_drawing (self);
  conifer_window_update (self);
  conifer_window_show_page (self, has_volume || self->presenting ? "volume" : "projections");
}

/* Some desktops read the body as markup and others do not, so a file's name may stand only in the title. */
static void notify_if_away (ConiferWindow *self, const char *title, const char *body) {
  GApplication *application = G_APPLICATION (gtk_window_get_application (GTK_WINDOW (self)));
  if (gtk_window_is_active (GTK_WINDOW (self)) || g_application_get_dbus_connection (application) == NULL)
    return;
  g_autoptr (GNotification) notification = g_notification_new (title);
  g_notification_set_body (notification, body);
  g_application_send_notification (application, "ended", notification);
}

static void notify_of_long_run (ConiferWindow *self, const char *outcome) {
  if (conifer_reconstruction_get_status (self->models.reconstruction).seconds > long_run_seconds)
    notify_if_away (self, conifer_document_get_name (self->models.document), outcome);
}

static void on_run_ended (ConiferWindow *self) {
  notify_of_long_run (self, _ ("The reconstruction has finished"));
}

static void on_run_failed (ConiferWindow *self, const GError *error) {
  if (!conifer_window_offer_another_device (self, error))
    conifer_toast_error (GTK_WIDGET (self), error);
  notify_of_long_run (self, _ ("The reconstruction has failed"));
}

static void on_queue_changed (ConiferWindow *self) {
  adw_view_stack_page_set_badge_number (adw_view_stack_get_page (self->pages, GTK_WIDGET (self->queue_page)),
                                        conifer_scan_queue_count_left (self->models.queue));
}

static void on_queue_emptied (ConiferWindow *self) {
  g_autofree char *tally = g_strdup_printf (
      _ ("Saved: %u. Failed: %u."), conifer_scan_queue_count (self->models.queue, CONIFER_QUEUED_DONE),
      conifer_scan_queue_count (self->models.queue, CONIFER_QUEUED_FAILED));
  conifer_toast (GTK_WIDGET (self), "%s. %s", _ ("The queue has finished"), tally);
  notify_if_away (self, _ ("The queue has finished"), tally);
}

void conifer_window_open (ConiferWindow *self, ConiferOpenAs as, const char *path,
                          const ConiferSettings *typed, gboolean run) {
  self->runs_on_opening = run;
  if (conifer_document_has_scan (self->models.document)) {
    g_clear_pointer (&self->last_scan, conifer_project_free);
    self->last_scan = conifer_document_dup_project (self->models.document);
  }
  conifer_reconstruction_stop (self->models.reconstruction);
  conifer_document_open (self->models.document, as, path, typed);
  if (run)
    conifer_reconstruction_start (self->models.reconstruction, NULL);
}

static void make_models (ConiferWindow *self) {
  ConiferModels *models = &self->models;
  models->document = g_object_new (CONIFER_TYPE_DOCUMENT, NULL);
  models->reconstruction = conifer_reconstruction_new (models->document);
  models->pins = g_object_new (CONIFER_TYPE_PINS, NULL);
  models->keeper = conifer_keeper_new (models->document, models->reconstruction, models->pins);
  models->queue = g_object_new (CONIFER_TYPE_SCAN_QUEUE, NULL);
  self->saver = conifer_saver_new (models->document, models->reconstruction);
  self->autosave = conifer_autosave_new (models->document, models->reconstruction, self->saver);
  self->recorder = g_object_new (CONIFER_TYPE_RECORDER, NULL);
}

static void listen_to_models (ConiferWindow *self) {
  const ConiferModels *models = &self->models;
  conifer_listen (models->document, "opened", on_opened, self);
  conifer_listen (models->document, "changed", conifer_window_update, self);
  conifer_listen (models->reconstruction, "changed", conifer_window_update_actions, self);
  conifer_listen (models->reconstruction, "ended", on_run_ended, self);
  conifer_listen (models->reconstruction, "failed", on_run_failed, self);
  conifer_listen (models->keeper, "changed", conifer_window_update_actions, self);
  conifer_listen (models->keeper, "failed", conifer_toast_error, self);
  conifer_listen (models->queue, "changed", on_queue_changed, self);
  conifer_listen (models->queue, "emptied", on_queue_emptied, self);
  conifer_listen (self->saver, "changed", conifer_window_update, self);
  conifer_listen (self->recorder, "changed", conifer_window_update, self);
  conifer_listen (conifer_preferences_get (), "notify::show-sidebar", conifer_window_update, self);
  conifer_listen (conifer_volume_page_get_viewer (self->volume_page), "notify::upload", show_upload, self);
  conifer_listen (conifer_volume_page_get_viewer (self->volume_page), "notify::upload-note", show_upload,
                  self);
}

static void remember_geometry (ConiferWindow *self) {
  const GBindingFlags flags = G_BINDING_BIDIRECTIONAL | G_BINDING_SYNC_CREATE;
  g_object_bind_property (conifer_preferences_get (), "window-width", self, "default-width", flags);
  g_object_bind_property (conifer_preferences_get (), "window-height", self, "default-height", flags);
  g_object_bind_property (conifer_preferences_get (), "window-maximized", self, "maximized", flags);
}

ConiferWindow *conifer_window_new (GtkApplication *application) {
  return g_object_new (CONIFER_TYPE_WINDOW, "application", application, NULL);
}

const ConiferModels *conifer_window_get_models (ConiferWindow *self) {
  return &self->models;
}

ConiferVolumePage *conifer_window_get_volume_page (ConiferWindow *self) {
  return self->volume_page;
}

static void conifer_window_dispose (GObject *object) {
  ConiferWindow *self = CONIFER_WINDOW (object);
  if (self->recorder) {
    /* A field that loses the focus edits the document, so it must do so while all is whole. */
    gtk_window_set_focus (GTK_WINDOW (self), NULL);
    g_signal_handlers_disconnect_by_data (conifer_volume_page_get_viewer (self->volume_page), self);
    g_signal_handlers_disconnect_by_data (
        conifer_viewer_get_scene (conifer_volume_page_get_viewer (self->volume_page)), self);
    g_signal_handlers_disconnect_by_data (self->recorder, self);
    conifer_window_stop_drawing (self);
    g_clear_object (&self->recorder);
  }
  G_OBJECT_CLASS (conifer_window_parent_class)->dispose (object);
  g_clear_object (&self->autosave);
  g_clear_object (&self->saver);
  g_clear_object (&self->models.queue);
  g_clear_object (&self->models.keeper);
  g_clear_object (&self->models.pins);
  g_clear_object (&self->models.reconstruction);
  g_clear_object (&self->models.document);
  g_clear_object (&self->picture);
  conifer_window_drop_export (self);
  g_clear_pointer (&self->worksheet_path, g_free);
  g_clear_pointer (&self->stored_worksheet, conifer_worksheet_free);
  g_clear_pointer (&self->last_scan, conifer_project_free);
  g_clear_pointer (&self->save_path, g_free);
  g_clear_pointer (&self->contents, g_bytes_unref);
  conifer_window_forget_intent (self);
}

static void conifer_window_class_init (ConiferWindowClass *klass) {
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);
  G_OBJECT_CLASS (klass)->dispose = conifer_window_dispose;
  conifer_signal_new (klass, "restarting", G_TYPE_STRING);
  g_type_ensure (CONIFER_TYPE_START_PAGE);
  g_type_ensure (CONIFER_TYPE_SIDEBAR);
  g_type_ensure (CONIFER_TYPE_PROJECTION_PAGE);
  g_type_ensure (CONIFER_TYPE_TRIAL_PAGE);
  g_type_ensure (CONIFER_TYPE_VOLUME_PAGE);
  g_type_ensure (CONIFER_TYPE_QUEUE_PAGE);
  gtk_widget_class_set_template_from_resource (widget_class, CONIFER_TEMPLATE ("window"));
  gtk_widget_class_bind_template_child (widget_class, ConiferWindow, phases);
  gtk_widget_class_bind_template_child (widget_class, ConiferWindow, centre);
  gtk_widget_class_bind_template_child (widget_class, ConiferWindow, pages);
  gtk_widget_class_bind_template_child (widget_class, ConiferWindow, header);
  gtk_widget_class_bind_template_child (widget_class, ConiferWindow, status_bar);
  gtk_widget_class_bind_template_child (widget_class, ConiferWindow, activity);
  gtk_widget_class_bind_template_child (widget_class, ConiferWindow, edit_buttons);
  gtk_widget_class_bind_template_child (widget_class, ConiferWindow, view_buttons);
  gtk_widget_class_bind_template_child (widget_class, ConiferWindow, back_button);
  gtk_widget_class_bind_template_child (widget_class, ConiferWindow, sidebar);
  gtk_widget_class_bind_template_child (widget_class, ConiferWindow, projection_page);
  gtk_widget_class_bind_template_child (widget_class, ConiferWindow, trial_page);
  gtk_widget_class_bind_template_child (widget_class, ConiferWindow, volume_page);
  gtk_widget_class_bind_template_child (widget_class, ConiferWindow, queue_page);
  gtk_widget_class_bind_template_child (widget_class, ConiferWindow, loading_page);
  gtk_widget_class_bind_template_child (widget_class, ConiferWindow, loading_progress);
  gtk_widget_class_bind_template_child (widget_class, ConiferWindow, activity_progress);
  gtk_widget_class_bind_template_child (widget_class, ConiferWindow, scan_label);
  gtk_widget_class_bind_template_child (widget_class, ConiferWindow, activity_label);
  gtk_widget_class_bind_template_child (widget_class, ConiferWindow, device_label);
  gtk_widget_class_bind_template_child (widget_class, ConiferWindow, upload_label);
  gtk_widget_class_bind_template_child (widget_class, ConiferWindow, recent_menu);
}

static void conifer_window_init (ConiferWindow *self) {
  gtk_widget_init_template (GTK_WIDGET (self));
  make_models (self);
  conifer_sidebar_attach (self->sidebar, &self->models);
  conifer_projection_page_attach (self->projection_page, &self->models);
  conifer_trial_page_attach (self->trial_page, self->models.document);
  conifer_volume_page_attach (self->volume_page, &self->models);
  conifer_queue_page_attach (self->queue_page, &self->models);
  conifer_window_add_run_actions (self);
  conifer_window_add_opening_actions (self);
  conifer_window_add_saving_actions (self);
  conifer_window_keep_worksheet (self);
  conifer_window_add_analysis (self);
  conifer_window_guard_work (self);
  conifer_widget_name_by_tooltips (GTK_WIDGET (self));
  listen_to_models (self);
  remember_geometry (self);
  conifer_window_update (self);
}
