#include "app/support/question.h"

#include "app/support/signals.h"

#include <glib/gi18n.h>

/* The dialog lives until its click has been handled, which may be longer than the window does. */
static void leave_the_window (GtkWindow *dialog) {
  gtk_window_set_transient_for (dialog, NULL);
}

AdwMessageDialog *conifer_question_new (GtkWidget *widget, const char *heading, const char *body,
                                        GCallback answered) {
  g_autofree char *valid = g_utf8_make_valid (body, -1);
  GtkWidget *dialog = adw_message_dialog_new (GTK_WINDOW (gtk_widget_get_root (widget)), heading, valid);
  g_signal_connect (dialog, "response", G_CALLBACK (leave_the_window), NULL);
  conifer_listen (dialog, "response", answered, widget);
  return ADW_MESSAGE_DIALOG (dialog);
}

void conifer_question_suggest (AdwMessageDialog *dialog, const char *response, const char *label) {
  adw_message_dialog_add_response (dialog, response, label);
  adw_message_dialog_set_response_appearance (dialog, response, ADW_RESPONSE_SUGGESTED);
  adw_message_dialog_set_default_response (dialog, response);
}

void conifer_question_confirm (GtkWidget *widget, const char *heading, const char *body,
                               const char *yes_label, GCallback answered) {
  AdwMessageDialog *dialog = conifer_question_new (widget, heading, body, answered);
  adw_message_dialog_add_responses (dialog, "close", _ ("_Cancel"), "yes", yes_label, NULL);
  adw_message_dialog_set_response_appearance (dialog, "yes", ADW_RESPONSE_DESTRUCTIVE);
  adw_message_dialog_set_default_response (dialog, "close");
  gtk_window_present (GTK_WINDOW (dialog));
}
