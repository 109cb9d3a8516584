#include "geometry/shear-plan.h"

#include "base/parallel.h"
#include "base/rounding.h"

/* The warp joins elements whose edges are within two steps of either grid; the rest allows for rounding. */
#define WARP_REACH 2.6f

enum { VIEWS_A_TASK = 256 };

/* One view in voxel indices. */
typedef struct {
  bool cone;
  double camera[3][4];
  double source[3];    /* cone beam only */
  double direction[3]; /* of the detector's ray nearest the volume's middle */
  double point[3];     /* on that ray */
} IndexView;

static void to_array (ConiferVec3 vector, double array[3]) {
  array[0] = vector.x;
  array[1] = vector.y;
  array[2] = vector.z;
}

static double camera_row (const double row[4], const double point[3]) {
  return row[0] * point[0] + row[1] * point[1] + row[2] * point[2] + row[3];
}

static IndexView index_view (const ConiferGeometry *geometry, const ConiferGrid *grid, int view) {
  IndexView result = { .cone = geometry->beam == CONIFER_BEAM_CONE };
  double camera_mm[3][4], corner_mm[3], middle_mm[3];
  conifer_geometry_camera (geometry, view, camera_mm);
  to_array (conifer_grid_voxel_mm (grid, 0, 0, 0), corner_mm);
  to_array (grid->centre_mm, middle_mm);
  for (int row = 0; row < 3; row++) {
    for (int axis = 0; axis < 3; axis++)
      result.camera[row][axis] = camera_mm[row][axis] * (axis == 0 ? grid->voxel_mm : -grid->voxel_mm);
    result.camera[row][3] = camera_row (camera_mm[row], corner_mm);
  }

  double depth = camera_row (camera_mm[2], middle_mm);
  double column = fmin (fmax (camera_row (camera_mm[0], middle_mm) / depth, 0), geometry->columns - 1);
  double row = fmin (fmax (camera_row (camera_mm[1], middle_mm) / depth, 0), geometry->rows - 1);
  ConiferVec3 pixel_mm = conifer_geometry_pixel_mm (geometry, view, column, row);
  ConiferVec3 source_mm = geometry->views[view].source_mm;
  ConiferVec3 pixel = conifer_grid_index (grid, pixel_mm);
  ConiferVec3 source =
      conifer_grid_index (grid, result.cone ? source_mm : conifer_vec3_sub (pixel_mm, source_mm));
  to_array (source, result.source);
  to_array (pixel, result.point);
  to_array (conifer_vec3_sub (pixel, source), result.direction);
  return result;
}

static bool volume_is_in_front (const IndexView *view, const ConiferGrid *grid) {
  double nearest = view->camera[2][3];
  for (int axis = 0; axis < 3; axis++)
    nearest += view->camera[2][axis] * (view->camera[2][axis] > 0 ? -0.5 : grid->size[axis] - 0.5);
  return nearest > 0;
}

/* How fast the column (pixel_axis 0) or the row (1) changes along a volume axis at a point. */
static double pixels_per_voxel (const IndexView *view, const double point[3], int pixel_axis, int axis) {
  double depth = camera_row (view->camera[2], point);
  double pixel = camera_row (view->camera[pixel_axis], point) / depth;
  return (view->camera[pixel_axis][axis] - pixel * view->camera[2][axis]) / depth;
}

static void choose_axes (const IndexView *view, int axes[3]) {
  int slab = 1; /* wins ties, as its slabs are contiguous rows */
  for (int axis = 0; axis < 3; axis += 2)
    if (fabs (view->direction[axis]) > fabs (view->direction[slab]) * (1 + 1e-9))
      slab = axis;
  int u = slab == 0 ? 1 : 0, w = 3 - slab - u;
  const double *at = view->point;
  bool turned = fabs (pixels_per_voxel (view, at, 0, w) * pixels_per_voxel (view, at, 1, u))
                > fabs (pixels_per_voxel (view, at, 0, u) * pixels_per_voxel (view, at, 1, w));
  axes[0] = turned ? w : u;
  axes[1] = turned ? u : w;
  axes[2] = slab;
}

static ConiferMoebius moebius (double p, double q, double r, double s, double factor) {
  return (ConiferMoebius){ (float) (p * factor), (float) (q * factor), (float) (r * factor),
                           (float) (s * factor) };
}

