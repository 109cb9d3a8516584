#include "shear-tiling.h"

#include "base/rounding.h"

#define MAX_PLANES 8

/* Views share a window while it grows by no more than this. */
#define WIDEST_SPREAD 80
#define WIDEST_SPREAD_OF_TWO 140
#define TALLEST_SPREAD 24
/* Tiles overhang the planes by less than this. */
#define OVERHANG 64
#define SHORTEST_LEG 64

/* Measured on Hopper, in cycles of one multiprocessor; only their ratios matter. */
#define CYCLES_PER_SOURCE 560
#define CYCLES_PER_TILE_ROW 20
#define CYCLES_PER_BLOCK 24000
#define LOADED_BYTES_PER_CYCLE 20
/* A team saves this share of a step, and can take none at this mean spread of its tiles, across or down. */
#define TEAM_SAVING 0.25
static const double TEAMLESS_SPREAD[2] = { 20, 6 };

static const ConiferTensorTiling candidates[] = {
  { 64, 8, 1, 1 }, { 64, 4, 2, 1 }, { 64, 2, 2, 2 }, { 64, 2, 4, 1 }, { 32, 8, 1, 1 }, { 32, 4, 2, 1 },
  { 32, 2, 4, 1 }, { 32, 1, 2, 4 }, { 32, 1, 8, 1 }, { 32, 1, 2, 2 }, { 32, 1, 1, 1 },
};

/* Targets taken a number at a time, in all legs. */
typedef struct {
  int groups;
  double spread[2], mean_spread[2]; /* between the windows of one group, in source elements */
} Grouping;

/* Where a sheet's outermost tiles lie in a leg's outermost slabs. The map is bilinear, so these bound the
 * rest. */
typedef struct {
  float low[2][4], high[2][4];
} Corners;

/* A sheet in one leg. */
typedef struct {
  int anchor[2]; /* the cell over the middle of the leg's voxels */
  Corners corners;
} Placed;

/* In source elements to a target element. */
static double largest_scale (const ConiferShearBatch *batch) {
  double largest = 0;
  for (const ConiferSheet *sheet = batch->sheets; sheet < batch->sheets + batch->n_sheets; sheet++)
    for (int k = 0; k < 2 && sheet->columns > 0; k++) {
      double scale = conifer_sheet_to_slab (sheet, k ? sheet->end_slab - 1 : sheet->first_slab).scale;
      largest = MAX (largest, batch->call->direction == CONIFER_PROJECT ? scale : 1 / scale);
    }
  return largest > 0 ? largest : 1;
}

static void place_sheets (Placed *placed, const ConiferShearBatch *batch, ConiferRange slabs) {
  int first[2] = { G_MAXINT, G_MAXINT }, end[2] = { G_MININT, G_MININT }; /* from the anchors */
  for (int index = 0; index < batch->n_sheets; index++) {
    const ConiferSheet *sheet = &batch->sheets[index];
    ConiferShear middle = conifer_slab_to_sheet (sheet, slabs.first + slabs.count / 2);
    for (int axis = 0; axis < 2 && sheet->columns > 0; axis++) {
      int voxel = batch->slab_origin[axis] + batch->slabs.size[axis] / 2;
      int anchor = placed[index].anchor[axis] = (int) lround (middle.scale * voxel + middle.at[axis]);
      first[axis] = MIN (first[axis], sheet->origin[axis] - anchor);
      end[axis] = MAX (end[axis], sheet->origin[axis] + sheet->size[axis] - anchor);
    }
  }
  for (int index = 0; index < batch->n_sheets; index++)
    for (int k = 0; k < 4 && batch->sheets[index].columns > 0; k++) {
      ConiferShear shear =
          conifer_sheet_to_slab (&batch->sheets[index], slabs.first + k % 2 * (slabs.count - 1));
      Placed *own = &placed[index];
      for (int axis = 0; axis < 2; axis++) {
        int cell = own->anchor[axis] + (k & 2 ? end[axis] + OVERHANG : first[axis] - 1);
        own->corners.low[axis][k] = own->corners.high[axis][k] =
            (float) (shear.at[axis] + shear.scale * cell);
      }
    }
}

