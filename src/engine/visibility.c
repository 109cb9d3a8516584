#include "engine/visibility.h"

#include "engine/plan-private.h"
#include "engine/region.h"

#include <string.h>

/* In a helix a slab is seen only by a stretch of the views, which is found to within one of this many. */
enum { VIEW_GROUPS = 64 };

static ConiferRange nth_part (int count, int index, int parts) {
  int first = (int) ((gint64) count * index / parts);
  return (ConiferRange){ first, (int) ((gint64) count * (index + 1) / parts) - first };
}

static void survey_views (ConiferVisibility *self, ConiferRange views) {
  const ConiferGeometry *scan = self->plan->geometry;
  g_autoptr (ConiferGeometry) group =
      conifer_geometry_new (scan->beam, scan->columns, scan->rows, views.count);
  memcpy (group->views, scan->views + views.first, (size_t) views.count * sizeof *scan->views);
  ConiferProjectorInfo info = conifer_plan_projector_info (self->plan);
  info.geometry = group;
  for (ConiferSlabShadow *slab = self->slabs; slab < self->slabs + self->count; slab++) {
    ConiferRange rows = conifer_projector_rows_of_slices (&info, slab->slices);
    slab->rows = conifer_range_hull (slab->rows, rows);
    if (rows.count > 0)
      slab->views = conifer_range_hull (slab->views, views);
  }
}

void conifer_visibility_survey (ConiferVisibility *self, const ConiferPlan *plan) {
  int slices = plan->grid.size[2], views = plan->geometry->n_views;
  gboolean undivided = plan->n_shares == 1 && plan->placement == CONIFER_PLACEMENT_RESIDENT;
  *self =
      (ConiferVisibility){ .plan = plan, .count = undivided ? 1 : MIN (slices, CONIFER_VISIBILITY_SLABS) };
  for (int i = 0; i < self->count; i++)
    self->slabs[i].slices = nth_part (slices, i, self->count);
  int groups = undivided ? 1 : MIN (views, VIEW_GROUPS);
  for (int group = 0; group < groups; group++)
    survey_views (self, nth_part (views, group, groups));
}

ConiferRange conifer_visibility_slices_seen (const ConiferVisibility *self, const ConiferBlock *projections) {
  ConiferRange slices = { 0 };
  for (const ConiferSlabShadow *slab = self->slabs; slab < self->slabs + self->count; slab++) {
    ConiferBlock reached = conifer_block_crop (*projections, slab->rows, slab->views);
    if (!conifer_block_is_empty (&reached))
      slices = conifer_range_hull (slices, slab->slices);
  }
  return slices;
}

static ConiferRange rows_reached (const ConiferPlan *plan, ConiferRange slices) {
  for (const ConiferShare *share = plan->shares; share < plan->shares + plan->n_shares; share++)
    if (share->slices.first == slices.first && share->slices.count == slices.count)
      return share->shadow;
  return conifer_plan_shadow (plan, slices);
}

ConiferBlock conifer_visibility_crop_to_shadow (const ConiferVisibility *self, ConiferBlock projections,
                                                ConiferRange slices) {
  ConiferRange views = { 0 };
  for (const ConiferSlabShadow *slab = self->slabs; slab < self->slabs + self->count; slab++)
    if (conifer_range_overlap (slab->slices, slices).count > 0)
      views = conifer_range_hull (views, slab->views);
  return conifer_block_crop (projections, rows_reached (self->plan, slices), views);
}
