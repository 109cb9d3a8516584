#include "prepare/survey/miniature.h"

#include "base/rounding.h"
#include "prepare/preparation-private.h"
#include "prepare/statistics.h"

enum { MOST_VIEWS = 96, MOST_COLUMNS = 64, FEWEST_COLUMNS = 28, FEWEST_HALVED_COLUMNS = 18 };
enum { GRAIN_CELLS = 4 };
enum { WIDE_VIEWS = 240, WIDE_COLUMNS = 256, WIDE_ROWS = 32 };

/* As ratios of variances: of a view to the usual one, and of a view's bright parts to its dark ones. */
#define BLANK_CONTRAST 0.05
#define LEAST_BALANCE 0.2

static void bin_rows (const float *first, int columns, int bin, int row_bin, int n_cells, float *plain,
                      float *softened) {
  size_t width = (size_t) n_cells * bin;
  g_autofree float *line = g_new0 (float, width);
  for (size_t y = 0; y < (size_t) row_bin; y++)
    conifer_add_scaled (line, first + y * columns, 1 / (float) (bin * row_bin), width);
  memset (softened, 0, n_cells * sizeof (float));
  for (int x = 0; x < n_cells; x++) {
    float sum = 0, left = 0, right = 0;
    for (int i = 0; i < bin; i++) {
      float value = line[x * bin + i], aside = ((float) i + 0.5f) / (float) bin - 0.5f;
      sum += value;
      left += MAX (-aside, 0) * value;
      right += MAX (aside, 0) * value;
    }
    plain[x] = sum;
    softened[MAX (x - 1, 0)] += left;
    softened[x] += sum - left - right;
    softened[MIN (x + 1, n_cells - 1)] += right;
  }
}

typedef struct {
  const ConiferMiniature *small;
  int columns;
} Shrinking;

static void shrink_frame (const float *frame, int view, void *data) {
  const Shrinking *job = data;
  const ConiferMiniature *small = job->small;
  for (int y = 0; y < small->rows; y++)
    bin_rows (frame + (size_t) y * small->row_bin * job->columns, job->columns, small->bin, small->row_bin,
              small->columns, conifer_miniature_row (small, view, y),
              conifer_miniature_soft_row (small, view, y));
}

/* The second difference along the views and along the rows at once, which little of the sample survives. */
static float bend_at (const ConiferMiniature *self, size_t index) {
  size_t cells = conifer_miniature_cells (self);
  float bends[3];
  for (size_t k = 0; k < 3; k++)
    bends[k] =
        self->values[index + k] - 2 * self->values[index + k + cells] + self->values[index + k + 2 * cells];
  return bends[0] - 2 * bends[1] + bends[2];
}

static double measure_noise (const ConiferMiniature *self) {
  size_t cells = conifer_miniature_cells (self), count = 0;
  g_autofree float *sizes = g_new (float, cells * self->n_views);
  for (size_t i = 0; i + 2 * cells + 2 < cells * self->n_views; i += 7)
    sizes[count++] = fabsf (bend_at (self, i));
  return pow (conifer_median (sizes, count) / (0.6745 * 6), 2);
}

/* Rays that got no photon, or what stands in for them, are few and wild, and a median misses them. A mean
 * square does not, but needs the difference down the columns too, to be rid of the sample's edges. */
static double measure_mean_noise (const ConiferMiniature *self) {
  size_t cells = conifer_miniature_cells (self), down = self->rows >= 3 ? (size_t) self->columns : 0,
         count = 0;
  double squares = 0;
  for (size_t i = 0; i + 2 * (cells + down + 1) < cells * self->n_views; i += 7) {
    if (i % self->columns + 2 >= (size_t) self->columns || i % cells + 2 * down >= cells)
      continue;
    double bend = bend_at (self, i);
    squares +=
        down ? pow (bend - 2 * bend_at (self, i + down) + bend_at (self, i + 2 * down), 2) / 6 : bend * bend;
    count++;
  }
  return squares / 36 / (double) MAX (count, 1);
}

static void allocate (ConiferMiniature *self) {
  self->views = g_new (int, (size_t) self->n_views);
  self->values = g_new0 (float, 2 * conifer_miniature_cells (self) * self->n_views);
  self->softened = self->values + conifer_miniature_cells (self) * self->n_views;
}

