#include "prepare/survey/moments.h"

#include "base/parallel.h"
#include "prepare/statistics.h"

enum { BANDS = 8, ORDERS = 21, CONE_ORDERS = 13, VIEWS_AN_ORDER = 4, ZOOMS = 5 };

#define PLANE_SHARE 0.03 /* of the height, to either side of the source's row */
#define NUDGE_PIXELS 0.05
#define LONGEST_SLIDE 2 /* in cells */
#define STEP_RATIO 1.03

struct ConiferMoments {
  int columns, n_views, n_bands, bin;
  double centre, fan_pixels; /* from the source to the detector; infinite in a parallel beam */
  double *places;
  float *lines; /* by view, then band, then column */
};

static double plane_rows (const ConiferOrbit *orbit) {
  return MAX (PLANE_SHARE * orbit->rows, 1);
}

/* By which the ends of a slice lie above or below its middle. */
static double leaning_rows (const ConiferOrbit *orbit) {
  return fabs (tan (orbit->tilt_deg * G_PI / 180)) * orbit->columns * orbit->pixel_width_mm
         / orbit->pixel_height_mm / 2;
}

ConiferRange conifer_moments_plane (const ConiferOrbit *orbit) {
  double reach = plane_rows (orbit) + leaning_rows (orbit);
  int first = (int) CLAMP (orbit->centre_row - reach, 0, orbit->rows - 1),
      last = (int) CLAMP (orbit->centre_row + reach + 1, first, orbit->rows - 1);
  return (ConiferRange){ first, last - first + 1 };
}

/* The bands overlap, lean with the axis, and keep clear of the top and the bottom. */
static void add_bands (ConiferMoments *self, const ConiferMiniature *small, const ConiferOrbit *orbit) {
  double lean = tan (orbit->tilt_deg * G_PI / 180), aspect = orbit->pixel_height_mm / orbit->pixel_width_mm,
         height = small->rows * small->row_bin, margin = leaning_rows (orbit);
  gboolean is_cone = isfinite (self->fan_pixels);
  double spacing = is_cone ? plane_rows (orbit) : MAX (height - 2 * margin, 1) / (self->n_bands + 1),
         first = is_cone ? orbit->centre_row : margin + spacing - 0.5,
         top = is_cone ? conifer_moments_plane (orbit).first : 0;
  for (int cell = 0; cell < small->rows * small->columns; cell++) {
    int x = cell % small->columns, y = cell / small->columns;
    double row = top + (y + 0.5) * small->row_bin - 0.5, across = (x + 0.5) * small->bin - 0.5 - self->centre,
           leaning = x - lean * aspect * (row - orbit->centre_row) / small->bin;
    float weights[4];
    conifer_cubic_weights (leaning, weights);
    for (int band = 0; band < self->n_bands; band++) {
      double off = (row - lean * across / aspect - first) / spacing - band;
      float share = (float) pow (cos (G_PI / 2 * off), 2);
      for (int i = 0; fabs (off) < 1 && i < 4 * small->n_views; i++)
        self->lines[(i / 4 * self->n_bands + band) * self->columns + x] +=
            share * weights[i % 4]
            * conifer_miniature_soft_row (
                small, i / 4, y)[CLAMP ((int) floor (leaning) + i % 4 - 1, 0, small->columns - 1)];
    }
  }
}

ConiferMoments *conifer_moments_new (const ConiferMiniature *miniature, const int *places,
                                     const ConiferOrbit *orbit) {
  gboolean is_cone = orbit->beam == CONIFER_BEAM_CONE;
  ConiferMoments *self = g_new (ConiferMoments, 1);
  *self = (ConiferMoments){ miniature->columns,
                            miniature->n_views,
                            is_cone ? 1 : CLAMP (miniature->rows / 3, 1, BANDS),
                            miniature->bin,
                            orbit->centre_column,
                            is_cone ? orbit->source_detector_mm / orbit->pixel_width_mm : INFINITY,
                            g_new (double, (size_t) miniature->n_views) };
  for (int view = 0; view < self->n_views; view++)
    self->places[view] = places[miniature->views[view]];
  self->lines = g_new0 (float, (size_t) self->n_views * self->n_bands * self->columns);
  add_bands (self, miniature, orbit);
  return self;
}

