/* Projection matching (after Odstrcil and others, 2019). The geometry stays, and the pictures are moved back.
 * Each round is an iteration of mbir, a projection, and a Gauss-Newton step for each view. The image takes up
 * most of a slow drift, and the more so the finer it is: the coarsest copy has many rounds, with momentum. */
#include "solvers/scanner/matching.h"

#include "base/error.h"
#include "base/least-squares.h"
#include "base/parallel.h"
#include "base/rounding.h"
#include "engine/region.h"
#include "solvers/loss.h"
#include "solvers/outside-grid.h"
#include "solvers/solver-private.h"

#include <glib/gi18n-lib.h>

enum { TAPS = 6, COARSEST_COLUMNS = 24, FEWEST_ROWS = 5, HELD_OUT_PERIOD = 3, HELD_OUT_STEPS = 4 };
enum { FIRST_ROUNDS = 40, LATER_ROUNDS = 10, MOST_VOXELS_A_RAY = 64 };
/* A view's misfit is a level, a ramp each way and a bow, and the picture's slopes times its move. The ramps
 * and the bow are for a sample that reaches past the detector, whose unseen part is known only roughly. */
enum { LEVEL, ACROSS, DOWN, BOW, COLUMNS, ROWS, TERMS };

/* The correlation of the two sides' moves must pass this over the root of their number, or else be clear. For
 * a movement of so many pixels, which would be worse to miss, a hint will do. */
static const double CHANCE = 2.5, CLEAR_AGREEMENT = 0.8, LARGE_MOVEMENT = 0.5, HINT = 1.5;
static const double MOMENTUM = 0.6;
/* In the copy's pixels: the longest step, and one so short that the copy has no more to say. */
static const double LONGEST_STEP = 1, CALM_STEP = 0.002;
/* Of the shadow's mean line integral. */
static const double LEAST_AT_SIDES = 0.1;
/* Holds a view still along an edge, or up a plain rod. */
static const double STIFFNESS = 1e-3;

typedef struct {
  const ConiferSmallScan *scan;
  const double *shifts;
  float *values; /* the pictures moved back, and then what is predicted of them */
  gboolean truncated;
  ConiferRange columns; /* those that are fitted */
  ConiferLeastSquares *fits;
  ConiferEngine *engine;
  ConiferArray *moved;
  ConiferSolver *solver;
} Matching;

static void matching_clear (Matching *self) {
  conifer_solver_free (self->solver);
  conifer_array_free (self->moved);
  conifer_engine_free (self->engine);
  g_free (self->values);
  g_free (self->fits);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Matching, matching_clear)

static double shift_of (const Matching *self, size_t view, int axis) {
  return self->shifts != NULL ? self->shifts[2 * view + (size_t) axis] / self->scan->bin : 0;
}

/* Lagrange's, which unlike a windowed sinc moves slow features by just the right amount. Returns the first
 * tap's offset. */
static int make_taps (double shift, float taps[TAPS]) {
  int first = (int) floor (shift) - (TAPS / 2 - 1);
  for (int i = 0; i < TAPS; i++) {
    double tap = 1;
    for (int j = 0; j < TAPS; j++)
      tap *= j == i ? 1 : (shift - first - j) / (i - j);
    taps[i] = (float) tap;
  }
  return first;
}

static void move_back (const Matching *self, size_t view, float *out) {
  int columns = self->scan->geometry->columns, rows = self->scan->geometry->rows;
  const float *picture = conifer_small_scan_view (self->scan, (int) view);
  float across[TAPS], down[TAPS];
  int left = make_taps (shift_of (self, view, 0), across), top = make_taps (shift_of (self, view, 1), down);
  g_autofree float *line = g_new (float, columns + TAPS);
  for (int row = 0; row < rows; row++) {
    const float *from[TAPS];
    for (int i = 0; i < TAPS; i++)
      from[i] = picture + (size_t) CLAMP (row + top + i, 0, rows - 1) * (size_t) columns;
    for (int column = 0; column < columns + TAPS; column++) {
      int source = CLAMP (column + left, 0, columns - 1);
      line[column] = 0;
      for (int i = 0; i < TAPS; i++)
        line[column] += down[i] * from[i][source];
    }
    for (int column = 0; column < columns; column++, out++) {
      *out = 0;
      for (int i = 0; i < TAPS; i++)
        *out += across[i] * line[column + i];
    }
  }
}

static size_t area_of (const Matching *self) {
  return (size_t) self->scan->geometry->columns * (size_t) self->scan->geometry->rows;
}

static void move_view (size_t view, void *context) {
  const Matching *self = context;
  move_back (self, view, self->values + view * area_of (self));
}