/* Widens `corners` to hold `more`, and returns whether its spread is still small enough. */
static bool widen (Corners *corners, const Corners *more, int planes, float spread[2]) {
  for (int axis = 0; axis < 2; axis++) {
    spread[axis] = 0;
    for (int k = 0; k < 4; k++) {
      corners->low[axis][k] = MIN (corners->low[axis][k], more->low[axis][k]);
      corners->high[axis][k] = MAX (corners->high[axis][k], more->high[axis][k]);
      spread[axis] = MAX (spread[axis], corners->high[axis][k] - corners->low[axis][k]);
    }
  }
  return spread[0] <= (planes == 2 ? WIDEST_SPREAD_OF_TWO : WIDEST_SPREAD) && spread[1] <= TALLEST_SPREAD;
}

/* Lines up the tiles of the slots from `first` on, and fills their group with empty ones. */
static void close_group (GArray *slots, guint first, int planes, const ConiferShearBatch *batch,
                         const Placed *placed, int extent[2]) {
  ConiferSlot *group = &g_array_index (slots, ConiferSlot, first);
  int count = (int) (slots->len - first);
  for (int axis = 0; axis < 2; axis++) {
    int origin = G_MAXINT, end = G_MININT;
    for (int k = 0; k < count; k++) {
      const ConiferSheet *sheet = &batch->sheets[group[k].sheet];
      int from_anchor = sheet->origin[axis] - placed[group[k].sheet].anchor[axis];
      origin = MIN (origin, from_anchor);
      end = MAX (end, from_anchor + sheet->size[axis]);
    }
    for (int k = 0; k < count; k++)
      group[k].tile_origin[axis] = placed[group[k].sheet].anchor[axis] + origin;
    extent[axis] = MAX (extent[axis], end - origin);
  }
  for (int k = count; k < planes; k++)
    g_array_append_vals (slots, &(ConiferSlot){ .sheet = -1 }, 1);
}

/* Adds a leg's slots. */
static void group_sheets (Grouping *grouping, ConiferLeg *leg, GArray *slots, const ConiferShearBatch *batch,
                          const Placed *placed, int planes) {
  *leg = (ConiferLeg){ leg->slabs, { (int) slots->len } };
  for (int next = 0; next < batch->n_sheets;) {
    guint first = slots->len;
    Corners corners = { 0 };
    float spread[2] = { 0, 0 }, wider[2];
    for (; next < batch->n_sheets && slots->len < first + (guint) planes; next++) {
      if (batch->sheets[next].columns == 0)
        continue;
      if (slots->len == first)
        corners = placed[next].corners;
      if (!widen (&corners, &placed[next].corners, planes, wider))
        break;
      memcpy (spread, wider, sizeof spread);
      g_array_append_vals (slots, &(ConiferSlot){ .sheet = next }, 1);
    }
    if (slots->len == first)
      break;
    close_group (slots, first, planes, batch, placed, leg->extent);
    leg->slots.count += planes;
    grouping->groups++;
    for (int axis = 0; axis < 2; axis++) {
      grouping->spread[axis] = MAX (grouping->spread[axis], spread[axis]);
      grouping->mean_spread[axis] += (spread[axis] / 3 - grouping->mean_spread[axis]) / grouping->groups;
    }
  }
}

/* False where a leg's groups are mostly empty, and more than the tables hold. */
static bool group_legs (Grouping *grouping, ConiferShearTiles *tiles, const ConiferShearBatch *batch,
                        const Placed *placed, int planes) {
  bool fits = true;
  g_array_set_size (tiles->slots, 0);
  for (int leg = 0; leg < tiles->n_legs; leg++, placed += batch->n_sheets) {
    group_sheets (grouping, &tiles->legs[leg], tiles->slots, batch, placed, planes);
    fits = fits && tiles->legs[leg].slots.count <= 2 * batch->n_sheets;
  }
  return fits;
}

