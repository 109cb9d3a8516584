/* MRC2014 (Cheng et al., J. Struct. Biol. 192, 2015), and IMOD's flags. Programs disagree on the sign of the
 * origin, so it is not used. */
#include "io/file-error.h"
#include "io/images/image-file.h"

#include <glib/gi18n-lib.h>

/* The header's words. */
enum {
  SIZE = 0,
  MODE = 3,
  SAMPLING = 7,
  CELL = 10,
  CELL_ANGLES = 13,
  AXES = 16,
  HIGHEST = 20,
  EXTENDED_BYTES = 23,
  IMOD_STAMP = 38,
  IMOD_FLAGS = 39,
  SIGNATURE = 52,
  MACHINE = 53,
  N_WORDS = 256
};
enum { IMOD = 1146047817, IMOD_SIGNED_BYTES = 1, IMOD_HALF_BYTES = 16 };

typedef union {
  gint32 integer;
  float real;
  guint8 bytes[4];
} Word;

static gboolean recognise (const guint8 *start, size_t n_bytes) {
  return memcmp (start + SIGNATURE * sizeof (Word), "MAP ", sizeof (Word)) == 0;
}

/* Old files have no stamp, but a size in the wrong order is past the limit, or the mode or the axis is. */
static gboolean is_swapped (const Word *header) {
  int stamp = header[MACHINE].bytes[0];
  if (stamp == 0x11 || stamp == 0x44)
    return (stamp == 0x11) != (G_BYTE_ORDER == G_BIG_ENDIAN);
  return (guint32) (header[SIZE].integer | header[MODE].integer | header[AXES].integer) >= 1 << 24;
}

static gboolean find_format (const Word *header, ConiferSampleFormat *format) {
  static const char *const types[] = {
    "int8", "int16", "float32", [6] = "uint16", [12] = "float16", [16] = "uint8"
  };
  guint32 mode = (guint32) header[MODE].integer;
  if (mode >= G_N_ELEMENTS (types) || types[mode] == NULL
      || !conifer_sample_format_parse (types[mode], format))
    return FALSE;
  gboolean imod = header[IMOD_STAMP].integer == IMOD;
  /* Bytes were mostly unsigned before the standard of 2014. */
  if (mode == 0
      && (imod ? !(header[IMOD_FLAGS].integer & IMOD_SIGNED_BYTES) : header[HIGHEST].real > G_MAXINT8))
    format->kind = CONIFER_SAMPLE_UNSIGNED;
  format->channels = mode == 16 ? 3 : 1;
  format->channel = mode == 16;
  return !(mode == 0 && imod && (header[IMOD_FLAGS].integer & IMOD_HALF_BYTES));
}

static gboolean read_space (ConiferImageFile *file, const Word *header, GError **error) {
  for (int i = 0; i < 3; i++) {
    int axis = header[AXES].integer == 0 ? i + 1 : header[AXES + i].integer;
    float angle_deg = header[CELL_ANGLES + i].real;
    if (axis < 1 || axis > 3)
      return conifer_fail_input (error, file->path, _ ("does not start as a %s file does"), "MRC");
    if (angle_deg != 0 && !(fabsf (angle_deg - 90) < 0.1f))
      return conifer_fail_input (error, file->path,
                                 _ ("its axes do not lie along x, y and z; resample it first"));
    file->axes[i] = (ConiferVec3){ axis == 1, axis == 2, axis == 3 };
    /* Writers that know no size put one ångström. */
    double angstroms = header[CELL + axis - 1].real / (double) header[SAMPLING + axis - 1].integer;
    file->spacing_mm[i] = file->pixel_mm[i] =
        isfinite (angstroms) && angstroms > 0 && angstroms != 1 ? angstroms * 1e-7 : 0;
  }
  file->rows_may_rise = TRUE;
  return TRUE;
}

static gboolean open_mrc (ConiferImageFile *file, GError **error) {
  Word header[N_WORDS];
  gssize n_bytes = conifer_read_start (file->path, header, sizeof header, error);
  if (n_bytes < (gssize) sizeof header)
    return n_bytes >= 0 && conifer_fail_input (error, file->path, _ ("the file is cut short"));
  gboolean swapped = is_swapped (header);
  for (int i = 0; swapped && i < SIGNATURE; i++)
    header[i].integer = (gint32) GUINT32_SWAP_LE_BE (header[i].integer);
  ConiferPage page = { .plain = TRUE, .offset = sizeof header + (guint32) header[EXTENDED_BYTES].integer };
  if (!read_space (file, header, error))
    return FALSE;
  if (!find_format (header, &page.format))
    return conifer_fail_input (error, file->path, _ ("its kind of pixel (mode %d) is not supported"),
                               header[MODE].integer);
  page.format.swapped = swapped;
  double size[3] = { header[SIZE].integer, header[SIZE + 1].integer, header[SIZE + 2].integer };
  return conifer_image_file_add_pages (file, page, size, error);
}

const ConiferImageFormat conifer_mrc_format = {
  .name = "MRC",
  .endings = { ".mrc", ".mrcs", ".st" },
  .recognise = recognise,
  .open = open_mrc,
};
