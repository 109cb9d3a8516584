/* The order of the shear-warp projector's work, written once. It cuts a call into batches of sheets and runs
 * of slabs that fit the scratch memory and answer a cancellation soon; a device supplies the steps. */
#pragma once

#include "device/projector.h"
#include "device/stack.h"
#include "geometry/shear-plan.h"

/* Scratch memory allows each sheet row and each packed slab row this many elements beyond its length, */
#define CONIFER_SHEAR_ROW_PADDING 48
/* and the tables this much for each sheet, and for each pair of a sheet and a slab. */
#define CONIFER_SHEAR_SHEET_TABLE_BYTES 512
#define CONIFER_SHEAR_PAIR_TABLE_BYTES 64
/* A device may take this much besides what it is asked to reserve. */
#define CONIFER_SHEAR_SPARE_BYTES 256

#define CONIFER_SHEAR_MAX_RUN_SLABS 1024

/* Sheets that share their axes, of different views. */
typedef struct {
  const ConiferProjection *call;
  float voxel_mm;
  const ConiferSheet *sheets;
  int n_sheets;
  int size[2], columns;          /* the largest of any sheet */
  int repeat_top, repeat_bottom; /* how often the block's first and last rows count again */

  ConiferStack slabs; /* the volume block, turned to the sheets' axes */
  int slab_origin[3]; /* of its first voxel in the grid */

  /* Scratch memory, laid out by the device. */
  void *images;   /* a sheet each, of floats at most */
  float *halfway; /* columns x size[1] a sheet: between the two passes of the warp */
  void *tables;
  void *packed; /* a copy of packed_slabs as the shear likes to read them */
  ConiferRange packed_slabs;
} ConiferShearBatch;

typedef struct ConiferShearProjector ConiferShearProjector;

/* Slabs count in the whole grid. */
typedef struct {
  /* Returns at least this much memory, the same as before where that is enough. */
  void *(*reserve) (ConiferShearProjector *self, size_t bytes, GError **error);
  void (*begin_batch) (ConiferShearProjector *self, const ConiferShearBatch *batch); /* optional */
  void (*pack_slabs) (ConiferShearProjector *self, const ConiferShearBatch *batch);
  void (*shear_to_sheets) (ConiferShearProjector *self, const ConiferShearBatch *batch, ConiferRange slabs,
                           bool add);
  void (*warp_to_detector) (ConiferShearProjector *self, const ConiferShearBatch *batch, float keep);
  void (*warp_to_sheets) (ConiferShearProjector *self, const ConiferShearBatch *batch);
  void (*shear_to_slabs) (ConiferShearProjector *self, const ConiferShearBatch *batch, ConiferRange slabs,
                          float keep);
  /* Optional. Waits until little work is left queued, and reports what failed. */
  gboolean (*catch_up) (ConiferShearProjector *self, GError **error);
} ConiferShearSteps;

struct ConiferShearProjector {
  ConiferProjector parent;
  const ConiferShearSteps *steps;
  size_t packed_element_bytes;
  double updates_per_run; /* voxels x views between two looks at the cancellable */

  /* Set by conifer_shear_projector_init (). */
  ConiferGrid grid;
  int columns, rows;
  size_t scratch_bytes;
  bool is_granted;
  ConiferScanSheets scan;

  int packed_axes; /* along which the last call left all of its slabs packed, or 0 */
};

/* The device sets the first four members. */
gboolean conifer_shear_projector_init (ConiferShearProjector *self, const ConiferProjectorInfo *info,
                                       GError **error);
gboolean conifer_shear_projector_apply (ConiferProjector *projector, const ConiferProjection *call,
                                        GError **error);
void conifer_shear_projector_clear (ConiferShearProjector *self);

/* The slabs that any of its sheets takes. */
ConiferRange conifer_shear_batch_slabs_in_sight (const ConiferShearBatch *batch);

/* These slabs of the volume block, and the projection block. */
ConiferStack conifer_shear_batch_slabs (const ConiferShearBatch *batch, ConiferRange slabs);
ConiferStack conifer_shear_batch_detector (const ConiferShearBatch *batch);

/* What multiplies the sums, besides the sheets' own weights. */
float conifer_shear_batch_gain (const ConiferShearBatch *batch);

/* As in device/projector.h. */
const char *conifer_shear_obstacle (const ConiferScanSheets *scan);
ConiferScratch conifer_shear_scratch (const ConiferProjectorInfo *info, int slices);
