/* A table of numbers in a text file, as one image. A single column is taken for a row. */
#pragma once

#include "io/images/frames.h"

/* By the ending. */
gboolean conifer_is_text_array (const char *path);

/* Its frames have no `file`. With `column_is_signal`, a lone column is read as a row. */
ConiferFrames *conifer_text_array_open (const char *path, gboolean column_is_signal, GError **error);
