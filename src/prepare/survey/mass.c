#include "prepare/survey/mass.h"

#include "base/vec3.h"
#include "prepare/statistics.h"

enum { FEWEST_LAYERS = 8, FEWEST_TWINS = 4 };

#define AIR_DEPTH 0.02f  /* as a share of the sample's */
#define SLIGHT_BEND 3e-4 /* as a share of the mass */

double conifer_miniature_mass_unrest (const ConiferMiniature *self) {
  size_t cells = conifer_miniature_cells (self);
  double squares = 0;
  for (int view = 2; view < self->n_views; view++) {
    const int *places = self->views + view - 2; /* which need not be evenly spaced */
    double bend = 0, later = 2.0 * (places[1] - places[0]) / (places[2] - places[0]);
    for (const float *at = conifer_miniature_row (self, view - 2, 0), *end = at + cells; at < end; at++)
      bend += (2 - later) * at[0] - 2 * at[cells] + later * at[2 * cells];
    squares += bend * bend;
  }
  return sqrt (squares / self->n_views) / (double) cells;
}

double conifer_miniature_imbalance (const ConiferMiniature *self, ConiferOrientation orientation,
                                    gboolean allows_flicker) {
  /* Which index runs with the angle, across the axis, and along it. */
  static const int ROLES[][3] = {
    [CONIFER_UPRIGHT] = { 2, 0, 1 }, [CONIFER_SIDEWAYS] = { 2, 1, 0 }, [CONIFER_SINOGRAMS] = { 1, 0, 2 }
  };
  const size_t sizes[3] = { self->columns, self->rows, self->n_views },
               strides[3] = { 1, sizes[0], conifer_miniature_cells (self) };
  const int *role = ROLES[orientation];
  size_t n_angles = sizes[role[0]], width = sizes[role[1]], height = sizes[role[2]];
  double change = 0, change_of_mass = 0;
  for (size_t angle = 0; angle < n_angles; angle++) {
    size_t other = (angle + MAX (n_angles / 5, 1)) % n_angles;
    double whole = 0, masses = 0, squares = 0;
    for (size_t slice = 0; slice < height; slice++) {
      const float *line = self->values + slice * strides[role[2]];
      double mass = 0;
      for (size_t i = 0; i < width; i++, line += strides[role[1]]) {
        double step = line[other * strides[role[0]]] - line[angle * strides[role[0]]];
        mass += step;
        squares += step * step;
      }
      whole += mass;
      masses += mass * mass / (double) width;
    }
    double flicker = allows_flicker && height > 1 ? whole * whole / (double) (width * height) : 0;
    change += squares - flicker;
    change_of_mass += masses - flicker;
  }
  return change > 1e-12 ? change_of_mass / change : 1;
}

/* Of each row of each view, over that of its air, which has the same flicker and the same gain. */
static float *masses_over_air_new (const ConiferMiniature *self) {
  size_t columns = (size_t) self->columns, lines = (size_t) self->rows * self->n_views, n_air = 0;
  g_autofree float *weights = g_new0 (float, columns);
  for (size_t line = 0; line < lines; line++)
    conifer_add_scaled (weights, self->values + line * columns, 1, columns);
  float thinnest = conifer_quantile_of_copy (weights, columns, 0),
        air = thinnest + AIR_DEPTH * (conifer_quantile_of_copy (weights, columns, 1) - thinnest);
  for (size_t x = 0; x < columns; x++)
    n_air += weights[x] <= air;
  for (size_t x = 0; x < columns; x++)
    weights[x] = weights[x] <= air ? 1 - (float) columns / (float) n_air : 1;
  float *masses = g_new0 (float, lines);
  for (size_t line = 0; line < lines; line++)
    masses[line] = (float) conifer_dot (weights, self->values + line * columns, columns);
  return masses;
}

/* An analysis of variance: the bends that all the tracks share, over what chance would give them. Pixels
 * that sample a sharp edge bend every track alike, but only slightly. */
