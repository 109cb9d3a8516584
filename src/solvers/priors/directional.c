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

/* The force tends to half the penalty's gradient at x. Each voxel takes the step that its stiffness allows.
 */
CONIFER_CELL_STENCIL (directional_relax, (x, force), "nu", 0, float delta_squared, gain, tau) {
  v->force +=
      CONIFER_QUICK_DIVIDE (a->gain * p->own_shares - v->force, 1 + a->tau * (a->gain * p->common_shares));
}

/* Hands a layer's sum and differences back to its four voxels. */
CONIFER_PORTABLE void cell_spread_layer (float corners[2][2], float sum, float x, float y, float xy) {
  corners[0][0] = (sum - y) - (x - xy);
  corners[0][1] = (sum - y) + (x - xy);
  corners[1][0] = (sum + y) - (x + xy);
  corners[1][1] = (sum + y) + (x + xy);
}

/* Each corner gets the derivative of the cell's cost, and a bound on its curvature. The shares are tuned on
 * foam, rock and fibres. */
CONIFER_CELL (directional_relax) {
  const float neighbours_share = 0.15f, edge_easing = 0.025f, nearby_easing = 0.003f, chequer_share = 0.07f;
  const float *x = &v->x;
  Cell g = cell_at (p, x, 0, 0, 0), n = g;
  Cell left = cell_at (p, x, -1, 0, 0), right = cell_at (p, x, 1, 0, 0), back = cell_at (p, x, 0, -1, 0);
  Cell front = cell_at (p, x, 0, 1, 0), above = cell_at (p, x, 0, 0, -1), below = cell_at (p, x, 0, 0, 1);
  n.x += neighbours_share * (left.x + right.x + back.x + front.x + above.x + below.x);
  n.y += neighbours_share * (left.y + right.y + back.y + front.y + above.y + below.y);
  n.z += neighbours_share * (left.z + right.z + back.z + front.z + above.z + below.z);
  float nearby = cell_squared (left) + cell_squared (right) + cell_squared (back) + cell_squared (front)
                 + cell_squared (above) + cell_squared (below);
  float m = a->delta_squared + edge_easing * cell_squared (n) + nearby_easing * nearby;
  /* D = (I - across n n') along */
  float along = CONIFER_QUICK_DIVIDE (1.0f, m), across = CONIFER_QUICK_DIVIDE (1.0f, m + cell_squared (n));
  float normal = across * (n.x * g.x + n.y * g.y + n.z * g.z);
  float even = along * chequer_share, eased = even * across;
  float by_x = even - eased * n.x * n.x, by_y = even - eased * n.y * n.y, by_z = even - eased * n.z * n.z;
  Cell pull = { along * (g.x - normal * n.x), along * (g.y - normal * n.y), along * (g.z - normal * n.z),
                g.xy * (by_x + by_y),         g.xz * (by_x + by_z),         g.yz * (by_y + by_z),
                g.xyz * (by_x + by_y + by_z) };

  ConiferCellShares shares;
  shares.common = 8 * along;
  cell_spread_layer (shares.own[0], -pull.z, pull.x - pull.xz, pull.y - pull.yz, pull.xy - pull.xyz);
  cell_spread_layer (shares.own[1], pull.z, pull.x + pull.xz, pull.y + pull.yz, pull.xy + pull.xyz);
  return shares;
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