static void plan_warp (const IndexView *view, ConiferSheet *sheet) {
  const int *axes = sheet->axes;
  double middle[3], h[3][3];
  double travel = (sheet->plane_slab - view->point[axes[2]]) / view->direction[axes[2]];
  for (int axis = 0; axis < 3; axis++)
    middle[axis] = view->point[axis] + travel * view->direction[axis];
  for (int row = 0; row < 3; row++) {
    h[row][0] = view->camera[row][axes[0]];
    h[row][1] = view->camera[row][axes[1]];
    h[row][2] = view->camera[row][axes[2]] * sheet->plane_slab + view->camera[row][3];
  }
  for (int k = 0; k < 3; k++)
    sheet->depth[k] = (float) h[2][k];

  double depth = camera_row (view->camera[2], middle);
  sheet->across.to_detector = moebius (h[0][0], h[0][2], h[2][0], h[2][2], 1 / depth);
  sheet->across.per_line = moebius (0, h[0][1], 0, h[2][1], 1 / depth);

  /* Along a detector column: eliminate u between the column's equation and the row's. */
  double p = h[1][1] * h[0][0] - h[1][0] * h[0][1], q = h[1][2] * h[0][0] - h[1][0] * h[0][2];
  double r = h[2][1] * h[0][0] - h[2][0] * h[0][1], s = h[2][2] * h[0][0] - h[2][0] * h[0][2];
  double p_step = h[1][0] * h[2][1] - h[1][1] * h[2][0], q_step = h[1][0] * h[2][2] - h[1][2] * h[2][0];
  double factor = 1 / (r * middle[axes[1]] + s);
  sheet->down.to_detector = moebius (p, q, r, s, factor);
  sheet->down.per_line = moebius (p_step, q_step, 0, 0, factor);
}

/* Puts the plane where the nearest slab is magnified as much as the farthest is reduced. */
static void place_plane (const IndexView *view, ConiferSheet *sheet) {
  int slab_axis = sheet->axes[2];
  double source = view->source[slab_axis];
  if (view->cone) {
    double near = sheet->first_slab - source, far = sheet->end_slab - 1 - source;
    double distance = copysign (sqrt (near * far), near);
    sheet->plane_slab = source + distance;
    sheet->spread = 1 / distance;
  } else {
    sheet->plane_slab = (sheet->first_slab + sheet->end_slab - 1) / 2.0;
  }
  for (int k = 0; k < 2; k++)
    sheet->slope[k] = view->cone ? -view->source[sheet->axes[k]] * sheet->spread
                                 : view->direction[sheet->axes[k]] / view->direction[slab_axis];
}

/* Were the thicknesses of the row and the slice modelled, values would depend on their ratio. */
static void flatten (ConiferSheet *sheet) {
  float row_at = conifer_moebius_apply (conifer_moebius_invert (sheet->down.to_detector), 0);
  sheet->is_flat = sheet->axes[1] == 2 && fabsf (row_at) <= 1;
  if (sheet->is_flat) {
    sheet->slope[1] = 0;
    sheet->down = (ConiferWarpPass){ .to_detector = { .p = 1, .s = 1 } };
  }
}

typedef struct {
  const ConiferGeometry *geometry;
  const ConiferGrid *grid;
  ConiferScanSheets scan;
} Planning;

/* Returns how many sheets it has. */
static int plan_view (const Planning *planning, int view_index) {
  const ConiferGeometry *geometry = planning->geometry;
  const ConiferGrid *grid = planning->grid;
  IndexView view = index_view (geometry, grid, view_index);
  if (!volume_is_in_front (&view, grid))
    return 0;
  ConiferSheet sheet = { 0 };
  choose_axes (&view, sheet.axes);

  /* Each sheet takes an equal ratio of distances from the source. */
  int slabs = grid->size[sheet.axes[2]];
  double source = view.source[sheet.axes[2]];
  double ratio = view.cone ? (slabs - 0.5 - source) / (-0.5 - source) : 1;
  double layers = fmax (1, ceil (fabs (log (ratio)) / (2 * log (CONIFER_SHEET_MAX_SCALE))));
  if (!(ratio > 0 && layers <= CONIFER_MAX_SHEETS_PER_VIEW))
    return 0;

  int count = 0;
  for (int layer = 1; layer <= (int) layers; layer++) {
    sheet.first_slab = sheet.end_slab;
    sheet.end_slab =
        layer == (int) layers ? slabs : (int) ceil (source - (0.5 + source) * pow (ratio, layer / layers));
    if (sheet.end_slab == sheet.first_slab)
      continue;
    sheet.layer = count;
    place_plane (&view, &sheet);
    plan_warp (&view, &sheet);
    if (geometry->rows == 1 && grid->size[2] == 1)
      flatten (&sheet);
    ConiferSheet *planned = conifer_scan_sheet (&planning->scan, view_index, count++);
    *planned = sheet;
    conifer_sheet_crop (planned, grid, (ConiferRange){ 0, grid->size[2] }, geometry->columns,
                        (ConiferRange){ 0, geometry->rows });
  }
  return count;
}

static void plan_some_views (size_t task, void *data) {
  const Planning *planning = data;
  int first = (int) task * VIEWS_A_TASK;
  for (int view = first; view < MIN (first + VIEWS_A_TASK, planning->scan.n_views); view++)
    planning->scan.layers[view] = (guint8) plan_view (planning, view);
}

ConiferScanSheets conifer_plan_sheets (const ConiferGeometry *geometry, const ConiferGrid *grid) {
  size_t n_views = (size_t) geometry->n_views;
  ConiferScanSheets scan = { geometry->n_views, g_new0 (guint8, n_views),
                             g_new (ConiferSheet, n_views * CONIFER_MAX_SHEETS_PER_VIEW) };
  conifer_parallel_for (CONIFER_DIVIDE_UP (n_views, VIEWS_A_TASK), plan_some_views,
                        &(Planning){ geometry, grid, scan });
  return scan;
}

