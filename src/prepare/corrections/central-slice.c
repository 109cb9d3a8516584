#include "prepare/corrections/central-slice.h"

#include "geometry/ray.h"
#include "prepare/statistics.h"

enum { ANGLES = CONIFER_SLICE_ANGLES, SIZE = CONIFER_SLICE_SIZE, MOST_VIEWS = 720, ROWS_AROUND = 2 };

#define MIDDLE ((SIZE - 1) / 2.0)

typedef struct {
  double angle_rad, offset_mm; /* of its normal, from 0 to pi; along that normal */
} Ray;

typedef struct {
  ConiferCentralSinogram *sinogram;
  const ConiferGeometry *geometry;
  const int *views;
  ConiferRange rows;
  double height_mm, bin_mm;
  double angle_reach; /* of a ray's share, in bins, so that few views still fill every bin */
  float weights[ANGLES][SIZE];
} Rebinning;

/* Where a column crosses the slice's plane, or comes nearest to it. */
static int row_in_plane (const Rebinning *work, int view, int column) {
  double top_mm = conifer_geometry_pixel_mm (work->geometry, view, column, 0).z;
  double row = (work->height_mm - top_mm) / work->geometry->views[view].row_step_mm.z;
  return row > 0 ? (int) lround (MIN (row, work->geometry->rows - 1)) : 0;
}

static Ray ray_through (const Rebinning *work, int view, int column) {
  ConiferVec3 pixel =
      conifer_geometry_pixel_mm (work->geometry, view, column, row_in_plane (work, view, column));
  ConiferVec3 along = conifer_geometry_ray (work->geometry, view, pixel);
  double angle_rad = fmod (atan2 (-along.x, along.y) + 2 * G_PI, G_PI);
  return (Ray){ angle_rad, pixel.x * cos (angle_rad) + pixel.y * sin (angle_rad) };
}

static void spread_ray (Rebinning *work, Ray ray, float p) {
  double angle = ray.angle_rad / G_PI * ANGLES;
  for (int a = (int) ceil (angle - work->angle_reach); a <= angle + work->angle_reach; a++) {
    int wrapped = (a + ANGLES) % ANGLES;
    double offset = MIDDLE + (wrapped == a ? 1 : -1) * ray.offset_mm / work->bin_mm;
    for (int s = MAX (0, (int) floor (offset)); s < SIZE && s <= offset + 1; s++) {
      float weight = (float) ((1 - fabs (a - angle) / work->angle_reach) * (1 - fabs (s - offset)));
      work->weights[wrapped][s] += weight;
      work->sinogram->powers[0][wrapped][s] += weight * p;
      work->sinogram->powers[1][wrapped][s] += weight * p * p;
    }
  }
}

static void take_frames (const float *frames, int first, int count, void *data) {
  Rebinning *work = data;
  int columns = work->geometry->columns;
  for (int plane = 0; plane < count; plane++)
    for (int column = 0; column < columns; column++) {
      int view = work->views[first + plane], row = row_in_plane (work, view, column) - work->rows.first;
      int top = MAX (0, row - ROWS_AROUND), bottom = MIN (work->rows.count - 1, row + ROWS_AROUND);
      float sum = 0;
      for (int y = top; y <= bottom; y++)
        sum += frames[((size_t) plane * work->rows.count + y) * columns + column];
      spread_ray (work, ray_through (work, view, column), sum / (float) (bottom - top + 1));
    }
}

static void fit_to_rays (Rebinning *work, int n_views) {
  int top = G_MAXINT, bottom = 0, columns = work->geometry->columns;
  double radius_mm = 0;
  for (int i = 0; i < 2 * n_views; i++) {
    int view = work->views[i / 2], column = i % 2 * (columns - 1);
    top = MIN (top, row_in_plane (work, view, column));
    bottom = MAX (bottom, row_in_plane (work, view, column));
    radius_mm = MAX (radius_mm, fabs (ray_through (work, view, column).offset_mm));
  }
  work->rows.first = MAX (0, top - ROWS_AROUND);
  work->rows.count = MIN (work->geometry->rows - 1, bottom + ROWS_AROUND) - work->rows.first + 1;
  work->bin_mm = 2 * radius_mm / MIN (SIZE - 1, MAX (1, columns - 1));
  work->angle_reach = CLAMP (2.5 * ANGLES / n_views, 1, ANGLES / 4.0);
}

