/* The one rule for what may be replaced unasked: an empty file, or one that Conifer can tell that it wrote.
 * Callable from any thread. */
#pragma once

#include <glib.h>

/* Every format that has room for a remark holds this within its first 4096 bytes. */
#define CONIFER_SIGNATURE "Written by Conifer"

/* Puts a comment above a text that people edit, with a checksum, so that an edited copy counts as theirs. To
 * be freed. */
char *conifer_sign_text (const char *text);

/* Whether Conifer wrote the file, which exists. */
gboolean conifer_wrote (const char *path);
/* The same for a file of a result whose main file is `main_path`, which may be NULL or absent. */
gboolean conifer_may_replace (const char *path, const char *main_path);

/* Sets CONIFER_ERROR_FOREIGN_FILE and returns FALSE. */
gboolean conifer_fail_foreign (GError **error, const char *path);