void conifer_scan_sheets_clear (ConiferScanSheets *scan) {
  g_clear_pointer (&scan->layers, g_free);
  g_clear_pointer (&scan->sheets, g_free);
}

/* Whole numbers from low to high, both included. */
typedef struct {
  float low, high;
} Span;

static Span span_meet (Span a, Span b) {
  return (Span){ MAX (a.low, b.low), MIN (a.high, b.high) };
}

/* All that a pass joins to a span, on any of these lines. The map is monotonic in both. */
static Span span_through (const ConiferWarpPass *pass, Span lines, Span from, bool to_detector) {
  Span to = { CONIFER_HORIZON, -CONIFER_HORIZON };
  for (int line = 0; line < 2; line++) {
    ConiferMoebius map = conifer_warp_pass_line (pass, (int) (line ? lines.high : lines.low));
    map = to_detector ? map : conifer_moebius_invert (map);
    float first = conifer_moebius_apply (map, from.low - WARP_REACH),
          last = conifer_moebius_apply (map, from.high + WARP_REACH);
    to = (Span){ MIN (to.low, MIN (first, last)), MAX (to.high, MAX (first, last)) };
  }
  return (Span){ ceilf (to.low - WARP_REACH), floorf (to.high + WARP_REACH) };
}

static Span shadow (const ConiferSheet *sheet, int axis, ConiferRange voxels) {
  if (sheet->is_flat && axis == 1)
    return (Span){ 0, 0 };
  Span cells = { CONIFER_HORIZON, -CONIFER_HORIZON };
  for (int end = 0; end < 2; end++) {
    ConiferShear shear = conifer_slab_to_sheet (sheet, end ? sheet->end_slab - 1 : sheet->first_slab);
    double low = shear.scale * (voxels.first - 0.5) + shear.at[axis], high = low + shear.scale * voxels.count;
    Span own = { (float) floor (low + 0.5 + 1e-9), (float) ceil (high - 0.5 - 1e-9) };
    cells = (Span){ MIN (cells.low, own.low), MAX (cells.high, own.high) };
  }
  return cells;
}

void conifer_sheet_crop (ConiferSheet *sheet, const ConiferGrid *grid, ConiferRange slices, int columns,
                         ConiferRange rows) {
  ConiferRange box[3] = { { 0, grid->size[0] }, { 0, grid->size[1] }, slices };
  ConiferRange slabs = box[sheet->axes[2]];
  sheet->first_slab = MAX (sheet->first_slab, slabs.first);
  sheet->end_slab = MIN (sheet->end_slab, slabs.first + slabs.count);
  sheet->size[0] = sheet->size[1] = sheet->columns = 0;
  if (sheet->end_slab <= sheet->first_slab)
    return;

  Span u = shadow (sheet, 0, box[sheet->axes[0]]), w = shadow (sheet, 1, box[sheet->axes[1]]);
  Span lit = span_meet (span_through (&sheet->across, w, u, true), (Span){ 0, (float) (columns - 1) });
  if (lit.high < lit.low)
    return;
  Span band = { (float) (rows.first - CONIFER_FDK_REPEATED_ROWS),
                (float) (rows.first + rows.count - 1 + CONIFER_FDK_REPEATED_ROWS) };
  w = span_meet (w, span_through (&sheet->down, lit, band, false));
  if (w.high < w.low)
    return;
  u = span_meet (u, span_through (&sheet->across, w, lit, false));
  if (u.high < u.low)
    return;
  sheet->origin[0] = (int) u.low;
  sheet->origin[1] = (int) w.low;
  sheet->size[0] = (int) (u.high - u.low) + 1;
  sheet->size[1] = (int) (w.high - w.low) + 1;
  sheet->first_column = (int) lit.low;
  sheet->columns = (int) (lit.high - lit.low) + 1;
}

/* Slices cast their tallest shadow at one end of the volume. */
void conifer_sheet_bound_crops (ConiferSheet *sheet, const ConiferGrid *grid, int slices) {
  for (int axis = 0; axis < 2 && slices < grid->size[2]; axis++)
    if (sheet->axes[axis] == 2) {
      Span top = shadow (sheet, axis, (ConiferRange){ 0, slices });
      Span bottom = shadow (sheet, axis, (ConiferRange){ grid->size[2] - slices, slices });
      sheet->size[axis] =
          MIN (sheet->size[axis], (int) fmaxf (top.high - top.low, bottom.high - bottom.low) + 2);
    }
}

double conifer_sheet_steepest_slope (const ConiferSheet *sheet) {
  double steepest = 0;
  for (int corner = 0; corner < 4 && sheet->columns > 0; corner++) {
    int axis = corner / 2, cell = sheet->origin[axis] + corner % 2 * (sheet->size[axis] - 1);
    steepest = fmax (steepest, fabs (sheet->slope[axis] + sheet->spread * cell));
  }
  return steepest;
}