/* A sample that was cut off shows as a ray through it beside one that was not measured. */
static void finish (Rebinning *work) {
  ConiferCentralSinogram *self = work->sinogram;
  float beside_a_gap = 0;
  for (int a = 0; a < ANGLES; a++) {
    const float *weights = work->weights[a];
    for (int s = 0; s < SIZE; s++) {
      if (weights[s] == 0)
        continue;
      self->powers[0][a][s] /= weights[s];
      self->powers[1][a][s] /= weights[s];
      self->largest = MAX (self->largest, self->powers[0][a][s]);
      if (s == 0 || s == SIZE - 1 || weights[s - 1] == 0 || weights[s + 1] == 0)
        beside_a_gap = MAX (beside_a_gap, self->powers[0][a][s]);
    }
    if (weights[SIZE / 2] == 0)
      beside_a_gap = INFINITY;
  }
  self->complete = beside_a_gap < 0.1f * self->largest;
}

gboolean conifer_central_sinogram_read (ConiferCentralSinogram *self, const ConiferPreparation *preparation,
                                        const ConiferGeometry *geometry, GCancellable *cancellable,
                                        GError **error) {
  memset (self, 0, sizeof *self);
  int n_views = MIN (MOST_VIEWS, geometry->n_views), views[MOST_VIEWS] = { 0 };
  for (int i = 0; i < n_views; i++)
    views[i] = (int) ((gint64) i * geometry->n_views / n_views);
  g_autofree Rebinning *work = g_new0 (Rebinning, 1);
  work->sinogram = self;
  work->geometry = geometry;
  work->views = views;
  const ConiferView *first = &geometry->views[0];
  work->height_mm = geometry->beam == CONIFER_BEAM_CONE ? first->source_mm.z : first->detector_mm.z;
  fit_to_rays (work, n_views);
  if (!(work->bin_mm > 0))
    return TRUE;
  ConiferFramePass pass = { views, n_views, work->rows, take_frames, work };
  if (!conifer_preparation_pass (preparation, &preparation->recipes[CONIFER_STAGE_CORRECTED], &pass,
                                 cancellable, error))
    return FALSE;
  finish (work);
  return TRUE;
}

/* Shepp and Logan's kernel, then a little smoothing against ringing at the sample's edge. */
static void filter_row (const float *row, float *filtered) {
  for (int s = 0; s < SIZE; s++) {
    filtered[s] = 0;
    for (int t = 0; t < SIZE; t++)
      filtered[s] += row[t] / (float) (1 - 4 * (s - t) * (s - t));
  }
  conifer_smooth (filtered, SIZE, 1, 0.7);
}

void conifer_central_sinogram_reconstruct (const ConiferCentralSinogram *self, int power,
                                           float slice[CONIFER_SLICE_SIZE][CONIFER_SLICE_SIZE]) {
  memset (slice, 0, sizeof (float) * SIZE * SIZE);
  for (int a = 0; a < ANGLES; a++) {
    float filtered[SIZE];
    filter_row (self->powers[power - 1][a], filtered);
    double c = cos (G_PI * a / ANGLES), s = sin (G_PI * a / ANGLES);
    for (int row = 0; row < SIZE; row++)
      for (int column = 0; column < SIZE; column++) {
        double x = column - MIDDLE, y = MIDDLE - row, offset = MIDDLE + x * c + y * s;
        int below = (int) offset;
        if (x * x + y * y < MIDDLE * MIDDLE)
          slice[row][column] +=
              filtered[below] + (float) (offset - below) * (filtered[below + 1] - filtered[below]);
      }
  }
}
