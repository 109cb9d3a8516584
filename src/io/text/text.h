/* Text as people save it. Callable from any thread; nothing here depends on the locale. */
#pragma once

#include <glib.h>
#include <math.h>

/* Returns the text as UTF-8 with "\n" line ends and no byte-order mark, to be freed. It may have been UTF-8,
 * or UTF-16 with a mark, with any line ends. Bytes that are neither become U+FFFD. */
char *conifer_text_load (const char *path, GError **error);
/* The same from memory. The name is for messages. */
char *conifer_text_decode (const void *bytes, size_t n_bytes, const char *name, GError **error);

/* One finite number, with a decimal point or comma, and nothing else but spaces. */
gboolean conifer_text_to_number (const char *text, double *number);

/* Writes the shortest text that reads back as the number, and returns the buffer. */
char *conifer_text_from_number (char buffer[G_ASCII_DTOSTR_BUF_SIZE], double number);

/* The millimetres in a unit such as "mm", "µm" or "micron"; 0 if it is not known. */
double conifer_text_unit_mm (const char *unit);

/* The degrees in the unit that a text such as "angle (mrad)" names: 1 if it names none, and NAN if several.
 */
double conifer_text_unit_deg (const char *text);

/* Whether a line of the text has the regular expression in it, in any case. */
gboolean conifer_text_matches (const char *pattern, const char *text);
#define CONIFER_WORD(choices) "(?<![a-z])(" choices ")(?![a-z])"

/* Cuts the next line off the text, in place, and trims it. Returns NULL after the last. */
char *conifer_text_next_line (char **text);
