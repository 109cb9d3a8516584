/* JSON as strict readers take it. */
#pragma once

#include <json-glib/json-glib.h>

/* Indented, and ending in a newline. To be freed. */
char *conifer_json_to_text (JsonObject *object);
