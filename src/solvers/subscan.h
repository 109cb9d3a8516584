/* A band of detector rows with the slices that it sees, as a problem of its own. Uses the
 * engine's thread. */
#pragma once

#include "engine/array.h"
#include "solvers/options.h"

/* Rows and slices are numbered as in the whole plan, and may lie beyond its detector and its grid. */
typedef struct {
  ConiferRange rows, slices;
} ConiferSubscan;

/* These rows of the detector. To be unreferenced. */
ConiferGeometry *conifer_subscan_geometry_new (const ConiferGeometry *whole, ConiferRange rows);

/* With the slices that the rows' rays cross, and two to spare at each end for the projector's footprint. They
 * are empty where the rows do not run across the slices. */
ConiferSubscan conifer_subscan_of_rows (const ConiferPlan *plan, ConiferRange rows);

ConiferEngine *conifer_subscan_engine_new (ConiferEngine *whole, ConiferSubscan subscan,
                                           ConiferArraysNeeded arrays, GError **error);

/* The subscan's rows of an array, on the subscan's engine. Beyond the detector its end rows repeat. */
ConiferArray *conifer_subscan_extract (ConiferEngine *engine, ConiferSubscan subscan, ConiferArray *whole,
                                       GError **error);
/* Makes the repeated rows what a sample that goes on unchanged would give: steeper rays are longer. */
gboolean conifer_subscan_lengthen_rays (ConiferArray *part, ConiferSubscan subscan, int detector_rows,
                                        GError **error);
/* The reverse of extracting: adds the rows that the detector has. Takes a spare set of the whole's
 * projections. */
gboolean conifer_subscan_add (ConiferArray *whole, ConiferSubscan subscan, ConiferArray *part,
                              GError **error);

/* Copies these slices from the subscan's volume to the whole's. */
gboolean conifer_subscan_give_slices (ConiferArray *whole, ConiferSubscan subscan, ConiferArray *part,
                                      ConiferRange slices, GError **error);

/* Multiplies these slices of a volume, or rows of projections, by `within`, and the rest by 1 less that. */
void conifer_subscan_mask (ConiferArray *array, ConiferRange range, float within);