/* The pixels that have neighbours, and that the detector saw. */
static ConiferRange seen (int count, double shift) {
  int first = 1 + (int) MAX (round (-shift), 0), end = count - 1 - (int) MAX (round (shift), 0);
  return (ConiferRange){ first, MAX (end - first, 0) };
}

static void fit_view (size_t view, void *context) {
  const Matching *self = context;
  int columns = self->scan->geometry->columns, all_rows = self->scan->geometry->rows;
  gboolean upright = all_rows >= FEWEST_ROWS;
  g_autofree float *picture = g_new (float, area_of (self));
  move_back (self, view, picture);
  ConiferRange across = conifer_range_overlap (self->columns, seen (columns, shift_of (self, view, 0)));
  ConiferRange down = upright ? seen (all_rows, shift_of (self, view, 1)) : (ConiferRange){ 0, all_rows };
  ConiferLeastSquares fit = { TERMS };
  float hardness = (float) self->solver->problem.model.survey.hardness;
  for (int row = down.first; row < down.first + down.count; row++)
    for (int column = across.first; column < across.first + across.count; column++) {
      int at = row * columns + column;
      const float *p = self->values + view * area_of (self) + at;
      double x = self->truncated * (column - columns / 2.0);
      double terms[TERMS] = {
        1, x, self->truncated * row, x * x, (p[1] - p[-1]) / 2, upright ? (p[columns] - p[-columns]) / 2 : 0
      };
      conifer_least_squares_add (&fit, terms, *p - picture[at], conifer_statistical_weight (*p, hardness));
    }
  double stiffness = STIFFNESS * (fit.products[COLUMNS][COLUMNS] + fit.products[ROWS][ROWS]);
  fit.products[COLUMNS][COLUMNS] += stiffness;
  fit.products[ROWS][ROWS] += stiffness;
  self->fits[view] = fit;
}

static gboolean reaches_sides (const ConiferSmallScan *scan) {
  size_t columns = (size_t) scan->geometry->columns;
  size_t count = columns * (size_t) scan->geometry->rows * (size_t) scan->geometry->n_views;
  double sum = 0, squares = 0, at_sides = 0;
  for (size_t i = 0; i < count; i++) {
    sum += MAX (scan->values[i], 0);
    squares += MAX (scan->values[i], 0) * scan->values[i];
  }
  for (size_t i = 0; i < count; i += columns)
    at_sides += MAX (scan->values[i], scan->values[i + columns - 1]) * (double) columns / (double) count;
  return at_sides * sum > LEAST_AT_SIDES * squares;
}

static gboolean matching_init (Matching *self, const ConiferEngineMaker *maker, GError **error) {
  const ConiferGeometry *geometry = self->scan->geometry;
  ConiferSolverOptions options = conifer_solver_options_default (CONIFER_METHOD_MBIR);
  options.outside = CONIFER_OUTSIDE_NONE; /* the grid holds it all */
  ConiferArraysNeeded arrays = conifer_solver_arrays_needed (&options);
  self->truncated = reaches_sides (self->scan);
  self->columns = (ConiferRange){ 0, geometry->columns };
  ConiferGrid grid = conifer_field_grid (geometry, self->truncated ? CONIFER_USUAL_WIDENING : 1,
                                         conifer_small_scan_voxel_mm (self->scan));
  size_t count = area_of (self) * (size_t) geometry->n_views;
  if (conifer_grid_voxels (&grid) > MOST_VOXELS_A_RAY * count) {
    g_set_error_literal (error, CONIFER_ERROR, CONIFER_ERROR_INPUT,
                         _ ("the rays are spread over too large a space for so few views"));
    return FALSE;
  }
  self->fits = g_new0 (ConiferLeastSquares, geometry->n_views);
  self->values = conifer_allocate (count, sizeof (float), error);
  ConiferNeeds needs = { arrays.volumes, arrays.projections, .extra_host_bytes = 3 * count * sizeof (float) };
  self->engine = self->values != NULL ? maker->engine_new (geometry, &grid, needs, maker->data, error) : NULL;
  self->moved =
      self->engine != NULL ? conifer_array_new (self->engine, CONIFER_SPACE_PROJECTIONS, error) : NULL;
  self->solver = self->moved != NULL ? conifer_solver_new (self->engine, self->moved, &options, error) : NULL;
  return self->solver != NULL;
}

/* The solver goes on from where it was, though its data have changed a little. */
static gboolean run_round (Matching *self, int steps, GError **error) {
  size_t n_views = (size_t) self->scan->geometry->n_views;
  conifer_parallel_for (n_views, move_view, self);
  if (!conifer_array_set_values (self->moved, self->values, error))
    return FALSE;
  for (ConiferProgress progress; steps > 0; steps--)
    if (!conifer_solver_step (self->solver, &progress, error))
      return FALSE;
  ConiferProblem *problem = &self->solver->problem;
  ConiferArray *predicted = conifer_work_scratch (&problem->work, CONIFER_SPACE_PROJECTIONS);
  conifer_model_forward (&problem->model, predicted, problem->image, CONIFER_ALL_VIEWS);
  return conifer_array_get_values (predicted, self->values, error);
}

