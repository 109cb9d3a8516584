/* Carrying on after a crash or a signal, or after a device has failed. */
#include "app/window-private.h"

#include "app/model/rescue.h"
#include "app/viewer/scene.h"
#include "base/error.h"
#include "base/setting-error.h"

static void on_lost_answered (ConiferWindow *self, const char *response, GObject *dialog) {
  const char *path = g_object_get_data (dialog, "path");
  if (g_str_equal (response, "restore"))
    conifer_window_open (self, CONIFER_OPEN_RECOVERED, path, NULL, FALSE);
  else if (g_str_equal (response, "discard"))
    conifer_autosave_discard (path);
}

static void offer_lost (ConiferWindow *self, const char *path, const char *name) {
  ConiferDocument *document = self->models.document;
  if (conifer_document_get_name (document) || conifer_document_get_loading (document).active)
    return;
  g_autofree char *body = g_strdup_printf (
      _ ("Conifer did not close properly while “%s” was open. Its settings were kept."), name);
  AdwMessageDialog *dialog = conifer_question_new (GTK_WIDGET (self), _ ("Restore the Last Project?"), body,
                                                   G_CALLBACK (on_lost_answered));
  g_object_set_data_full (G_OBJECT (dialog), "path", g_strdup (path), g_free);
  adw_message_dialog_add_responses (dialog, "close", _ ("_Later"), "discard", _ ("_Discard"), NULL);
  adw_message_dialog_set_response_appearance (dialog, "discard", ADW_RESPONSE_DESTRUCTIVE);
  conifer_question_suggest (dialog, "restore", _ ("_Restore"));
  gtk_window_present (GTK_WINDOW (dialog));
}

void conifer_window_offer_lost_work (ConiferWindow *self) {
  conifer_listen (self->autosave, "found", offer_lost, self);
  conifer_autosave_look_for_lost (self->autosave);
}

void conifer_window_close_unasked (ConiferWindow *self) {
  conifer_rescue_volumes (
      &self->models,
      conifer_viewer_get_scene (conifer_volume_page_get_viewer (self->volume_page))->worksheet);
  if (conifer_document_is_modified (self->models.document)
      && !conifer_document_is_simulated (self->models.document))
    conifer_autosave_keep (self->autosave);
  gtk_window_destroy (GTK_WINDOW (self));
}

void conifer_window_restart (ConiferWindow *self) {
  g_signal_emit_by_name (self, "restarting", conifer_autosave_keep (self->autosave));
  gtk_window_destroy (GTK_WINDOW (self));
}

static void on_failure_answered (ConiferWindow *self, const char *response, GObject *dialog) {
  if (g_str_equal (response, "restart")) {
    conifer_window_intend (self, (ConiferIntent){ CONIFER_INTENT_RESTART });
  } else if (g_str_equal (response, "cpu")) {
    conifer_document_edit (self->models.document, CONIFER_KEY_DEVICES, "cpu", 0, NULL);
    conifer_reconstruction_start (self->models.reconstruction, NULL);
  }
}

/* After a fatal error, CUDA refuses all work until the process has ended. */
gboolean conifer_window_offer_another_device (ConiferWindow *self, const GError *error) {
  if (!g_error_matches (error, CONIFER_ERROR, CONIFER_ERROR_DEVICE) || conifer_setting_error_get_key (error)
      || conifer_reconstruction_get_status (self->models.reconstruction).state != CONIFER_RUN_FAILED)
    return FALSE;
  g_autofree char *body =
      g_strconcat (error->message, "\n\n",
                   _ ("The last picture and the settings are kept. A graphics card may not work again until "
                      "Conifer is restarted, which keeps the settings only."),
                   NULL);
  AdwMessageDialog *dialog = conifer_question_new (GTK_WIDGET (self), _ ("A Device Has Failed"), body,
                                                   G_CALLBACK (on_failure_answered));
  adw_message_dialog_add_responses (dialog, "close", _ ("_Later"), "cpu", _ ("_Use the CPU"), "restart",
                                    _ ("_Restart"), NULL);
  adw_message_dialog_set_default_response (dialog, "close");
  gtk_window_present (GTK_WINDOW (dialog));
  return TRUE;
}
