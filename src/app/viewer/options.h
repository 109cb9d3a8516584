/* The scene's switches and choices by name. Each is a property of the viewer, and an action "viewer.NAME". */
#pragma once

#include "app/viewer/scene.h"

enum { CONIFER_N_OPTIONS = 16 };

extern const char *const conifer_colour_map_names[];

/* A boolean, or for a choice a string. */
GParamSpec *conifer_option_new_spec (int option);
/* A switch's state, or a choice's number. */
int conifer_option_read (const ConiferScene *scene, int option);
void conifer_option_get (const ConiferScene *scene, int option, GValue *value);
void conifer_option_set (ConiferScene *scene, int option, const GValue *value);
