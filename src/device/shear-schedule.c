#include "device/shear-schedule.h"

#include "base/error.h"
#include "base/rounding.h"

#include <glib/gi18n-lib.h>

/* Kernels take slabs and sheets eight at a time. */
#define GROUP 8
/* A batch of this many sheets, or bytes, makes the sweep over the volume that it costs negligible. */
#define AMPLE_SHEETS 128
#define AMPLE_SHEET_BYTES ((size_t) 1 << 29)
#define MAX_SHEETS 1024
#define ALIGNMENT ((size_t) 256)
#define SLACK_BYTES ((size_t) 1 << 16)
/* A ray that moves further than this between slabs steps over too many voxels. */
#define STEEPEST_SLOPE 10

const char *conifer_shear_obstacle (const ConiferScanSheets *scan) {
  for (int view = 0; view < scan->n_views; view++) {
    if (scan->layers[view] == 0)
      return _ ("The source is too near the volume for the shear projector");
    for (int layer = 0; layer < scan->layers[view]; layer++)
      if (conifer_sheet_steepest_slope (conifer_scan_sheet (scan, view, layer)) > STEEPEST_SLOPE)
        return _ ("The cone is too wide for the shear projector");
  }
  return NULL;
}

static size_t aligned (size_t bytes) {
  return CONIFER_ROUND_UP (bytes, ALIGNMENT);
}

typedef struct {
  size_t image, halfway, tables, slab;
} Footprint;

static Footprint footprint_of (const ConiferShearBatch *batch, size_t packed_element_bytes) {
  size_t sheet_rows = (size_t) batch->size[1];
  const int *slabs = batch->slabs.size;
  return (Footprint){
    .image = (size_t) (batch->size[0] + CONIFER_SHEAR_ROW_PADDING) * sheet_rows * sizeof (float),
    .halfway = (size_t) batch->columns * sheet_rows * sizeof (float),
    .tables =
        CONIFER_SHEAR_SHEET_TABLE_BYTES
        + (size_t) (MIN (slabs[2], CONIFER_SHEAR_MAX_RUN_SLABS) + GROUP) * CONIFER_SHEAR_PAIR_TABLE_BYTES,
    .slab = (size_t) (slabs[0] + CONIFER_SHEAR_ROW_PADDING) * (size_t) slabs[1] * packed_element_bytes,
  };
}

static size_t bytes_per_sheet (Footprint footprint) {
  return footprint.image + footprint.halfway + footprint.tables;
}

static size_t total_bytes (Footprint footprint, int sheets, int slabs) {
  return SLACK_BYTES + GROUP * footprint.tables + (size_t) sheets * bytes_per_sheet (footprint)
         + (size_t) slabs * footprint.slab;
}

static int ample_sheets (Footprint footprint, int count) {
  size_t sheets = CLAMP (AMPLE_SHEET_BYTES / bytes_per_sheet (footprint), AMPLE_SHEETS, MAX_SHEETS);
  return MIN ((int) sheets, count);
}

static void hold_sheet (ConiferShearBatch *batch, const ConiferSheet *sheet) {
  batch->size[0] = MAX (batch->size[0], sheet->size[0]);
  batch->size[1] = MAX (batch->size[1], sheet->size[1]);
  batch->columns = MAX (batch->columns, sheet->columns);
}

ConiferScratch conifer_shear_scratch (const ConiferProjectorInfo *info, int slices) {
  g_auto (ConiferScanSheets) scan = conifer_plan_sheets (info->geometry, &info->grid);
  const int *size = info->grid.size;
  slices = MIN (slices, size[2]);
  ConiferShearBatch batches[3][3] = { 0 }; /* by the axes u and w */
  int counts[3][3] = { 0 };
  for (int view = 0; view < scan.n_views; view++)
    for (int layer = 0; layer < scan.layers[view]; layer++) {
      ConiferSheet *sheet = conifer_scan_sheet (&scan, view, layer);
      const int *axes = sheet->axes;
      ConiferShearBatch *batch = &batches[axes[0]][axes[1]];
      counts[axes[0]][axes[1]] += layer == 0;
      for (int k = 0; k < 3; k++)
        batch->slabs.size[k] = axes[k] == 2 ? slices : size[axes[k]];
      conifer_sheet_bound_crops (sheet, &info->grid, slices);
      hold_sheet (batch, sheet);
    }

  ConiferScratch scratch = { 0 };
  for (int k = 0; k < 9; k++) {
    const ConiferShearBatch *batch = &batches[k / 3][k % 3];
    Footprint floats = footprint_of (batch, sizeof (float));
    Footprint usual = footprint_of (batch, info->precision == CONIFER_PRECISION_FLOAT ? 4 : 2);
    scratch.least_bytes = MAX (scratch.least_bytes, total_bytes (floats, 1, 1));
    size_t ample = total_bytes (usual, ample_sheets (usual, counts[k / 3][k % 3]), batch->slabs.size[2]);
    scratch.ample_bytes = MAX (scratch.ample_bytes, MAX (ample, scratch.least_bytes));
  }
  return scratch;
}

