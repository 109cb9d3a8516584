/* The text of one setting, parsed against its row of the table. */
#pragma once

#include "settings/settings.h"

typedef struct {
  ConiferOrigin origin;
  char *text; /* canonical; NULL for no value */
  int count;
  gboolean untouched; /* nothing was given or filled in, so it follows the defaults */
  double numbers[CONIFER_SETTING_MAX_NUMBERS];
} ConiferSettingValue;

/* Relative paths start at `folder`, or at the current one if that is NULL. The caller frees value->text. */
gboolean conifer_setting_value_parse (const ConiferSettingInfo *info, const char *text, const char *folder,
                                      ConiferSettingValue *value, GError **error);

char *conifer_setting_value_join_numbers (const double *numbers, int count);
/* The paths in the canonical text of a setting that takes several. */
GStrv conifer_setting_value_split_paths (const char *text);

/* conifer_settings_set (), with relative paths starting at `folder`. */
gboolean conifer_settings_set_in_folder (ConiferSettings *settings, ConiferKey key, const char *text,
                                         const char *folder, ConiferOrigin origin, GError **error);
/* Whether a pair, such as "1,3", could be one number with a decimal comma. The text may be NULL. */
gboolean conifer_setting_value_may_be_decimal (const char *text);
