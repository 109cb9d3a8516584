#include "prepare/survey/seam.h"

#include "base/least-squares.h"
#include "base/parallel.h"
#include "prepare/statistics.h"

/* Across the seam, each cell follows a parabola with a jump in it. */
enum { LEVEL, SPEED, BEND, JUMP, TERMS };
enum { FEWEST_VIEWS = 3, MOST_VIEWS = 96, PATCH_CELLS = 3, FEWEST_PATCHES = 6 };

#define WIDEST_SEAM_DEG 30
#define GAP_ERROR 0.15 /* of a gap between the ends: what no parabola bridges, on analytic scans */
/* A lone ball turns almost as it would slide. The half turn is then off by this many views, over the share of
 * the turning that no slide explains. */
#define MIMICKED_ERROR 0.03

typedef struct {
  const ConiferMiniature *miniature;
  double lean, middle_row; /* of the axis, in prepared columns a prepared row; the row that has its centre */
  double half_turn;        /* in stored views */
  double centre, blur;     /* in the miniature's columns; cells are as far apart as they are blurred */
  int n_views, n_last, views[MOST_VIEWS]; /* the last ones, and then the first */
  double terms[MOST_VIEWS][TERMS];
  int columns, rows;
  float *slopes; /* by view, then row, then column; along the rows, so that flicker does not count */
} Seam;

/* Those within reach of the seam, in stored views. Returns whether both ends have enough. */
static gboolean choose_views (Seam *self, const int *places, double reach) {
  const ConiferMiniature *miniature = self->miniature;
  double middle = (places[miniature->views[miniature->n_views - 1]] + places[0] + self->half_turn) / 2;
  self->n_views = 0;
  for (int is_first = 0; is_first < 2; is_first++) {
    self->n_last = self->n_views;
    for (int view = 0; view < miniature->n_views && self->n_views < MOST_VIEWS; view++) {
      double time = places[miniature->views[view]] + is_first * self->half_turn - middle;
      if (fabs (time) > reach)
        continue;
      memcpy (self->terms[self->n_views], (double[TERMS]){ 1, time, time * time, is_first - 0.5 },
              sizeof *self->terms);
      self->views[self->n_views++] = view;
    }
  }
  return MIN (self->n_last, self->n_views - self->n_last) >= FEWEST_VIEWS;
}

static void take_slopes (size_t index, void *data) {
  const Seam *self = data;
  const ConiferMiniature *miniature = self->miniature;
  g_autofree float *picture = g_memdup2 (conifer_miniature_row (miniature, self->views[index], 0),
                                         sizeof (float) * miniature->columns * miniature->rows);
  conifer_smooth_picture (picture, miniature->columns, miniature->rows, self->blur, 1);
  float *to = self->slopes + index * self->rows * self->columns;
  double way = (int) index < self->n_last ? self->blur : -self->blur,
         sink = self->lean * miniature->bin / miniature->row_bin;
  for (int y = 0; y < self->rows; y++) {
    int row = y + (miniature->rows - self->rows) / 2;
    double axis = self->centre
                  - self->lean * ((row + 0.5) * miniature->row_bin - 0.5 - self->middle_row) / miniature->bin;
    float before = 0;
    for (int x = 0; x <= self->columns; x++) {
      double aside = way * (x - self->columns / 2.0);
      float value = conifer_miniature_sample (miniature, picture, axis + aside, row + aside * sink);
      if (x > 0)
        *to++ = value - before;
      before = value;
    }
  }
}

typedef struct {
  double terms[TERMS];
  double noise; /* the variance that the parabola leaves */
} Cell;

/* Also gives the inverse of the normal equations. */
static Cell *cells_new (const Seam *self, double inverse[TERMS][TERMS]) {
  ConiferLeastSquares normal = { TERMS };
  for (int view = 0; view < self->n_views; view++)
    conifer_least_squares_add (&normal, self->terms[view], 0, 1);
  for (int term = 0; term < TERMS; term++) {
    for (int other = 0; other < TERMS; other++)
      normal.right[other] = other == term;
    conifer_least_squares_solve (&normal, inverse[term]);
  }
  size_t count = (size_t) self->columns * self->rows;
  Cell *cells = g_new0 (Cell, count);
  for (size_t i = 0; i < count; i++) {
    double right[TERMS] = { 0 }, left = 0;
    for (int view = 0; view < self->n_views; view++) {
      double slope = self->slopes[view * count + i];
      left += slope * slope;
      for (int term = 0; term < TERMS; term++)
        right[term] += self->terms[view][term] * slope;
    }
    for (int term = 0; term < TERMS; term++) {
      for (int other = 0; other < TERMS; other++)
        cells[i].terms[term] += inverse[term][other] * right[other];
      left -= cells[i].terms[term] * right[term];
    }
    cells[i].noise = left / (self->n_views - TERMS);
  }
  return cells;
}

/* Sums of products of how cells turn, how they would slide, and how they jump. */
typedef struct {
  double turn_turn, turn_slide, slide_slide, turn_jump, slide_jump;
} Products;

