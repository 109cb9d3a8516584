/* The defaults that a project keeps, so that a later release's cannot change its volume. */
#pragma once

#include "settings/project.h"

/* A new table for conifer_settings_set_defaults (): those of release 0.1.0, which every project of format 1
 * has; without `by_method`, only those that are the same for every method. */
GHashTable *conifer_defaults_of_format_1 (gboolean by_method);

/* Adds "NAME=VALUE" to the file's group for each fixed default in force, and for those of the method. */
void conifer_defaults_store (const ConiferSettings *settings, GKeyFile *file, const char *group);

/* For a project of format 1 whose list of angles is now refused as unclear: the column that 0.1.0 took
 * becomes the default, which a recipe does not pass on. */
void conifer_defaults_keep_old_angles (ConiferProject *project);
