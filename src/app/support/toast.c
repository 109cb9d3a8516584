#include "app/support/toast.h"

#include "app/model/setting-text.h"
#include "base/error.h"
#include "base/setting-error.h"

#include <adwaita.h>
#include <glib/gi18n.h>

enum { NEWS_SECONDS = 3, ERROR_SECONDS = 20 };

static AdwToast *toast_new (const char *text, guint seconds) {
  g_autofree char *valid = g_utf8_make_valid (text, -1);
  AdwToast *toast = adw_toast_new ("");
  adw_toast_set_custom_title (toast, g_object_new (GTK_TYPE_LABEL, "label", valid, "wrap", TRUE, "wrap-mode",
                                                   PANGO_WRAP_WORD_CHAR, "max-width-chars", 46, "xalign", 0.0,
                                                   "margin-top", 4, "margin-bottom", 4, NULL));
  adw_toast_set_timeout (toast, seconds);
  /* The newest matters most, and sends the one on screen back to wait. */
  adw_toast_set_priority (toast, ADW_TOAST_PRIORITY_HIGH);
  return toast;
}

static void show (GtkWidget *widget, AdwToast *toast) {
  GtkWidget *content =
      adw_application_window_get_content (ADW_APPLICATION_WINDOW (gtk_widget_get_root (widget)));
  adw_toast_overlay_add_toast (ADW_TOAST_OVERLAY (content), toast);
}

void conifer_toast (GtkWidget *widget, const char *format, ...) {
  va_list arguments;
  va_start (arguments, format);
  g_autofree char *text = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  show (widget, toast_new (text, NEWS_SECONDS));
}

void conifer_toast_remarks (GtkWidget *widget, const char *news, const GPtrArray *remarks) {
  g_autoptr (GString) text = g_string_new (news);
  for (guint i = 0; i < remarks->len; i++)
    g_string_append_printf (text, "\n%s", (const char *) remarks->pdata[i]);
  show (widget, toast_new (text->str, remarks->len ? ERROR_SECONDS : NEWS_SECONDS));
}

static const char *advice_for (const GError *error, const char **key) {
  if (g_error_matches (error, CONIFER_ERROR, CONIFER_ERROR_MEMORY)) {
    *key = "bin";
    return _ ("Try binning, or a smaller volume.");
  }
  if (g_error_matches (error, CONIFER_ERROR, CONIFER_ERROR_DEVICE)) {
    *key = "devices";
    return _ ("Set the devices to “cpu”, or save the project and start Conifer again.");
  }
  return g_error_matches (error, CONIFER_ERROR, CONIFER_ERROR_OUTPUT)
             ? _ ("Nothing was overwritten. Try another name or folder.")
             : NULL;
}

void conifer_toast_error (GtkWidget *widget, const GError *error) {
  const char *key = conifer_setting_error_get_key (error);
  g_autofree char *problem = conifer_describe_problem (error);
  g_autofree char *text = g_strjoin ("\n", problem, advice_for (error, &key), NULL);
  AdwToast *toast = toast_new (text, ERROR_SECONDS);
  if (key) {
    adw_toast_set_button_label (toast, _ ("Show Setting"));
    adw_toast_set_action_name (toast, "win.show-setting");
    adw_toast_set_action_target (toast, "s", key);
  }
  show (widget, toast);
}
