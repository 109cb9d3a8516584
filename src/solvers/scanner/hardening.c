/* Beam hardening by two materials: dense grains in a light body.
 *
 * With m a ray's path through the grains and g its line integral, the correction is a sum of a few products
 * of the two. FDK is linear, so each product has an image, and the amounts are those that make the body most
 * even (after Kyriakou, Meyer, Prell and Kachelriess, 2010). Views that are held back then have to agree. */
#include "engine/step.h"
#include "solvers/scanner/neighbours.h"

typedef struct {
  float of[4];
} Amounts;

/* Rises from 0 at `from`, and is all of x from twice that. */
CONIFER_STEP (hardening_grains, (x, grains), "rw", 0, float from) {
  v->grains = conifer_at_least (conifer_at_most (2 * (v->x - a->from), v->x), 0);
}

/* Sums the squares of what is added, and of g. */
CONIFER_STEP (hardening_terms, (g, path, sum), "rrw", 2, Amounts amounts; float keep) {
  float g = conifer_at_least (v->g, 0), m = conifer_at_least (v->path, 0);
  const float *amount = a->amounts.of;
  float added = amount[0] * g * g + m * (amount[1] * g + amount[2] * m + amount[3] * m * m);
  v->sum = a->keep * v->g + added;
  p->sum[0] = added * added;
  p->sum[1] = g * g;
}

#ifndef CONIFER_STEPS_ONLY
#include "base/error.h"
#include "base/quantile.h"
#include "device/sample.h"
#include "solvers/fdk.h"
#include "solvers/outside-grid.h"
#include "solvers/scanner/evenness.h"
#include "solvers/scanner/scanner.h"

enum {
  TERMS = 4,
  CELLS_ACROSS = 64,
  MOST_CELLS = 1 << 18,
  MARGIN = 2,
  FEWEST_CELLS = 200,
  HELD_OUT_PERIOD = 5
};

/* In the body's attenuation: where the grains begin, and the range of the body itself. */
static const double DENSE = 2.5, BODY_LOW = 0.4, BODY_HIGH = 1.7;
/* The grains must hold this share of all the attenuation, and may fill this share of the body. */
static const double LEAST_MASS = 0.004, MOST_FILLING = 0.08;
/* The first two terms, and then all, must leave less than this share of the unevenness. */
static const double PROMISING = 0.95, EVENER = 0.85;
/* As a share of its level. A body that is less even than this, before and after, is no one material. */
static const double MOST_UNEVEN = 0.22, MOST_LEFT = 0.1;
/* The amounts must leave less than this share of the held-back views' error. */
static const double BORNE_OUT = 0.97;

enum { JUDGED_CELLS = 4, JUDGED_VIEWS = 48 };

typedef struct {
  ConiferModel *model;
  ConiferSample shape; /* of an image in cells */
  int size[3];
  size_t n_cells, n_body;
  size_t *body;             /* its cells */
  float *images[1 + TERMS]; /* in the body's cells: the data's, then each term's */
  ConiferArray *path, *rays, *volume;
} Hardening;

static void hardening_clear (Hardening *self) {
  g_free (self->shape.values);
  g_free (self->body);
  for (int i = 0; i <= TERMS; i++)
    g_free (self->images[i]);
  conifer_array_free (self->path);
  conifer_array_free (self->rays);
  conifer_array_free (self->volume);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Hardening, hardening_clear)

static gboolean lay_out_cells (Hardening *self, GError **error) {
  const int *size = self->model->plan->grid.size;
  int factor = MAX (conifer_sample_count (MAX (size[0], size[1]), CELLS_ACROSS),
                    (int) ceil (cbrt ((double) conifer_grid_voxels (&self->model->plan->grid) / MOST_CELLS)));
  self->shape = (ConiferSample){ .count = { size[0], size[1], size[2] }, .factor = factor, .unit = 1 };
  self->n_cells = 1;
  for (int axis = 0; axis < 3; axis++) {
    self->size[axis] = conifer_sample_count (size[axis], factor);
    self->n_cells *= (size_t) self->size[axis];
  }
  self->shape.values = conifer_allocate (self->n_cells, sizeof (float), error);
  return self->shape.values != NULL;
}

/* Noise is alike in the images of the data and of the terms, and would pass for hardening. */
static float smooth_at (const Hardening *self, size_t cell) {
  const float *at = (const float *) self->shape.values + cell;
  float sum = 0;
  for (const float *row = at - self->size[0]; row <= at + self->size[0]; row += self->size[0])
    sum += row[-1] + *row + row[1];
  return sum / 9;
}

