/* Questions, in a dialog over the widget's window. Their texts are never markup. */
#pragma once

#include <adwaita.h>

/* To be given responses and presented. Calls answered (widget, response, dialog); Escape answers "close". */
AdwMessageDialog *conifer_question_new (GtkWidget *widget, const char *heading, const char *body,
                                        GCallback answered);
/* Adds the response that Enter gives. */
void conifer_question_suggest (AdwMessageDialog *dialog, const char *response, const char *label);
/* Presents one that can be cancelled, and whose destructive response is "yes". */
void conifer_question_confirm (GtkWidget *widget, const char *heading, const char *body,
                               const char *yes_label, GCallback answered);
