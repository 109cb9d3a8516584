/* What is wrong with a scan, and which setting helps. Reads frames: not for the main thread. */
#pragma once

#include "prepare/preparation.h"

typedef enum {
  CONIFER_FINDING_SATURATION,
  CONIFER_FINDING_DEAD_PIXELS,
  CONIFER_FINDING_DRIFT,
  CONIFER_FINDING_MOVEMENT,
  CONIFER_FINDING_MISSING_FRAMES,
  CONIFER_FINDING_REPEATED_FRAMES,
  CONIFER_FINDING_BLANK_FRAMES,
  CONIFER_FINDING_TRUNCATION,
  CONIFER_FINDING_FEW_VIEWS,
  CONIFER_FINDING_WHITE_LEVEL,
  CONIFER_FINDING_WRONG_STEP,
  CONIFER_FINDING_NO_AIR,
} ConiferFindingKind;

typedef struct {
  ConiferFindingKind kind;
  const char *name; /* stable, for JSON: "saturation", "dead-pixels" ... */
  double amount;    /* the figure in the message */
  char *message;    /* translated: what was seen, and what helps */
  const char *key;  /* the setting that helps */
  char *value;      /* a value for it that can be applied as it is, or NULL */
} ConiferFinding;

/* An array of ConiferFinding, empty for a sound scan, that frees its elements. A fault that the preparation's
 * options already correct is left out. Without stored_geometry the checks that need it are left out too.
 * Unless `thorough`, so are dead pixels and the order of the frames, and only some thirty frames are read. */
GPtrArray *conifer_diagnose (const ConiferPreparation *preparation, const ConiferGeometry *stored_geometry,
                             gboolean thorough, GCancellable *cancellable, GError **error);
