/* What the checks of a diagnosis share. Private to this folder. */
#pragma once

#include "prepare/checks/diagnosis.h"
#include "prepare/preparation-private.h"

typedef struct {
  const ConiferPreparation *preparation;
  const ConiferGeometry *geometry; /* prepared */
  double *angles_deg;              /* how far the scanner has turned by each view */
  GCancellable *cancellable;
  GPtrArray *findings;
} ConiferExamination;

/* Takes the value, which may be NULL. */
void conifer_add_finding (const ConiferExamination *examination, ConiferFindingKind kind, double amount,
                          const char *key, char *value, const char *format, ...) G_GNUC_PRINTF (6, 7);

/* How far the geometry moves the origin from one view to another, in columns (axis 0) or rows. */
double conifer_origin_moves (const ConiferGeometry *geometry, int axis, int from, int to);

gboolean conifer_check_saturation (const ConiferExamination *examination, GError **error);
/* Truncation, and too few views for the sample's width. */
gboolean conifer_check_coverage (const ConiferExamination *examination, GError **error);
/* Repeated and missing frames. */
gboolean conifer_check_sequence (const ConiferExamination *examination, GError **error);
gboolean conifer_check_movement (const ConiferExamination *examination, GError **error);
