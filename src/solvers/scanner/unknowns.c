/* A gain for each pixel, a level for each view and a robust loss, all solved for beside the image.
 *
 * After the logarithm a gain and a level add to a ray. A robust loss is the same as an error that is added to
 * each ray and charged for by its size, so it too changes only the prediction, and needs no array. */
#include "engine/step.h"
#include "solvers/loss.h"
#include "solvers/scanner/neighbours.h"

typedef struct {
  float hardness, tolerance, saturation, starvation;
} Loss;

/* The residual whose square has the slope of the robust loss. `measured` is marked n. */
CONIFER_PORTABLE float robust_residual (const ConiferPoint *p, const float *measured, float residual,
                                        Loss loss) {
  ConiferNeighbours around = conifer_neighbours (p, measured);
  /* The data have a saturated ray as air, but it may be anything up to what it reads. Were that free, the
   * prior would fill the air with haze. So it pulls a little, and less beside the sample's shadow. */
  float slack = *measured <= loss.saturation ? conifer_at_least (*measured, 0) : 0;
  float beside = conifer_at_least (conifer_near (p, measured, -1, 0, 0), conifer_near (p, measured, 1, 0, 0));
  residual -=
      (beside > loss.saturation ? 0.97f : 0.7f) * conifer_at_most (conifer_at_least (residual, 0), slack);
  /* Poisson's likelihood to second order. Without it, weights from noisy counts favour the brighter rays. */
  float bend = conifer_within (loss.hardness * residual, 1);
  residual -= 0.5f * bend * bend / loss.hardness;
  /* A ray's own count says nothing of its noise if it is wild. Edges are never predicted as well as that. */
  float expected = conifer_statistical_weight (around.median, loss.hardness);
  float limit = (loss.tolerance * sqrtf (expected) + 0.5f * around.spread * expected)
                / conifer_statistical_weight (*measured, loss.hardness);
  /* A saturated ray may have been any brighter, and a starved one any darker. */
  float least = *measured <= loss.saturation ? 0 : -limit, most = *measured >= loss.starvation ? 0 : limit;
  return conifer_at_least (residual < most ? residual : most, least);
}

/* Rays that the data leave out, and that miss the volume, are zero in both. */
CONIFER_PORTABLE float is_in_use (float predicted, float data) {
  return (predicted != 0 ? 1.0f : 0.0f) + (data != 0 ? 1.0f : 0.0f) > 0 ? 1.0f : 0.0f;
}

CONIFER_STENCIL (scanner_explain, 2, (measured, predicted, data, gain, level), "nurbb", 0, Loss loss;
                 int robust) {
  float residual = is_in_use (v->predicted, v->data) * (v->predicted + v->gain + v->level - v->data);
  float robust = robust_residual (p, &v->measured, residual, a->loss);
  v->predicted = v->data + (a->robust ? robust : residual);
}

/* The same, with sums of the rays that count and of their residuals' size in the open beam. Rays with under
 * `ample` of the photons count for less. */
CONIFER_STENCIL (scanner_fit, 2, (measured, predicted, data, gain, level, by_pixel, by_view), "nurbbss", 2,
                 Loss loss;
                 int robust, held_out_period; float ample) {
  float used = is_in_use (v->predicted, v->data);
  float residual = used * (v->predicted + v->gain + v->level - v->data);
  float robust = robust_residual (p, &v->measured, residual, a->loss);
  residual = a->robust ? robust : residual;
  v->predicted = v->data + residual;
  float weight = conifer_statistical_weight (v->measured, a->loss.hardness);
  v->by_view = residual * (weight < a->ample ? weight / a->ample : 1);
  v->by_pixel = v->by_view * conifer_view_kept (p->plane, a->held_out_period);
  p->sum[0] = used;
  p->sum[1] = fabsf (residual) * sqrtf (weight);
}

/* Moves the unknown against its mean residual, and empties the sum. Sums the unknown. */
CONIFER_STEP (scanner_move, (unknown, sum), "uu", 1, float step) {
  v->unknown -= a->step * v->sum;
  v->sum = 0;
  p->sum[0] = v->unknown;
}

CONIFER_STEP (scanner_offset, (unknown), "u", 0, float offset) {
  v->unknown += a->offset;
}

