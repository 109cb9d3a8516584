/* A wild ray and a fine grain both make a spike, but only the grain's shows in the other views. So the spikes
 * of the even views predict those of the odd ones, and the other way round. */
#include "engine/step.h"
#include "solvers/loss.h"
#include "solvers/scanner/neighbours.h"

/* Limited, so that the wildest do not streak the image that judges the rest. */
CONIFER_STENCIL (wild_spikes, 2, (g, spike), "nw", 0, int parity; float most) {
  float spike = conifer_within (v->g - conifer_neighbours (p, &v->g).median, a->most);
  v->spike = (p->plane & 1) == a->parity ? 2 * spike : 0;
}

typedef struct {
  float hardness, tolerance, least, most;
} Judging;

typedef struct {
  float height; /* positive where it is dark */
  float excess; /* over what noise and the sample's slope would give */
  float unseen; /* 1 where the other views do not show it */
} Spike;

CONIFER_PORTABLE Spike judge_spike (const ConiferPoint *p, const float *g, float predicted, Judging by) {
  ConiferNeighbours around = conifer_neighbours (p, g);
  float height = *g - around.median, limited = conifer_within (height, by.most);
  float noise = by.tolerance / sqrtf (conifer_statistical_weight (around.median, by.hardness));
  Spike spike = { height, fabsf (height) / (noise + around.spread + by.least),
                  predicted * limited < 0.2f * limited * limited ? 1.0f : 0.0f };
  return spike;
}

/* Sums the tall bright spikes and those of them that are unseen, and the same for the dark ones. */
CONIFER_STENCIL (wild_count, 2, (g, predicted), "nr", 4, Judging by) {
  Spike spike = judge_spike (p, &v->g, v->predicted, a->by);
  float tall = spike.excess > 3 ? 1.0f : 0.0f;
  p->sum[0] = spike.height < 0 ? tall : 0.0f;
  p->sum[1] = p->sum[0] * spike.unseen;
  p->sum[2] = tall - p->sum[0];
  p->sum[3] = p->sum[2] * spike.unseen;
}

/* `mended` holds the spike that was predicted. Replaces and counts the unseen ones outside the spared range.
 */
CONIFER_STENCIL (wild_mend, 2, (g, mended), "nu", 1, Judging by; float spared_from, spared_to) {
  Spike spike = judge_spike (p, &v->g, v->mended, a->by);
  float outside = (spike.height < a->spared_from ? 1.0f : 0.0f) + (spike.height > a->spared_to ? 1.0f : 0.0f);
  p->sum[0] = spike.excess > 1 ? outside * spike.unseen : 0.0f;
  v->mended = v->g - p->sum[0] * spike.height;
}

#ifndef CONIFER_STEPS_ONLY
#include "geometry/course.h"
#include "solvers/fdk.h"
#include "solvers/scanner/scanner.h"

/* In standard deviations, and in the shadow's mean line integral. */
static const double SPIKE = 4, LEAST_SPIKE = 0.01, LIMITED_SPIKE = 0.5;
/* Few views miss half of a real grain's spikes too, but hardly ever this many. */
static const double UNSEEN_SHARE = 0.75, FEWEST_UNSEEN = 5;

static gboolean are_wild (double spikes, double unseen) {
  return unseen >= MAX (UNSEEN_SHARE * spikes, FEWEST_UNSEEN);
}

static gboolean predict_spikes (ConiferModel *model, ConiferArray *predicted, float most, GError **error) {
  g_autoptr (ConiferArray) spikes = conifer_array_new (model->engine, CONIFER_SPACE_PROJECTIONS, error);
  g_autoptr (ConiferArray) image =
      spikes != NULL ? conifer_array_new (model->engine, CONIFER_SPACE_VOLUME, error) : NULL;
  for (int parity = 0; parity < 2; parity++) {
    if (image == NULL)
      return FALSE;
    CONIFER_APPLY (wild_spikes, .g = model->measured, .spike = spikes, .parity = parity, .most = most);
    ConiferFilteredBackprojection job = { image, spikes, .views = { parity, 2 } };
    if (!conifer_fdk (&job, CONIFER_WINDOW_RAM_LAK, error))
      return FALSE;
    conifer_project (predicted, image, (ConiferViews){ 1 - parity, 2 }, 1, 0);
  }
  model->passes += 1;
  return conifer_engine_check (model->engine, error);
}

gboolean conifer_mend_wild_rays (ConiferModel *model, const ConiferRayCensus *census, GError **error) {
  const ConiferGeometry *geometry = model->plan->geometry;
  float most = (float) (LIMITED_SPIKE * model->survey.level);
  if (!conifer_course_is_circle (geometry) || geometry->n_views < 2)
    return TRUE;
  g_autoptr (ConiferArray) mended = conifer_array_new (model->engine, CONIFER_SPACE_PROJECTIONS, error);
  if (mended == NULL || !predict_spikes (model, mended, most, error))
    return FALSE;
  Judging by = { (float) model->survey.hardness, (float) (SPIKE * MAX (census->noise, model->survey.noise)),
                 (float) (LEAST_SPIKE * model->survey.level), most };
  ConiferTotals counts = CONIFER_REDUCE (wild_count, .g = model->measured, .predicted = mended, .by = by);
  gboolean bright = census->wild_shares[0] > 0 && are_wild (counts.sum[0], counts.sum[1]);
  gboolean dark = census->wild_shares[1] > 0 && are_wild (counts.sum[2], counts.sum[3]);
  model->scanner.wild_share = 0;
  if (bright || dark) {
    /* Among a sample's own grains, only the darkest spikes are safe to replace. */
    double replaced = CONIFER_SUM (wild_mend, .g = model->measured, .mended = mended, .by = by,
                                   .spared_from = bright ? 0 : -INFINITY, .spared_to = dark ? 0 : 2 * most);
    model->scanner.wild_share = replaced / geometry->columns / geometry->rows / geometry->n_views;
    model->data = g_steal_pointer (&mended);
  }
  return conifer_engine_check (model->engine, error);
}
#endif
