#include "solvers/small-scan.h"

#include "base/error.h"
#include "base/parallel.h"
#include "base/portable.h"
#include "base/rounding.h"

/* The Gaussian's standard deviation, in reduced pixels. It leaves a sixth at their Nyquist frequency. */
static const double BLUR = 0.6;

gboolean conifer_small_scan_init (ConiferSmallScan *self, const ConiferGeometry *whole, int bin,
                                  int view_stride, GError **error) {
  int columns = MAX (whole->columns / bin, 1), rows = MAX (whole->rows / bin, 1);
  ConiferGeometry *geometry =
      conifer_geometry_new (whole->beam, columns, rows, CONIFER_DIVIDE_UP (whole->n_views, view_stride));
  for (int v = 0; v < geometry->n_views; v++) {
    const ConiferView *view = &whole->views[(size_t) v * (size_t) view_stride];
    geometry->views[v] = (ConiferView){
      view->source_mm,
      conifer_geometry_pixel_mm (whole, v * view_stride, (MIN (columns * bin, whole->columns) - 1) / 2.0,
                                 (MIN (rows * bin, whole->rows) - 1) / 2.0),
      conifer_vec3_scale (view->column_step_mm, bin),
      conifer_vec3_scale (view->row_step_mm, bin),
    };
  }
  size_t count = (size_t) columns * (size_t) rows * (size_t) geometry->n_views;
  *self = (ConiferSmallScan){ geometry, conifer_allocate (count, sizeof (float), error), bin };
  return self->values != NULL;
}

void conifer_small_scan_clear (ConiferSmallScan *self) {
  g_clear_pointer (&self->geometry, conifer_geometry_unref);
  g_clear_pointer (&self->values, g_free);
}

CONIFER_VECTORISED static void add_row (float *restrict sum, const float *restrict row, float weight,
                                        int count) {
  for (int i = 0; i < count; i++)
    sum[i] += weight * row[i];
}

static void set_view (const ConiferSmallScan *self, int view, const float *frame, int columns, int rows,
                      int bin) {
  int margin = (3 * bin + 1) / 2, n_taps = bin + 2 * margin;
  g_autofree float *taps = g_new (float, n_taps), *line = g_new (float, columns);
  float total = 0;
  for (int i = 0; i < n_taps; i++) {
    double distance = (i - (n_taps - 1) / 2.0) / (BLUR * bin);
    taps[i] = (float) exp (-distance * distance / 2);
    total += taps[i];
  }
  float *out = conifer_small_scan_view (self, view);
  for (int row = 0; row < self->geometry->rows; row++) {
    int top = row * bin - margin - MAX (bin - rows, 0) / 2;
    memset (line, 0, (size_t) columns * sizeof *line);
    for (int i = 0; i < n_taps; i++)
      add_row (line, frame + (size_t) CLAMP (top + i, 0, rows - 1) * (size_t) columns, taps[i], columns);
    for (int column = 0; column < self->geometry->columns; column++) {
      float sum = 0;
      for (int i = 0; i < n_taps; i++)
        sum += taps[i] * line[CLAMP (column * bin - margin + i, 0, columns - 1)];
      *out++ = sum / (total * total);
    }
  }
}

void conifer_small_scan_set_view (const ConiferSmallScan *self, int view, const float *frame, int columns,
                                  int rows) {
  set_view (self, view, frame, columns, rows, self->bin);
}

typedef struct {
  const ConiferSmallScan *coarser, *finer;
} Reduction;

static void reduce_view (size_t view, void *context) {
  const Reduction *job = context;
  set_view (job->coarser, (int) view, conifer_small_scan_view (job->finer, (int) view),
            job->finer->geometry->columns, job->finer->geometry->rows, job->coarser->bin / job->finer->bin);
}

gboolean conifer_small_scan_reduce (ConiferSmallScan *self, const ConiferSmallScan *finer, int bin,
                                    GError **error) {
  if (!conifer_small_scan_init (self, finer->geometry, bin, 1, error))
    return FALSE;
  self->bin *= finer->bin;
  conifer_parallel_for ((size_t) self->geometry->n_views, reduce_view, &(Reduction){ self, finer });
  return TRUE;
}

double conifer_small_scan_voxel_mm (const ConiferSmallScan *self) {
  int middle = self->geometry->n_views / 2;
  double camera[3][4];
  conifer_geometry_camera (self->geometry, middle, camera);
  return fabs (camera[2][3]) * conifer_vec3_length (self->geometry->views[middle].column_step_mm);
}
