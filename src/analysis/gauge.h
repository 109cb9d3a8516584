/* A named measurement: where the user put it, and what it reads in a volume. Gauges lie in the sample's
 * space, so one list serves every volume of a scan. Any thread. */
#pragma once

#include "analysis/fit.h"
#include "analysis/profile.h"

typedef enum {
  CONIFER_GAUGE_RULER,    /* from point 0 to point 1 */
  CONIFER_GAUGE_ANGLE,    /* at point 1, between points 0 and 2 */
  CONIFER_GAUGE_CIRCLE,   /* about point 0 and through point 1, in its plane */
  CONIFER_GAUGE_SPHERE,   /* the same */
  CONIFER_GAUGE_CYLINDER, /* the same, with its axis near the plane's normal */
  CONIFER_GAUGE_REGION, /* the ellipse inside the rectangle of its plane that has points 0 and 1 as corners */
  CONIFER_GAUGE_BACKGROUND, /* the same; the noise for the regions' contrast-to-noise ratios */
  CONIFER_N_GAUGE_KINDS,
} ConiferGaugeKind;

typedef struct {
  ConiferGaugeKind kind;
  char *name; /* the user's text; owned by a list that holds the gauge */
  ConiferVec3 points_mm[3];
  ConiferVec3 right, up; /* unit vectors of the plane that it was drawn in */
  double length_mm;      /* of a cylinder; 0 for its diameter */
  gboolean snaps; /* a ruler's ends move to the edges near them; a round is fitted, not taken as drawn */
} ConiferGauge;

/* As in files: "ruler". */
const char *conifer_gauge_kind_key (ConiferGaugeKind kind);
/* Translated: "Ruler". */
const char *conifer_gauge_kind_label (ConiferGaugeKind kind);

static inline int conifer_gauge_kind_points (ConiferGaugeKind kind) {
  return kind == CONIFER_GAUGE_ANGLE ? 3 : 2;
}

typedef enum {
  CONIFER_UNIT_NONE,
  CONIFER_UNIT_LENGTH,
  CONIFER_UNIT_VOLUME,
  CONIFER_UNIT_VALUE,
  CONIFER_UNIT_DEGREES,
  CONIFER_UNIT_SHARE, /* from 0 to 1, and shown in per cent */
} ConiferUnit;

/* "mm", "1/mm" and so on, or "px" for a grid in pixels. Not translated. */
const char *conifer_unit_symbol (ConiferUnit unit, const ConiferGrid *grid);

typedef struct {
  const char *key, *label; /* static: as in files, and translated */
  ConiferUnit unit;
  double value; /* finite */
} ConiferQuantity;

enum { CONIFER_MOST_QUANTITIES = 12 };

typedef struct {
  /* The first is what the gauge is for: a length, an angle, a diameter, a mean. There are none where it finds
   * nothing: a fit without edges, or a region outside the volume. */
  ConiferQuantity quantities[CONIFER_MOST_QUANTITIES];
  int n_quantities;
  ConiferVec3 points_mm[3]; /* the gauge's, after snapping */
  gboolean snapped[2];      /* a ruler's ends */
  ConiferProfile profile;   /* a ruler's, between the points as drawn */
  ConiferFit fit;           /* a round's */
} ConiferReading;

/* In a field that is in memory. `background` may be NULL. A few milliseconds. */
ConiferReading conifer_gauge_read (const ConiferGauge *gauge, const ConiferField *field,
                                   const ConiferReading *background);
void conifer_reading_clear (ConiferReading *reading);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (ConiferReading, conifer_reading_clear)
/* NaN if it has none with that key. */
double conifer_reading_get (const ConiferReading *reading, const char *key);
/* The middle of a ruler or a region, an angle's vertex, a round's centre. The reading may be NULL. */
ConiferVec3 conifer_gauge_centre (const ConiferGauge *gauge, const ConiferReading *reading);

static inline gboolean conifer_gauge_is_round (const ConiferGauge *gauge) {
  return gauge->kind >= CONIFER_GAUGE_CIRCLE && gauge->kind <= CONIFER_GAUGE_CYLINDER;
}
