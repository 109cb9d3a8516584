/* The slider of a setting that is tuned by eye. */
#pragma once

#include "settings/settings.h"

#include <adwaita.h>

#define CONIFER_TYPE_SETTING_SLIDER (conifer_setting_slider_get_type ())
/* Signal "moved" (const char *text), with the value as it is stored. */
G_DECLARE_FINAL_TYPE (ConiferSettingSlider, conifer_setting_slider, CONIFER, SETTING_SLIDER, AdwBin)

/* NULL for a setting that has none. */
ConiferSettingSlider *conifer_setting_slider_new (ConiferKey key);
void conifer_setting_slider_show (ConiferSettingSlider *self, const ConiferSettings *settings);
