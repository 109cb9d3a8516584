/* Smooths along surfaces and not across them, and lets go of an edge once it stands clear of the noise.
 *
 * A cell is 2 x 2 x 2 voxels, and g the gradient at its centre, which favours no direction. With n the sum of
 * g and a share of the six next cells', and m = delta^2 + a little of |n|^2 and of their |g|^2, a cell costs
 * g' D g, where D = (m I + n n')^-1 is held still in each step. Across an edge that is a logarithmic penalty,
 * and along it a far stiffer one. Cells' gradients miss chequered patterns, so those cost a little too. */
#include "engine/step.h"

/* Four times the mean differences along one, two and three axes. */
typedef struct {
  float x, y, z, xy, xz, yz, xyz;
} Cell;

typedef struct {
  float sum, rise;
} CellPair;

CONIFER_PORTABLE CellPair cell_pair (float first, float second) {
  CellPair pair = { first + second, second - first };
  return pair;
}

CONIFER_PORTABLE CellPair cell_edge (const ConiferPoint *p, const float *x, int i, int j, int k) {
  return cell_pair (conifer_near (p, x, i, j, k), conifer_near (p, x, i + 1, j, k));
}

/* The cell whose first voxel is the neighbour (i, j, k). Axis by axis, so that cells share their sums. */
CONIFER_PORTABLE Cell cell_at (const ConiferPoint *p, const float *x, int i, int j, int k) {
  CellPair a = cell_edge (p, x, i, j, k), b = cell_edge (p, x, i, j + 1, k);
  CellPair c = cell_edge (p, x, i, j, k + 1), d = cell_edge (p, x, i, j + 1, k + 1);
  CellPair top = cell_pair (a.sum, b.sum), top_x = cell_pair (a.rise, b.rise);
  CellPair base = cell_pair (c.sum, d.sum), base_x = cell_pair (c.rise, d.rise);
  Cell cell = { top_x.sum + base_x.sum,   top.rise + base.rise,   base.sum - top.sum,
                top_x.rise + base_x.rise, base_x.sum - top_x.sum, base.rise - top.rise,
                base_x.rise - top_x.rise };
  return cell;
}

CONIFER_PORTABLE float cell_squared (Cell g) {
  return g.x * g.x + g.y * g.y + g.z * g.z;
}

/* What a layer of four cells does to the voxels above and below its middle. The derivative of their costs is
 * even + odd at the later voxel and even - odd at the earlier, and the stiffness bounds its curvature. */
typedef struct {
  float even, odd, stiffness;
} CellLayer;

/* Adds the cell at (i, j, k), where i and j are -1 or 0. The shares are tuned on foam, rock and fibres. */
CONIFER_PORTABLE void cell_add_to_layer (CellLayer *layer, const ConiferPoint *p, const float *x, int i,
                                         int j, int k, float delta_squared) {
  const float neighbours_share = 0.15f, edge_easing = 0.025f, nearby_easing = 0.003f, chequer_share = 0.07f;
  Cell g = cell_at (p, x, i, j, k), n = g;
  Cell a = cell_at (p, x, i - 1, j, k), b = cell_at (p, x, i + 1, j, k), c = cell_at (p, x, i, j - 1, k);
  Cell d = cell_at (p, x, i, j + 1, k), e = cell_at (p, x, i, j, k - 1), f = cell_at (p, x, i, j, k + 1);
  n.x += neighbours_share * (a.x + b.x + c.x + d.x + e.x + f.x);
  n.y += neighbours_share * (a.y + b.y + c.y + d.y + e.y + f.y);
  n.z += neighbours_share * (a.z + b.z + c.z + d.z + e.z + f.z);
  float nearby = cell_squared (a) + cell_squared (b) + cell_squared (c) + cell_squared (d) + cell_squared (e)
                 + cell_squared (f);
  float m = delta_squared + edge_easing * cell_squared (n) + nearby_easing * nearby;
  /* D = (I - across n n') along */
  float along = CONIFER_QUICK_DIVIDE (1.0f, m), across = CONIFER_QUICK_DIVIDE (1.0f, m + cell_squared (n));
  float normal = across * (n.x * g.x + n.y * g.y + n.z * g.z), eased = chequer_share * across;
  float by_x = chequer_share - eased * n.x * n.x, by_y = chequer_share - eased * n.y * n.y;
  float by_z = chequer_share - eased * n.z * n.z;

  float sx = i < 0 ? 1.0f : -1.0f, sy = j < 0 ? 1.0f : -1.0f;
  layer->even +=
      along * (sx * (g.x - normal * n.x) + sy * (g.y - normal * n.y) + sx * sy * g.xy * (by_x + by_y));
  layer->odd += along
                * (g.z - normal * n.z + sx * g.xz * (by_x + by_z) + sy * g.yz * (by_y + by_z)
                   + sx * sy * g.xyz * (by_x + by_y + by_z));
  layer->stiffness += 8 * along;
}

