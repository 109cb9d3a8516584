/* Passing messages, shown in the widget's window. */
#pragma once

#include <gtk/gtk.h>

void conifer_toast (GtkWidget *widget, const char *format, ...) G_GNUC_PRINTF (2, 3);
/* With each remark on a line of its own, and time to read them. */
void conifer_toast_remarks (GtkWidget *widget, const char *news, const GPtrArray *remarks);
/* Says what to do about it, or leads to the setting that mends it. */
void conifer_toast_error (GtkWidget *widget, const GError *error);
