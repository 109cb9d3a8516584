/* A band of detector rows with the slices that it sees, as a problem of its own. Private to this folder; uses
 * the engine's thread. */
#pragma once

#include "engine/array.h"
#include "solvers/options.h"

/* Rows and slices are numbered as in the whole plan, and may lie beyond its detector and its grid. */
typedef struct {
  ConiferRange rows, slices;
} ConiferLayer;

/* These rows of the detector. To be unreferenced. */
ConiferGeometry *conifer_layer_geometry_new (const ConiferGeometry *whole, ConiferRange rows);

/* With the slices that the rows' rays cross, and two to spare at each end for the projector's footprint. They
 * are empty where the rows do not run across the slices. */
ConiferLayer conifer_layer_of_rows (const ConiferPlan *plan, ConiferRange rows);

ConiferEngine *conifer_layer_engine_new (ConiferEngine *whole, ConiferLayer layer, ConiferArraysNeeded arrays,
                                         GError **error);

/* The layer's rows of an array, on the layer's engine. Beyond the detector its end rows repeat. */
ConiferArray *conifer_layer_extract (ConiferEngine *engine, ConiferLayer layer, ConiferArray *whole,
                                     GError **error);
/* The reverse: adds the rows that the detector has. Takes a spare set of the whole's projections. */
gboolean conifer_layer_add (ConiferArray *whole, ConiferLayer layer, ConiferArray *part, GError **error);

/* Multiplies these slices of a volume, or rows of projections, by `within`, and the rest by 1 less that. */
void conifer_layer_mask (ConiferArray *array, ConiferRange range, float within);