/* Few views determine only a coarse picture. */
static int bin_for (const ConiferPreparation *preparation, int most_columns) {
  return CONIFER_DIVIDE_UP (preparation->map.columns,
                            CLAMP (preparation->n_views, FEWEST_COLUMNS, most_columns));
}

static gboolean read_binned (ConiferMiniature *self, const ConiferPreparation *preparation, ConiferRange rows,
                             int bin, int row_bin, int most_views, GCancellable *cancellable,
                             GError **error) {
  const ConiferFrameMap *map = &preparation->map;
  conifer_miniature_clear (self);
  *self = (ConiferMiniature){ map->columns / bin, rows.count / row_bin,
                              MIN (preparation->n_views, most_views), bin, row_bin };
  allocate (self);
  for (int i = 0; i < self->n_views; i++)
    self->views[i] = (int) lround (i * (preparation->n_views - 1.0) / MAX (self->n_views - 1, 1));
  ConiferFramePass pass = { self->views, self->n_views, rows, .each = shrink_frame,
                            .data = &(Shrinking){ self, map->columns } };
  if (!conifer_preparation_pass (preparation, &preparation->recipes[CONIFER_STAGE_CORRECTED], &pass,
                                 cancellable, error))
    return FALSE;
  self->noise = measure_noise (self);
  self->mean_noise = MAX (self->noise, measure_mean_noise (self));
  return TRUE;
}

gboolean conifer_miniature_read (ConiferMiniature *self, const ConiferPreparation *preparation,
                                 GCancellable *cancellable, GError **error) {
  const ConiferFrameMap *map = &preparation->map;
  int bin = MIN (MAX (bin_for (preparation, MOST_COLUMNS), map->rows / (16 * MOST_COLUMNS)), map->columns);
  return read_binned (self, preparation, (ConiferRange){ 0, map->rows }, bin, MIN (bin, map->rows),
                      MOST_VIEWS, cancellable, error);
}

gboolean conifer_miniature_read_wide (ConiferMiniature *self, const ConiferPreparation *preparation,
                                      ConiferRange rows, GCancellable *cancellable, GError **error) {
  return read_binned (self, preparation, rows, bin_for (preparation, WIDE_COLUMNS),
                      CONIFER_DIVIDE_UP (rows.count, WIDE_ROWS), WIDE_VIEWS, cancellable, error);
}

ConiferMiniature conifer_miniature_halve (const ConiferMiniature *self) {
  int bin = self->columns >= 2 * FEWEST_HALVED_COLUMNS ? 2 : 1, row_bin = MIN (bin, self->rows),
      stride = self->n_views >= 64 ? 2 : 1;
  ConiferMiniature half = { self->columns / bin, self->rows / row_bin, self->n_views / stride,
                            self->bin * bin, self->row_bin * row_bin };
  allocate (&half);
  for (int view = 0; view < half.n_views; view++) {
    half.views[view] = self->views[(size_t) view * stride];
    for (int y = 0; y < half.rows; y++)
      bin_rows (conifer_miniature_soft_row (self, view * stride, y * row_bin), self->columns, bin, row_bin,
                half.columns, conifer_miniature_row (&half, view, y),
                conifer_miniature_soft_row (&half, view, y));
  }
  half.noise = self->noise / (bin * row_bin);
  half.mean_noise = self->mean_noise / (bin * row_bin);
  return half;
}

void conifer_miniature_level (ConiferMiniature *self) {
  size_t cells = conifer_miniature_cells (self), count = cells * self->n_views;
  g_autofree double *means = g_new0 (double, (size_t) self->n_views);
  double mean = 0;
  for (size_t i = 0; i < count; i++) {
    means[i / cells] += self->values[i] / (double) cells;
    mean += self->values[i] / (double) count;
  }
  for (size_t i = 0; i < count; i++) {
    self->values[i] += (float) (mean - means[i / cells]);
    self->softened[i] += (float) (mean - means[i / cells]);
  }
}

float conifer_miniature_sample (const ConiferMiniature *self, const float *picture, double x, double y) {
  float across[4], down[4], sum = 0;
  conifer_cubic_weights (x, across);
  conifer_cubic_weights (y, down);
  for (int i = 0; i < 16; i++)
    sum += down[i / 4] * across[i % 4]
           * picture[CLAMP ((int) floor (y) + i / 4 - 1, 0, self->rows - 1) * self->columns
                     + CLAMP ((int) floor (x) + i % 4 - 1, 0, self->columns - 1)];
  return sum;
}