static Grouping group_slabs (const ConiferShearBatch *batch, double scale, int planes) {
  Grouping grouping = { CONIFER_DIVIDE_UP (batch->slabs.size[2], planes) };
  /* From one slab to the next a voxel's shadow moves by its ray's slope, times the magnification. */
  for (const ConiferSheet *sheet = batch->sheets; sheet < batch->sheets + batch->n_sheets; sheet++)
    for (int k = 0; k < 8 && sheet->columns > 0; k++) {
      int axis = k & 1, voxel = batch->slab_origin[axis]
                                + (k & 2 ? batch->slabs.size[axis] + CONIFER_TENSOR_TILE_WIDTH : -1);
      ConiferShear shear = conifer_slab_to_sheet (sheet, k & 4 ? sheet->end_slab - 1 : sheet->first_slab);
      double slope = sheet->slope[axis] + sheet->spread * (shear.scale * voxel + shear.at[axis]);
      grouping.spread[axis] = MAX (grouping.spread[axis], (planes - 1) * fabs (slope) * scale);
      grouping.mean_spread[axis] = grouping.spread[axis] / 3;
    }
  return grouping;
}

/* What the choice of a tiling rests on. */
typedef struct {
  const ConiferShearBatch *batch;
  ConiferCardLimits card;
  int most_sources;
  double scale;
  double least_cycles;
  ConiferTensorTiling best;
  int best_legs;
} Choice;

static int bytes_of_stages (const ConiferTensorTiling *tiling, int stages) {
  return conifer_shear_tensor_ring_bytes (tiling->window_chunks, tiling->window_rows, stages);
}

/* Sizes the tiling's windows, and returns whether they fit. */
static bool fit_tiling (ConiferTensorTiling *tiling, const Grouping *grouping, const Choice *choice) {
  double width = tiling->tiles_across * CONIFER_TENSOR_TILE_WIDTH * choice->scale,
         height = tiling->tiles_down * tiling->tile_rows * choice->scale;
  tiling->window_chunks = (int) ((width + grouping->spread[0] + 0.1) / CONIFER_CHUNK) + 2;
  tiling->window_rows = ((int) (height + grouping->spread[1] + 0.1) + 3 + 7) / 8 * 8;
  tiling->warps_a_window = tiling->planes <= 2 && tiling->tiles_across > 1 ? 2 : 1;
  tiling->ring_bytes =
      MIN ((int) choice->card.shared_bytes - conifer_shear_tensor_list_bytes (choice->most_sources),
           MAX (bytes_of_stages (tiling, CONIFER_TENSOR_MAX_STAGES), CONIFER_TENSOR_LEAST_RING_BYTES));
  return tiling->ring_bytes >= bytes_of_stages (tiling, 2) && tiling->window_chunks <= G_MAXUINT8;
}

static double guess_cycles (const ConiferTensorTiling *tiling, const Grouping *grouping, const Choice *choice,
                            int legs) {
  const ConiferShearBatch *batch = choice->batch;
  bool forward = batch->call->direction == CONIFER_PROJECT;
  const int size[2] = { tiling->tiles_across * CONIFER_TENSOR_TILE_WIDTH,
                        tiling->tiles_down * tiling->tile_rows };
  double blocks = grouping->groups, loading = 2.0 / LOADED_BYTES_PER_CYCLE;
  double in_teams = choice->card.has_teams && tiling->tile_rows == 64 && tiling->planes >= 4;
  for (int axis = 0; axis < 2; axis++) {
    /* A slab's shadow lies anywhere among a sheet's tiles. */
    double met =
        (MIN (batch->slabs.size[axis], batch->size[axis]) + grouping->mean_spread[axis]) / size[axis] + 1;
    double all = ceil ((double) (forward ? batch->size : batch->slabs.size)[axis] / size[axis]);
    blocks *= forward ? MIN (met, all) : all;
    loading *= size[axis] + grouping->mean_spread[axis] + (axis == 0 ? CONIFER_CHUNK : 1);
    in_teams *=
        MAX (1 - grouping->mean_spread[axis] * 3 / MAX (tiling->planes - 1, 3) / TEAMLESS_SPREAD[axis], 0);
  }
  double computing =
      (CYCLES_PER_SOURCE + CYCLES_PER_TILE_ROW * tiling->tile_rows) * (1 - TEAM_SAVING * in_teams);
  double step = MAX (loading, computing)
                + MIN (loading, computing) / (tiling->ring_bytes < bytes_of_stages (tiling, 3) ? 4 : 10);
  return (step * choice->most_sources / legs + CYCLES_PER_BLOCK)
         * (blocks / choice->card.processors + 0.5 * legs);
}

