/* The main window. It owns the models and passes them to its panels. Main thread only.
 *
 * Signal "restarting" (path): it is about to close, for a new process that recovers this project. */
#pragma once

#include "app/model/models.h"
#include "app/pages/volume-page.h"

#include <adwaita.h>

#define CONIFER_TYPE_WINDOW (conifer_window_get_type ())
G_DECLARE_FINAL_TYPE (ConiferWindow, conifer_window, CONIFER, WINDOW, AdwApplicationWindow)

ConiferWindow *conifer_window_new (GtkApplication *application);

/* Without asking about unsaved work. The arguments are conifer_document_open ()'s. */
void conifer_window_open (ConiferWindow *self, ConiferOpenAs as, const char *path,
                          const ConiferSettings *typed, gboolean run);

/* Asks whether to restore a project that a crash left behind, if there is one and nothing is open by then. */
void conifer_window_offer_lost_work (ConiferWindow *self);
/* As at the end of a login session: unsaved volumes are written as rescue.h says, and unsaved settings are
 * offered at the next start. */
void conifer_window_close_unasked (ConiferWindow *self);

const ConiferModels *conifer_window_get_models (ConiferWindow *self);
ConiferVolumePage *conifer_window_get_volume_page (ConiferWindow *self);