/* Shares the scratch memory between sheets and packed slabs, and returns how many of each it holds. */
static gboolean lay_out (ConiferShearProjector *self, ConiferShearBatch *batch, int *sheets, int *slabs,
                         GError **error) {
  Footprint footprint = footprint_of (batch, self->packed_element_bytes);
  bool forward = batch->call->direction == CONIFER_PROJECT;
  /* A back projection packs no slabs, and their room saves it sweeps over the volume. */
  *sheets = !forward && self->is_granted ? MIN (*sheets, MAX_SHEETS) : ample_sheets (footprint, *sheets);
  *slabs = forward ? batch->slabs.size[2] : 0;
  size_t least = total_bytes (footprint, 1, MIN (*slabs, 1));
  if (least > self->scratch_bytes) {
    g_set_error (error, CONIFER_ERROR, CONIFER_ERROR_MEMORY,
                 _ ("The projector needs %.1f MB to work in, and has %.1f MB"), (double) least / 1e6,
                 (double) self->scratch_bytes / 1e6);
    return FALSE;
  }
  if (total_bytes (footprint, *sheets, *slabs) > self->scratch_bytes) {
    /* Slabs that do not all fit are packed again for each batch, so then long batches matter most. */
    size_t spare = self->scratch_bytes - least;
    if (*slabs > 0 && total_bytes (footprint, (*sheets + 3) / 4, *slabs) > self->scratch_bytes) {
      size_t for_sheets = MIN ((size_t) (*sheets - 1) * bytes_per_sheet (footprint), spare / 4 * 3);
      *slabs = (int) MIN ((size_t) *slabs, 1 + (spare - for_sheets) / footprint.slab);
    }
    *sheets = (int) MIN ((size_t) *sheets, (self->scratch_bytes - total_bytes (footprint, 0, *slabs))
                                               / bytes_per_sheet (footprint));
    *sheets -= *sheets > GROUP ? *sheets % GROUP : 0;
  }

  /* A grant is taken whole, since growing later would stall a GPU. */
  size_t bytes = self->is_granted ? self->scratch_bytes : total_bytes (footprint, *sheets, *slabs);
  char *memory = self->steps->reserve (self, bytes - CONIFER_SHEAR_SPARE_BYTES, error);
  if (memory == NULL)
    return FALSE;
  batch->packed = memory;
  memory += aligned ((size_t) *slabs * footprint.slab + SLACK_BYTES / 4);
  batch->images = memory;
  memory += aligned ((size_t) *sheets * footprint.image);
  batch->halfway = (void *) memory;
  memory += aligned ((size_t) *sheets * footprint.halfway);
  batch->tables = memory;
  return TRUE;
}

static gboolean may_go_on (ConiferShearProjector *self, const ConiferShearBatch *batch, GError **error) {
  return (self->steps->catch_up == NULL || self->steps->catch_up (self, error))
         && !g_cancellable_set_error_if_cancelled (batch->call->cancellable, error);
}

/* The length of equal runs, of whole groups where they can be, that cover count. */
static int even_run (int count, int longest) {
  longest = longest > GROUP ? longest - longest % GROUP : MAX (longest, 1);
  int runs = MAX (CONIFER_DIVIDE_UP (count, longest), 1), length = CONIFER_DIVIDE_UP (count, runs);
  return MIN (longest, CONIFER_ROUND_UP (length, GROUP));
}

static int longest_run (const ConiferShearProjector *self, const ConiferShearBatch *batch) {
  double per_slab = (double) batch->n_sheets * batch->slabs.size[0] * batch->slabs.size[1];
  return (int) CLAMP (self->updates_per_run / per_slab, GROUP, CONIFER_SHEAR_MAX_RUN_SLABS);
}

