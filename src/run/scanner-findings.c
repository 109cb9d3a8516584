#include "run/scanner-findings.h"

#include "base/rounding.h"

#include <math.h>

static ConiferPicture *picture_of (const float *added, int columns, int rows, int stride, double *rms) {
  ConiferPicture *picture = added ? conifer_picture_new (CONIFER_DIVIDE_UP (columns, stride),
                                                         CONIFER_DIVIDE_UP (rows, stride), NULL)
                                  : NULL;
  if (!picture)
    return NULL;
  double squares = 0;
  float *pixel = picture->pixels;
  for (size_t row = 0; row < (size_t) rows; row += (size_t) stride)
    for (size_t column = 0; column < (size_t) columns; column += (size_t) stride, pixel++) {
      *pixel = -added[row * (size_t) columns + column];
      squares += *pixel * *pixel;
    }
  *rms = sqrt (squares / (double) (pixel - picture->pixels));
  return picture;
}

ConiferScannerFindings *conifer_scanner_findings_new (const ConiferSolver *solver) {
  ConiferScannerFindings *self = g_atomic_rc_box_new0 (ConiferScannerFindings);
  if (!solver)
    return self;
  ConiferFlaws flaws = conifer_solver_flaws (solver);
  const ConiferGeometry *geometry =
      conifer_engine_get_plan (conifer_array_get_engine (conifer_solver_image (solver)))->geometry;
  *self = (ConiferScannerFindings){ flaws.robust, flaws.wild_share, flaws.hardening };
  self->gains = picture_of (
      flaws.gains, geometry->columns, geometry->rows,
      CONIFER_DIVIDE_UP (MAX (geometry->columns, geometry->rows), CONIFER_GAIN_MAP_EDGE), &self->gain_rms);
  self->levels = picture_of (flaws.levels, geometry->n_views, 1, 1, &self->level_rms);
  return self;
}

ConiferScannerFindings *conifer_scanner_findings_ref (const ConiferScannerFindings *self) {
  return g_atomic_rc_box_acquire ((ConiferScannerFindings *) self);
}

static void clear_findings (void *data) {
  ConiferScannerFindings *self = data;
  g_clear_pointer (&self->gains, conifer_picture_unref);
  g_clear_pointer (&self->levels, conifer_picture_unref);
}

void conifer_scanner_findings_unref (ConiferScannerFindings *self) {
  if (self)
    g_atomic_rc_box_release_full (self, clear_findings);
}