static gboolean is_inner (const Hardening *self, size_t cell, int margin) {
  int column = (int) (cell % (size_t) self->size[0]),
      row = (int) (cell / (size_t) self->size[0] % (size_t) self->size[1]);
  return MIN (column, row) >= margin && column < self->size[0] - margin && row < self->size[1] - margin;
}

/* The body's attenuation, or 0 where it holds no dense grains. */
static double find_body_level (const Hardening *self) {
  const float *cells = self->shape.values;
  g_autofree float *matter = g_new (float, self->n_cells);
  size_t count = 0;
  for (size_t i = 0; i < self->n_cells; i++)
    if (is_inner (self, i, 1) && smooth_at (self, i) > 0.4 * self->model->survey.attenuation_per_mm)
      matter[count++] = smooth_at (self, i);
  double level = conifer_quantile (matter, count, 0.5), mass = 0, filled = 0;
  for (size_t i = 0; i < self->n_cells; i++)
    if (cells[i] > DENSE * level && is_inner (self, i, 1) && smooth_at (self, i) > 1.3 * level) {
      mass += cells[i] - DENSE * level;
      filled++;
    }
  return mass > LEAST_MASS * level * (double) count && filled < MOST_FILLING * (double) count ? level : 0;
}

static gboolean is_deep_in_body (const Hardening *self, size_t cell, double level) {
  ptrdiff_t width = self->size[0], area = width * self->size[1];
  const ptrdiff_t steps[] = { 0, -MARGIN, MARGIN, -MARGIN * width, MARGIN * width, -area, area };
  for (size_t i = 0; i < G_N_ELEMENTS (steps); i++) {
    size_t near = cell + (size_t) steps[i];
    double value = smooth_at (self, near < self->n_cells ? near : cell);
    if (value < BODY_LOW * level || value > BODY_HIGH * level)
      return FALSE;
  }
  return TRUE;
}

static void keep_image (Hardening *self, int index) {
  self->images[index] = g_new (float, self->n_body);
  for (size_t i = 0; i < self->n_body; i++)
    self->images[index][i] = smooth_at (self, self->body[i]);
}

static void find_body (Hardening *self, double level) {
  self->body = g_new (size_t, self->n_cells);
  for (size_t i = 0; i < self->n_cells; i++)
    if (is_inner (self, i, MARGIN + 1) && is_deep_in_body (self, i, level))
      self->body[self->n_body++] = i;
  keep_image (self, 0);
}

static ConiferTotals combine (const Hardening *self, const double *amounts, float keep) {
  Amounts narrow = { { (float) amounts[0], (float) amounts[1], (float) amounts[2], (float) amounts[3] } };
  return CONIFER_REDUCE (hardening_terms, .g = self->model->data, .path = self->path, .sum = self->rays,
                         .amounts = narrow, .keep = keep);
}

static gboolean reconstruct_term (Hardening *self, int term, GError **error) {
  double amounts[TERMS] = { 0 };
  amounts[term] = 1;
  combine (self, amounts, 0);
  self->model->passes += 0.5;
  if (!conifer_fdk (&(ConiferFilteredBackprojection){ self->volume, self->rays }, CONIFER_WINDOW_RAM_LAK,
                    error)
      || !conifer_array_sample (self->volume, &self->shape, 1, error))
    return FALSE;
  keep_image (self, 1 + term);
  return TRUE;
}

static double make_even (const Hardening *self, int n_terms, double *amounts) {
  ConiferEvening job = { self->n_body, self->images[0], n_terms };
  for (int i = 0; i < n_terms; i++)
    job.patterns[i] = self->images[1 + i];
  return conifer_make_even (&job, amounts);
}

/* Of some of the views that are held back, in a few cells each: the squares of what differs from the mean
 * view. Finer misfit, and what all views share, is what voxels and FDK miss. Negative after an error. */
