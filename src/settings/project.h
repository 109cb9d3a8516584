/* The project file: a versioned GKeyFile that repeats a run. Its paths are relative to its own folder.
 * Reading one never writes or runs anything. A project is a plain value, for one thread at a time. */
#pragma once

#include "settings/found.h"

#define CONIFER_PROJECT_SUFFIX ".conifer"
#define CONIFER_FOLDER_PROJECT "scan.conifer"

/* A change made while a run went on. It takes effect once `iteration` iterations are done. */
typedef struct {
  int iteration;
  ConiferKey key;
  char *text; /* empty for the default */
} ConiferEdit;

typedef struct {
  char *input;               /* absolute; NULL for a simulated scan, which its `phantom` setting describes */
  ConiferSettings *settings; /* the choices as the run began, over the defaults of its day */
  char *file;                /* where it was read from, or NULL; no output replaces that file */
  GArray *edits;             /* of ConiferEdit, in order */
  /* Of int: Stop undid the iteration that followed so many, and the method started afresh from there. */
  GArray *interruptions;
  GArray *found;      /* of ConiferFound */
  GStrv fingerprint;  /* NULL, or of the scan as it was: see settings/scan-print.h */
  int format;         /* of the file that it was read from; else 0 */
  GPtrArray *remarks; /* translated sentences on how a recipe was applied; a dataset warns of them */
} ConiferProject;

/* Copies its arguments; either may be NULL. */
ConiferProject *conifer_project_new (const char *input, const ConiferSettings *settings);
/* The pine cone, for a volume of size^3, with `mbir`. Its sliders are CONIFER_KEY_VIEWS and
 * CONIFER_KEY_PHOTONS. A size of 0 chooses one that suits this computer. */
ConiferProject *conifer_project_new_demonstration (int size);
ConiferProject *conifer_project_copy (const ConiferProject *project);
void conifer_project_free (ConiferProject *project);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (ConiferProject, conifer_project_free)

void conifer_project_add_edit (ConiferProject *project, int iteration, ConiferKey key, const char *text);
void conifer_project_add_interruption (ConiferProject *project, int iteration);
gboolean conifer_project_has_interruption (const ConiferProject *project, int iteration);
/* Lays `typed` (may be NULL) over the settings, and drops the edits and the parts of the fingerprint that
 * these override. */
void conifer_project_override (ConiferProject *project, const ConiferSettings *typed);
/* As found under the project's present settings. */
void conifer_project_note_found (ConiferProject *project, ConiferKey key, const char *text, gboolean assumed);
/* Turns each setting of CONIFER_ORIGIN_MEASURED back into "auto", with its value among those found. */
void conifer_project_part_found (ConiferProject *project);
/* The settings after all the edits. */
ConiferSettings *conifer_project_final_settings (const ConiferProject *project);

/* A file of a newer version is refused. Values get CONIFER_ORIGIN_PROJECT. */
ConiferProject *conifer_project_read (const char *path, GError **error);
/* For whatever the user opened: reads a project file, or makes a bare project around any other input. A
 * folder's own project, as `simulate` writes it, is read too. Then overrides it with `typed`. */
ConiferProject *conifer_project_open (const char *path, const ConiferSettings *typed, GError **error);
/* What conifer_project_write () would put in the file at this path. */
char *conifer_project_to_text (const ConiferProject *project, const char *path);
/* Atomic. The scanner's own values are left out. */
gboolean conifer_project_write (const ConiferProject *project, const char *path, gboolean overwrite,
                                GError **error);

/* "NAME.conifer" for "NAME.tif", or "NAME.tif.conifer" if another result has that. */
char *conifer_project_path_beside (const char *output);
/* A conifer-cli command, quoted for the shell, with the settings that the edits end on. `output` may be NULL.
 */
char *conifer_project_command_line (const ConiferProject *project, const char *output);