#ifndef CONIFER_STEPS_ONLY
#include "solvers/scanner/gain-filter.h"
#include "solvers/scanner/scanner.h"

/* In standard deviations: where the loss turns from a parabola to a line. */
static const double KNEE = 2.5;
static const double DEVIATION_OVER_MEAN_SIZE = 1.25;
/* What the views show of the gains is found by then. Further moves would only let the prior trade the
 * sample's rings for gains. */
enum { GAIN_MOVES = 6 };
/* Of the mean weight. */
static const double AMPLE_WEIGHT = 0.25;

static Loss loss_of (const ConiferModel *model) {
  const ConiferScannerModel *scanner = &model->scanner;
  double deviation = scanner->misfit > 0 ? MAX (scanner->misfit, model->survey.noise) : model->survey.level;
  return (Loss){ (float) model->survey.hardness, (float) (KNEE * deviation), (float) scanner->saturation,
                 (float) scanner->starvation };
}

static void explain (const ConiferUnknowns *self, ConiferModel *model, ConiferArray *predicted,
                     ConiferViews views) {
  CONIFER_APPLY (scanner_explain, .measured = model->measured, .predicted = predicted, .data = model->data,
                 .gain = model->unknowns[CONIFER_GAINS], .level = model->unknowns[CONIFER_LEVELS],
                 .loss = loss_of (model), .robust = model->scanner.robust, .views = views);
}

static void update (const ConiferUnknowns *self, ConiferModel *model, ConiferArray *predicted,
                    ConiferViews views) {
  ConiferArray **own = model->unknowns;
  ConiferTotals totals = CONIFER_REDUCE (
      scanner_fit, .measured = model->measured, .predicted = predicted, .data = model->data,
      .gain = own[CONIFER_GAINS], .level = own[CONIFER_LEVELS], .by_pixel = own[CONIFER_PIXEL_SUMS],
      .by_view = own[CONIFER_VIEW_SUMS], .loss = loss_of (model), .robust = model->scanner.robust,
      .held_out_period = model->held_out_period, .ample = (float) (AMPLE_WEIGHT * model->survey.mean_weight),
      .views = views);
  model->tally[0] += totals.sum[0];
  model->tally[1] += totals.sum[1];
}

/* Once an iteration, since a subset's few views would fit their own noise. */
static void settle (const ConiferUnknowns *self, ConiferModel *model, gboolean rough) {
  ConiferArray **own = model->unknowns;
  ConiferScannerModel *scanner = &model->scanner;
  double rays = MAX (model->tally[0], 1), views = model->plan->geometry->n_views;
  scanner->misfit = DEVIATION_OVER_MEAN_SIZE * model->tally[1] / rays;
  gboolean moves_gains = scanner->gains && !rough && model->fair_steps < GAIN_MOVES;
  CONIFER_APPLY (scanner_move, .unknown = own[CONIFER_GAINS], .sum = own[CONIFER_PIXEL_SUMS],
                 .step = (float) (moves_gains ? 1 / views : 0));
  if (moves_gains)
    conifer_keep_gains (conifer_array_small_values (own[CONIFER_GAINS]), model->plan->geometry->columns,
                        model->plan->geometry->rows, scanner->gain_spread, scanner->row_spread);
  double total = CONIFER_SUM (scanner_move, .unknown = own[CONIFER_LEVELS], .sum = own[CONIFER_VIEW_SUMS],
                              .step = (float) (scanner->levels && !rough ? views / rays : 0));
  /* What all views share is the white level, which a sample that fills the detector would not show. */
  CONIFER_APPLY (scanner_offset, .unknown = own[CONIFER_LEVELS], .offset = (float) (-total / views));
}

const ConiferUnknowns conifer_scanner_unknowns = {
  .arrays = { [CONIFER_GAINS] = { "pixel-gains", CONIFER_SPACE_PIXELS, .saved = TRUE },
              [CONIFER_LEVELS] = { "view-levels", CONIFER_SPACE_VIEWS, .saved = TRUE },
              [CONIFER_PIXEL_SUMS] = { "pixel-sums", CONIFER_SPACE_PIXELS },
              [CONIFER_VIEW_SUMS] = { "view-sums", CONIFER_SPACE_VIEWS } },
  .update = update,
  .settle = settle,
  .explain = explain,
};
#endif
