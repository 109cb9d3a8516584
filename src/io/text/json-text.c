/* JSON-GLib 1.6's own generator writes 1e-08 as "1e-08.0", and leaves one control character unescaped. */
#include "io/text/json-text.h"

#include <math.h>

static void append_string (GString *text, const char *string) {
  g_string_append_c (text, '"');
  for (const char *c = string; *c; c++)
    if (*c == '"' || *c == '\\')
      g_string_append_printf (text, "\\%c", *c);
    else if (g_ascii_iscntrl (*c))
      g_string_append_printf (text, "\\u%04x", (unsigned) *c);
    else
      g_string_append_c (text, *c);
  g_string_append_c (text, '"');
}

static void append_node (GString *text, JsonNode *node, int indent);

static void append_members (GString *text, JsonNode *node, int indent) {
  JsonObject *object = JSON_NODE_HOLDS_OBJECT (node) ? json_node_get_object (node) : NULL;
  g_autoptr (GList) members =
      object ? json_object_get_members (object) : json_array_get_elements (json_node_get_array (node));
  g_string_append_c (text, object ? '{' : '[');
  for (GList *member = members; member; member = member->next) {
    g_string_append_printf (text, "%s\n%*s", member->prev ? "," : "", indent + 2, "");
    if (object) {
      append_string (text, member->data);
      g_string_append (text, " : ");
    }
    append_node (text, object ? json_object_get_member (object, member->data) : member->data, indent + 2);
  }
  if (members)
    g_string_append_printf (text, "\n%*s", indent, "");
  g_string_append_c (text, object ? '}' : ']');
}

static void append_node (GString *text, JsonNode *node, int indent) {
  char number[G_ASCII_DTOSTR_BUF_SIZE];
  GType type = json_node_get_value_type (node);
  if (type == JSON_TYPE_OBJECT || type == JSON_TYPE_ARRAY)
    append_members (text, node, indent);
  else if (type == G_TYPE_STRING)
    append_string (text, json_node_get_string (node));
  else if (type == G_TYPE_BOOLEAN)
    g_string_append (text, json_node_get_boolean (node) ? "true" : "false");
  else if (type == G_TYPE_INT64)
    g_string_append_printf (text, "%" G_GINT64_FORMAT, json_node_get_int (node));
  else if (type == G_TYPE_DOUBLE && isfinite (json_node_get_double (node)))
    g_string_append (text, g_ascii_dtostr (number, sizeof number, json_node_get_double (node)));
  else
    g_string_append (text, "null");
}

char *conifer_json_to_text (JsonObject *object) {
  g_autoptr (JsonNode) root = json_node_init_object (json_node_alloc (), object);
  GString *text = g_string_new (NULL);
  append_node (text, root, 0);
  return g_string_free (g_string_append_c (text, '\n'), FALSE);
}