/* What is left of a view's misfit once it has moved by so much. */
static double misfit_after (ConiferLeastSquares fit, const double move[2]) {
  for (int i = 0; i < 2; i++) {
    fit.squares += move[i] * (fit.products[COLUMNS + i][COLUMNS + i] * move[i] - 2 * fit.right[COLUMNS + i]);
    for (int term = 0; term < COLUMNS; term++)
      fit.right[term] -= move[i] * fit.products[COLUMNS + i][term];
  }
  fit.squares += 2 * move[0] * move[1] * fit.products[ROWS][COLUMNS];
  fit.n_terms = COLUMNS;
  return conifer_least_squares_solve (&fit, (double[TERMS]){ 0 });
}

/* Of one side of each view that is held back. */
typedef struct {
  ConiferLeastSquares fit;
  double move[TERMS];
} Side;

/* To be freed. Also gives the mean of the moves. */
static Side *fit_side (Matching *self, int side, int count, double common[2]) {
  const ConiferGeometry *geometry = self->scan->geometry;
  self->columns = (ConiferRange){ side * geometry->columns / 2, geometry->columns / 2 };
  conifer_parallel_for ((size_t) geometry->n_views, fit_view, self);
  Side *sides = g_new0 (Side, count);
  common[0] = common[1] = 0;
  for (int i = 0; i < count; i++) {
    sides[i].fit = self->fits[HELD_OUT_PERIOD / 2 + i * HELD_OUT_PERIOD];
    conifer_least_squares_solve (&sides[i].fit, sides[i].move);
    for (int axis = 0; axis < 2; axis++)
      common[axis] += sides[i].move[COLUMNS + axis] / count;
  }
  return sides;
}

/* A view that has moved has moved on both sides, and chance does not do that. What all views share is a wrong
 * centre, and no movement. */
gboolean conifer_measure_steadiness (const ConiferSmallScan *scan, const double *shifts,
                                     const ConiferEngineMaker *maker, ConiferSteadiness *steadiness,
                                     GError **error) {
  g_auto (Matching) self = { scan, shifts };
  if (!matching_init (&self, maker, error))
    return FALSE;
  self.solver->problem.model.held_out_period = HELD_OUT_PERIOD;
  if (!run_round (&self, HELD_OUT_STEPS, error))
    return FALSE;
  int count = CONIFER_DIVIDE_UP (scan->geometry->n_views - HELD_OUT_PERIOD / 2, HELD_OUT_PERIOD);
  double common[2][2], misfit = 0, weight = 0, shared[2] = { 0 }, own[2] = { 0 };
  g_autofree Side *left = fit_side (&self, 0, count, common[0]),
                  *right = fit_side (&self, 1, count, common[1]);
  for (int i = 0; i < count; i++) {
    misfit += misfit_after (left[i].fit, (double[2]){ 0 }) + misfit_after (right[i].fit, (double[2]){ 0 });
    weight += left[i].fit.products[LEVEL][LEVEL] + right[i].fit.products[LEVEL][LEVEL];
    for (int axis = 0; axis < 2; axis++) {
      double one = left[i].move[COLUMNS + axis] - common[0][axis],
             other = right[i].move[COLUMNS + axis] - common[1][axis];
      shared[axis] += one * other;
      own[axis] += (one * one + other * other) / 2;
    }
  }
  *steadiness = (ConiferSteadiness){ conifer_relative_norm (misfit, weight) };
  for (int axis = 0; axis < 2; axis++) {
    double agreement = own[axis] > 0 ? shared[axis] / own[axis] : 0;
    double movement = scan->bin * sqrt (MAX (shared[axis], 0) / count);
    if (agreement > MIN ((movement > LARGE_MOVEMENT ? HINT : CHANCE) / sqrt (count), CLEAR_AGREEMENT))
      steadiness->movement = hypot (steadiness->movement, movement);
  }
  return TRUE;
}

typedef struct {
  Matching matching;
  double *variances;
} Unrest;

static void compare_with_next (size_t view, void *context) {
  const Unrest *job = context;
  size_t area = area_of (&job->matching);
  g_autofree float *pair = g_new0 (float, 2 * area);
  move_back (&job->matching, view, pair);
  move_back (&job->matching, view + 1, pair + area);
  double mean = 0, square = 0;
  for (size_t i = 0; i < area; i++) {
    double change = pair[area + i] - pair[i];
    mean += change / (double) area;
    square += change * change / (double) area;
  }
  job->variances[view] = MAX (square - mean * mean, 0);
}

