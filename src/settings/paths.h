/* Paths that mean the same file from anywhere, whatever links lead to it. Any thread. */
#pragma once

#include <glib.h>

/* NAME.result.conifer goes with a result where NAME.conifer was the input. */
#define CONIFER_RESULT_INFIX ".result"

/* Absolute, with the links among its folders resolved. A relative path starts at `folder`, or with NULL at
 * the current one. */
char *conifer_path_absolute (const char *path, const char *folder);
/* The way from an absolute folder to an absolute path. */
char *conifer_path_relative (const char *path, const char *folder);
/* Whether both exist and are one file. Either may be NULL. */
gboolean conifer_path_same_file (const char *a, const char *b);
/* The file with that ending which goes with an output: "NAME.ending" for "NAME.tif", unless another output
 * called NAME has that already; then "NAME.tif.ending". The answer stays the same once both are written. */
char *conifer_path_beside (const char *output, const char *ending);
/* The dot that starts a suffix such as ".tif" or ".nii.gz"; NULL for a plain folder or a name without one. */
const char *conifer_path_suffix (const char *path);
