/* The steps of the shear-warp projector on a GPU. */
#include "base/rounding.h"
#include "shear-forms.h"
#include "shear-tiling.h"
#include "throttle.h"
#include "wait.h"

#include <glib/gi18n-lib.h>

/* About 60 ms of work on the tensor cores. A card that drives a display takes an eighth at a time. */
#define UPDATES_PER_PROCESSOR_AND_RUN 1.6e9
#define FLOAT_SLOWDOWN 3
#define DISPLAY_SHARE 8

/* Planes of no more rows than this are taken a row at a time. */
#define FEW_ROWS 3

/* Halves reach 2^16. A slab's peak is known, and the shear's first product can raise it by the scale. A
 * sheet's is known only before the last pass of the warp, which adds up all the pixels across a cell. */
#define SLAB_PEAK_EXPONENT 13
#define SHEET_PEAK_EXPONENT 6

typedef struct {
  ConiferShearProjector parent;
  ConiferCudaContext *context;
  ConiferShearForm form;
  ConiferCardLimits card;
  void *scratch;
  size_t scratch_bytes;
  float *peak; /* of the planes that the shear reads */
  bool slab_peak_is_known;
  ConiferShearTiles tiles;
  GByteArray *upload;
  cudaEvent_t uploaded;
  ConiferCudaThrottle throttle;
} CudaShear;

/* Where the batch's tables are on the device. */
typedef struct {
  ConiferSheet *sheets;
  ConiferSlot *slots;
  ConiferTarget *targets;
  ConiferPair *pairs;
} Tables;

G_STATIC_ASSERT (sizeof (ConiferSheet)
                     + 2 * (CONIFER_MAX_LEGS * sizeof (ConiferSlot) + sizeof (ConiferTarget))
                 <= CONIFER_SHEAR_SHEET_TABLE_BYTES);
G_STATIC_ASSERT (2 * sizeof (ConiferPair) <= CONIFER_SHEAR_PAIR_TABLE_BYTES);

static void *take (char **memory, size_t bytes) {
  void *taken = *memory;
  *memory += CONIFER_ROUND_UP (bytes, 32);
  return taken;
}

static Tables tables_of (const CudaShear *self, const ConiferShearBatch *batch) {
  char *memory = batch->tables;
  size_t slots = self->tiles.slots->len;
  size_t targets = batch->call->direction == CONIFER_PROJECT ? 2 * (size_t) batch->n_sheets + CONIFER_CHUNK
                                                             : CONIFER_SHEAR_MAX_RUN_SLABS;
  Tables tables;
  tables.sheets = take (&memory, (size_t) batch->n_sheets * sizeof (ConiferSheet));
  tables.slots = take (&memory, slots * sizeof (ConiferSlot));
  tables.targets = take (&memory, targets * sizeof (ConiferTarget));
  tables.pairs = take (&memory, 0);
  return tables;
}

static void *reserve (ConiferShearProjector *projector, size_t bytes, GError **error) {
  CudaShear *self = (CudaShear *) projector;
  if (bytes > self->scratch_bytes) {
    if (self->scratch != NULL)
      self->context->release (self->context, self->scratch);
    self->scratch = self->context->allocate (self->context, bytes, error);
    self->scratch_bytes = self->scratch != NULL ? bytes : 0;
  }
  return self->scratch;
}

/* CUDA may read the source of a copy after the call returns, so that is kept until an event has passed. */
static void upload_tables (CudaShear *self, const ConiferShearBatch *batch) {
  Tables tables = tables_of (self, batch);
  const GArray *slots = self->tiles.slots;
  conifer_cuda_wait_for_event (self->uploaded);
  g_byte_array_set_size (self->upload, 0);
  g_byte_array_append (self->upload, (const void *) batch->sheets,
                       (guint) batch->n_sheets * sizeof (ConiferSheet));
  g_byte_array_set_size (self->upload, (guint) ((char *) tables.slots - (char *) tables.sheets));
  g_byte_array_append (self->upload, (const void *) slots->data, slots->len * sizeof (ConiferSlot));
  cudaMemcpyAsync (tables.sheets, self->upload->data, self->upload->len, cudaMemcpyHostToDevice,
                   self->context->stream);
  cudaEventRecord (self->uploaded, self->context->stream);
}

static void begin_batch (ConiferShearProjector *projector, const ConiferShearBatch *batch) {
  CudaShear *self = (CudaShear *) projector;
  g_array_set_size (self->tiles.slots, 0);
  if (self->form == CONIFER_SHEAR_FLOAT)
    conifer_shear_tile_for_float (&self->tiles, batch);
  else
    conifer_shear_tile_for_tensor_cores (&self->tiles, batch, self->card);

  upload_tables (self, batch);
}

