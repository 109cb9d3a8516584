/* Finding and loading the parts of Conifer that need libraries which a machine may lack. */
#pragma once

#include <glib.h>

typedef struct {
  const char *file_name;
  const char *build_folder; /* where it lies in a build tree */
  const char *variable;     /* of the environment, which may give its path */
  const char *entry;        /* a function that returns its table */
} ConiferModuleFile;

/* Returns the table, loaded for good. G_FILE_ERROR_NOENT means that the module was not built or installed. */
const void *conifer_module_file_load (const ConiferModuleFile *file, GError **error);
