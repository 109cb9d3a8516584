/* Named recipes, each a project file without a scan in the user's config folder. A name is any text. Quick.
 */
#pragma once

#include "settings/project.h"

/* In the order of the user's language. */
GStrv conifer_presets_list (void);
/* Where the preset is or would be; to be freed. */
char *conifer_preset_path (const char *name);
gboolean conifer_preset_exists (const char *name);

/* Both replace a preset of that name. */
gboolean conifer_preset_save (const char *name, const ConiferProject *preset, GError **error);
gboolean conifer_preset_rename (const char *name, const char *new_name, GError **error);
gboolean conifer_preset_delete (const char *name, GError **error);
