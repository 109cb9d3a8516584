#pragma once

#include <gtk/gtk.h>

/* What a widget looks like, in device pixels, or NULL while it is not on screen. Main
 * thread only. */
GdkTexture *conifer_grab_widget (GtkWidget *widget);

/* In these many pixels, as a copy on the host. Frees the snapshot. The widget only lends its window. */
GdkTexture *conifer_grab_pixels (GtkWidget *widget, GtkSnapshot *snapshot, int width, int height);

/* For a picture of one's own drawing, in a mapped widget's coordinates. The end frees the snapshot. */
GtkSnapshot *conifer_grab_begin (GtkWidget *widget);
GdkTexture *conifer_grab_end (GtkWidget *widget, GtkSnapshot *snapshot, int width, int height);
