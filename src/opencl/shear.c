/* The steps of the shear-warp projector. It computes in float at every precision. */
#include "base/rounding.h"
#include "device/shear-schedule.h"
#include "opencl/launch.h"

#include <string.h>

/* Targets of so few rows take them one at a time. */
enum { THIN_ROWS = 3 };

typedef struct {
  ConiferShearProjector parent;
  ConiferClState *state;
  void *scratch;
  size_t scratch_bytes;
  ConiferClTable sheets;
  ConiferClThrottle throttle;
} ClShear;

static void *reserve (ConiferShearProjector *projector, size_t bytes, GError **error) {
  ClShear *self = (ClShear *) projector;
  ConiferDevice *device = self->state->device;
  if (bytes > self->scratch_bytes) {
    device->release (device, self->scratch);
    self->scratch = device->allocate (device, bytes, error);
    self->scratch_bytes = self->scratch != NULL ? bytes : 0;
  }
  return self->scratch;
}

/* To the kernels, a sheet's four doubles are floats. */
static void append_narrowed (GByteArray *bytes, const ConiferSheet *sheet) {
  enum {
    FIRST = offsetof (ConiferSheet, plane_slab),
    END = offsetof (ConiferSheet, spread) + sizeof (double)
  };
  const float narrow[] = { (float) sheet->plane_slab, (float) sheet->slope[0], (float) sheet->slope[1],
                           (float) sheet->spread };
  G_STATIC_ASSERT (END - FIRST == 2 * sizeof narrow);
  G_STATIC_ASSERT (FIRST == offsetof (ConiferSheet, columns) + sizeof sheet->columns);
  g_byte_array_append (bytes, (const guint8 *) sheet, FIRST);
  g_byte_array_append (bytes, (const guint8 *) narrow, sizeof narrow);
  g_byte_array_append (bytes, (const guint8 *) sheet + END,
                       offsetof (ConiferSheet, depth) + sizeof sheet->depth - END);
  G_STATIC_ASSERT (sizeof *sheet - offsetof (ConiferSheet, depth) - sizeof sheet->depth < sizeof (double));
}

static void begin_batch (ConiferShearProjector *projector, const ConiferShearBatch *batch) {
  ClShear *self = (ClShear *) projector;
  g_autoptr (GByteArray) bytes = g_byte_array_new ();
  for (int k = 0; k < batch->n_sheets; k++)
    append_narrowed (bytes, &batch->sheets[k]);
  conifer_cl_table_set (self->state, &self->sheets, bytes->data, bytes->len);
}

static ConiferStack source_stack (void *memory, const int size[2], int planes) {
  ptrdiff_t pitch = CONIFER_ROUND_UP ((ptrdiff_t) size[0], CONIFER_CL_CHUNK);
  return (ConiferStack){
    memory, CONIFER_ELEMENT_FLOAT, 1, { size[0], size[1], planes }, { 1, pitch, pitch * size[1] }
  };
}

static ConiferStack packed_stack (const ConiferShearBatch *batch) {
  return source_stack (batch->packed, batch->slabs.size, batch->packed_slabs.count);
}

/* The sums of a forward projection are contiguous along w, as the warp's work-items lie. */
static ConiferStack sheet_stack (const ConiferShearBatch *batch) {
  ConiferStack stack = source_stack (batch->images, batch->size, batch->n_sheets);
  if (batch->call->direction == CONIFER_PROJECT && batch->size[1] > THIN_ROWS) {
    stack.stride[0] = batch->size[1];
    stack.stride[1] = 1;
  }
  return stack;
}

static void pack_slabs (ConiferShearProjector *projector, const ConiferShearBatch *batch) {
  ConiferClPack pack = { conifer_shear_batch_slabs (batch, batch->packed_slabs), packed_stack (batch) };
  pack.turned_axis = pack.from.stride[1] == 1 ? 1 : 2;
  conifer_cl_launch (
      ((ClShear *) projector)->state,
      &(ConiferClLaunch){
          "warp.cl", "pack_slabs", CONIFER_CL_CALL (&pack), .buffers = { pack.from.data, pack.to.data },
          .groups = { CONIFER_DIVIDE_UP (pack.from.size[0], CONIFER_CL_PACK_SIDE),
                      CONIFER_DIVIDE_UP (pack.from.size[pack.turned_axis], CONIFER_CL_PACK_SIDE),
                      pack.from.size[3 - pack.turned_axis] } });
}

/* What the tiles must cover: the sheets of a work-group share theirs, and so one origin. */
static int extent_of_sheets (const ConiferShearBatch *batch, int axis) {
  int extent = 0;
  for (int group = 0; group < batch->n_sheets; group += CONIFER_CL_TILE_PLANES) {
    int first = G_MAXINT;
    const ConiferSheet *end = batch->sheets + MIN (group + CONIFER_CL_TILE_PLANES, batch->n_sheets);
    for (const ConiferSheet *sheet = batch->sheets + group; sheet < end; sheet++)
      first = sheet->size[0] > 0 ? MIN (first, sheet->origin[axis]) : first;
    for (const ConiferSheet *sheet = batch->sheets + group; sheet < end; sheet++)
      extent = sheet->size[0] > 0 ? MAX (extent, sheet->origin[axis] + sheet->size[axis] - first) : extent;
  }
  return extent;
}

