#include "settings/index-list.h"

#include "base/setting-error.h"

#include <glib/gi18n-lib.h>

static gboolean mark_range (const char *name, const char *item, guint8 *marks, int count, GError **error) {
  g_auto (GStrv) ends = g_strsplit (item, "-", 2);
  gint64 first = 0, last = 0;
  if (!g_ascii_string_to_signed (g_strstrip (ends[0]), 10, 0, G_MAXINT, &first, NULL)
      || !g_ascii_string_to_signed (g_strstrip (ends[ends[1] != NULL]), 10, first, G_MAXINT, &last, NULL))
    return conifer_set_setting_error (error, name, _ ("“%s” is neither a number nor a range such as 10-12"),
                                      item);
  if (last >= count)
    return conifer_set_setting_error (
        error, name, _ ("there is no number %d: the scan has %d, counted from 0"), (int) last, count);
  memset (marks + first, 1, (size_t) (last - first + 1));
  return TRUE;
}

guint8 *conifer_index_list_parse (const ConiferSettings *settings, ConiferKey key, int count,
                                  GError **error) {
  g_autofree guint8 *marks = g_new0 (guint8, (size_t) count + 1);
  const char *text = conifer_settings_text (settings, key);
  g_auto (GStrv) items = g_strsplit (text && !g_str_equal (text, "none") ? text : "", ",", -1);
  for (char **item = items; *item; item++)
    if (**item && !mark_range (conifer_setting_info (key)->name, *item, marks, count, error))
      return NULL;
  return g_steal_pointer (&marks);
}

char *conifer_index_list_format (const guint8 *marks, int count) {
  GString *text = g_string_new (NULL);
  for (int first = 0, end; first < count; first = end + 1) {
    for (end = first; end < count && marks[end];)
      end++;
    if (end > first)
      g_string_append_printf (text, "%s%d", text->len > 0 ? "," : "", first);
    if (end > first + 1)
      g_string_append_printf (text, "-%d", end - 1);
  }
  return g_string_free (text, text->len == 0);
}
