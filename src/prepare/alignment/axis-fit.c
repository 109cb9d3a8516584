/* Every centre is tried on the coarsest level; Newton's method then follows the best down to single pixels.
 */
#include "prepare/alignment/axis-fit.h"

#include "prepare/statistics.h"

enum { STEEP_PAIRS = 5000, SWEEP_PAIRS = 16000, COARSE_PAIRS = 60000, FINE_PAIRS = 200000 };
enum { MOST_STEPS = 14, MOST_TRIALS = 256 };

#define TILT_REACH_DEG 10.0
#define STEEP_TILT_DEG 3.0
#define FAIR_AGREEMENT 0.7
#define MERE_HINT 0.25 /* as a distinctness: too little to be worth many rays */
#define STENCIL_PIXELS 0.15
#define LONGEST_STEP 2.0 /* in stencil widths */
#define SETTLED_STEP 0.25

typedef struct {
  ConiferComparison comparison;
  ConiferTrialAxis first, step;
  int count;
  ConiferMismatch mismatches[MOST_TRIALS];
  double agreements[MOST_TRIALS];
} Sweep;

static ConiferTrialAxis moved (ConiferTrialAxis axis, ConiferTrialAxis unit, double centres, double tilts) {
  return (ConiferTrialAxis){ axis.centre_column + centres * unit.centre_column,
                             axis.tilt_deg + tilts * unit.tilt_deg };
}

/* What moves the axis by one of the level's pixels: everywhere, and at the farthest row. */
static ConiferTrialAxis pixel_of (const ConiferViewStack *stack, const ConiferStackLevel *level) {
  const ConiferOrbit *orbit = &stack->orbit;
  double lever_mm = MAX (orbit->centre_row, orbit->rows - orbit->centre_row) * orbit->pixel_height_mm;
  double tilt_deg = level->column_bin * orbit->pixel_width_mm / lever_mm * 180 / G_PI;
  return (ConiferTrialAxis){ level->column_bin, MIN (tilt_deg, 2) };
}

/* Returns the best trial. Agreement is a correlation, shrunk where little of the sample overlaps. */
static int run_sweep (Sweep *sweep) {
  ConiferTrialAxis trials[MOST_TRIALS];
  for (int i = 0; i < sweep->count; i++)
    trials[i] = moved (sweep->first, sweep->step, i, i);
  conifer_compare_opposite_rays (&sweep->comparison, trials, sweep->count, sweep->mismatches);
  double most_energy = G_MINDOUBLE;
  for (int i = 0; i < sweep->count; i++)
    most_energy = MAX (most_energy, sweep->mismatches[i].energy);
  int best = 0;
  for (int i = 0; i < sweep->count; i++) {
    const ConiferMismatch *mismatch = &sweep->mismatches[i];
    sweep->agreements[i] = (mismatch->energy - mismatch->square) / (mismatch->energy + 0.02 * most_energy);
    best = sweep->agreements[i] > sweep->agreements[best] ? i : best;
  }
  return best;
}

static double distinctness (const Sweep *sweep, int best) {
  const double *agreements = sweep->agreements;
  double rival = 0;
  for (int i = 1; i + 1 < sweep->count; i++)
    if (ABS (i - best) > 2 && agreements[i] > agreements[i - 1] && agreements[i] >= agreements[i + 1])
      rival = MAX (rival, agreements[i]);
  /* After smoothing, about one pair in five is independent. */
  double beyond_chance = conifer_grade (agreements[best] * sqrt (sweep->mismatches[best].pairs / 5), 4);
  /* With only the ends of half a turn to go by, unrelated views would agree in part somewhere. */
  const ConiferViewStack *stack = sweep->comparison.stack;
  if (stack->orbit.beam == CONIFER_BEAM_PARALLEL && !stack->full_turn)
    beyond_chance = MIN (beyond_chance, conifer_grade (agreements[best], 3 * (1 - agreements[best])));
  return MIN (beyond_chance,
              MIN (conifer_grade (agreements[best], 0.2), conifer_grade (1 - rival / agreements[best], 0.1)));
}

/* Returns the best agreement. */
static double sweep_centres (ConiferAxisFit *fit, Sweep *sweep, ConiferTrialAxis pixel,
                             gboolean seek_centre) {
  sweep->first = (ConiferTrialAxis){ seek_centre ? 4 * pixel.centre_column : fit->axis.centre_column,
                                     fit->axis.tilt_deg };
  sweep->step = (ConiferTrialAxis){ 0.5 * pixel.centre_column, 0 };
  sweep->count = seek_centre ? 2 * (sweep->comparison.level->columns - 8) : 1;
  int best = run_sweep (sweep);
  fit->axis = moved (sweep->first, sweep->step, best, best);
  fit->distinctness = sweep->agreements[best] > 0 ? distinctness (sweep, best) : 0;
  return sweep->agreements[best];
}

