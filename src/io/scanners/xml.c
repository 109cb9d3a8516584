#include "io/scanners/xml.h"

#include "io/file-error.h"
#include "io/input-limits.h"
#include "io/text/text.h"

#include <glib/gi18n-lib.h>

/* GMarkup keeps an element's attributes on the stack. */
enum { MAX_ATTRIBUTES = 1000 };

typedef struct {
  const char *path;
  ConiferXmlFunc func;
  void *context;
  GString *text;
  int depth;
} Walk;

static void start_element (GMarkupParseContext *parser, const char *element, const char **names,
                           const char **values, void *data, GError **error) {
  Walk *walk = data;
  g_string_truncate (walk->text, 0);
  if (++walk->depth > CONIFER_MAX_XML_DEPTH) {
    conifer_fail_input (error, walk->path, _ ("its XML is nested more than %d deep"), CONIFER_MAX_XML_DEPTH);
    return;
  }
  for (int i = 0; names[i] != NULL; i++)
    if (!walk->func (element, names[i], values[i], walk->context, error))
      return;
}

static void end_element (GMarkupParseContext *parser, const char *element, void *data, GError **error) {
  Walk *walk = data;
  const GSList *parents = g_markup_parse_context_get_element_stack (parser)->next;
  walk->func (parents != NULL ? parents->data : "", element, g_strstrip (walk->text->str), walk->context,
              error);
  g_string_truncate (walk->text, 0);
  walk->depth--;
}

static void add_text (GMarkupParseContext *parser, const char *text, gsize length, void *data,
                      GError **error) {
  g_string_append_len (((Walk *) data)->text, text, (gssize) length);
}

static gboolean has_too_many_attributes (const char *text) {
  for (int in_tag = 0; *text != '\0'; text++) {
    in_tag = *text == '<' ? 0 : in_tag + (*text == '=');
    if (in_tag > MAX_ATTRIBUTES)
      return TRUE;
  }
  return FALSE;
}

gboolean conifer_xml_load (const char *path, ConiferXmlFunc func, void *context, GError **error) {
  static const GMarkupParser callbacks = { start_element, end_element, add_text };
  g_autofree char *text = conifer_text_load (path, error);
  if (text == NULL)
    return FALSE;
  if (has_too_many_attributes (text))
    return conifer_fail_input (error, path, _ ("an XML element has more than %d attributes"), MAX_ATTRIBUTES);
  g_autoptr (GString) content = g_string_new (NULL);
  Walk walk = { path, func, context, content, 0 };
  g_autoptr (GError) cause = NULL;
  g_autoptr (GMarkupParseContext) parser =
      g_markup_parse_context_new (&callbacks, G_MARKUP_TREAT_CDATA_AS_TEXT, &walk, NULL);
  if (g_markup_parse_context_parse (parser, text, -1, &cause)
      && g_markup_parse_context_end_parse (parser, &cause))
    return TRUE;
  if (cause->domain == G_MARKUP_ERROR)
    return conifer_fail_input (error, path, _ ("is not valid XML: %.300s"), cause->message);
  g_propagate_error (error, g_steal_pointer (&cause));
  return FALSE;
}
