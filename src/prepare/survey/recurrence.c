#include "prepare/survey/recurrence.h"

#include "base/parallel.h"
#include "base/portable.h"
#include "prepare/statistics.h"

enum { BANDS = 8, LOST_VIEWS = 3, MOST_HALF_TURNS = 6, EDGE_COLUMNS = 4, MOST_CLIMBS = 40, RIDGE_STEPS = 16 };

#define BLUR_CELLS 1.0
#define PAIRS_A_SAMPLE 8 /* that share their noise, after the smoothing */
/* Of the traces' energy. It counts as disagreeing, so that a few faint rays cannot agree by accident. */
#define BALLAST 0.01
#define CLIMBING_BALLAST 0.0001 /* less, as it draws a peak toward longer arcs */
#define RIDGE_STEP 0.005        /* of the step */
#define LEAST_SHARE_OF_BEST 0.4

typedef struct {
  float bands[BANDS];
} Cell;

struct ConiferTraces {
  int columns, n_views;
  int n_bands;      /* that are not empty */
  double bin;       /* prepared columns a cell */
  double stride;    /* stored views a view */
  double fan_cells; /* from the source to the detector; infinite in a parallel beam */
  double energy;    /* the sum of the squares of the cells */
  Cell *cells;      /* by column, then view; the last view stands twice, for interpolation */
};

static Cell *column_at (const ConiferTraces *self, const Cell *cells, int column) {
  return (Cell *) cells + (size_t) column * (self->n_views + 1);
}

static Cell *cells_new (const ConiferTraces *self) {
  return g_new0 (Cell, (size_t) self->columns * (self->n_views + 1));
}

static inline void add_cell (Cell *restrict to, const Cell *restrict from, float share) {
  for (int band = 0; band < BANDS; band++)
    to->bands[band] += share * from->bands[band];
}

/* Adds a view's rows under tents, each moved along itself so that the axis stands upright. */
static void add_bands (const ConiferMiniature *miniature, int view, float share, const ConiferOrbit *orbit,
                       Cell *line) {
  int n_bands = MIN (BANDS, miniature->rows), last = miniature->columns - 1;
  double lean = tan (orbit->tilt_deg * G_PI / 180) * orbit->pixel_height_mm / orbit->pixel_width_mm;
  for (int y = 0; y < miniature->rows; y++) {
    const float *row = conifer_miniature_soft_row (miniature, view, y);
    double shift = lean * (orbit->centre_row - (y + 0.5) * miniature->row_bin + 0.5) / miniature->bin;
    Cell tent;
    for (int band = 0; band < BANDS; band++)
      tent.bands[band] = band < n_bands
                             ? (float) fmax (1 - fabs ((y + 0.5) * n_bands / miniature->rows - 0.5 - band), 0)
                             : 0;
    int left = (int) floor (CLAMP (shift, -last, last));
    float right = (float) (shift - floor (shift));
    for (int x = 0; x <= last; x++)
      add_cell (
          line + x, &tent,
          share
              * ((1 - right) * row[CLAMP (x + left, 0, last)] + right * row[CLAMP (x + left + 1, 0, last)]));
  }
}

/* By view, then column. A miniature's views are not evenly spaced, and a scan may have gaps. */
static Cell *even_lines_new (const ConiferMiniature *miniature, const int *places, double stride,
                             const ConiferOrbit *orbit) {
  Cell *lines = g_new0 (Cell, (size_t) miniature->columns * miniature->n_views);
  for (int view = 0, before = 0; view < miniature->n_views; view++) {
    double place = places[miniature->views[0]] + view * stride;
    while (before + 2 < miniature->n_views && places[miniature->views[before + 1]] <= place)
      before++;
    int from = places[miniature->views[before]], to = places[miniature->views[before + 1]];
    float share = (float) ((place - from) / (to - from));
    Cell *line = lines + (size_t) view * miniature->columns;
    add_bands (miniature, before, 1 - share, orbit, line);
    add_bands (miniature, before + 1, share, orbit, line);
    for (int band = 0; band < BANDS; band++)
      conifer_smooth ((float *) line + band, miniature->columns, BANDS, BLUR_CELLS);
  }
  return lines;
}