/* Under a tilt that is far off, no centre agrees, or a false one does. */
static void sweep_steep_tilts (ConiferAxisFit *fit, Sweep *sweep, ConiferTrialAxis pixel, double agreement) {
  static const double LEANS_DEG[] = { 6, -6, 12, -12, 18, -18 };
  double bar = MAX (1.5 * agreement, FAIR_AGREEMENT / 2), given_deg = fit->axis.tilt_deg;
  sweep->comparison.most_pairs = STEEP_PAIRS;
  for (size_t i = 0; i < G_N_ELEMENTS (LEANS_DEG); i++) {
    ConiferAxisFit steep = *fit;
    steep.axis.tilt_deg = given_deg + LEANS_DEG[i];
    agreement = sweep_centres (&steep, sweep, pixel, TRUE);
    *fit = agreement > bar ? steep : *fit;
    bar = MAX (bar, agreement);
  }
  sweep->comparison.most_pairs = SWEEP_PAIRS;
}

static void sweep_coarsely (ConiferAxisFit *fit, ConiferComparison comparison, const gboolean seek[2]) {
  ConiferTrialAxis pixel = pixel_of (comparison.stack, comparison.level);
  g_autofree Sweep *sweep = g_new0 (Sweep, 1);
  sweep->comparison = comparison;
  double agreement = sweep_centres (fit, sweep, pixel, seek[0]);
  if (!seek[1])
    return;
  if (seek[0] && agreement < FAIR_AGREEMENT)
    sweep_steep_tilts (fit, sweep, pixel, agreement);
  int reach = (int) MIN (ceil (TILT_REACH_DEG / pixel.tilt_deg), 20);
  double middle_deg = fabs (fit->axis.tilt_deg) < STEEP_TILT_DEG ? 0 : fit->axis.tilt_deg;
  sweep->first = (ConiferTrialAxis){ fit->axis.centre_column, middle_deg - TILT_REACH_DEG };
  sweep->step = (ConiferTrialAxis){ 0, TILT_REACH_DEG / reach };
  sweep->count = 2 * reach + 1;
  int best = run_sweep (sweep);
  fit->axis = moved (sweep->first, sweep->step, best, best);
  /* Under a wrong tilt even the right centre agrees poorly. */
  if (!seek[0] && sweep->agreements[best] > 0)
    fit->distinctness = MAX (fit->distinctness, conifer_grade (sweep->agreements[best], 0.3));
  else if (seek[0] && fit->distinctness < 0.5)
    sweep_centres (fit, sweep, pixel, TRUE);
}

/* The stencil: the middle, either side in each unknown, and two corners. */
enum { MIDDLE, LEFT, RIGHT, BACK, FORTH, LEFT_BACK, RIGHT_FORTH, STENCIL };
static const int STENCIL_OFFSETS[STENCIL][2] = { { 0, 0 }, { -1, 0 },  { 1, 0 }, { 0, -1 },
                                                 { 0, 1 }, { -1, -1 }, { 1, 1 } };

/* The inverse of the cost's Hessian, with zeros for what is not sought. FALSE if this is no valley. */
static gboolean invert_curvature (const ConiferMismatch *m, const gboolean seek[2], double inverse[2][2]) {
  double centre = seek[0] ? m[LEFT].cost - 2 * m[MIDDLE].cost + m[RIGHT].cost : 1;
  double tilt = seek[1] ? m[BACK].cost - 2 * m[MIDDLE].cost + m[FORTH].cost : 1, mixed = 0;
  if (seek[0] && seek[1])
    mixed = (m[LEFT_BACK].cost - 2 * m[MIDDLE].cost + m[RIGHT_FORTH].cost - centre - tilt) / 2;
  double determinant = centre * tilt - mixed * mixed;
  if (!(centre > 0 && determinant > 0))
    return FALSE;
  inverse[0][0] = seek[0] ? tilt / determinant : 0;
  inverse[1][1] = seek[1] ? centre / determinant : 0;
  inverse[0][1] = inverse[1][0] = -mixed / determinant;
  return TRUE;
}

/* Newton's step, and its standard error from how each group of rays pulls, both in stencil widths. */
static gboolean newton_step (const ConiferMismatch *m, const gboolean seek[2], double step[2],
                             double error[2]) {
  double inverse[2][2];
  if (!invert_curvature (m, seek, inverse))
    return FALSE;
  for (int k = 0; k < 2; k++) {
    double sum = 0, sum_of_squares = 0;
    for (int g = 0; g < CONIFER_RAY_GROUPS; g++) {
      double pull = 0.5 * inverse[k][0] * (m[LEFT].costs[g] - m[RIGHT].costs[g])
                    + 0.5 * inverse[k][1] * (m[BACK].costs[g] - m[FORTH].costs[g]);
      sum += pull;
      sum_of_squares += pull * pull;
    }
    step[k] = sum;
    error[k] = sqrt (sum_of_squares);
  }
  return TRUE;
}