ConiferRange conifer_shear_batch_slabs_in_sight (const ConiferShearBatch *batch) {
  int first = G_MAXINT, end = 0;
  for (int k = 0; k < batch->n_sheets; k++)
    if (batch->sheets[k].columns > 0) {
      first = MIN (first, batch->sheets[k].first_slab);
      end = MAX (end, batch->sheets[k].end_slab);
    }
  return end > 0 ? (ConiferRange){ first, end - first } : (ConiferRange){ 0, 0 };
}

static gboolean project_batch (ConiferShearProjector *self, ConiferShearBatch *batch, int slab_capacity,
                               GError **error) {
  ConiferRange seen = conifer_shear_batch_slabs_in_sight (batch);
  int run = even_run (seen.count, MIN (longest_run (self, batch), slab_capacity));
  for (int done = 0; done < seen.count; done += run) {
    ConiferRange slabs = { seen.first + done, MIN (run, seen.count - done) }, *packed = &batch->packed_slabs;
    if (!may_go_on (self, batch, error))
      return FALSE;
    if (slabs.first < packed->first || slabs.first + slabs.count > packed->first + packed->count) {
      *packed = slab_capacity == batch->slabs.size[2] ? (ConiferRange){ batch->slab_origin[2], slab_capacity }
                                                      : slabs;
      self->steps->pack_slabs (self, batch);
    }
    self->steps->shear_to_sheets (self, batch, slabs, done > 0);
  }
  self->steps->warp_to_detector (self, batch, batch->sheets[0].layer == 0 ? batch->call->keep : 1);
  return TRUE;
}

static gboolean backproject_batch (ConiferShearProjector *self, const ConiferShearBatch *batch, float keep,
                                   GError **error) {
  ConiferRange all = { batch->slab_origin[2], batch->slabs.size[2] },
               seen = keep == 1 ? conifer_shear_batch_slabs_in_sight (batch) : all;
  self->steps->warp_to_sheets (self, batch);
  int run = even_run (seen.count, longest_run (self, batch));
  for (int done = 0; done < seen.count; done += run) {
    if (!may_go_on (self, batch, error))
      return FALSE;
    self->steps->shear_to_slabs (self, batch,
                                 (ConiferRange){ seen.first + done, MIN (run, seen.count - done) }, keep);
  }
  return TRUE;
}

/* As many of the first sheets as fit, all of one layer. */
static void take_sheets (ConiferShearBatch *batch, const ConiferSheet *sheets, int count, int capacity) {
  int in_layer = 1;
  while (in_layer < count && sheets[in_layer].layer == sheets[0].layer)
    in_layer++;
  batch->sheets = sheets;
  batch->n_sheets = in_layer <= capacity ? in_layer : even_run (in_layer, capacity);
  batch->size[0] = batch->size[1] = batch->columns = 0;
  for (int k = 0; k < batch->n_sheets; k++)
    hold_sheet (batch, &sheets[k]);
}

static int axes_rank (const ConiferSheet *sheet) {
  return sheet->axes[0] * 3 + sheet->axes[1];
}

static gboolean apply_along_axes (ConiferShearProjector *self, const ConiferProjection *call,
                                  const ConiferSheet *sheets, int count, float keep, GError **error) {
  int repeats = call->direction == CONIFER_BACKPROJECT_FDK ? CONIFER_FDK_REPEATED_ROWS : 0;
  ConiferShearBatch batch = {
    .call = call,
    .voxel_mm = (float) self->grid.voxel_mm,
    .repeat_top = call->projections.first_row == 0 ? repeats : 0,
    .repeat_bottom = call->projections.first_row + call->projections.rows == self->rows ? repeats : 0,
    .slabs = conifer_stack_of_block (&call->volume, sheets->axes),
  };
  for (int k = 0; k < 3; k++)
    batch.slab_origin[k] = sheets->axes[k] == 2 ? call->volume.first_plane : 0;
  for (int k = 0; k < count; k++)
    hold_sheet (&batch, &sheets[k]);
  int sheet_capacity = count, slab_capacity = 0;
  if (!lay_out (self, &batch, &sheet_capacity, &slab_capacity, error))
    return FALSE;
  bool packs_all = self->is_granted && slab_capacity == batch.slabs.size[2];
  if (packs_all && self->packed_axes == axes_rank (sheets))
    batch.packed_slabs = (ConiferRange){ batch.slab_origin[2], slab_capacity };
  self->packed_axes = 0;

  for (int done = 0; done < count; done += batch.n_sheets) {
    take_sheets (&batch, &sheets[done], count - done, sheet_capacity);
    if (self->steps->begin_batch != NULL)
      self->steps->begin_batch (self, &batch);
    if (!(call->direction == CONIFER_PROJECT ? project_batch (self, &batch, slab_capacity, error)
                                             : backproject_batch (self, &batch, done == 0 ? keep : 1, error)))
      return FALSE;
  }
  self->packed_axes = packs_all && batch.packed_slabs.count > 0 ? axes_rank (sheets) : 0;
  return TRUE;
}