/* Differences along the views drop what stands still, such as a round body and the pixels' gains.
 * Differences along the rows drop flicker. */
ConiferTraces *conifer_traces_new (const ConiferMiniature *miniature, const int *places,
                                   const ConiferOrbit *orbit) {
  static const float CHANGE[LOST_VIEWS + 1] = { -1, -1, 1, 1 };
  int last = miniature->n_views - 1;
  ConiferTraces *self = g_new (ConiferTraces, 1);
  *self = (ConiferTraces){
    miniature->columns - 1,
    miniature->n_views - LOST_VIEWS,
    MIN (BANDS, miniature->rows),
    miniature->bin,
    (double) (places[miniature->views[last]] - places[miniature->views[0]]) / last,
    orbit->beam == CONIFER_BEAM_CONE ? orbit->source_detector_mm / orbit->pixel_width_mm / miniature->bin
                                     : INFINITY,
  };
  self->cells = cells_new (self);
  g_autofree Cell *lines = even_lines_new (miniature, places, self->stride, orbit);
  for (int x = 0; x < self->columns; x++) {
    Cell *column = column_at (self, self->cells, x);
    for (int view = 0; view < self->n_views; view++) {
      for (int i = 0; i <= LOST_VIEWS; i++) {
        const Cell *from = lines + (size_t) (view + i) * miniature->columns + x;
        add_cell (column + view, from + 1, CHANGE[i]);
        add_cell (column + view, from, -CHANGE[i]);
      }
      for (int band = 0; band < BANDS; band++)
        self->energy += pow (column[view].bands[band], 2);
    }
    column[self->n_views] = column[self->n_views - 1];
  }
  return self;
}

void conifer_traces_free (ConiferTraces *self) {
  g_free (self->cells);
  g_free (self);
}

/* In cells and views of the traces. */
typedef struct {
  double half_turn; /* negative for clockwise */
  double centre;
  double agreement, chance;
} Point;

static Point point_of (const ConiferTraces *self, double step_deg, double centre) {
  return (Point){ 180 / (step_deg * self->stride), (centre + 0.5) / self->bin - 1 };
}

static ConiferRecurrence recurrence_of (const ConiferTraces *self, Point point) {
  return (ConiferRecurrence){ 180 / (point.half_turn * self->stride), (point.centre + 1) * self->bin - 0.5,
                              point.agreement, point.chance };
}

/* What each column should show half a turn later. A mirrored slope changes its sign. */
CONIFER_VECTORISED static Cell *mirrored_new (const ConiferTraces *self, double centre) {
  Cell *mirrored = cells_new (self);
  float weights[4];
  conifer_cubic_weights (2 * centre, weights);
  for (int x = 0; x < self->columns; x++)
    for (int i = 0; i < 4; i++) {
      int source = (int) floor (2 * centre) - x + i - 1;
      const Cell *from = column_at (self, self->cells, CLAMP (source, 0, self->columns - 1));
      Cell *to = column_at (self, mirrored, x);
      for (int view = 0; weights[i] != 0 && view <= self->n_views; view++)
        add_cell (to + view, from + view, -weights[i]);
    }
  return mirrored;
}

typedef struct {
  double product, energy, pairs;
} Sums;

/* The last pair fades out as the lag grows, so that the sums have no jumps. */
CONIFER_VECTORISED static void compare_columns (const ConiferTraces *self, const Cell *early,
                                                const Cell *late, double lag, double weight, Sums *sums) {
  double pairs = self->n_views - 1 - lag;
  if (!(pairs > 0 && lag >= 1 && weight > 0))
    return;
  float weights[4];
  conifer_cubic_weights (lag, weights);
  late += (int) lag - 1;
  Cell products = { 0 }, energies = { 0 };
  int last = (int) ceil (pairs) - 1;
  float last_fade = (float) (pairs - last);
  for (int view = 0; view <= last; view++) {
    float fade = view < last ? 1 : last_fade;
    for (int band = 0; band < BANDS; band++) {
      float one = early[view].bands[band],
            other = weights[0] * late[view].bands[band] + weights[1] * late[view + 1].bands[band]
                    + weights[2] * late[view + 2].bands[band] + weights[3] * late[view + 3].bands[band];
      products.bands[band] += fade * one * other;
      energies.bands[band] += fade * (one * one + other * other);
    }
  }
  for (int band = 0; band < BANDS; band++) {
    sums->product += weight * products.bands[band];
    sums->energy += weight * energies.bands[band];
  }
  sums->pairs += weight * pairs * self->n_bands;
}

