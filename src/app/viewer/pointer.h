/* The pointer and key handling that the viewer's widgets share. Handlers get the widget as their last
 * argument. */
#pragma once

#include <gtk/gtk.h>

/* In pixels: less is a click, and how near to a handle takes hold of it. */
enum { CONIFER_LEAST_DRAG = 3, CONIFER_REACH = 8 };

/* For any button. `end` may be NULL. */
void conifer_add_drag (GtkWidget *widget, GCallback begin, GCallback update, GCallback end);
/* Returns the controller, which the widget owns. */
GtkEventController *conifer_add_controller (GtkWidget *widget, gpointer controller, const char *signal,
                                            GCallback handler);

guint conifer_drag_button (GtkGestureDrag *drag);
gboolean conifer_is_held (gpointer controller, GdkModifierType modifier);

/* Keys with these belong to the window. */
gboolean conifer_is_shortcut (GdkModifierType state);
/* x right and y down. FALSE for another key. */
gboolean conifer_arrow_direction (guint key, int *x, int *y);
/* 1 for plus, -1 for minus, else 0. */
int conifer_zoom_direction (guint key);
/* The same for the full stop and the comma, which move the wipe. */
int conifer_wipe_direction (guint key);
gboolean conifer_is_enter (guint key);
gboolean conifer_is_zero (guint key);

/* In notches of a wheel, for touchpads too. */
double conifer_scroll_notches (GtkEventControllerScroll *scroll, double delta);
