/* Nothing is brighter than air, so the surface sinks until it lies under the picture, and rests on the air.
 */
#include "prepare/survey/shading-fit.h"

#include "base/least-squares.h"
#include "prepare/statistics.h"

#include <glib.h>
#include <math.h>

enum { LEVEL, X, Y, XY, XX, YY };
enum { ROUNDS = 24, FEWEST_COLUMNS = 16 };

/* Of the picture's cells. */
#define LEAST_AIR 0.08
#define LEAST_AIR_AT_AN_EDGE 0.02
#define LEVEL_ENOUGH 0.7 /* of the cells that a shading rests on */
/* As line integrals, and as shares of the sample's. */
#define LEAST_TOLERANCE 0.002
#define FAINTEST_SHADING 0.01
#define DEEPEST_SHADING 1.5  /* beyond which it rests on a round sample, as steady as air */
#define SHAPE_TOLERANCE 0.02 /* of the shading's depth */

typedef struct {
  const float *means;
  const double *straightened;
  int columns, rows;
  double tolerance;
  int margin; /* only so many columns at each side count */
} Picture;

static void terms_at (double across, double down, double terms[CONIFER_SHADING_TERMS]) {
  double x = 2 * across - 1, y = 2 * down - 1;
  memcpy (terms, (double[]){ 1, x, y, x * y, x * x, y * y }, CONIFER_SHADING_TERMS * sizeof (double));
}

/* Box and Cox's transform of the transmission, which conifer_shading_at () undoes. */
static double straighten (double line_integral, double power) {
  return power == 0 ? line_integral : -expm1 (-power * line_integral) / power;
}

double conifer_shading_at (const ConiferBeamShading *self, double across, double down) {
  double terms[CONIFER_SHADING_TERMS], sum = 0;
  terms_at (across, down, terms);
  for (int i = 0; i < CONIFER_SHADING_TERMS; i++)
    sum += self->terms[i] * terms[i];
  return self->power == 0 ? sum : -log (MAX (1 - self->power * sum, 0.01)) / self->power;
}

/* The cells that lie no higher than so far above a surface. */
typedef struct {
  ConiferLeastSquares equations;
  int count, at_edges[2][2]; /* in the outer quarters: left and right, top and bottom */
  double lowest, highest;    /* of the surface there */
} Support;

static Support find_support (const Picture *picture, const ConiferBeamShading *surface, double height) {
  Support support = { { CONIFER_SHADING_TERMS }, .lowest = INFINITY, .highest = -INFINITY };
  for (int row = 0; row < picture->rows; row++)
    for (int column = 0; column < picture->columns; column++) {
      int cell = row * picture->columns + column;
      if (isnan (picture->means[cell]) || MIN (column, picture->columns - 1 - column) >= picture->margin)
        continue;
      double across = (column + 0.5) / picture->columns, down = (row + 0.5) / picture->rows,
             level = conifer_shading_at (surface, across, down), terms[CONIFER_SHADING_TERMS];
      if (!(picture->means[cell] < level + height))
        continue;
      terms_at (across, down, terms);
      conifer_least_squares_add (&support.equations, terms, picture->straightened[cell], 1);
      support.count++;
      support.at_edges[0][terms[X] > 0] += fabs (terms[X]) > 0.5;
      support.at_edges[1][terms[Y] > 0] += fabs (terms[Y]) > 0.5;
      support.lowest = MIN (support.lowest, level);
      support.highest = MAX (support.highest, level);
    }
  return support;
}

static void drop_term (ConiferLeastSquares *equations, int term) {
  for (int other = 0; other < CONIFER_SHADING_TERMS; other++)
    equations->products[MAX (term, other)][MIN (term, other)] = 0;
  equations->right[term] = 0;
}

/* A beam fades toward the edges. What thins toward them is the sample. */
static ConiferBeamShading solve (ConiferLeastSquares equations, double power) {
  ConiferBeamShading surface = { .power = power };
  for (;;) {
    conifer_least_squares_solve (&equations, surface.terms);
    int bent_most = surface.terms[XX] < surface.terms[YY] ? XX : YY;
    if (!(surface.terms[bent_most] < 0))
      return surface;
    drop_term (&equations, bent_most);
  }
}

