/* The module that lays a report out as PDF. It alone needs Cairo and Pango, which are slow to load. All text
 * is plain UTF-8, and never markup. Any thread. */
#pragma once

#include <glib.h>

typedef struct {
  float x, y; /* shares of the width from the left, and of the height from the top; NaN lifts the pen */
} ConiferMarkPoint;

typedef struct {
  int width, height;
  guint32 *pixels; /* 0xRRGGBB */
  GArray *marks;   /* of ConiferMarkPoint */
  char *caption, *scale_text;
  double scale_share; /* the scale bar's length over the picture's width */
} ConiferPlate;

typedef enum {
  CONIFER_PASSAGE_TITLE,
  CONIFER_PASSAGE_HEADING,
  CONIFER_PASSAGE_TEXT,
  CONIFER_PASSAGE_COMMAND,
  CONIFER_PASSAGE_LIST,   /* cells: a label and a value, in turn. A plate, if any, stands beside them */
  CONIFER_PASSAGE_TABLE,  /* cells by row, the first being the headings; the first column is narrow */
  CONIFER_PASSAGE_PLATES, /* three to a line */
  CONIFER_PASSAGE_BARS,   /* cells: a label for each edge of the bars. The text names the axis */
} ConiferPassageKind;

typedef struct {
  ConiferPassageKind kind;
  char *text;
  GPtrArray *cells, *plates;
  int n_columns;
  const size_t *bars;
} ConiferPassage;

typedef struct {
  const char *version;
  /* Of ConiferPassage pointers, the title first. Returns NULL and a static reason on failure. */
  GByteArray *(*typeset) (const GPtrArray *passages, const char **why_not);
} ConiferTypesetter;

const ConiferTypesetter *conifer_typesetter_entry (void);