static void consider (Choice *choice, const Grouping *grouping, int planes, int legs) {
  for (size_t k = 0; k < G_N_ELEMENTS (candidates); k++) {
    ConiferTensorTiling tiling = candidates[k];
    if (tiling.planes != planes || !fit_tiling (&tiling, grouping, choice))
      continue;
    double cycles = guess_cycles (&tiling, grouping, choice, legs);
    if (cycles < choice->least_cycles) {
      choice->least_cycles = cycles;
      choice->best = tiling;
      choice->best_legs = legs;
    }
  }
}

static void cut_into_legs (ConiferShearTiles *tiles, const ConiferShearBatch *batch, int legs) {
  ConiferRange slabs = batch->call->direction == CONIFER_PROJECT
                           ? conifer_shear_batch_slabs_in_sight (batch)
                           : (ConiferRange){ batch->slab_origin[2], batch->slabs.size[2] };
  tiles->n_legs = legs;
  for (int leg = 0; leg < legs; leg++) {
    int first = slabs.count * leg / legs;
    tiles->legs[leg] = (ConiferLeg){ { slabs.first + first, slabs.count * (leg + 1) / legs - first },
                                     .extent = { batch->slabs.size[0], batch->slabs.size[1] } };
  }
}

static Placed *place_in_legs (ConiferShearTiles *tiles, const ConiferShearBatch *batch, int legs) {
  Placed *placed = g_new (Placed, (size_t) legs * batch->n_sheets);
  cut_into_legs (tiles, batch, legs);
  for (int leg = 0; leg < legs; leg++)
    place_sheets (placed + (ptrdiff_t) leg * batch->n_sheets, batch, tiles->legs[leg].slabs);
  return placed;
}

static void choose_for_sheets (Choice *choice, ConiferShearTiles *tiles) {
  const ConiferShearBatch *batch = choice->batch;
  g_autofree Placed *best = NULL;
  for (int legs = 1; legs == 1 || (legs <= CONIFER_MAX_LEGS && legs * SHORTEST_LEG <= choice->most_sources);
       legs *= 2) {
    g_autofree Placed *placed = place_in_legs (tiles, batch, legs);
    /* More legs can only favour larger groups. */
    for (int planes = MAX_PLANES, fewest = MAX (choice->best.planes, 1); planes >= fewest; planes /= 2) {
      Grouping grouping = { 0 };
      if (group_legs (&grouping, tiles, batch, placed, planes))
        consider (choice, &grouping, planes, legs);
    }
    if (choice->best_legs != legs)
      break;
    g_free (best);
    best = g_steal_pointer (&placed);
  }
  cut_into_legs (tiles, batch, choice->best_legs);
  group_legs (&(Grouping){ 0 }, tiles, batch, best, choice->best.planes);
}

void conifer_shear_tile_for_tensor_cores (ConiferShearTiles *tiles, const ConiferShearBatch *batch,
                                          ConiferCardLimits card) {
  bool forward = batch->call->direction == CONIFER_PROJECT;
  int sources = forward ? MIN (batch->slabs.size[2], CONIFER_SHEAR_MAX_RUN_SLABS) : batch->n_sheets;
  Choice choice = { batch, card, sources, largest_scale (batch), INFINITY, .best_legs = 1 };
  if (forward) {
    choose_for_sheets (&choice, tiles);
  } else {
    cut_into_legs (tiles, batch, 1);
    for (int planes = MAX_PLANES; planes >= 1; planes /= 2) {
      Grouping grouping = group_slabs (batch, choice.scale, planes);
      consider (&choice, &grouping, planes, 1);
    }
  }
  tiles->tiling = choice.best;
}

void conifer_shear_tile_for_float (ConiferShearTiles *tiles, const ConiferShearBatch *batch) {
  tiles->tiling = (ConiferTensorTiling){ .planes = MAX_PLANES };
  cut_into_legs (tiles, batch, 1);
  if (batch->call->direction == CONIFER_PROJECT) {
    g_autofree Placed *together = g_new0 (Placed, batch->n_sheets); /* so that any sheets share a group */
    group_legs (&(Grouping){ 0 }, tiles, batch, together, MAX_PLANES);
  }
}
