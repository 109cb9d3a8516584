/* The named values of a scanner's file. GKeyFile would refuse most of them: it wants exact case, a section
 * before the first key, and no stray lines. One thread at a time. */
#pragma once

#include <glib.h>

typedef struct ConiferFields ConiferFields;

/* The path is for messages. */
ConiferFields *conifer_fields_new (const char *path);
void conifer_fields_free (ConiferFields *fields);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (ConiferFields, conifer_fields_free)

void conifer_fields_add (ConiferFields *fields, const char *section, const char *key, const char *value);

/* Lines of "key SEPARATOR value" under optional "[section]" lines. Other lines are passed over. */
ConiferFields *conifer_fields_parse (const char *text, char separator, const char *path);
ConiferFields *conifer_fields_load (const char *path, char separator, GError **error);

/* Names match whatever their case and spaces. Keys above the first section are in "". A NULL section means
 * the first that has the key. An empty value counts as none. */
const char *conifer_fields_text (ConiferFields *fields, const char *section, const char *key,
                                 const char *fallback);
double conifer_fields_number (ConiferFields *fields, const char *section, const char *key, double fallback);
/* A whole number from 0 to CONIFER_MAX_VIEWS; 0 if there is none. */
int conifer_fields_count (ConiferFields *fields, const char *section, const char *key);

/* The getters remember the first value that is not a number, or is given twice in different ways. */
gboolean conifer_fields_check (const ConiferFields *fields, GError **error);