/* Along one unknown. */
static double downhill (double before, double middle, double after) {
  return before + after > 2 * middle ? conifer_parabola_vertex (before, middle, after)
                                     : copysign (LONGEST_STEP, before - after);
}

/* A step that turns back has overshot, so the next may go only half as far. */
typedef struct {
  double last, longest;
} Stride;

static double take_step (Stride *stride, double wanted) {
  if (wanted * stride->last < 0)
    stride->longest = MAX (0.5 * stride->longest, SETTLED_STEP);
  stride->last = CLAMP (wanted, -stride->longest, stride->longest);
  return stride->last;
}

/* Returns whether the axis has settled. */
static gboolean improve (ConiferAxisFit *fit, ConiferComparison *comparison, const gboolean seek[2],
                         Stride strides[2]) {
  ConiferTrialAxis pixel = pixel_of (comparison->stack, comparison->level), trials[STENCIL];
  ConiferTrialAxis width = { STENCIL_PIXELS * pixel.centre_column, 2 * STENCIL_PIXELS * pixel.tilt_deg };
  for (int i = 0; i < STENCIL; i++)
    trials[i] = moved (fit->axis, width, STENCIL_OFFSETS[i][0], STENCIL_OFFSETS[i][1]);
  ConiferMismatch m[STENCIL] = { 0 };
  comparison->reference = &fit->axis;
  conifer_compare_opposite_rays (comparison, trials, seek[1] ? STENCIL : BACK, m);
  fit->mismatch = m[MIDDLE];
  double step[2], error[2] = { INFINITY, INFINITY };
  if (!newton_step (m, seek, step, error)) {
    step[0] = seek[0] ? downhill (m[LEFT].cost, m[MIDDLE].cost, m[RIGHT].cost) : 0;
    step[1] = seek[1] ? downhill (m[BACK].cost, m[MIDDLE].cost, m[FORTH].cost) : 0;
  }
  fit->axis = moved (fit->axis, width, take_step (&strides[0], step[0]), take_step (&strides[1], step[1]));
  fit->error = (ConiferTrialAxis){ error[0] * width.centre_column, error[1] * width.tilt_deg };

  return MAX (fabs (strides[0].last), fabs (strides[1].last)) <= SETTLED_STEP;
}

static void refine (ConiferAxisFit *fit, ConiferComparison comparison, const gboolean seek[2],
                    GCancellable *cancellable) {
  conifer_compare_opposite_rays (&comparison, &fit->axis, 1, &fit->mismatch);
  Stride strides[2] = { { 0, LONGEST_STEP }, { 0, LONGEST_STEP } };
  gboolean settled = !(seek[0] || seek[1]) || !(fit->mismatch.energy > 0);
  for (int step = 0; step < MOST_STEPS && !settled && !g_cancellable_is_cancelled (cancellable); step++) {
    comparison.scale = 4 * sqrt ((fit->mismatch.square + 0.01 * fit->mismatch.energy) / fit->mismatch.pairs);
    settled = improve (fit, &comparison, seek, strides);
  }
}

ConiferAxisFit conifer_fit_axis (const ConiferViewStack *stack, const ConiferAxisSearch *search,
                                 int direction, GCancellable *cancellable) {
  ConiferAxisFit fit = { { stack->orbit.centre_column, stack->orbit.tilt_deg }, { INFINITY, INFINITY } };
  const gboolean seek[2] = { search->find_centre, search->find_tilt };
  ConiferComparison comparison = { stack, &stack->levels[stack->n_levels - 1], direction, SWEEP_PAIRS };
  if (!g_cancellable_is_cancelled (cancellable))
    sweep_coarsely (&fit, comparison, (gboolean[]){ seek[0] && !search->is_near, seek[1] });
  for (int level = stack->n_levels - 1; level >= 0 && !g_cancellable_is_cancelled (cancellable); level--) {
    comparison.level = &stack->levels[level];
    comparison.most_pairs = fit.distinctness < MERE_HINT ? SWEEP_PAIRS
                            : level > 0                  ? COARSE_PAIRS
                                                         : FINE_PAIRS;
    ConiferAxisFit coarser = fit;
    refine (&fit, comparison, seek, cancellable);
    if (isinf (fit.error.centre_column) && isfinite (coarser.error.centre_column))
      fit = coarser; /* between views far apart, fine detail matches only by chance */
  }
  if (stack->orbit.beam == CONIFER_BEAM_CONE) {
    comparison.near_plane = TRUE;
    conifer_compare_opposite_rays (&comparison, &fit.axis, 1, &fit.near_plane);
  }
  return fit;
}
