/* The middle slice without and with one thing that the self-check found. */
#pragma once

#include "app/model/document.h"

#include <gtk/gtk.h>

/* Does nothing unless the document's diagnosis has a finding for the key. */
void conifer_finding_window_show (GtkWidget *parent, ConiferDocument *document, ConiferKey key);
