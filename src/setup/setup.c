#include "setup/setup.h"

#include "base/setting-error.h"

#include <glib/gi18n-lib.h>

typedef struct {
  ConiferSetup setup;
  ConiferSetup *owner; /* of the plan, in a derived setup */
} Setup;

static void clear_warning (void *data) {
  ConiferWarning *warning = data;
  g_free (warning->message);
  g_free (warning->value);
  g_free (warning->earlier);
}

static GArray *warnings_new (void) {
  GArray *warnings = g_array_new (FALSE, FALSE, sizeof (ConiferWarning));
  g_array_set_clear_func (warnings, clear_warning);
  return warnings;
}

ConiferSetup *conifer_setup_new (ConiferSettings *settings) {
  ConiferSetup *setup = &g_atomic_rc_box_new0 (Setup)->setup;
  setup->settings = settings;
  setup->warnings = warnings_new ();
  setup->findings = warnings_new ();
  return setup;
}

static void append_copy (GArray *list, const ConiferWarning *warning) {
  ConiferWarning copy = *warning;
  copy.message = g_utf8_make_valid (warning->message, -1);
  copy.value = g_strdup (warning->value);
  copy.earlier = g_strdup (warning->earlier);
  g_array_append_val (list, copy);
}

const ConiferWarning *conifer_setup_find_warning (const ConiferSetup *setup, const char *key) {
  for (guint i = 0; i < setup->warnings->len; i++)
    if (g_strcmp0 (g_array_index (setup->warnings, ConiferWarning, i).key, key) == 0)
      return &g_array_index (setup->warnings, ConiferWarning, i);
  return NULL;
}

void conifer_setup_add_finding (ConiferSetup *setup, const ConiferWarning *finding) {
  append_copy (setup->findings, finding);
}

ConiferSetup *conifer_setup_derive (const ConiferSetup *setup, ConiferSettings *settings) {
  ConiferSetup *derived = &g_atomic_rc_box_new0 (Setup)->setup;
  *derived = *setup;
  derived->settings = settings;
  derived->warnings = warnings_new ();
  for (guint i = 0; i < setup->warnings->len; i++)
    append_copy (derived->warnings, &g_array_index (setup->warnings, ConiferWarning, i));
  const ConiferSetup *owner = ((const Setup *) setup)->owner;
  ((Setup *) derived)->owner = conifer_setup_ref (owner ? owner : setup);
  return derived;
}

static void clear_setup (void *data) {
  ConiferSetup *setup = data;
  conifer_settings_free (setup->settings);
  g_array_unref (setup->warnings);
  if (((Setup *) data)->owner) {
    conifer_setup_unref (((Setup *) data)->owner);
    return;
  }
  g_clear_pointer (&setup->geometry, conifer_geometry_unref);
  g_clear_pointer (&setup->plan, conifer_plan_free);
  g_clear_pointer (&setup->preparation, conifer_preparation_unref);
  g_bytes_unref (setup->shifts);
  g_clear_error (&setup->stayed_refusal);
  g_array_unref (setup->findings);
  g_free (setup->plan_text);
}

ConiferSetup *conifer_setup_ref (const ConiferSetup *setup) {
  return g_atomic_rc_box_acquire ((ConiferSetup *) setup);
}

void conifer_setup_unref (ConiferSetup *setup) {
  if (setup)
    g_atomic_rc_box_release_full (setup, clear_setup);
}

const char *conifer_setup_unit_label (const ConiferSetup *setup, const char *unit) {
  if (setup->grid.in_pixels && g_str_has_suffix (unit, "mm"))
    return g_str_equal (unit, "mm") ? _ ("pixels") : _ ("1/pixel");
  return _ (unit);
}

void conifer_setup_advise (ConiferSetup *setup, const char *fault, const char *key, const char *value,
                           const char *format, ...) {
  va_list arguments;
  va_start (arguments, format);
  g_autofree char *message = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  append_copy (setup->warnings, &(ConiferWarning){ message, key, fault, (char *) value });
}

void conifer_setup_warn (ConiferSetup *setup, const char *key, const char *format, ...) {
  va_list arguments;
  va_start (arguments, format);
  g_autofree char *message = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  append_copy (setup->warnings, &(ConiferWarning){ .message = message, .key = key });
}

void conifer_setup_foretell_refusal (ConiferSetup *setup, const GError *refusal) {
  g_autofree char *message = g_strconcat (refusal->message, ".", NULL);
  ConiferWarning warning = { g_utf8_make_valid (message, -1), conifer_setting_error_get_key (refusal),
                             "unexplained" };
  g_array_prepend_val (setup->warnings, warning);
  for (guint i = setup->findings->len; i-- > 0;)
    if (g_str_equal (g_array_index (setup->findings, ConiferWarning, i).key, "shifts"))
      g_array_remove_index (setup->findings, i);
}

gboolean conifer_setup_will_be_refused (const ConiferSetup *setup) {
  return setup->warnings->len > 0
         && g_strcmp0 (g_array_index (setup->warnings, ConiferWarning, 0).name, "unexplained") == 0;
}

void conifer_setup_take_found (ConiferSetup *setup, const ConiferFound *found) {
  const char *name = conifer_setting_info (found->key)->name;
  setup->sought[found->key] = TRUE;
  setup->assumed[found->key] = found->assumed;
  if (!conifer_settings_is (setup->settings, found->key, found->text))
    conifer_settings_set (setup->settings, found->key, found->text,
                          found->assumed ? CONIFER_ORIGIN_DEFAULT : CONIFER_ORIGIN_MEASURED, NULL);
  if (found->assumed)
    conifer_setup_warn (
        setup, name, _ ("“%s” could not be measured in this scan, so %s is used. Check it on trial slices."),
        name, found->text);
}