static void shear (ClShear *self, const ConiferShearBatch *batch, ConiferRange slabs, float keep) {
  bool forward = batch->call->direction == CONIFER_PROJECT;
  ConiferClShear call = {
    .source = forward ? conifer_stack_planes (packed_stack (batch), slabs.first - batch->packed_slabs.first,
                                              slabs.count)
                      : sheet_stack (batch),
    .target = forward ? sheet_stack (batch) : conifer_shear_batch_slabs (batch, slabs),
    .direction = batch->call->direction,
    .slab_origin = { batch->slab_origin[0], batch->slab_origin[1], slabs.first },
    .gain = conifer_shear_batch_gain (batch),
    .keep = keep,
  };
  int width = forward ? extent_of_sheets (batch, 0) : call.target.size[0];
  int height = forward ? extent_of_sheets (batch, 1) : call.target.size[1];
  int rows = height > THIN_ROWS ? CONIFER_CL_TILE_ROWS : 1;
  /* A CPU runs work-items in turn, and would save and restore at each barrier whatever is in registers. */
  int unrolled = self->state->card->type & CL_DEVICE_TYPE_CPU ? 1 : rows;
  g_autofree char *options = g_strdup_printf ("-DROWS=%d -DUNROLLED_ROWS=%d", rows, unrolled);
  conifer_cl_launch (
      self->state,
      &(ConiferClLaunch){ "shear.cl", "shear", options, CONIFER_CL_CALL (&call),
                          .buffers = { self->sheets.data, call.source.data, call.target.data },
                          .groups = { CONIFER_DIVIDE_UP (call.target.size[2], CONIFER_CL_TILE_PLANES),
                                      CONIFER_DIVIDE_UP (width, CONIFER_CL_TILE_WIDTH),
                                      CONIFER_DIVIDE_UP (height, rows) } });
}

static void shear_to_sheets (ConiferShearProjector *projector, const ConiferShearBatch *batch,
                             ConiferRange slabs, bool add) {
  shear ((ClShear *) projector, batch, slabs, add ? 1 : 0);
}

static void shear_to_slabs (ConiferShearProjector *projector, const ConiferShearBatch *batch,
                            ConiferRange slabs, float keep) {
  shear ((ClShear *) projector, batch, slabs, keep);
}

static void warp (ClShear *self, const ConiferShearBatch *batch, const char *kernel, int lines, int outputs,
                  float keep) {
  ConiferClWarp call = {
    .sheets = sheet_stack (batch),
    .detector = conifer_shear_batch_detector (batch),
    .halfway = batch->halfway,
    .halfway_stride = (size_t) batch->columns * (size_t) batch->size[1],
    .direction = batch->call->direction,
    .first_row = batch->call->projections.first_row,
    .repeat_top = batch->repeat_top,
    .repeat_bottom = batch->repeat_bottom,
    .keep = keep,
  };
  conifer_cl_launch (
      self->state,
      &(ConiferClLaunch){ "warp.cl", kernel, CONIFER_CL_CALL (&call),
                          .buffers = { self->sheets.data, self->scratch, call.detector.data },
                          .groups = { CONIFER_DIVIDE_UP (lines, CONIFER_CL_WARP_LINES),
                                      CONIFER_DIVIDE_UP (outputs, CONIFER_CL_WARP_RUN), batch->n_sheets },
                          .items = CONIFER_CL_WARP_LINES });
}

static void warp_to_detector (ConiferShearProjector *projector, const ConiferShearBatch *batch, float keep) {
  const ConiferBlock *detector = &batch->call->projections;
  warp ((ClShear *) projector, batch, "sheets_to_halfway", batch->size[1], batch->columns, 0);
  warp ((ClShear *) projector, batch, "halfway_to_detector", detector->width, detector->rows, keep);
}

static void warp_to_sheets (ConiferShearProjector *projector, const ConiferShearBatch *batch) {
  warp ((ClShear *) projector, batch, "detector_to_halfway", batch->columns, batch->size[1], 0);
  warp ((ClShear *) projector, batch, "halfway_to_sheets", batch->size[1], batch->size[0], 0);
}

static gboolean catch_up (ConiferShearProjector *projector, GError **error) {
  ClShear *self = (ClShear *) projector;
  return conifer_cl_throttle (self->state, &self->throttle, error);
}

/* A call that stops for another reason must leave no failure behind for the next. */
static gboolean apply (ConiferProjector *projector, const ConiferProjection *call, GError **error) {
  gboolean applied = conifer_shear_projector_apply (projector, call, error);
  g_clear_error (&((ClShear *) projector)->state->error);
  return applied;
}

static void free_projector (ConiferProjector *projector) {
  ClShear *self = (ClShear *) projector;
  self->state->device->release (self->state->device, self->scratch);
  conifer_cl_table_clear (&self->sheets);
  conifer_shear_projector_clear (&self->parent);
  g_free (self);
}

ConiferProjector *conifer_cl_shear_new (ConiferClState *state, const ConiferProjectorInfo *info,
                                        GError **error) {
  static const ConiferShearSteps steps = { reserve,          begin_batch,    pack_slabs,     shear_to_sheets,
                                           warp_to_detector, warp_to_sheets, shear_to_slabs, catch_up };
  ConiferShearProjector shear = {
    .parent = { .apply = apply, .free = free_projector, .form = "shear-opencl" },
    .steps = &steps,
    .packed_element_bytes = sizeof (float),
    .updates_per_run = conifer_cl_updates_per_piece (state),
  };
  if (!conifer_shear_projector_init (&shear, info, error))
    return NULL;
  shear.scratch_bytes = MIN (shear.scratch_bytes, state->card->info.largest_bytes);
  ClShear *self = g_new (ClShear, 1);
  *self = (ClShear){ shear, state };
  return &self->parent.parent;
}
