#include "job/json-text.h"

/* JSON-GLib 1.6 writes 1e-08 as "1e-08.0", and leaves one control character unescaped. */
char *conifer_json_to_text (JsonObject *object) {
  g_autoptr (JsonNode) root = json_node_init_object (json_node_alloc (), object);
  g_autofree char *generated = json_to_string (root, TRUE);
  g_autoptr (GRegex) false_point =
      g_regex_new ("(e[-+]\\d+)\\.0(,?)$", G_REGEX_MULTILINE | G_REGEX_NEWLINE_LF, 0, NULL);
  g_autofree char *mended = g_regex_replace (false_point, generated, -1, 0, "\\1\\2", 0, NULL);
  GString *text = g_string_new (mended);
  g_string_replace (text, "\x1f", "\\u001f", 0);
  return g_string_free (g_string_append_c (text, '\n'), FALSE);
}