static double coarse_variation (ConiferArray *rays, GError **error) {
  const int *size = conifer_array_get_size (rays);
  int factor = conifer_sample_count (size[0], JUDGED_CELLS), held = size[2] / HELD_OUT_PERIOD;
  int area = conifer_sample_count (size[0], factor) * conifer_sample_count (size[1], factor);
  int count = MIN (held, JUDGED_VIEWS);
  g_autofree float *cells = g_new0 (float, (size_t) area *JUDGED_VIEWS);
  ConiferSample samples[JUDGED_VIEWS];
  for (int i = 0; i < count; i++)
    samples[i] = (ConiferSample){ .first = { 0, 0, HELD_OUT_PERIOD / 2 + i * held / count * HELD_OUT_PERIOD },
                                  .count = { size[0], size[1], 1 },
                                  .factor = factor,
                                  .unit = 1,
                                  .values = cells + (size_t) i * (size_t) area };
  if (!conifer_array_sample (rays, samples, count, error))
    return -1;
  double variation = 0;
  for (int cell = 0; cell < area; cell++) {
    ConiferLeastSquares fit = { 1 };
    for (int i = 0; i < count; i++)
      conifer_least_squares_add (&fit, &(double){ 1 }, cells[i * area + cell], 1);
    variation += conifer_least_squares_solve (&fit, &(double){ 0 });
  }
  return variation;
}

/* How ill the other views predict those held back, as a share of them. It spoils `rays`. */
static double held_out_error (Hardening *self, GError **error) {
  ConiferViews held = { HELD_OUT_PERIOD / 2, HELD_OUT_PERIOD };
  if (!conifer_fdk_holding_out (&(ConiferFilteredBackprojection){ self->volume, self->rays },
                                CONIFER_WINDOW_RAM_LAK, HELD_OUT_PERIOD, error))
    return -1;
  double whole = conifer_array_moments (self->rays, held).sum;
  conifer_project (self->rays, self->volume, held, -1, 1);
  self->model->passes += 0.5;
  double misfit = coarse_variation (self->rays, error);
  return misfit >= 0 ? conifer_relative_norm (misfit, whole * whole) : -1;
}

static gboolean apply_if_borne_out (Hardening *self, const double *amounts, GError **error) {
  ConiferModel *model = self->model;
  conifer_array_copy (self->rays, model->data);
  double before = held_out_error (self, error);
  combine (self, amounts, 1);
  double after = before >= 0 ? held_out_error (self, error) : -1;
  if (after < 0 || after >= BORNE_OUT * before)
    return after >= 0;
  ConiferTotals totals = combine (self, amounts, 1);
  model->scanner.hardening = conifer_relative_norm (totals.sum[0], totals.sum[1]);
  conifer_model_replace_data (model, g_steal_pointer (&self->rays));
  return conifer_engine_check (model->engine, error);
}

static gboolean allocate (Hardening *self, GError **error) {
  ConiferEngine *engine = self->model->engine;
  self->path = conifer_array_new (engine, CONIFER_SPACE_PROJECTIONS, error);
  self->rays = self->path != NULL ? conifer_array_new (engine, CONIFER_SPACE_PROJECTIONS, error) : NULL;
  self->volume = self->rays != NULL ? conifer_array_new (engine, CONIFER_SPACE_VOLUME, error) : NULL;
  return self->volume != NULL;
}

gboolean conifer_mend_hardening (ConiferModel *model, ConiferArray *fdk, GError **error) {
  g_auto (Hardening) self = { model };
  if (!lay_out_cells (&self, error) || !conifer_array_sample (fdk, &self.shape, 1, error))
    return FALSE;
  double level = find_body_level (&self), amounts[TERMS];
  if (level > 0)
    find_body (&self, level);
  ConiferOverhang overhang;
  if (self.n_body < FEWEST_CELLS)
    return TRUE;
  if (!conifer_find_overhang (model->data, &model->survey, &overhang, error))
    return FALSE;
  double uneven = make_even (&self, 0, amounts), left = uneven;
  if (overhang.truncated || uneven > MOST_UNEVEN) /* truncation cups an image too */
    return TRUE;
  if (!allocate (&self, error))
    return FALSE;
  CONIFER_APPLY (hardening_grains, .x = fdk, .grains = self.volume, .from = (float) (DENSE * level));
  conifer_project (self.path, self.volume, CONIFER_ALL_VIEWS, 1, 0);
  model->passes += 0.5;
  for (int term = 0; term < TERMS; term++) {
    if (!reconstruct_term (&self, term, error))
      return FALSE;
    left = make_even (&self, term + 1, amounts);
    /* A beam only ever hardens, and the more for passing through both. */
    if (term >= 1 && (left > PROMISING * uneven || amounts[1] <= 0 || amounts[0] < -0.1 * amounts[1]))
      return TRUE;
  }
  return left > MIN (EVENER * uneven, MOST_LEFT) || apply_if_borne_out (&self, amounts, error);
}
#endif
