#include "prepare/survey/air.h"

#include "base/parallel.h"
#include "prepare/statistics.h"
#include "prepare/survey/fringes.h"

#define ZINGER_SHARE 0.08
#define GRAZING_SHARE 0.3 /* of a view's depth */
#define AIR_SHARE 0.06    /* of the picture: the least that counts as air */

/* As line integrals. */
#define LEVEL_SLACK 0.005
#define PLATE_DEPTH 0.5

/* The median over some cells in each view. */
static void measure_levels (const ConiferMiniature *self, const GArray *cells, float *levels) {
  g_autofree float *values = g_new (float, cells->len);
  for (int view = 0; view < self->n_views; view++) {
    for (guint i = 0; i < cells->len; i++)
      values[i] = conifer_miniature_row (self, view, 0)[g_array_index (cells, size_t, i)];
    levels[view] = conifer_median (values, cells->len);
  }
}

typedef struct {
  const ConiferMiniature *miniature;
  const float *levels;
  float *means, *spreads, *floors;
} Following;

/* Each cell's mean over the views, above these levels, and its standard deviation. Its brightest few values
 * may be zingers, which can only be sought once the air has shown the exposure. */
static void follow_row (size_t y, void *data) {
  const Following *job = data;
  const ConiferMiniature *self = job->miniature;
  g_autofree float *values = g_new (float, (size_t) self->n_views);
  for (size_t cell = y * self->columns; cell < (y + 1) * self->columns; cell++) {
    for (int view = 0; view < self->n_views; view++)
      values[view] = conifer_miniature_row (self, view, 0)[cell] - job->levels[view];
    float least = conifer_quantile (values, (size_t) self->n_views, ZINGER_SHARE);
    double sum = 0, squares = 0;
    for (int view = 0; view < self->n_views; view++) {
      double value = MAX (values[view], least);
      sum += value;
      squares += value * value;
    }
    double mean = sum / self->n_views;
    job->floors[cell] = least;
    job->means[cell] = (float) mean;
    job->spreads[cell] = (float) sqrt (MAX (squares / self->n_views - mean * mean, 0));
  }
}

static double side_depth (const ConiferMiniature *self, const float *means, int column) {
  g_autofree float *depths = g_new (float, (size_t) self->rows);
  for (int y = 0; y < self->rows; y++)
    depths[y] = means[y * self->columns + column];
  return conifer_quantile (depths, (size_t) self->rows, 0.8);
}

static gboolean is_grazed (const Following *job, double least) {
  const ConiferMiniature *self = job->miniature;
  size_t cells = conifer_miniature_cells (self);
  g_autofree float *depths = g_new (float, cells);
  int count = 0;
  for (int view = 0; view < self->n_views; view++) {
    for (size_t cell = 0; cell < cells; cell++)
      depths[cell] = conifer_miniature_row (self, view, 0)[cell] - job->levels[view] - job->floors[cell];
    double side = MAX (side_depth (self, depths, 0), side_depth (self, depths, self->columns - 1));
    count += side > least && side > GRAZING_SHARE * conifer_quantile (depths, cells, 0.9);
  }
  return count > 1;
}

/* How far the cells stray from their own medians for most of the time, as a standard deviation. */
static double usual_unrest (const ConiferMiniature *self, const GArray *cells) {
  size_t n_views = (size_t) self->n_views;
  g_autofree float *strays = g_new (float, cells->len *n_views);
  for (guint i = 0; i < cells->len; i++) {
    float *values = strays + i * n_views;
    for (size_t view = 0; view < n_views; view++)
      values[view] = self->values[view * conifer_miniature_cells (self) + g_array_index (cells, size_t, i)];
    float median = conifer_median (values, n_views);
    for (size_t view = 0; view < n_views; view++)
      values[view] = fabsf (values[view] - median);
  }
  return conifer_median (strays, cells->len * n_views) / 0.6745;
}

/* Among the thinnest. */
static double slope_of (const float *depths, size_t cells) {
  return conifer_quantile_of_copy (depths, cells, 1.5 * AIR_SHARE)
         - conifer_quantile_of_copy (depths, cells, 0.5 * AIR_SHARE);
}

/* Fringes count as the sample's thickest part. */
static void bury (float *depths, size_t cells, const guint8 *fringes) {
  float thickest = fringes ? conifer_quantile_of_copy (depths, cells, 0.98) : 0;
  for (size_t cell = 0; fringes && cell < cells; cell++)
    depths[cell] = fringes[cell] ? thickest : depths[cell];
}

