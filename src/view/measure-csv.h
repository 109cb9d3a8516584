/* The viewer's measurements as one table with a row for each figure, the same in every locale. Any thread. */
#pragma once

#include "analysis/worksheet.h"

/* What a worksheet's gauges read in one picture. */
typedef struct {
  GArray *readings; /* of ConiferReading; NULL where there is no picture */
  gboolean coarse;  /* they came from a reduced preview */
} ConiferMeasurements;

/* To be freed. */
char *conifer_measurements_to_csv (const ConiferWorksheet *sheet, const ConiferGrid *grid,
                                   const ConiferMeasurements *current, const ConiferMeasurements *pinned);
