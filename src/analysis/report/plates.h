/* The report's pictures. Any thread. */
#pragma once

#include "analysis/analysis.h"
#include "analysis/report/typesetter.h"

typedef struct {
  ConiferField field;          /* in memory */
  double black, white;         /* the grey scale */
  const ConiferCensus *census; /* its pieces are tinted; may be NULL */
  gboolean in_colour;          /* for a map, whose zeros stay black */
} ConiferPlateSource;

typedef struct {
  ConiferVec3 centre_mm, right, up;
  double width_mm, height_mm;
} ConiferPlateView;

/* A grey scale that shows all but the outermost values of these views. */
void conifer_plate_choose_levels (ConiferPlateSource *source, const ConiferPlateView *views, int n_views);

/* Takes the caption over. */
ConiferPlate *conifer_plate_new (const ConiferPlateSource *source, const ConiferPlateView *view,
                                 char *caption);
/* The gauge's plane, with the gauge as it was read. */
ConiferPlate *conifer_plate_of_gauge (const ConiferPlateSource *source, const ConiferGauge *gauge,
                                      const ConiferReading *reading);
/* A copy, with no scale. */
ConiferPlate *conifer_plate_of_pixels (const guint32 *pixels, int width, int height);
void conifer_plate_free (ConiferPlate *plate);