double conifer_measure_unrest (const ConiferSmallScan *scan, const double *shifts) {
  size_t count = (size_t) scan->geometry->n_views - 1;
  g_autofree double *variances = g_new0 (double, count);
  conifer_parallel_for (count, compare_with_next, &(Unrest){ { scan, shifts }, variances });
  double sum = 0;
  for (size_t view = 0; view < count; view++)
    sum += variances[view];
  return sqrt (sum / (double) count);
}

/* How the picture of a point moves as the point does, along one axis of the detector. */
static void picture_slopes (const ConiferGeometry *geometry, int view, int axis, ConiferVec3 at,
                            double slopes[3]) {
  double camera[3][4], image[3];
  conifer_geometry_camera (geometry, view, camera);
  for (int k = 0; k < 3; k++)
    image[k] = camera[k][0] * at.x + camera[k][1] * at.y + camera[k][2] * at.z + camera[k][3];
  for (int i = 0; i < 3; i++)
    slopes[i] = (camera[axis][i] - image[axis] / image[2] * camera[2][i]) / image[2];
}

static void keep_in_place (const ConiferPlan *plan, double *shifts) {
  const ConiferGeometry *geometry = plan->geometry;
  ConiferLeastSquares fit = { 3 };
  double slopes[3], moved_mm[3];
  for (int i = 0; i < 2 * geometry->n_views; i++) {
    picture_slopes (geometry, i / 2, i % 2, plan->grid.centre_mm, slopes);
    conifer_least_squares_add (&fit, slopes, shifts[i], 1);
  }
  conifer_least_squares_solve (&fit, moved_mm);
  for (int i = 0; i < 2 * geometry->n_views; i++) {
    picture_slopes (geometry, i / 2, i % 2, plan->grid.centre_mm, slopes);
    shifts[i] -= slopes[0] * moved_mm[0] + slopes[1] * moved_mm[1] + slopes[2] * moved_mm[2];
  }
}

/* Returns the RMS of the step, in the copy's pixels. */
static double step_shifts (Matching *self, double *shifts, double *steps) {
  int count = 2 * self->scan->geometry->n_views;
  g_autofree double *moves = g_new0 (double, count);
  conifer_parallel_for ((size_t) count / 2, fit_view, self);
  for (int i = 0; i < count; i += 2) {
    double move[TERMS];
    conifer_least_squares_solve (&self->fits[i / 2], move);
    moves[i] = CLAMP (move[COLUMNS], -LONGEST_STEP, LONGEST_STEP);
    moves[i + 1] = CLAMP (move[ROWS], -LONGEST_STEP, LONGEST_STEP);
  }
  keep_in_place (conifer_engine_get_plan (self->engine), moves);
  double squares = 0;
  for (int i = 0; i < count; i++) {
    steps[i] = MOMENTUM * steps[i] + moves[i];
    shifts[i] += self->scan->bin * steps[i];
    squares += steps[i] * steps[i];
  }
  return sqrt (squares / count);
}

static gboolean match_copy (const ConiferSmallScan *copy, const ConiferEngineMaker *maker, int rounds,
                            double *shifts, GError **error) {
  g_auto (Matching) self = { copy, shifts };
  g_autofree double *steps = g_new0 (double, 2 * (size_t) copy->geometry->n_views);
  if (!matching_init (&self, maker, error))
    return FALSE;
  for (int round = 0; round < rounds; round++) {
    if (!run_round (&self, round == 0 ? HELD_OUT_STEPS : 1, error))
      return FALSE;
    if (step_shifts (&self, shifts, steps) < CALM_STEP)
      break;
  }
  return TRUE;
}

gboolean conifer_match_projections (const ConiferSmallScan *scan, const ConiferEngineMaker *maker,
                                    double *shifts, const ConiferMonitor *monitor, GError **error) {
  int n_halvings = 0;
  while (scan->geometry->columns >> (n_halvings + 1) >= COARSEST_COLUMNS)
    n_halvings++;
  for (int left = n_halvings; left >= 0; left--) {
    g_auto (ConiferSmallScan) copy = { 0 };
    if (!conifer_monitor_update (monitor, _ ("Aligning the views"), 1 - (left + 1.0) / (n_halvings + 1),
                                 error)
        || (left > 0 && !conifer_small_scan_reduce (&copy, scan, 1 << left, error))
        || !match_copy (left > 0 ? &copy : scan, maker, left == n_halvings ? FIRST_ROUNDS : LATER_ROUNDS,
                        shifts, error))
      return FALSE;
  }
  return TRUE;
}