static ConiferSourcePlanes source_planes (const CudaShear *self, const ConiferShearBatch *batch) {
  bool slabs = batch->call->direction == CONIFER_PROJECT;
  const int *size = slabs ? batch->slabs.size : batch->size;
  return (ConiferSourcePlanes){
    .data = slabs ? batch->packed : batch->images,
    .chunks = CONIFER_DIVIDE_UP (size[0], CONIFER_CHUNK),
    .rows = size[1],
    .planes = slabs ? batch->packed_slabs.count : batch->n_sheets,
    .halves = self->form != CONIFER_SHEAR_FLOAT,
    .peak = self->peak,
    .peak_exponent = slabs ? SLAB_PEAK_EXPONENT : SHEET_PEAK_EXPONENT,
  };
}

/* Contiguous along w, as the warp's lanes lie; but along u for thin sheets, as the shear's do. */
static ConiferStack sheet_sums (const CudaShear *self, const ConiferShearBatch *batch) {
  ptrdiff_t width = batch->size[0], rows = batch->size[1];
  bool along_u = self->form == CONIFER_SHEAR_FLOAT;
  return (ConiferStack){ .data = batch->images,
                         .unit = 1,
                         .size = { batch->size[0], batch->size[1], batch->n_sheets },
                         .stride = { along_u ? 1 : rows, along_u ? width : 1, width * rows } };
}

static void pack_slabs (ConiferShearProjector *projector, const ConiferShearBatch *batch) {
  CudaShear *self = (CudaShear *) projector;
  ConiferSourcePlanes packed = source_planes (self, batch);
  if (packed.halves && !self->slab_peak_is_known) {
    cudaMemsetAsync (packed.peak, 0, sizeof (float), self->context->stream);
    conifer_launch_peak (&batch->call->volume, packed.peak, self->context->stream);
    self->slab_peak_is_known = true;
  }
  ConiferStack slabs = conifer_shear_batch_slabs (batch, batch->packed_slabs);
  conifer_launch_pack (&slabs, &packed, self->context->stream);
}

static void shear (CudaShear *self, const ConiferShearBatch *batch, const ConiferLeg *leg, ConiferRange slabs,
                   float keep) {
  Tables tables = tables_of (self, batch);
  ConiferShearLaunch launch = {
    .sheets = tables.sheets,
    .for_fdk = batch->call->direction == CONIFER_BACKPROJECT_FDK,
    .first_slab = slabs.first,
    .slab_origin = { batch->slab_origin[0], batch->slab_origin[1] },
    .slab_size = { batch->slabs.size[0], batch->slabs.size[1], slabs.count },
    .source = source_planes (self, batch),
    .gain = conifer_shear_batch_gain (batch),
    .keep = keep,
    .targets = tables.targets,
    .pairs = tables.pairs,
    .extent = { leg->extent[0], leg->extent[1] },
  };
  if (batch->call->direction == CONIFER_PROJECT) {
    size_t slab_bytes = (size_t) launch.source.chunks * CONIFER_CHUNK * (size_t) launch.source.rows
                        * self->parent.packed_element_bytes;
    launch.source.data =
        (char *) launch.source.data + (size_t) (slabs.first - batch->packed_slabs.first) * slab_bytes;
    launch.source.planes = slabs.count;
    launch.slots = tables.slots + leg->slots.first;
    launch.n_targets = leg->slots.count;
    launch.target = sheet_sums (self, batch);
  } else {
    launch.n_targets = CONIFER_ROUND_UP (slabs.count, self->tiles.tiling.planes);
    launch.target = conifer_shear_batch_slabs (batch, slabs);
  }

  conifer_launch_shear_tables (&launch, self->context->stream);
  if (self->form != CONIFER_SHEAR_FLOAT)
    conifer_launch_shear_tensor (&launch, &self->tiles.tiling, self->context->stream);
  else if (launch.extent[1] > FEW_ROWS)
    conifer_launch_shear_float (&launch, self->context->stream);
  else if (batch->call->direction == CONIFER_PROJECT)
    conifer_launch_shear_row (&launch, self->context->stream);
  else
    conifer_launch_shear_slice (&launch, self->context->stream);
}

static void shear_to_sheets (ConiferShearProjector *projector, const ConiferShearBatch *batch,
                             ConiferRange slabs, bool add) {
  CudaShear *self = (CudaShear *) projector;
  for (const ConiferLeg *leg = self->tiles.legs; leg < self->tiles.legs + self->tiles.n_legs; leg++) {
    ConiferRange part = conifer_range_overlap (slabs, leg->slabs);
    if (part.count > 0)
      shear (self, batch, leg, part, add || part.first > slabs.first ? 1 : 0);
  }
}

static void shear_to_slabs (ConiferShearProjector *projector, const ConiferShearBatch *batch,
                            ConiferRange slabs, float keep) {
  CudaShear *self = (CudaShear *) projector;
  shear (self, batch, self->tiles.legs, slabs, keep);
}

