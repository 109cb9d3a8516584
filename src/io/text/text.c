#include "io/text/text.h"

#include "io/file-error.h"
#include "io/input-limits.h"

#include <fcntl.h>
#include <glib/gi18n-lib.h>
#include <unistd.h>

/* UTF-8, or UTF-16 where its mark says so. Other bytes, such as Latin-1's, become U+FFFD: the names and
 * numbers that are looked for are ASCII. NULL for a file that is not text. */
static char *to_utf8 (const char *bytes, size_t n_bytes) {
  if (n_bytes >= 2 && (memcmp (bytes, "\xff\xfe", 2) == 0 || memcmp (bytes, "\xfe\xff", 2) == 0))
    return g_convert (bytes, (gssize) n_bytes, "UTF-8", "UTF-16", NULL, NULL, NULL);
  return memchr (bytes, '\0', n_bytes) == NULL ? g_utf8_make_valid (bytes, (gssize) n_bytes) : NULL;
}

static void normalise_lines (char *text) {
  const char *from = text;
  while (g_str_has_prefix (from, "\xef\xbb\xbf"))
    from += 3;
  for (; *from != '\0' && *from != '\x1a'; from++) /* DOS's end of file */
    if (*from != '\r')
      *text++ = *from;
    else if (from[1] != '\n')
      *text++ = '\n';
  *text = '\0';
}

char *conifer_text_decode (const void *bytes, size_t n_bytes, const char *name, GError **error) {
  if (n_bytes > CONIFER_MAX_TEXT_BYTES) {
    conifer_fail_input (error, name, _ ("is past the limit of %d MiB for a text file"),
                        CONIFER_MAX_TEXT_BYTES >> 20);
    return NULL;
  }
  g_autofree char *text = to_utf8 (n_bytes > 0 ? bytes : "", n_bytes);
  if (text == NULL) {
    conifer_fail_input (error, name, _ ("is not a text file in UTF-8, or in UTF-16 with a byte-order mark"));
    return NULL;
  }
  normalise_lines (text);
  return g_steal_pointer (&text);
}

/* Reads to the end, as a shell's <(command) has no length. A pipe without a writer reads as empty. */
static GByteArray *load_bytes (const char *path) {
  int descriptor = open (path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0)
    return NULL;
  fcntl (descriptor, F_SETFL, 0);
  GByteArray *bytes = g_byte_array_new ();
  guint8 piece[1 << 16];
  ssize_t got = 0;
  while (bytes->len <= CONIFER_MAX_TEXT_BYTES
         && (got = TEMP_FAILURE_RETRY (read (descriptor, piece, sizeof piece))) > 0)
    g_byte_array_append (bytes, piece, (guint) got);
  if (got < 0)
    g_clear_pointer (&bytes, g_byte_array_unref);
  close (descriptor);
  return bytes;
}

char *conifer_text_load (const char *path, GError **error) {
  g_autoptr (GByteArray) bytes = load_bytes (path);
  if (bytes == NULL) {
    conifer_fail_reading (error, path);
    return NULL;
  }
  return conifer_text_decode (bytes->data, bytes->len, path, error);
}

char *conifer_text_next_line (char **text) {
  char *line = strsep (text, "\n");
  return line != NULL ? g_strstrip (line) : NULL;
}

gboolean conifer_text_to_number (const char *text, double *number) {
  /* What word processors and spreadsheets put for a minus sign and a space. */
  static const struct {
    const char *typeset;
    char plain;
  } signs[] = { { "\u2212", '-' }, { "\u2013", '-' }, { "\u00a0", ' ' }, { "\u202f", ' ' }, { ",", '.' } };
  char plain[128], *end;
  size_t length = 0;
  for (; *text != '\0' && length < sizeof plain - 1; length++) {
    size_t sign = 0;
    while (sign < G_N_ELEMENTS (signs) && !g_str_has_prefix (text, signs[sign].typeset))
      sign++;
    plain[length] = sign < G_N_ELEMENTS (signs) ? signs[sign].plain : *text;
    text += sign < G_N_ELEMENTS (signs) ? strlen (signs[sign].typeset) : 1;
  }
  plain[length] = '\0';
  g_strstrip (plain);
  double value = g_ascii_strtod (plain, &end);
  if (*text != '\0' || end == plain || *end != '\0' || !isfinite (value) || strpbrk (plain, "xX") != NULL)
    return FALSE;
  *number = value;
  return TRUE;
}

char *conifer_text_from_number (char buffer[G_ASCII_DTOSTR_BUF_SIZE], double number) {
  static const char *const formats[] = { "%.15g", "%.16g", "%.17g" };
  for (size_t i = 0; i < G_N_ELEMENTS (formats); i++)
    if (g_ascii_strtod (g_ascii_formatd (buffer, G_ASCII_DTOSTR_BUF_SIZE, formats[i], number), NULL)
        == number)
      break;
  return buffer;
}

double conifer_text_unit_mm (const char *unit) {
  static const struct {
    const char *name;
    double mm;
  } units[] = {
    { "mm", 1 },         { "millimeter", 1 },    { "millimetre", 1 },    { "um", 1e-3 },
    { "\u00b5m", 1e-3 }, { "\u03bcm", 1e-3 },    { "\\u00b5m", 1e-3 },   { "micron", 1e-3 },
    { "microns", 1e-3 }, { "micrometer", 1e-3 }, { "micrometre", 1e-3 }, { "nm", 1e-6 },
    { "\ufffdm", 1e-3 }, { "meter", 1000 },      { "metre", 1000 },      { "cm", 10 },
    { "m", 1000 },       { "in", 25.4 },         { "inch", 25.4 },
  };
  for (size_t i = 0; i < G_N_ELEMENTS (units); i++)
    if (g_ascii_strcasecmp (unit, units[i].name) == 0)
      return units[i].mm;
  return 0;
}

double conifer_text_unit_deg (const char *text) {
  static const struct {
    const char *pattern;
    double deg;
  } units[] = {
    { CONIFER_WORD ("deg(rees?)?"), 1 },
    { CONIFER_WORD ("(m|milli)deg(rees?)?"), 1e-3 },
    { CONIFER_WORD ("(?<![\u00b5\u03bc\ufffd])rad(s|ians?)?"), 180 / G_PI },
    { CONIFER_WORD ("(m|milli)rad(s|ians?)?"), 0.18 / G_PI },
    { CONIFER_WORD ("([u\u00b5\u03bc\ufffd]|micro)rad(s|ians?)?"), 180e-6 / G_PI },
    { CONIFER_WORD ("arcmin(utes)?"), 1 / 60.0 },
    { CONIFER_WORD ("arcsec(onds)?"), 1 / 3600.0 },
    { CONIFER_WORD ("gon"), 0.9 },
    { "[(\\[_](turns?|revs?|revolutions)\\b", 360 },
  };
  double unit_deg = 1;
  for (size_t i = 0, n_found = 0; i < G_N_ELEMENTS (units); i++)
    if (conifer_text_matches (units[i].pattern, text))
      unit_deg = n_found++ == 0 ? units[i].deg : NAN;
  return unit_deg;
}

gboolean conifer_text_matches (const char *pattern, const char *text) {
  return g_regex_match_simple (pattern, text, G_REGEX_MULTILINE | G_REGEX_CASELESS, 0);
}