static double shared_bends (const float *masses, int length, size_t stride, int n_tracks,
                            size_t track_stride) {
  int reach = MAX (length / 24, 1);
  double shared = 0, all = 0, slight = 0;
  for (int i = reach; i + reach < length; i++) {
    double sum = 0;
    for (int track = 0; track < n_tracks; track++) {
      const float *at = masses + i * stride + track * track_stride;
      double bend = *(at - reach * stride) - 2.0 * *at + at[reach * stride];
      sum += bend;
      all += bend * bend;
      slight += pow (SLIGHT_BEND * *at, 2);
    }
    shared += sum * sum / n_tracks;
  }
  return shared / MAX ((all - shared) / (n_tracks - 1) + slight, 1e-30);
}

double conifer_miniature_layering (const ConiferMiniature *self) {
  if (MIN (self->rows, self->n_views) < FEWEST_LAYERS)
    return 1;
  g_autofree float *masses = masses_over_air_new (self);
  size_t rows = (size_t) self->rows;
  return fmax (shared_bends (masses, self->rows, 1, self->n_views, rows), 1)
         / fmax (shared_bends (masses, self->n_views, rows, self->rows, 1), 1);
}

/* A sinusoid about a constant, by least squares and Cramer's rule. */
ConiferSwing conifer_miniature_swing (const ConiferMiniature *self, const double *angles_deg) {
  ConiferVec3 normal[3] = { 0 }, right = { 0 };
  double squares = 0;
  for (int view = 0; view < self->n_views; view++) {
    double mass = 1e-30, moment = 0, angle_rad = angles_deg[view] * G_PI / 180;
    for (size_t cell = 0; cell < conifer_miniature_cells (self); cell++) {
      double value = conifer_miniature_row (self, view, 0)[cell];
      mass += value;
      moment += value * (double) (cell % self->columns);
    }
    ConiferVec3 terms = { 1, cos (angle_rad), sin (angle_rad) };
    normal[0] = conifer_vec3_step (normal[0], 1, terms);
    normal[1] = conifer_vec3_step (normal[1], terms.y, terms);
    normal[2] = conifer_vec3_step (normal[2], terms.z, terms);
    right = conifer_vec3_step (right, moment / mass, terms);
    squares += pow (moment / mass, 2);
  }
  double fitted[3];
  for (int i = 0; i < 3; i++) {
    ConiferVec3 cofactors = conifer_vec3_cross (normal[(i + 1) % 3], normal[(i + 2) % 3]);
    fitted[i] = conifer_vec3_dot (right, cofactors) / conifer_vec3_dot (normal[i], cofactors);
  }
  return (ConiferSwing){ (fmin (fmax (fitted[0], 0), self->columns - 1) + 0.5) * self->bin - 0.5,
                         squares
                             - conifer_vec3_dot (right, (ConiferVec3){ fitted[0], fitted[1], fitted[2] }) };
}

double conifer_miniature_mirror_column (const ConiferMiniature *self) {
  int columns = self->columns, best = 0;
  g_autofree float *line =
      conifer_mean_picture_new (self->softened, self->n_views * self->rows, (size_t) columns);
  double least = INFINITY;
  /* Twice the middle is the sum of any two columns that mirror each other. */
  for (int twice = 2 * FEWEST_TWINS; twice <= 2 * (columns - 1 - FEWEST_TWINS); twice++) {
    double mismatch = 0, energy = 0;
    for (int x = MAX (twice - columns + 1, 0); 2 * x < twice; x++) {
      mismatch += pow (line[x] - line[twice - x], 2);
      energy += line[x] * line[twice - x];
    }
    best = energy > 0 && mismatch < least * energy ? twice : best;
    least = best == twice ? mismatch / energy : least;
  }
  return (best / 2.0 + 0.5) * self->bin - 0.5;
}
