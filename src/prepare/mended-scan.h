/* A scan's frames as they should have been stored: the right way round in grey, with the true flats and
 * darks, and with dead columns, rows and patches bridged. Any thread. */
#pragma once

#include "prepare/raw-scan.h"

typedef enum {
  CONIFER_REFERENCES_NAMED,
  CONIFER_REFERENCES_SWAPPED,
  CONIFER_REFERENCES_NONE
} ConiferReferences;

/* All zeros changes nothing. */
typedef struct {
  gboolean inverted; /* each value is the origin less the count, instead of their sum */
  double origin;
  ConiferReferences references;
  /* Each is NULL, or has a byte that is not 0 for each one that is meant. */
  const guint8 *skipped_flats; /* counted after any swap */
  const guint8 *dead_lines[2]; /* columns, rows */
  const guint8 *dead_pixels;   /* of a whole frame; bridged along their rows, within `kept_columns` */
  ConiferRange kept_columns;
} ConiferMending;

/* Copies the mending. The stored scan's source must outlive the result, which is to be cleared, or lie in its
 * owner. */
ConiferRawScan conifer_mended_scan_new (const ConiferRawScan *stored, const ConiferMending *mending);