/* Leaves out the fringes. If it is given none, it seeks them. */
static ConiferAir measure_air (const ConiferMiniature *self, guint8 **fringes) {
  size_t cells = conifer_miniature_cells (self), n_views = (size_t) self->n_views;
  g_autofree float *levels = g_new0 (float, n_views), *means = g_new0 (float, cells),
                   *spreads = g_new0 (float, cells), *floors = g_new0 (float, cells);
  Following job = { self, levels, means, spreads, floors };
  conifer_parallel_for ((size_t) self->rows, follow_row, &job);
  const guint8 *known = *fringes;
  if (!known)
    *fringes = conifer_find_fringes (means, self->columns, self->rows, 2 * AIR_SHARE);
  bury (means, cells, known);
  float thinnest = conifer_quantile_of_copy (means, cells, AIR_SHARE);
  g_autoptr (GArray) air = g_array_new (FALSE, FALSE, sizeof (size_t));
  for (size_t cell = 0; cell < cells; cell++)
    if (means[cell] <= thinnest)
      g_array_append_val (air, cell);
  /* In an uneven beam the thinnest part may be a faint sample, whose changes are no flicker. */
  g_autofree float *plain_spreads = g_memdup2 (spreads, cells * sizeof (float));
  measure_levels (self, air, levels);
  conifer_parallel_for ((size_t) self->rows, follow_row, &job);
  bury (means, cells, known);
  bury (floors, cells, known);
  g_autofree float *air_spreads = g_new (float, air->len);
  for (guint i = 0; i < air->len; i++)
    air_spreads[i] = spreads[g_array_index (air, size_t, i)];
  double noise = sqrt (self->noise), unrest = conifer_median (air_spreads, air->len);
  ConiferAir found = { .level = conifer_quantile_of_copy (levels, n_views, 0.5),
                       .least_level = conifer_quantile_of_copy (levels, n_views, 0.05),
                       .depth = conifer_quantile_of_copy (means, cells, 0.99) };
  double variance = 0;
  for (size_t view = 0; view < n_views; view++)
    variance += pow (levels[view] - found.level, 2) / (double) n_views;
  double most_unrest = 1.5 * noise + 0.004 * found.depth;
  double most_slope = 0.025 * found.depth + noise / sqrt ((double) n_views);
  gboolean is_level = slope_of (means, cells) < most_slope;
  found.is_steady = unrest < most_unrest;
  found.is_even = found.is_steady && is_level;
  found.is_air =
      found.is_even
      || ((is_level || slope_of (floors, cells) < most_slope) && usual_unrest (self, air) < most_unrest);
  found.flicker = sqrt (MAX (variance - 9 * unrest * unrest / air->len, 0));
  double sides = MIN (side_depth (self, means, 0), side_depth (self, means, self->columns - 1));
  /* A wide board that turns across all of the picture looks like flicker. */
  found.is_cut = !found.is_even || sides > 0.1 * found.depth || found.flicker > 0.02 * found.depth;
  found.is_grazed = is_grazed (&job, 4 * most_unrest);
  for (size_t cell = 0; cell < cells; cell++)
    means[cell] =
        MIN (spreads[cell], plain_spreads[cell]) < most_unrest ? means[cell] + (float) found.level : NAN;
  found.shading = conifer_fit_shading (means, self->columns, self->rows, found.depth);
  return found;
}

ConiferAir conifer_miniature_find_air (const ConiferMiniature *self) {
  g_autofree guint8 *fringes = NULL;
  ConiferAir thinnest = measure_air (self, &fringes),
             broad = fringes ? measure_air (self, &fringes) : thinnest;
  return broad.is_even ? broad : thinnest;
}

double conifer_miniature_level_beside_plate (const ConiferMiniature *self) {
  size_t cells = conifer_miniature_cells (self);
  const float *edge_on = self->values;
  float deepest = 0;
  for (int view = 0; view < self->n_views; view++) {
    const float *values = conifer_miniature_row (self, view, 0);
    float depth =
        conifer_quantile_of_copy (values, cells, 0.99) - conifer_quantile_of_copy (values, cells, 0.3);
    edge_on = depth > deepest ? values : edge_on;
    deepest = MAX (deepest, depth);
  }
  double level = conifer_quantile_of_copy (edge_on, cells, 0.3), slack = 3 * sqrt (self->noise) + LEVEL_SLACK;
  gboolean is_air = level - conifer_quantile_of_copy (edge_on, cells, AIR_SHARE) < slack
                    && side_depth (self, edge_on, 0) - level < slack
                    && side_depth (self, edge_on, self->columns - 1) - level < slack;
  return is_air && deepest > PLATE_DEPTH ? level : NAN;
}
