/* The file chooser, whose interface differs between releases of GTK. */
#pragma once

#include <gtk/gtk.h>

/* Files to open, then folders, then names to save under. */
typedef enum {
  CONIFER_CHOOSE_FILE,
  CONIFER_CHOOSE_VOLUME, /* a file of any format that volumes are read from */
  CONIFER_CHOOSE_RESULT, /* a project, or a file of any format that volumes are written in */
  CONIFER_CHOOSE_FOLDER,
  CONIFER_CHOOSE_FOLDERS,
  CONIFER_CHOOSE_SAVE,
  CONIFER_CHOOSE_SAVE_VOLUME, /* with a choice of formats */
} ConiferChoose;

typedef void (*ConiferFileCancelledFunc) (GtkWidget *owner);

typedef struct {
  ConiferChoose choose;
  const char *title;
  const char *suggested_path;         /* optional: where to start, and when saving the name as well */
  ConiferFileCancelledFunc cancelled; /* optional */
} ConiferFileRequest;

/* The ending is that of the format chosen, "/" for a folder of slices; NULL where there was no choice. */
typedef void (*ConiferFileChosenFunc) (GtkWidget *owner, const char *path, const char *ending);

/* Calls back once for each local path chosen, provided that the owner is still in a window. */
void conifer_choose_file (GtkWidget *owner, const ConiferFileRequest *request, ConiferFileChosenFunc chosen);
