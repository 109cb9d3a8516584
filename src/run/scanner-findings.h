/* What a run has found of its scanner, beside the shifts in its setup. Not changed once made; any thread. */
#pragma once

#include "solvers/solver.h"
#include "volume/picture.h"

enum { CONIFER_GAIN_MAP_EDGE = 1024 };

typedef struct {
  gboolean robust;              /* the loss is */
  double wild_share, hardening; /* as in ConiferFlaws */
  double gain_rms, level_rms;   /* 0 where they are not solved for */
  /* NULL, or by what share each pixel is too bright: every so many of a detector larger than that edge. */
  ConiferPicture *gains;
  ConiferPicture *levels; /* NULL, or one row: the same for each view in use */
} ConiferScannerFindings;

/* Of a solver that is between steps, or of none. */
ConiferScannerFindings *conifer_scanner_findings_new (const ConiferSolver *solver);
ConiferScannerFindings *conifer_scanner_findings_ref (const ConiferScannerFindings *self);
void conifer_scanner_findings_unref (ConiferScannerFindings *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (ConiferScannerFindings, conifer_scanner_findings_unref)