static Point measure (const ConiferTraces *self, const Cell *mirrored, Point point, int most_half_turns,
                      double ballast) {
  Sums sums = { 0, 2 * ballast * self->energy + G_MINFLOAT };
  for (int x = 0; x < self->columns; x++) {
    const Cell *column = column_at (self, self->cells, x);
    double facing = 2 * point.centre - x, inside = MIN (MIN (facing, self->columns - 1 - facing), 1),
           fan_views = point.half_turn * 2 / G_PI * atan ((x - point.centre) / self->fan_cells);
    for (int halves = 1; halves <= most_half_turns; halves++)
      compare_columns (self, column, halves % 2 ? column_at (self, mirrored, x) : column,
                       halves * fabs (point.half_turn) + halves % 2 * fan_views, halves % 2 ? inside : 1,
                       &sums);
  }
  point.agreement = atanh (0.999 * 2 * sums.product / sums.energy);
  point.chance = sqrt (PAIRS_A_SAMPLE / (sums.pairs + 1));
  return point;
}

static Point measure_at (const ConiferTraces *self, double half_turn, double centre, double ballast) {
  g_autofree Cell *mirrored = mirrored_new (self, centre);
  return measure (self, mirrored, (Point){ half_turn, centre }, MOST_HALF_TURNS, ballast);
}

static int shortest_half_turn (const ConiferTraces *self) {
  return MAX ((self->n_views + LOST_VIEWS) / MOST_HALF_TURNS - 1, 4);
}

/* A smooth body lets the step make up for the centre, so the diagonals are tried too. */
static Point find_top (const ConiferTraces *self, Point start, gboolean moves_step) {
  static const int WAYS[][2] = { { 1, 0 }, { -1, 0 },  { 0, 1 },  { 0, -1 },
                                 { 1, 1 }, { -1, -1 }, { 1, -1 }, { -1, 1 } };
  Point best = measure_at (self, start.half_turn, start.centre, CLIMBING_BALLAST);
  double reach = 0.5;
  for (int climbs = 0; climbs < MOST_CLIMBS && reach > 0.02; climbs++) {
    Point from = best;
    for (size_t i = 0; i < (moves_step ? G_N_ELEMENTS (WAYS) : 2); i++) {
      Point next = measure_at (self, from.half_turn + reach * WAYS[i][1],
                               from.centre + 0.4 * reach * WAYS[i][0], CLIMBING_BALLAST);
      best =
          next.agreement > best.agreement && fabs (next.half_turn) >= shortest_half_turn (self) ? next : best;
    }
    reach *= best.agreement > from.agreement ? 1 : 0.5;
  }
  return best;
}

static Point climb (const ConiferTraces *self, Point start, gboolean moves_step) {
  Point top = find_top (self, start, moves_step);
  return measure_at (self, top.half_turn, top.centre, BALLAST);
}

ConiferRecurrence conifer_traces_fit_centre (const ConiferTraces *self, double step_deg, double centre) {
  ConiferRecurrence found = recurrence_of (self, climb (self, point_of (self, step_deg, centre), FALSE));
  found.step_deg = step_deg; /* to the last bit */
  return found;
}

ConiferRecurrence conifer_traces_fit_step (const ConiferTraces *self, double step_deg, double centre) {
  return recurrence_of (self, climb (self, point_of (self, step_deg, centre), TRUE));
}

ConiferRecurrence conifer_traces_follow_ridge (const ConiferTraces *self, ConiferRecurrence peak) {
  Point start = find_top (self, point_of (self, peak.step_deg, peak.centre), FALSE), best = start;
  for (int way = -1; way <= 1; way += 2) {
    Point at = start;
    for (int i = 0; i < RIDGE_STEPS && at.agreement > best.agreement - at.chance; i++) {
      at.half_turn *= 1 + way * RIDGE_STEP;
      at = find_top (self, at, FALSE);
      best = at.agreement > MAX (best.agreement, start.agreement + start.chance) ? at : best;
    }
  }
  return best.half_turn == start.half_turn ? peak : recurrence_of (self, climb (self, best, TRUE));
}

