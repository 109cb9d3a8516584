/* The application: its options, shortcuts, style and dialogs. Each launch is a process with one window. */
#pragma once

#include "settings/settings.h"

#include <adwaita.h>

#define CONIFER_TYPE_APPLICATION (conifer_application_get_type ())
G_DECLARE_FINAL_TYPE (ConiferApplication, conifer_application, CONIFER, APPLICATION, AdwApplication)

/* `typed` holds the settings of the command line, and may be NULL. */
ConiferApplication *conifer_application_new (const ConiferSettings *typed);
/* After it has run: the autosaved project that a new process should recover; else NULL. */
const char *conifer_application_get_restart (ConiferApplication *self);
