/* The system matrix H on one device. H takes attenuation in 1/mm to line integrals.
 *
 * A projector is made for a whole scan and a whole grid. Each call applies the sub-matrix that joins the two
 * blocks it is given, so the sum over any split into slabs, row bands and views is the same operator.
 * One thread uses a projector at a time; on a GPU its calls are queued on the device's compute stream. */
#pragma once

#include "device/block.h"
#include "device/projector-direction.h"
#include "geometry/geometry.h"

#include <gio/gio.h>

typedef enum {
  CONIFER_PROJECTOR_SHEAR,
  CONIFER_PROJECTOR_RAY,
  /* The matched pairs of device/resampling.h. */
  CONIFER_PROJECTOR_NEAREST,
  CONIFER_PROJECTOR_LINEAR,
  CONIFER_PROJECTOR_CUBIC,
} ConiferProjectorKind;
typedef enum { CONIFER_PRECISION_FLOAT, CONIFER_PRECISION_MIXED, CONIFER_PRECISION_HALF } ConiferPrecision;

typedef struct {
  const ConiferGeometry *geometry; /* the projector takes a reference */
  ConiferGrid grid;
  ConiferProjectorKind kind;
  ConiferPrecision precision;
  /* Device memory that the projector may hold for itself. It takes all of it on first use; with less than
   * ample it works in smaller batches. See conifer_projector_scratch (); 0 stands for its ample_bytes. */
  size_t scratch_bytes;
  const char *form; /* a kernel form by name, as a checkpoint recalls it; NULL chooses the fastest */
} ConiferProjectorInfo;

/* output = keep x output + gain x operator (input). With keep 0 the output is not read. */
typedef struct {
  ConiferDirection direction;
  ConiferBlock volume, projections;
  float gain, keep;
  GCancellable *cancellable; /* may be NULL; looked at between batches */
  gboolean same_volume;      /* the last call projected this block too, and it has not changed since */
} ConiferProjection;

typedef struct ConiferProjector ConiferProjector;
struct ConiferProjector {
  gboolean (*apply) (ConiferProjector *self, const ConiferProjection *call, GError **error);
  void (*free) (ConiferProjector *self);
  const char *form;  /* the kernel's name, for the report */
  size_t host_bytes; /* the scratch that a CPU's projector holds now */
};

/* Pure functions of the geometry, for the memory plan. */

/* NULL where the shear pair can do this scan; else the translated reason, and the ray pair must be used. */
const char *conifer_projector_shear_obstacle (const ConiferGeometry *geometry, const ConiferGrid *grid);

/* The detector rows outside which these slices neither cast nor read anything, in any view. May be empty. */
ConiferRange conifer_projector_rows_of_slices (const ConiferProjectorInfo *info, ConiferRange slices);

typedef struct {
  size_t least_bytes; /* below this a call fails */
  size_t ample_bytes; /* more is never taken */
} ConiferScratch;

/* For calls with volume blocks of up to this many slices, on any device. */
ConiferScratch conifer_projector_scratch (const ConiferProjectorInfo *info, int slices);
