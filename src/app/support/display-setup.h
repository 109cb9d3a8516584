/* What is settled about OpenGL before any window is shown. */
#pragma once

#include <gtk/gtk.h>

/* Where OpenGL is emulated, as on many remote desktops, has GTK draw the windows with Cairo, which repaints
 * only what changed. Emulated OpenGL repaints the whole window, and compiles its shaders in mid-frame.
 * On a GPU, has the driver compile the 3D view's usual shader now, and not while the user is at work. */
void conifer_display_set_up (GdkDisplay *display);