double conifer_traces_repeat (const ConiferTraces *self, double most_views) {
  double best = 0, most_lag = MIN (most_views / self->stride, 0.75 * self->n_views);
  gboolean has_parted = FALSE;
  for (int thirds = 3; thirds <= 3 * most_lag; thirds++) {
    Sums sums = { 0, 2 * CLIMBING_BALLAST * self->energy + G_MINFLOAT };
    for (int x = 0; x < self->columns; x++)
      compare_columns (self, column_at (self, self->cells, x), column_at (self, self->cells, x), thirds / 3.0,
                       1, &sums);
    has_parted |= sums.product < 0;
    best = has_parted ? MAX (best, 2 * sums.product / sums.energy) : 0;
  }
  return atanh (0.999 * best);
}

/* Every whole number of views for half a turn, either way round, under every half cell for the centre. */
typedef struct {
  const ConiferTraces *traces;
  int shortest, n_lags, n_ways, n_centres;
  Point *points; /* by centre, then way, then lag */
} Sweep;

static void sweep_centre (size_t index, void *data) {
  const Sweep *sweep = data;
  double centre = EDGE_COLUMNS + 0.5 * (double) index;
  g_autofree Cell *mirrored = mirrored_new (sweep->traces, centre);
  Point *point = sweep->points + index * sweep->n_ways * sweep->n_lags;
  for (int way = 0; way < sweep->n_ways; way++)
    for (int lag = sweep->shortest; lag < sweep->shortest + sweep->n_lags; lag++)
      *point++ = measure (sweep->traces, mirrored, (Point){ way ? -lag : lag, centre }, 1, BALLAST);
}

static int compare_points (const void *a, const void *b) {
  double one = ((const Point *) a)->agreement, other = ((const Point *) b)->agreement;
  return (one < other) - (one > other);
}

/* Sorts them, the best first, and drops those on the flank of a better one. Returns how many are left. */
static int keep_peaks (Point *points, int count, int most) {
  qsort (points, (size_t) count, sizeof *points, compare_points);
  g_autofree Point *sorted = g_memdup2 (points, count * sizeof *points);
  int kept = 0;
  for (int i = 0; i < count && kept < most && sorted[i].agreement > LEAST_SHARE_OF_BEST * sorted[0].agreement;
       i++) {
    gboolean is_peak = TRUE;
    for (int better = 0; better < i; better++)
      is_peak &= fabs (sorted[better].half_turn - sorted[i].half_turn) > 1.5;
    if (is_peak)
      points[kept++] = sorted[i];
  }
  return kept;
}

int conifer_traces_propose (const ConiferTraces *self, ConiferRecurrence found[CONIFER_MOST_RECURRENCES]) {
  int shortest = shortest_half_turn (self);
  Sweep sweep = { self, shortest, self->n_views + 1 - shortest, isinf (self->fan_cells) ? 1 : 2,
                  2 * (self->columns - 2 * EDGE_COLUMNS) - 1 };
  if (sweep.n_lags < 1 || sweep.n_centres < 1)
    return 0;
  int n_steps = sweep.n_ways * sweep.n_lags;
  g_autofree Point *best = sweep.points = g_new (Point, (size_t) sweep.n_centres * n_steps);
  conifer_parallel_for ((size_t) sweep.n_centres, sweep_centre, &sweep);
  for (int i = n_steps; i < sweep.n_centres * n_steps; i++)
    best[i % n_steps] = best[i].agreement > best[i % n_steps].agreement ? best[i] : best[i % n_steps];
  int count = keep_peaks (best, n_steps, 2 * CONIFER_MOST_RECURRENCES);
  for (int i = 0; i < count; i++)
    best[i] = climb (self, best[i], TRUE);
  count = count > 0 ? keep_peaks (best, count, CONIFER_MOST_RECURRENCES) : 0;
  for (int i = 0; i < count; i++)
    found[i] = recurrence_of (self, best[i]);
  return count;
}
