/* Space, defined once.
 *
 * The axes are right-handed and fixed to the sample, z up along the rotation axis. At angle 0 the source is
 * at (0, -source-axis, 0) and looks along +y; detector columns run along +x and rows along -z. With a
 * positive angle the sample turns anticlockwise seen from above. Pixels and voxels count from 0 at their
 * centres.
 *
 * A volume is stored as it is written: columns along +x, rows along -y, slices along -z. Projections are
 * stored by view, then row, then column.
 *
 * A geometry is not changed once it is shared, and may then be read from any thread. */
#pragma once

#include "base/vec3.h"

#include <glib.h>

typedef enum { CONIFER_BEAM_CONE, CONIFER_BEAM_PARALLEL } ConiferBeam;

typedef struct {
  ConiferVec3 source_mm;   /* parallel beam: the direction of the rays, of any length */
  ConiferVec3 detector_mm; /* the middle of the detector, at ((columns - 1) / 2, (rows - 1) / 2) */
  ConiferVec3 column_step_mm;
  ConiferVec3 row_step_mm;
} ConiferView;

typedef struct {
  ConiferBeam beam;
  int columns, rows, n_views;
  ConiferView views[];
} ConiferGeometry;

/* A scan that turns about the axis, as people describe it. */
typedef struct {
  ConiferBeam beam;
  int columns, rows;
  double source_axis_mm, source_detector_mm; /* unused in parallel beam */
  double pixel_width_mm, pixel_height_mm;
  double centre_column, centre_row; /* where the ray that meets the axis squarely lands */
  double tilt_deg;                  /* positive with the axis's top toward higher columns */
  double helix_pitch_mm;            /* the scanner's rise for each turn that the scan goes on */
  double laminography_deg;          /* by which the beam points down */
} ConiferOrbit;

typedef struct {
  int size[3]; /* columns, rows, slices */
  double voxel_mm;
  ConiferVec3 centre_mm;
  gboolean in_pixels; /* the scan gave no pixel size, so each "mm" here is one of its stored pixels */
} ConiferGrid;

typedef struct {
  int first, count;
} ConiferRange;

static inline int conifer_range_end (ConiferRange range) {
  return range.first + range.count;
}

static inline ConiferRange conifer_range_overlap (ConiferRange a, ConiferRange b) {
  int first = MAX (a.first, b.first), end = MIN (conifer_range_end (a), conifer_range_end (b));
  return (ConiferRange){ first, MAX (end - first, 0) };
}

/* With all vectors zero, for the caller to fill. */
ConiferGeometry *conifer_geometry_new (ConiferBeam beam, int columns, int rows, int n_views);
/* Without angles_deg the views are spread evenly from 0 over conifer_orbit_usual_arc_deg (). */
ConiferGeometry *conifer_geometry_new_orbit (const ConiferOrbit *orbit, const double *angles_deg,
                                             int n_views);
/* A turn; or half of one, where parallel rays see the same from either side. */
double conifer_orbit_usual_arc_deg (const ConiferOrbit *orbit);
/* How far a scan has gone on at each view, from midway between its first and its last. A list that stays
 * within one turn is taken to wrap round wherever it jumps back. For g_free (). */
double *conifer_orbit_progress_deg (const double *angles_deg, int n_views);
ConiferGeometry *conifer_geometry_ref (const ConiferGeometry *geometry);
void conifer_geometry_unref (ConiferGeometry *geometry);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (ConiferGeometry, conifer_geometry_unref)

ConiferVec3 conifer_geometry_pixel_mm (const ConiferGeometry *geometry, int view, double column, double row);

/* The matrix that takes (x, y, z, 1) in mm to (column, row, 1) x depth. The depth is 0 at the source and 1
 * on the detector's plane, so 1 / depth is the magnification; in parallel beam it is 1. */
void conifer_geometry_camera (const ConiferGeometry *geometry, int view, double matrix[3][4]);

ConiferVec3 conifer_grid_voxel_mm (const ConiferGrid *grid, double column, double row, double slice);
/* The inverse: (column, row, slice) as (x, y, z). */
ConiferVec3 conifer_grid_index (const ConiferGrid *grid, ConiferVec3 point_mm);

static inline size_t conifer_grid_voxels (const ConiferGrid *grid) {
  return (size_t) grid->size[0] * (size_t) grid->size[1] * (size_t) grid->size[2];
}
