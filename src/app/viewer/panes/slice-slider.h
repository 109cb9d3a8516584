/* The slider under a slice, with the slice's index. */
#pragma once

#include "app/viewer/scene.h"

#define CONIFER_TYPE_SLICE_SLIDER (conifer_slice_slider_get_type ())
G_DECLARE_FINAL_TYPE (ConiferSliceSlider, conifer_slice_slider, CONIFER, SLICE_SLIDER, GtkBox)

GtkWidget *conifer_slice_slider_new (ConiferScene *scene, int across);