/* Views keep their order, as neighbours usually read nearly the same voxels. */
static int compare_sheets (const void *first, const void *second) {
  const ConiferSheet *a = first, *b = second;
  if (axes_rank (a) != axes_rank (b))
    return axes_rank (a) - axes_rank (b);
  return a->layer != b->layer ? a->layer - b->layer : a->plane - b->plane;
}

static GArray *sheets_of_call (const ConiferShearProjector *self, const ConiferProjection *call) {
  const ConiferBlock *projections = &call->projections;
  GArray *sheets = g_array_new (FALSE, FALSE, sizeof (ConiferSheet));
  for (int plane = 0; plane < projections->planes; plane++) {
    int view = projections->first_plane + plane * projections->plane_step;
    for (int layer = 0; layer < self->scan.layers[view]; layer++) {
      ConiferSheet sheet = *conifer_scan_sheet (&self->scan, view, layer);
      sheet.plane = plane;
      conifer_sheet_crop (&sheet, &self->grid,
                          (ConiferRange){ call->volume.first_plane, call->volume.planes }, self->columns,
                          (ConiferRange){ projections->first_row, projections->rows });
      /* A view's first sheet stays even when empty, since it applies `keep`. */
      if (sheet.columns > 0 || sheet.layer == 0)
        g_array_append_val (sheets, sheet);
    }
  }
  g_array_sort (sheets, compare_sheets);
  return sheets;
}

gboolean conifer_shear_projector_apply (ConiferProjector *projector, const ConiferProjection *call,
                                        GError **error) {
  ConiferShearProjector *self = (ConiferShearProjector *) projector;
  g_return_val_if_fail (call->volume.planes > 0 && call->projections.planes > 0 && call->projections.rows > 0,
                        FALSE);

  if (!call->same_volume)
    self->packed_axes = 0;
  g_autoptr (GArray) all = sheets_of_call (self, call);
  const ConiferSheet *sheets = &g_array_index (all, ConiferSheet, 0);
  for (int first = 0, end = 0; first < (int) all->len; first = end) {
    while (end < (int) all->len && axes_rank (&sheets[end]) == axes_rank (&sheets[first]))
      end++;
    if (!apply_along_axes (self, call, &sheets[first], end - first, first == 0 ? call->keep : 1, error))
      return FALSE;
  }
  return self->steps->catch_up == NULL || self->steps->catch_up (self, error);
}

ConiferStack conifer_shear_batch_slabs (const ConiferShearBatch *batch, ConiferRange slabs) {
  return conifer_stack_planes (batch->slabs, slabs.first - batch->slab_origin[2], slabs.count);
}

ConiferStack conifer_shear_batch_detector (const ConiferShearBatch *batch) {
  return conifer_stack_of_block (&batch->call->projections, (int[]){ 0, 1, 2 });
}

float conifer_shear_batch_gain (const ConiferShearBatch *batch) {
  return batch->call->gain * (batch->call->direction == CONIFER_BACKPROJECT_FDK ? 1 : batch->voxel_mm);
}

gboolean conifer_shear_projector_init (ConiferShearProjector *self, const ConiferProjectorInfo *info,
                                       GError **error) {
  const ConiferGeometry *geometry = info->geometry;
  self->scan = conifer_plan_sheets (geometry, &info->grid);
  const char *obstacle = conifer_shear_obstacle (&self->scan);
  if (obstacle != NULL) {
    conifer_scan_sheets_clear (&self->scan);
    g_set_error_literal (error, CONIFER_ERROR, CONIFER_ERROR_INPUT, obstacle);
    return FALSE;
  }
  self->grid = info->grid;
  self->columns = geometry->columns;
  self->rows = geometry->rows;
  self->scratch_bytes = info->scratch_bytes > 0
                            ? info->scratch_bytes
                            : conifer_shear_scratch (info, info->grid.size[2]).ample_bytes;
  self->is_granted = info->scratch_bytes > 0;
  return TRUE;
}

void conifer_shear_projector_clear (ConiferShearProjector *self) {
  conifer_scan_sheets_clear (&self->scan);
}
