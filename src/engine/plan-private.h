/* What the planner's two halves and the engine share. */
#pragma once

#include "engine/plan.h"

/* Of each block that passes through a device, so that kernels may use wide accesses. */
enum { CONIFER_BLOCK_ALIGNMENT = 256 };

/* FDK may add this many times the detector's columns to its filtered rows. */
enum { CONIFER_MOST_WIDENING = 2 };

/* Of a stage: what the smallest tile of a convolution takes, and the most that keeps a tile in a card's
 * cache. */
enum { CONIFER_LEAST_CONVOLUTION_BYTES = 256, CONIFER_MOST_CONVOLUTION_BYTES = 32 << 20 };

ConiferGeometry *conifer_widen_detector (const ConiferGeometry *geometry, int before, int after);

/* How often FDK must copy each end row for the projector. The shear pair repeats them by itself. */
int conifer_plan_repeated_rows (const ConiferPlan *plan);

ConiferProjectorInfo conifer_plan_projector_info (const ConiferPlan *plan);
/* The detector rows that these slices touch in any view. */
ConiferRange conifer_plan_shadow (const ConiferPlan *plan, ConiferRange slices);

static inline gboolean conifer_plan_projections_stay (const ConiferPlan *plan) {
  return plan->placement == CONIFER_PLACEMENT_RESIDENT;
}

/* A GPU fills one set of blocks while it works on another. */
static inline int conifer_share_depth (const ConiferShare *share) {
  return share->device.is_gpu ? 2 : 1;
}

/* What a placement lacks. Both are 0 where it fits. */
typedef struct {
  size_t device_bytes; /* the least cap that would do, on the neediest device */
  size_t host_bytes;   /* the least cap that would do, in the neediest process */
  const ConiferShare *share;
} ConiferShortfall;

/* The cap on a card, or the setting's on the CPU, before arrays on the host are counted. */
size_t conifer_plan_device_cap (const ConiferPlan *plan, const ConiferPlanRequest *request, int share);

typedef struct {
  ConiferPlan *plan;
  const ConiferPlanRequest *request;
  GHashTable *scratch; /* slices -> ConiferScratch, since finding one takes milliseconds */
} ConiferPlanner;

/* Sets every size in a divided plan, for its placement. */
ConiferShortfall conifer_plan_budget (const ConiferPlanner *planner);