/* It is the same from both sides, so that a card which takes a pillar of voxels works it out once. */
CONIFER_PORTABLE CellLayer cell_layer (const ConiferPoint *p, const float *x, int k, float delta_squared) {
  CellLayer layer = { 0, 0, 0 };
  cell_add_to_layer (&layer, p, x, -1, -1, k, delta_squared);
  cell_add_to_layer (&layer, p, x, -1, 0, k, delta_squared);
  cell_add_to_layer (&layer, p, x, 0, -1, k, delta_squared);
  cell_add_to_layer (&layer, p, x, 0, 0, k, delta_squared);
  return layer;
}

/* The force tends to half the penalty's gradient at x. Each voxel takes the step that its stiffness allows.
 */
CONIFER_STENCIL (directional_relax, 2, (x, force), "nu", 0, float delta_squared, gain, tau) {
  CellLayer before = cell_layer (p, &v->x, -1, a->delta_squared);
  CellLayer after = cell_layer (p, &v->x, 0, a->delta_squared);
  float pull = before.even + before.odd + after.even - after.odd;
  v->force += CONIFER_QUICK_DIVIDE (a->gain * pull - v->force,
                                    1 + a->tau * (a->gain * (before.stiffness + after.stiffness)));
}

CONIFER_STEP (directional_primal, (force, image, x), "rrw", 0, float tau, floor) {
  v->x = conifer_at_least (v->image - a->tau * v->force, a->floor);
}

/* Sums log (1 + |g|^2 / delta^2), by a root that vectorises: log u is about 32 (u^(1/32) - 1). */
CONIFER_STENCIL (directional_value, 1, (x), "n", 1, float delta_squared) {
  float u = 1 + cell_squared (cell_at (p, &v->x, 0, 0, 0)) / a->delta_squared;
  p->sum[0] = 32 * (sqrtf (sqrtf (sqrtf (sqrtf (sqrtf (u))))) - 1);
}

#ifndef CONIFER_STEPS_ONLY
#include "solvers/prior.h"

/* As a share of a voxel's uncertainty. */
#define THRESHOLD 0.12
/* The bound on the stiffness holds with room to spare, as a step may go up to twice as far. */
static const double STIFFNESS_COUNTED = 0.7;

static double unit_lambda (const ConiferSurvey *survey, double curvature) {
  return curvature * conifer_survey_uncertainty (survey);
}

static float delta_squared (const ConiferPenalty *penalty) {
  return (float) MAX (16 * penalty->delta_per_mm * penalty->delta_per_mm, 1e-30);
}

/* Only the cost across edges, which is enough to follow a run by. */
static ConiferTotals along (const ConiferPenalty *penalty, ConiferArray *x, ConiferArray *direction,
                            double t) {
  ConiferTotals totals = CONIFER_REDUCE (directional_value, .x = x, .delta_squared = delta_squared (penalty));
  totals.sum[0] *= penalty->delta_per_mm / THRESHOLD / 2;
  return totals;
}

static void denoise (const ConiferPenalty *penalty, const ConiferDenoising *job) {
  for (int left = job->rounds; left >= 0; left--) {
    CONIFER_APPLY (directional_primal, .force = job->own[0], .image = job->image,
                   .x = left > 0 ? job->spare : job->image, .tau = (float) job->tau, .floor = job->floor);
    if (left > 0)
      CONIFER_APPLY (directional_relax, .x = job->spare, .force = job->own[0],
                     .delta_squared = delta_squared (penalty),
                     .gain = (float) (penalty->lambda / 2 * penalty->delta_per_mm / THRESHOLD),
                     .tau = (float) (STIFFNESS_COUNTED * job->tau));
  }
}

const ConiferPriorClass conifer_directional_prior = {
  .unit_lambda = unit_lambda,
  .threshold = THRESHOLD,
  .search_ratio = 2,
  .denoise = denoise,
  .arrays = { { "prior-force", CONIFER_SPACE_VOLUME, .saved = TRUE } },
  .rounds_an_iteration = 8,
  .along = along,
  .is_nonconvex = TRUE,
};
#endif
