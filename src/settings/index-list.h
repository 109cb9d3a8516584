/* Settings that list views, flats, columns or rows, such as "3,10-12". Pure functions. */
#pragma once

#include "settings/settings.h"

/* A byte for each of `count` things, which is 1 for those in the list. For g_free (). */
guint8 *conifer_index_list_parse (const ConiferSettings *settings, ConiferKey key, int count, GError **error);
/* The text for such marks, to be freed; NULL if none is set. */
char *conifer_index_list_format (const guint8 *marks, int count);