/* Noise in a cell's speed goes with noise in its jump, and would pass for a longer arc. */
static void add_cell (Products *sums, const Cell *cell, double blur, const double speed_covariances[TERMS]) {
  double turn = cell->terms[SPEED], slide = (cell[1].terms[LEVEL] - cell[-1].terms[LEVEL]) / blur;
  sums->turn_turn += turn * turn - cell->noise * speed_covariances[SPEED];
  sums->turn_slide += turn * slide;
  sums->slide_slide += slide * slide;
  sums->turn_jump += turn * cell->terms[JUMP] - cell->noise * speed_covariances[JUMP];
  sums->slide_jump += slide * cell->terms[JUMP];
}

/* One step of Gauss and Newton's. Returns the half turn's standard error, from how each patch pulls. */
static double close_seam (Seam *self, double reach) {
  int across = (self->columns - 2) / PATCH_CELLS, n_patches = across * ((self->rows - 1) / PATCH_CELLS + 1);
  if (across < 1)
    return INFINITY;
  g_autofree float *slopes = self->slopes =
      g_new (float, (size_t) self->n_views * self->rows * self->columns);
  conifer_parallel_for ((size_t) self->n_views, take_slopes, self);
  double inverse[TERMS][TERMS];
  g_autofree Cell *cells = cells_new (self, inverse);
  g_autofree Products *patches = g_new0 (Products, n_patches);
  Products all = { 0 };
  for (int y = 0; y < self->rows; y++)
    for (int x = 1; x + 1 < self->columns; x++) {
      const Cell *cell = &cells[y * self->columns + x];
      add_cell (&patches[y / PATCH_CELLS * across + MIN ((x - 1) / PATCH_CELLS, across - 1)], cell,
                self->blur, inverse[SPEED]);
      add_cell (&all, cell, self->blur, inverse[SPEED]);
    }
  double determinant = all.turn_turn * all.slide_slide - all.turn_slide * all.turn_slide, variance = 0;
  if (!(determinant > 0))
    return INFINITY;
  double turned = (all.slide_slide * all.turn_jump - all.turn_slide * all.slide_jump) / determinant,
         slid = (all.turn_turn * all.slide_jump - all.turn_slide * all.turn_jump) / determinant;
  for (const Products *patch = patches; patch < patches + n_patches; patch++) {
    double turn_pull = patch->turn_jump - turned * patch->turn_turn - slid * patch->turn_slide,
           slide_pull = patch->slide_jump - turned * patch->turn_slide - slid * patch->slide_slide;
    variance += pow ((all.slide_slide * turn_pull - all.turn_slide * slide_pull) / determinant, 2);
  }
  self->half_turn += CLAMP (turned, -reach / 2, reach / 2);
  self->centre += CLAMP (slid, -self->blur, self->blur);
  variance += pow (MIMICKED_ERROR * all.turn_slide * all.turn_slide / determinant, 2);
  /* It has not settled while it moves. */
  return n_patches < FEWEST_PATCHES ? reach : sqrt (variance + turned * turned / 4);
}

ConiferSeam conifer_miniature_fit_seam (const ConiferMiniature *self, const int *places,
                                        const ConiferOrbit *orbit, double step_deg) {
  static const double REACHES_DEG[] = { 16, 16, 8, 8, 4, 4, 0, 0 };
  Seam seam = { self,
                tan (orbit->tilt_deg * G_PI / 180),
                orbit->centre_row,
                180 / fabs (step_deg),
                (orbit->centre_column + 0.5) / self->bin - 0.5,
                .rows = MAX (self->rows - 2, 1) };
  double span = places[self->views[self->n_views - 1]] - places[0], error = 0;
  double least_reach = (FEWEST_VIEWS + 0.05) * ceil (span / MAX (self->n_views - 1, 1));
  for (size_t i = 0; i < G_N_ELEMENTS (REACHES_DEG) && isfinite (error); i++) {
    double gap = MAX (seam.half_turn - span, 0),
           reach = MAX (gap / 2 + MAX (least_reach, gap), REACHES_DEG[i] / 180 * seam.half_turn);
    /* So that even what lies far from the axis changes smoothly within that reach. */
    seam.blur = MAX (MIN (G_PI / 4 * reach / seam.half_turn, 1 / 12.0) * self->columns, 1);
    seam.columns = (int) (2 * (MIN (seam.centre, self->columns - 1 - seam.centre) - 2) / seam.blur) - 2;
    error = fabs (180 * span / seam.half_turn - 180) < WIDEST_SEAM_DEG && choose_views (&seam, places, reach)
                ? close_seam (&seam, reach)
                : INFINITY;
  }
  error = hypot (error, GAP_ERROR * MAX (seam.half_turn - span - 1, 0));
  return (ConiferSeam){ 180 / seam.half_turn, (seam.centre + 0.5) * self->bin - 0.5,
                        180 * error / seam.half_turn };
}
