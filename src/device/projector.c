#include "device/projector.h"

#include "device/shear-schedule.h"
#include "geometry/memo.h"

const char *conifer_projector_shear_obstacle (const ConiferGeometry *geometry, const ConiferGrid *grid) {
  g_auto (ConiferScanSheets) scan = conifer_plan_sheets (geometry, grid);
  return conifer_shear_obstacle (&scan);
}

/* Widens [low, high] to the rows on which a box of voxel indices lands. FALSE if it reaches behind the
 * source. */
static gboolean hold_shadow (const ConiferProjectorInfo *info, int view, const double box[3][2], double *low,
                             double *high) {
  double camera[3][4];
  conifer_geometry_camera (info->geometry, view, camera);
  for (int corner = 0; corner < 8; corner++) {
    ConiferVec3 at =
        conifer_grid_voxel_mm (&info->grid, box[0][corner & 1], box[1][corner >> 1 & 1], box[2][corner >> 2]);
    double depth = camera[2][0] * at.x + camera[2][1] * at.y + camera[2][2] * at.z + camera[2][3];
    if (depth <= 0)
      return FALSE;
    double row = (camera[1][0] * at.x + camera[1][1] * at.y + camera[1][2] * at.z + camera[1][3]) / depth;
    *low = MIN (*low, row);
    *high = MAX (*high, row);
  }
  return TRUE;
}

static ConiferRange find_rows (const ConiferProjectorInfo *info, ConiferRange slices) {
  /* The shear spreads a voxel over the cells that it touches, and the warp over three more cells or pixels. A
   * leaning sheet row adds to the pixels. */
  gboolean shear = info->kind == CONIFER_PROJECTOR_SHEAR;
  double voxels = shear                                   ? 0.5 + 3 * CONIFER_SHEET_MAX_SCALE
                  : info->kind == CONIFER_PROJECTOR_CUBIC ? 2.5
                                                          : 1.5,
         pixels = shear ? 6 : 2;
  const double box[3][2] = { { -voxels, info->grid.size[0] - 1 + voxels },
                             { -voxels, info->grid.size[1] - 1 + voxels },
                             { slices.first - voxels, slices.first + slices.count - 1 + voxels } };
  int rows = info->geometry->rows;
  double low = INFINITY, high = -INFINITY;
  for (int view = 0; view < info->geometry->n_views; view++)
    if (!hold_shadow (info, view, box, &low, &high))
      return (ConiferRange){ 0, rows };
  /* FDK carries an end row to slices that lie just beyond it. */
  if (high > -1 - CONIFER_FDK_REPEATED_ROWS && low < rows + CONIFER_FDK_REPEATED_ROWS) {
    high = MAX (high, -pixels);
    low = MIN (low, rows - 1 + pixels);
  }
  int first = (int) CLAMP (ceil (low - pixels), 0, rows),
      end = (int) CLAMP (floor (high + pixels) + 1, first, rows);
  return (ConiferRange){ first, end - first };
}

ConiferRange conifer_projector_rows_of_slices (const ConiferProjectorInfo *info, ConiferRange slices) {
  static ConiferMemo memo = { PTHREAD_MUTEX_INITIALIZER };
  const ConiferGrid *grid = &info->grid;
  const double arguments[] = { slices.first,      slices.count,     info->kind,     grid->size[0],
                               grid->size[1],     grid->size[2],    grid->voxel_mm, grid->centre_mm.x,
                               grid->centre_mm.y, grid->centre_mm.z };
  ConiferRange rows;
  ConiferQuestion question = { info->geometry, &rows, sizeof rows, arguments, G_N_ELEMENTS (arguments) };
  if (!conifer_memo_recall (&memo, &question)) {
    rows = find_rows (info, slices);
    conifer_memo_keep (&memo, &question);
  }
  return rows;
}

ConiferScratch conifer_projector_scratch (const ConiferProjectorInfo *info, int slices) {
  if (info->kind == CONIFER_PROJECTOR_SHEAR)
    return conifer_shear_scratch (info, slices);

  size_t table_bytes = (size_t) info->geometry->n_views * 256;
  if (info->kind != CONIFER_PROJECTOR_RAY)
    return (ConiferScratch){ table_bytes + 1024, table_bytes + 1024 };

  /* The ray pair copies its input into a texture, a few slices or views at a time. */
  size_t slice_bytes =
      (size_t) (info->grid.size[0] + 64) * (size_t) (info->grid.size[1] + 64) * sizeof (float);
  size_t view_bytes =
      (size_t) (info->geometry->columns + 64) * (size_t) (info->geometry->rows + 64) * sizeof (float);
  return (ConiferScratch){
    .least_bytes = table_bytes + MAX (4 * slice_bytes, view_bytes),
    .ample_bytes =
        table_bytes
        + MAX ((size_t) (slices + 4) * slice_bytes, (size_t) MIN (info->geometry->n_views, 128) * view_bytes),
  };
}
