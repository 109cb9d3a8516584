#include "base/setting-error.h"

typedef struct {
  const char *key; /* interned */
} ConiferSettingErrorPrivate;

static void conifer_setting_error_private_init (ConiferSettingErrorPrivate *details) {
  details->key = NULL;
}

static void conifer_setting_error_private_copy (const ConiferSettingErrorPrivate *from,
                                                ConiferSettingErrorPrivate *to) {
  *to = *from;
}

static void conifer_setting_error_private_clear (ConiferSettingErrorPrivate *details) {
  details->key = NULL;
}

G_DEFINE_EXTENDED_ERROR (ConiferSettingError, conifer_setting_error)

gboolean conifer_set_setting_error (GError **error, const char *key, const char *format, ...) {
  va_list arguments;
  va_start (arguments, format);
  g_autofree char *cause = g_strdup_vprintf (format, arguments);
  va_end (arguments);

  g_autofree char *valid = g_utf8_make_valid (cause, -1); /* it may name a file, or quote one */
  GError *made = g_error_new (CONIFER_SETTING_ERROR, 0, "%s: %s", key, valid);
  conifer_setting_error_get_private (made)->key = g_intern_string (key);
  g_propagate_error (error, made);
  return FALSE;
}

const char *conifer_setting_error_get_key (const GError *error) {
  return error->domain == CONIFER_SETTING_ERROR ? conifer_setting_error_get_private (error)->key : NULL;
}
