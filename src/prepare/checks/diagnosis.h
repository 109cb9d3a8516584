/* The faults of a scan that no correction removes, and which setting helps. Reads frames: not for the main
 * thread. */
#pragma once

#include "prepare/preparation.h"

typedef enum {
  CONIFER_FINDING_SATURATION,
  CONIFER_FINDING_MOVEMENT,
  CONIFER_FINDING_MISSING_FRAMES,
  CONIFER_FINDING_REPEATED_FRAMES,
  CONIFER_FINDING_TRUNCATION,
  CONIFER_FINDING_FEW_VIEWS,
} ConiferFindingKind;

typedef struct {
  ConiferFindingKind kind;
  const char *name; /* stable, for JSON: "saturation", "movement" ... */
  double amount;    /* the figure in the message */
  char *message;    /* translated: what was seen, and what helps */
  const char *key;  /* the setting that helps */
  char *value;      /* a value for it that can be applied as it is, or NULL */
} ConiferFinding;

/* An array of ConiferFinding, empty for a sound scan, that frees its elements. */
GPtrArray *conifer_diagnose (const ConiferPreparation *preparation, const ConiferGeometry *stored_geometry,
                             GCancellable *cancellable, GError **error);