static ConiferWarpLaunch warp_launch (const CudaShear *self, const ConiferShearBatch *batch, float keep) {
  return (ConiferWarpLaunch){
    .sheets = tables_of (self, batch).sheets,
    .n_sheets = batch->n_sheets,
    .size = { batch->size[0], batch->size[1] },
    .columns = batch->columns,
    .direction = batch->call->direction,
    .detector = conifer_shear_batch_detector (batch),
    .first_row = batch->call->projections.first_row,
    .repeat_top = batch->repeat_top,
    .repeat_bottom = batch->repeat_bottom,
    .keep = keep,
    .halfway = batch->halfway,
    .sums = sheet_sums (self, batch),
    .source = source_planes (self, batch),
  };
}

static void warp_to_detector (ConiferShearProjector *projector, const ConiferShearBatch *batch, float keep) {
  const CudaShear *self = (CudaShear *) projector;
  ConiferWarpLaunch launch = warp_launch (self, batch, keep);
  conifer_launch_warp_to_detector (&launch, self->context->stream);
}

static void warp_to_sheets (ConiferShearProjector *projector, const ConiferShearBatch *batch) {
  const CudaShear *self = (CudaShear *) projector;
  ConiferWarpLaunch launch = warp_launch (self, batch, 0);
  cudaMemsetAsync (launch.source.peak, 0, sizeof (float), self->context->stream);
  conifer_launch_warp_to_sheets (&launch, self->context->stream);
}

static gboolean apply (ConiferProjector *projector, const ConiferProjection *call, GError **error) {
  ((CudaShear *) projector)->slab_peak_is_known &= call->same_volume;
  return conifer_shear_projector_apply (projector, call, error);
}

static gboolean catch_up (ConiferShearProjector *projector, GError **error) {
  CudaShear *self = (CudaShear *) projector;
  return conifer_cuda_check (cudaGetLastError (), _ ("projecting"), error)
         && conifer_cuda_check (conifer_cuda_throttle_step (&self->throttle, self->context->stream),
                                _ ("projecting"), error);
}

static void free_projector (ConiferProjector *projector) {
  CudaShear *self = (CudaShear *) projector;
  if (self->scratch != NULL)
    self->context->release (self->context, self->scratch);
  if (self->peak != NULL)
    self->context->release (self->context, self->peak);
  if (self->uploaded != NULL)
    cudaEventDestroy (self->uploaded);
  conifer_cuda_throttle_clear (&self->throttle);
  g_byte_array_unref (self->upload);
  g_array_unref (self->tiles.slots);
  conifer_shear_projector_clear (&self->parent);
  g_free (self);
}

ConiferProjector *conifer_cuda_shear_new_in_form (ConiferCudaContext *context,
                                                  const ConiferProjectorInfo *info, ConiferShearForm form,
                                                  GError **error) {
  static const ConiferShearSteps steps = { reserve,          begin_batch,    pack_slabs,     shear_to_sheets,
                                           warp_to_detector, warp_to_sheets, shear_to_slabs, catch_up };
  int drives_display = 0;
  cudaDeviceGetAttribute (&drives_display, cudaDevAttrKernelExecTimeout, context->ordinal);

  CudaShear *self = g_new0 (CudaShear, 1);
  self->parent = (ConiferShearProjector){
    .parent = { .apply = apply, .free = free_projector, .form = conifer_shear_form_name (form) },
    .steps = &steps,
    .packed_element_bytes = form == CONIFER_SHEAR_FLOAT ? 4 : 2,
    .updates_per_run = UPDATES_PER_PROCESSOR_AND_RUN * context->properties.multiProcessorCount
                       / (form == CONIFER_SHEAR_FLOAT ? FLOAT_SLOWDOWN : 1)
                       / (drives_display ? DISPLAY_SHARE : 1),
  };
  self->context = context;
  self->form = form;
  self->card =
      (ConiferCardLimits){ context->properties.multiProcessorCount,
                           context->properties.sharedMemPerBlockOptin, conifer_shear_tensor_has_teams () };
  self->upload = g_byte_array_new ();
  self->tiles.slots = g_array_new (FALSE, FALSE, sizeof (ConiferSlot));
  gboolean made = conifer_shear_projector_init (&self->parent, info, error)
                  && conifer_cuda_check (cudaEventCreateWithFlags (
                                             &self->uploaded, cudaEventBlockingSync | cudaEventDisableTiming),
                                         _ ("projecting"), error);
  self->peak = made ? context->allocate (context, CONIFER_SHEAR_SPARE_BYTES, error) : NULL;
  if (self->peak == NULL) {
    free_projector (&self->parent.parent);
    return NULL;
  }
  return &self->parent.parent;
}
