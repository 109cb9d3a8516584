/* A project's choices, taken to other scans. Any project can serve as a recipe; a preset is one without a
 * scan. What was measured is measured again, and what was left open takes today's defaults. */
#pragma once

#include "settings/project.h"

/* A project or a preset; or, given a saved volume, the project beside it. */
ConiferProject *conifer_recipe_read (const char *path, GError **error);

/* Like conifer_project_open (), with the recipe's choices and edits beneath `typed`. Either may be NULL.
 * Files that belong to the recipe's scan are sought at the same place in the new one. On the recipe's own
 * scan every choice stays, so this is also how a project is run on a scan that has changed. */
ConiferProject *conifer_recipe_apply (const ConiferProject *recipe, const char *path,
                                      const ConiferSettings *typed, GError **error);

/* The choices that do not belong to the project's scan alone. Its `remarks` say which were left out. Write it
 * with conifer_project_write (), and read it with conifer_recipe_read (). */
ConiferProject *conifer_recipe_to_preset (const ConiferProject *project);