void conifer_moments_free (ConiferMoments *self) {
  g_free (self->places);
  g_free (self->lines);
  g_free (self);
}

static double across_of (const ConiferMoments *self, int x, double centre) {
  return (x + 0.5) * self->bin - 0.5 - centre;
}

/* In pixels from the axis, to the nearer side. */
static double reach_of (const ConiferMoments *self, double centre) {
  return MIN (-across_of (self, 0, centre), across_of (self, self->columns - 1, centre));
}

/* The lines of parallel rays that have the middle rays of these views. The views need not be evenly spaced.
 */
static float *parallel_lines_new (const ConiferMoments *self, ConiferMomentFit fit, ConiferRange views) {
  size_t cells = (size_t) self->n_bands * self->columns;
  float *lines = g_new0 (float, views.count *cells);
  for (int x = 0; x < self->columns; x++) {
    double lag = atan (across_of (self, x, fit.centre) / self->fan_pixels) * 180 / G_PI / fit.step_deg;
    for (int view = 0, first = 0; view < views.count; view++) {
      double place = self->places[views.first + view] - lag;
      while (first + 4 < self->n_views && self->places[first + 2] < place)
        first++;
      const double *knots = self->places + first;
      for (int i = 0; i < 4; i++) {
        double weight = 1;
        for (int j = 0; j < 4; j++)
          weight *= i == j ? 1 : (place - knots[j]) / (knots[i] - knots[j]);
        for (size_t cell = x; cell < cells; cell += self->columns)
          lines[view * cells + cell] += (float) weight * self->lines[(first + i) * cells + cell];
      }
    }
  }
  return lines;
}

/* By order, then column: from order 2 on, Legendre's associated polynomials, scaled to the same noise. They
 * vanish at the rim, so that the noise there does not draw the centre. */
static float *polynomials_new (const ConiferMoments *self, double centre, double nudge, int n_orders) {
  float *weights = g_new0 (float, (size_t) n_orders * self->columns);
  double reach = reach_of (self, centre), rim = reach / hypot (reach / self->fan_pixels, 1);
  for (int x = 0; x < self->columns; x++) {
    double across = across_of (self, x, centre), slant = 1 / hypot (across / self->fan_pixels, 1),
           place = (across - nudge) * slant / rim, before = 0, value = 3 * (1 - place * place),
           width = slant * slant * slant;
    if (fabs (across) > reach)
      continue;
    weights[self->columns + x] = (float) (width * place * sqrt (3));
    for (int order = 2; order < n_orders; order++) {
      weights[order * self->columns + x] =
          (float) (width * value
                   * sqrt ((2.0 * order + 1) / ((order - 1) * order * (order + 1) * (order + 2))));
      double next = ((2 * order + 1) * place * value - (order + 2) * before) / (order - 1);
      before = value;
      value = next;
    }
  }
  return weights;
}

/* The first k + 1 span what a moment of order k may do, if it has this parity. */
static float *harmonics_new (const double *places, size_t n_views, double step_deg, int n_orders,
                             int parity) {
  float *basis = g_new (float, n_views *n_orders);
  for (int i = 0; i < n_orders; i++)
    for (size_t view = 0; view < n_views; view++)
      basis[i * n_views + view] =
          (float) cos ((i + (i + parity) % 2) * places[view] * step_deg * G_PI / 180 + i % 2 * G_PI / 2);
  conifer_orthonormalise (basis, n_orders, n_views);
  return basis;
}

/* Those whose parallel rays were all measured. */
static ConiferRange whole_views (const ConiferMoments *self, ConiferMomentFit fit) {
  double lag = atan (reach_of (self, fit.centre) / self->fan_pixels) * 180 / G_PI / fabs (fit.step_deg);
  ConiferRange views = { 0 };
  for (int view = 0; view < self->n_views; view++) {
    views.first += self->places[view] - lag < self->places[0];
    views.count += view >= views.first && self->places[view] + lag <= self->places[self->n_views - 1];
  }
  return views;
}

