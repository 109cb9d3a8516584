/* One setting: its control, its unit, where its value came from, and what is wrong with it. The widget's name
 * is the setting's. */
#pragma once

#include "app/model/document.h"

#include <gtk/gtk.h>

#define CONIFER_TYPE_SETTING_ROW (conifer_setting_row_get_type ())
G_DECLARE_FINAL_TYPE (ConiferSettingRow, conifer_setting_row, CONIFER, SETTING_ROW, GtkBox)

/* Follows the document, and hides while the setting has no effect. */
GtkWidget *conifer_setting_row_new (ConiferDocument *document, ConiferKey key);

/* Takes what has been typed so far, as Enter would. FALSE if it is refused. */
gboolean conifer_setting_row_commit (ConiferSettingRow *self);
/* Shows the row even while the setting has no effect, until another scan is opened. */
void conifer_setting_row_keep_shown (ConiferSettingRow *self);
/* For an "auto" that only a run can settle: the settings that the run found, or NULL. */
void conifer_setting_row_set_found (ConiferSettingRow *self, const ConiferSettings *found);
