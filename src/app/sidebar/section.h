/* One group of settings in the sidebar. It folds, and folds its advanced settings once more. */
#pragma once

#include "app/sidebar/setting-row.h"

#define CONIFER_TYPE_SETTING_SECTION (conifer_setting_section_get_type ())
G_DECLARE_FINAL_TYPE (ConiferSettingSection, conifer_setting_section, CONIFER, SETTING_SECTION, GtkBox)

ConiferSettingSection *conifer_setting_section_new (ConiferDocument *document, ConiferGroup group);

/* Above the rows. */
void conifer_setting_section_set_lead (ConiferSettingSection *self, GtkWidget *widget);
void conifer_setting_section_set_open (ConiferSettingSection *self, gboolean open);
/* Unfolds what hides the setting's row, and returns the row. */
GtkWidget *conifer_setting_section_reveal (ConiferSettingSection *self, ConiferKey key);
/* NULL for a setting of another group. */
ConiferSettingRow *conifer_setting_section_get_row (ConiferSettingSection *self, ConiferKey key);
