/* Chooses each view's sheets. Pure functions of the whole scan and the whole grid, so that every device and
 * every block uses the same ones. */
#pragma once

#include "geometry/geometry.h"
#include "geometry/sheet.h"

#define CONIFER_MAX_SHEETS_PER_VIEW 4

/* The sheets of all views, cropped to the whole grid and the whole detector. */
typedef struct {
  int n_views;
  guint8 *layers;       /* how many each view has; 0 where the source is too near the volume */
  ConiferSheet *sheets; /* by layer, so that the room for those that no view has is never touched */
} ConiferScanSheets;

ConiferScanSheets conifer_plan_sheets (const ConiferGeometry *geometry, const ConiferGrid *grid);
void conifer_scan_sheets_clear (ConiferScanSheets *scan);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (ConiferScanSheets, conifer_scan_sheets_clear)

static inline ConiferSheet *conifer_scan_sheet (const ConiferScanSheets *scan, int view, int layer) {
  return &scan->sheets[(size_t) layer * (size_t) scan->n_views + (size_t) view];
}

/* Narrows a sheet to what joins these slices to these detector rows. */
void conifer_sheet_crop (ConiferSheet *sheet, const ConiferGrid *grid, ConiferRange slices, int columns,
                         ConiferRange rows);

/* Narrows one of a scan's sheets to sizes that bound those of every crop to this many slices. */
void conifer_sheet_bound_crops (ConiferSheet *sheet, const ConiferGrid *grid, int slices);

/* The most voxels that a ray of a cropped sheet moves sideways from one slab to the next. */
double conifer_sheet_steepest_slope (const ConiferSheet *sheet);
