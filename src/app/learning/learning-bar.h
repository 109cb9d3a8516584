/* Offers the self-trained denoiser once mbir has come to rest, and pins its volume. It shows itself only
 * then, and only where the Python package is installed. */
#pragma once

#include "app/model/models.h"

#include <gtk/gtk.h>

#define CONIFER_TYPE_LEARNING_BAR (conifer_learning_bar_get_type ())
G_DECLARE_FINAL_TYPE (ConiferLearningBar, conifer_learning_bar, CONIFER, LEARNING_BAR, GtkBox)

GtkWidget *conifer_learning_bar_new (const ConiferModels *models);