/* Of the steady cells, from the pixels' gains and what is left of the noise. */
static double roughness (const float *means, size_t cells) {
  g_autofree float *bends = g_new (float, cells);
  size_t count = 0;
  for (size_t i = 0; i + 2 < cells; i++) {
    bends[count] = fabsf (means[i] - 2 * means[i + 1] + means[i + 2]);
    count += isfinite (bends[count]) != 0;
  }
  return conifer_quantile (bends, count, 0.25) / (0.3186 * sqrt (6));
}

/* Returns how many cells it rests on, or 0 if they are no air. */
static int sink (Picture start, ConiferBeamShading *surface) {
  Picture *picture = &start;
  int cells = picture->columns * picture->rows;
  Support air = find_support (picture, surface, INFINITY);
  double tolerance = picture->tolerance;
  for (int round = 0; round < ROUNDS && air.count > 0; round++) {
    /* It is never carried beyond the air. */
    for (int axis = 0; axis < 2; axis++)
      if (round >= ROUNDS / 2
          && MIN (air.at_edges[axis][0], air.at_edges[axis][1]) < LEAST_AIR_AT_AN_EDGE * cells) {
        drop_term (&air.equations, X + axis);
        drop_term (&air.equations, XX + axis);
        drop_term (&air.equations, XY);
      }
    *surface = solve (air.equations, surface->power);
    picture->margin = round < ROUNDS / 4 ? picture->margin : MIN (picture->margin * 3 / 2, picture->columns);
    air = find_support (picture, surface, tolerance);
    surface->depth = air.highest - air.lowest;
    if (round >= ROUNDS * 3 / 4)
      tolerance = MAX (picture->tolerance, SHAPE_TOLERANCE * surface->depth);
  }
  /* Air ends at an edge. The thin rim of a wide sample goes on rising. */
  gboolean is_air = surface->depth < DEEPEST_SHADING && air.count > LEAST_AIR * cells
                    && find_support (picture, surface, 4 * tolerance).count < 1.5 * air.count;
  return is_air ? find_support (picture, surface, picture->tolerance).count : 0;
}

/* How many cells the lowest level surface that holds air rests on. */
static int count_level_air (const Picture *picture) {
  g_autofree float *steady = g_new (float, (size_t) picture->columns * picture->rows);
  size_t count = 0;
  for (int cell = 0; cell < picture->columns * picture->rows; cell++)
    if (!isnan (picture->means[cell]))
      steady[count++] = picture->means[cell];
  double share = 0.5 * LEAST_AIR * picture->columns * picture->rows / (double) MAX (count, 1);
  float level = conifer_quantile (steady, count, MIN (share, 1));
  int near = 0;
  for (size_t i = 0; i < count; i++)
    near += fabsf (steady[i] - level) < picture->tolerance;
  return near;
}

ConiferBeamShading conifer_fit_shading (const float *means, int columns, int rows, double sample_depth) {
  /* A Gaussian beam, a parabolic one, and a lens's fourth power of the cosine. */
  static const double POWERS[] = { 0, 1, -0.5 };
  double scale = MAX (sample_depth, 1), grain = roughness (means, (size_t) columns * rows);
  g_autofree double *straightened = g_new0 (double, (size_t) columns *rows);
  Picture picture = { means, straightened, columns, rows, MAX (2 * grain, LEAST_TOLERANCE * scale) };
  ConiferBeamShading best = { 0 };
  int most = 0;
  for (size_t i = 0; columns >= FEWEST_COLUMNS && i < 2 * G_N_ELEMENTS (POWERS); i++) {
    ConiferBeamShading surface = { .power = POWERS[i / 2] };
    for (int cell = 0; cell < columns * rows; cell++)
      straightened[cell] = straighten (means[cell], surface.power);
    /* A wide container would tip it off the narrow air on one side, so it also starts from the sides. */
    picture.margin = i % 2 ? 2 : columns;
    int count = sink (picture, &surface);
    best = count > most ? surface : best;
    most = MAX (most, count);
  }
  /* With air on one side only, it can also rise from there to touch the middle of a round sample. */
  gboolean is_needed = best.depth < 0.3 * sample_depth || count_level_air (&picture) < LEVEL_ENOUGH * most;
  return is_needed && best.depth > MAX (FAINTEST_SHADING * scale, picture.tolerance)
             ? best
             : (ConiferBeamShading){ 0 };
}