/* What a view did not see is given the mean of those that did, so that it does not pass for a change. */
static void steady_pictures (const ConiferMiniature *self, float *pictures, const double *shifts) {
  size_t cells = conifer_miniature_cells (self), count = cells * self->n_views;
  g_autofree float *from = g_memdup2 (pictures, count * sizeof (float)), *sums = g_new0 (float, cells),
                   *seen = g_new0 (float, cells);
  for (size_t i = 0; i < count; i++) {
    size_t view = i / cells, cell = i % cells, row = cell / self->columns;
    const double *shift = shifts + 2 * (size_t) self->views[view];
    double x = (double) (cell % self->columns) + shift[0] / self->bin,
           y = (double) row + shift[1] / self->row_bin;
    gboolean is_seen = y > -0.5 && y < self->rows - 0.5;
    pictures[i] = is_seen ? conifer_miniature_sample (self, from + view * cells, x, y) : NAN;
    sums[cell] += is_seen ? pictures[i] : 0;
    seen[cell] += (float) is_seen;
  }
  for (size_t i = 0; i < count; i++)
    pictures[i] = isnan (pictures[i]) ? sums[i % cells] / MAX (seen[i % cells], 1) : pictures[i];
}

void conifer_miniature_steady (ConiferMiniature *self, const double *shifts) {
  steady_pictures (self, self->values, shifts);
  steady_pictures (self, self->softened, shifts);
}

void conifer_miniature_clear (ConiferMiniature *self) {
  g_clear_pointer (&self->views, g_free);
  g_clear_pointer (&self->values, g_free);
}

ConiferBlank conifer_miniature_find_blank (const ConiferMiniature *self) {
  size_t cells = conifer_miniature_cells (self), n_views = (size_t) self->n_views;
  g_autofree float *contrasts = g_new (float, n_views), *balances = g_new (float, n_views);
  double least = INFINITY, its_level = NAN;
  for (int view = 0; view < self->n_views; view++) {
    const float *values = conifer_miniature_row (self, view, 0);
    double level = conifer_quantile_of_copy (values, cells, 0.5), squares[2] = { 0 };
    for (size_t i = 0; i < cells; i++)
      squares[values[i] > level] += pow (values[i] - level, 2) / (double) cells;
    contrasts[view] = (float) (squares[0] + squares[1]);
    balances[view] = (float) (squares[0] / (squares[1] + 1e-30));
    its_level = contrasts[view] < least ? level : its_level;
    least = MIN (least, contrasts[view]);
  }
  double usual = conifer_median (contrasts, n_views);
  gboolean is_amid = least < BLANK_CONTRAST * usual + MIN (1.2 * self->mean_noise, 0.2 * usual)
                     && conifer_median (balances, n_views) > LEAST_BALANCE;
  return (ConiferBlank){ is_amid, is_amid && least < 3 * self->mean_noise ? its_level : NAN };
}

/* How far each cell stands above those on either side, beyond what it does in all views. */
static float *passing_heights_new (const ConiferMiniature *self) {
  size_t cells = conifer_miniature_cells (self), n_views = (size_t) self->n_views;
  float *heights = g_new0 (float, cells *n_views);
  for (size_t start = 0; start < cells * n_views; start += self->columns)
    for (size_t i = start + GRAIN_CELLS; i + GRAIN_CELLS < start + self->columns; i++)
      heights[i] = 2 * self->softened[i] - self->softened[i - GRAIN_CELLS] - self->softened[i + GRAIN_CELLS];
  g_free (conifer_take_off_mean_picture (heights, self->n_views, cells));
  return heights;
}

/* The factors come from neighbouring rows, which share neither noise nor zingers. */
double conifer_miniature_graininess (const ConiferMiniature *self) {
  g_autofree float *heights = passing_heights_new (self);
  size_t cells = conifer_miniature_cells (self), down = (size_t) self->columns;
  double squares = 0, cubes = 0, count = 0;
  for (size_t start = 0; start < cells * self->n_views; start += cells)
    for (size_t i = start; i + 2 * down < start + cells; i++) {
      count++;
      squares += heights[i] * heights[i + down];
      cubes += heights[i] * heights[i + down] * heights[i + 2 * down];
    }
  return squares > 0 ? cubes * sqrt (count) / pow (squares, 1.5) : 0;
}