ConiferMomentFit conifer_moments_fit_centre (const ConiferMoments *self, double step_deg, double centre) {
  ConiferMomentFit fit = { step_deg, centre, INFINITY };
  ConiferRange views = whole_views (self, fit);
  int n_orders = MIN (MIN (self->n_views / VIEWS_AN_ORDER, (int) (reach_of (self, centre) / self->bin)),
                      isfinite (self->fan_pixels) ? CONE_ORDERS : ORDERS);
  if (n_orders < 3 || views.count < 2 * n_orders)
    return fit;
  size_t n_views = (size_t) views.count, columns = (size_t) self->columns;
  g_autofree float *lines = parallel_lines_new (self, fit, views),
                   *weights = polynomials_new (self, centre, 0, n_orders),
                   *changes = polynomials_new (self, centre, NUDGE_PIXELS, n_orders),
                   *even = harmonics_new (self->places + views.first, n_views, step_deg, n_orders, 0),
                   *odd = harmonics_new (self->places + views.first, n_views, step_deg, n_orders, 1),
                   *moment = g_new (float, n_views), *change = g_new (float, n_views);
  conifer_add_scaled (changes, weights, -1, n_orders * columns);
  double most_nudges = LONGEST_SLIDE * self->bin / NUDGE_PIXELS, left = 0, slide = 0, firmness = 0;
  /* Each band has a centre of its own, which makes up for a tilt that is slightly off. */
  for (size_t band = 0; band < (size_t) self->n_bands; band++) {
    double pull = 0, stiffness = G_MINDOUBLE;
    /* Order 0 is the mass, which shows only flicker. */
    for (int order = 1; order < n_orders; order++) {
      for (size_t view = 0; view < n_views; view++) {
        const float *line = lines + (view * self->n_bands + band) * columns;
        moment[view] = (float) conifer_dot (line, weights + order * columns, columns);
        change[view] = (float) conifer_dot (line, changes + order * columns, columns);
      }
      conifer_remove_parts (moment, order % 2 ? odd : even, order + 1, n_views);
      conifer_remove_parts (change, order % 2 ? odd : even, order + 1, n_views);
      left += conifer_dot (moment, moment, n_views);
      pull += conifer_dot (moment, change, n_views);
      stiffness += conifer_dot (change, change, n_views);
      fit.freedom += views.count - order - 1;
    }
    double nudges = CLAMP (-pull / stiffness, -most_nudges, most_nudges);
    left += nudges * (2 * pull + nudges * stiffness);
    slide += stiffness * nudges * NUDGE_PIXELS;
    firmness += stiffness;
  }
  fit.centre += slide / firmness;
  fit.variance = MAX (left, G_MINFLOAT) / fit.freedom;
  return fit;
}

typedef struct {
  const ConiferMoments *moments;
  ConiferMomentFit *fits;
} Sweep;

/* Twice, as the first slide may be a long one. */
static void fit_one (size_t index, void *data) {
  const Sweep *sweep = data;
  ConiferMomentFit *fit = &sweep->fits[index];
  for (int i = 0; i < 2; i++)
    *fit = conifer_moments_fit_centre (sweep->moments, fit->step_deg, fit->centre);
}

static ConiferMomentFit best_of (const ConiferMoments *self, ConiferMomentFit *fits, int count,
                                 ConiferMomentFit best) {
  conifer_parallel_for ((size_t) count, fit_one, &(Sweep){ self, fits });
  for (int i = 0; i < count; i++)
    best = fits[i].variance < best.variance ? fits[i] : best;
  return best;
}

ConiferMomentFit conifer_moments_fit_step (const ConiferMoments *self, double least_deg, double most_deg) {
  int n_steps = 1 + (int) (log (most_deg / least_deg) / log (STEP_RATIO)),
      count = isfinite (self->fan_pixels) ? 2 * n_steps : n_steps;
  g_autofree ConiferMomentFit *fits = g_new (ConiferMomentFit, (size_t) count);
  for (int i = 0; i < count; i++)
    fits[i] = (ConiferMomentFit){ (i < n_steps ? 1 : -1) * least_deg * pow (STEP_RATIO, i % n_steps),
                                  self->centre };
  ConiferMomentFit best =
      best_of (self, fits, count, (ConiferMomentFit){ least_deg, self->centre, INFINITY });
  for (int zoom = 1; zoom <= ZOOMS; zoom++) {
    double ratio = pow (STEP_RATIO, pow (0.5, zoom));
    ConiferMomentFit sides[2] = { { best.step_deg / ratio, best.centre },
                                  { best.step_deg * ratio, best.centre } };
    best = best_of (self, sides, 2, best);
  }
  return best;
}
