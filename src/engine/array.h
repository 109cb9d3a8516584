/* Arrays of values, and what can be done with them. No caller knows where they live.
 *
 * Operations that return nothing leave their errors for conifer_engine_check (). Those that take an error
 * check the engine themselves. In a cluster every rank makes every call. */
#pragma once

#include "base/monitor.h"
#include "engine/engine.h"

typedef struct ConiferArray ConiferArray;
typedef enum {
  CONIFER_SPACE_VOLUME,
  CONIFER_SPACE_PROJECTIONS,
  /* These two are small: each rank keeps all of one on its host, in floats, outside the plan. */
  CONIFER_SPACE_PIXELS, /* one plane, with a value for each pixel of the detector */
  CONIFER_SPACE_VIEWS,  /* a plane of one value for each view */
} ConiferSpace;

/* The views first, first + step, and so on to the end. All zeros means all. */
typedef struct {
  int first, step;
} ConiferViews;

#define CONIFER_ALL_VIEWS ((ConiferViews){ 0, 1 })

/* Starts as zeros. In half precision the engine scales what is stored, so values may have any range. */
ConiferArray *conifer_array_new (ConiferEngine *engine, ConiferSpace space, GError **error);
void conifer_array_free (ConiferArray *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (ConiferArray, conifer_array_free)

ConiferEngine *conifer_array_get_engine (const ConiferArray *self);
ConiferSpace conifer_array_get_space (const ConiferArray *self);
/* Columns, rows and planes; a plane is a slice or a view. */
const int *conifer_array_get_size (const ConiferArray *self);

/* The values of a small array, which nothing queued reads or writes. Every rank must do the same to them. */
float *conifer_array_small_values (ConiferArray *self);

/* A step with its arrays and, after them, its arguments. engine/step.h makes these. */
typedef struct __attribute__ ((may_alias)) {
  const ConiferStepKind *kind;
  ConiferViews views; /* of projections; other views are left alone */
  ConiferArray *arrays[];
} ConiferStep;

/* Queues the step. */
void conifer_array_step (const ConiferStep *step);
/* Runs it, with whatever is queued, and returns its sums and its largest value. */
ConiferTotals conifer_array_reduce (const ConiferStep *step);

void conifer_array_fill (ConiferArray *y, float value);
void conifer_array_scale (ConiferArray *y, float factor);
/* The arrays have one size, but may belong to an engine and its helper. */
void conifer_array_copy (ConiferArray *y, ConiferArray *x);
/* y = a x + b y */
void conifer_array_axpby (ConiferArray *y, float a, ConiferArray *x, float b);
/* y += gain x, in these views. Beside projections, a small x is broadcast, and a small y takes the sums. */
void conifer_array_add (ConiferArray *y, float gain, ConiferArray *x, ConiferViews views);
double conifer_array_dot (ConiferArray *x, ConiferArray *y);

typedef struct {
  double sum, squares; /* of the values, and of their squares */
} ConiferMoments;

ConiferMoments conifer_array_moments (ConiferArray *x, ConiferViews views);

/* y = the sum of x at the 6 faces, 2 voxels away, less 6 x. It has the widest reach that a stencil may have,
 * so it is what tests a back end's halos. Unless `dot` is NULL, it runs at once and sums x y. */
void conifer_array_wide_laplacian (ConiferArray *y, ConiferArray *x, double *dot);

/* The projector: output = keep x output + gain x H (input) or its transpose, using only these views. */

void conifer_project (ConiferArray *projections, ConiferArray *volume, ConiferViews views, float gain,
                      float keep);
void conifer_backproject (ConiferArray *volume, ConiferArray *projections, ConiferViews views, float gain,
                          float keep);
/* In place, so `before` and `after` are 0. The filter is copied. */
void conifer_array_filter (ConiferArray *projections, ConiferViews views, const ConiferRowFilter *filter);

/* Getting values in and out. Callbacks run on the devices' threads, several at once and in no order. */

/* Whole-width rows of some planes. Its values are dense: by plane, then row, then column. */
typedef struct {
  ConiferRange rows, planes;
} ConiferBox;

/* Gives one of read and fill. Only the boxes that this rank needs are asked for. */
typedef struct {
  /* Writes host memory, while the device is still busy with the box before. */
  gboolean (*read) (ConiferBox box, float *values, void *data, GError **error);
  /* Queues work on the device's compute queue that writes this block of floats; plane_step is 1. Not for a
   * small array. */
  gboolean (*fill) (ConiferDevice *device, const ConiferBlock *block, void *data, GError **error);
  void *data;
  gboolean reads_whole_views; /* a few rows cost as much as all, so it is asked as seldom as can be */
} ConiferSource;

/* A source's read, from a ConiferBlock of floats on the host that holds the box. Never fails. */
gboolean conifer_source_read_block (ConiferBox box, float *values, void *block, GError **error);

/* Takes whole planes: a volume's come from several threads, and in a cluster all go to rank 0. */
typedef struct {
  gboolean (*write) (ConiferRange planes, const float *values, void *data, GError **error);
  void *data;
} ConiferSink;

gboolean conifer_array_load (ConiferArray *self, const ConiferSource *source, GError **error);
/* The rest stays as it is. A volume's box has every row. */
gboolean conifer_array_load_box (ConiferArray *self, ConiferBox box, const ConiferSource *source,
                                 GError **error);
gboolean conifer_array_store (ConiferArray *self, const ConiferSink *sink, GError **error);

/* The whole array from or to dense floats, which every rank has. */
gboolean conifer_array_set_values (ConiferArray *self, const float *values, GError **error);
gboolean conifer_array_get_values (ConiferArray *self, float *values, GError **error);

/* A part of an array, reduced or not: a preview, a slice along any axis, a view, a band of rows. */
typedef struct {
  int first[3], count[3]; /* columns, rows and planes of the array */
  /* Each value is the mean of up to factor^3; 0 means 1. Where that cube straddles two blocks, the planes of
   * the first stand for it. */
  int factor;
  ConiferElement element;
  float unit;            /* for halves, which saturate: value = stored x unit */
  void *values;          /* dense; conifer_sample_count (count, factor) along each axis */
  ConiferDevice *device; /* where `values` is; NULL for the host, which a cluster requires */
  gboolean is_pinned; /* `values` is from conifer_device_allocate_host (), so a card copies straight there */
} ConiferSample;

/* Its `values`, as a block. */
ConiferBlock conifer_sample_destination (const ConiferSample *sample);

/* Takes all the samples in one pass over the array. Every rank receives them. */
gboolean conifer_array_sample (ConiferArray *self, const ConiferSample *samples, int n_samples,
                               GError **error);

/* A unit in which halves hold any attenuation that X-rays could have measured on this grid. */
float conifer_preview_unit (const ConiferGrid *grid);

/* Filtered backprojection, as a pipeline over batches of views: no filtered copy of the scan exists. */
typedef struct ConiferFilteredBackprojection ConiferFilteredBackprojection;
struct ConiferFilteredBackprojection {
  ConiferArray *volume;
  ConiferArray *projections; /* or NULL, and each slab reads just its rows from the source */
  ConiferSource source;
  ConiferViews views;            /* all, with a source */
  ConiferRowFilter filter;       /* its weights carry every constant; see CONIFER_BACKPROJECT_FDK */
  const ConiferStep *finish;     /* optional: an element-wise step on the volume, before the sink sees it */
  ConiferSink sink;              /* optional: takes the slabs as they finish */
  gboolean discard;              /* only the sink needs the result, so it need not go to a scratch file */
  const ConiferMonitor *monitor; /* optional: is told the progress, one call at a time */
  /* Optional, where slices differ in the views that they take. Sets those, and a weight for every view in
   * place of the filter's. Returns how many slices from this one on take the same. */
  int (*choose_views) (const ConiferFilteredBackprojection *job, int slice, ConiferRange *views,
                       ConiferRayWeights *weights);
  const void *chooser; /* for that function */
};

gboolean conifer_filtered_backproject (const ConiferFilteredBackprojection *job, GError **error);
