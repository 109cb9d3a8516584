/* How one placement spends each device's and each process's memory. Sizes are worked out in doubles, which
 * are exact far beyond any real memory and cannot overflow on an absurd request. */
#include "device/point.h"
#include "device/row-filter.h"
#include "engine/host-cap.h"
#include "engine/plan-private.h"
#include "engine/region.h"

#define MIB (1024.0 * 1024.0)

/* On a card: what the driver and cuFFT load later. */
#define CARD_MARGIN_BYTES (400 * MIB)

/* More than these gains nothing. The filter's fits in a card's cache. */
#define MOST_STAGING_BYTES (512 * MIB)
#define MOST_TRANSFER_BYTES (128 * MIB)
#define MOST_FILTER_BYTES (16 * MIB)
#define MOST_BLOCK_BYTES (2048 * MIB)

/* Volumes stay while projections stream only if that leaves room for blocks of a useful size. */
#define ROOM_BESIDE_VOLUMES 1.15

/* A scan passes through a stage in about this many batches: enough to overlap, and few enough that adding
 * into the volume costs little. */
enum { BATCHES = 8 };

/* Room for one pair of the widest rows, and as much again for cuFFT. */
enum { LEAST_FILTER_ROWS = 24 };

typedef struct {
  double least, ample;
} Want;

typedef struct {
  double fixed;
  Want slots, staging, projector, filter;
} Wants;

static double element_bytes (const ConiferPlan *plan) {
  return (double) conifer_element_bytes (conifer_plan_element (plan));
}

static double slice_elements (const ConiferPlan *plan) {
  return (double) plan->grid.size[0] * plan->grid.size[1];
}

static double view_elements (const ConiferPlan *plan) {
  return (double) plan->geometry->columns * plan->geometry->rows;
}

static double slab_bytes (const ConiferPlan *plan, const ConiferShare *share) {
  return slice_elements (plan) * share->slices.count * element_bytes (plan);
}

static double band_bytes (const ConiferPlan *plan, const ConiferShare *share) {
  return (double) plan->geometry->columns * share->rows.count * share->views.count * element_bytes (plan);
}

/* A share of the arrays that stay on the devices, or of those that do not. */
static double share_bytes (const ConiferPlan *plan, const ConiferShare *share, gboolean staying) {
  return (plan->volumes_stay == staying) * plan->needs.volumes * slab_bytes (plan, share)
         + (conifer_plan_projections_stay (plan) == staying) * plan->needs.projections
               * band_bytes (plan, share);
}

static double plane_float_bytes (const ConiferPlan *plan) {
  return fmax (slice_elements (plan), view_elements (plan)) * sizeof (float);
}

static size_t to_size (double bytes) {
  return (size_t) fmin (fmax (bytes, 0), 0x1p62);
}

static gboolean fits_one_allocation (const ConiferDeviceInfo *device, double bytes) {
  return device->largest_bytes == 0 || bytes <= (double) device->largest_bytes;
}

/* Blocks that stream through: at least a slice, a view, or a row of every view, for each array of a step. */
static Want want_slots (const ConiferPlan *plan, const ConiferShare *share) {
  if (plan->placement == CONIFER_PLACEMENT_RESIDENT)
    return (Want){ 0 };
  double volumes =
      plan->volumes_stay ? 0 : MIN (plan->needs.volumes, CONIFER_STEP_ARRAYS) * conifer_share_depth (share);
  double projections = MIN (plan->needs.projections, CONIFER_STEP_ARRAYS) * conifer_share_depth (share);
  int thinnest = plan->split_by_views ? share->rows.count : share->views.count;
  double least = fmax (volumes * slice_elements (plan), projections * plan->geometry->columns * thinnest);
  double ample = fmax (volumes * fmin (slab_bytes (plan, share), MOST_BLOCK_BYTES),
                       projections * fmin (band_bytes (plan, share), MOST_BLOCK_BYTES));
  if (!fits_one_allocation (&share->device, 1.1 * ample))
    ample = (double) share->device.largest_bytes / 1.1;
  return (Want){ least * element_bytes (plan) + (volumes + projections) * CONIFER_BLOCK_ALIGNMENT,
                 ample + (volumes + projections) * CONIFER_BLOCK_ALIGNMENT };
}

/* A stage holds any one plane as floats, a view widened for an offset detector, or one side's halos. */
static Want want_staging (const ConiferPlan *plan, const ConiferShare *share) {
  double filtered = view_elements (plan) + 2.0 * conifer_plan_repeated_rows (plan) * plan->geometry->columns;
  double least = fmax (plane_float_bytes (plan), (1 + CONIFER_MOST_WIDENING) * filtered * sizeof (float));
  if (plan->grid.size[2] > 1 && (plan->n_shares > 1 || !plan->volumes_stay))
    least = fmax (least, CONIFER_STEP_HALO * slice_elements (plan) * element_bytes (plan));
  least = fmax (least, CONIFER_LEAST_CONVOLUTION_BYTES);
  if (plan->needs.only_convolves) { /* a tile and its window, in rows of a patch at least */
    double slice = (plan->grid.size[0] + 4.0) * (plan->grid.size[1] + 5.0) * sizeof (float);
    return (Want){ least, fmin (2 * slice * plan->grid.size[2], CONIFER_MOST_CONVOLUTION_BYTES) };
  }
  double shadow_view = (double) plan->geometry->columns * share->shadow.count * sizeof (float);
  double ample = shadow_view * ceil ((double) plan->geometry->n_views / BATCHES);
  return (Want){ least, fmin (ample, MOST_STAGING_BYTES) };
}

/* The least is for the widest detector that FDK may make of this one. */
static ConiferScratch find_scratch (const ConiferPlan *plan, int slices) {
  ConiferProjectorInfo info = conifer_plan_projector_info (plan);
  size_t ample = conifer_projector_scratch (&info, slices).ample_bytes;
  int margin = CONIFER_MOST_WIDENING * plan->geometry->columns / 2;
  g_autoptr (ConiferGeometry) widest = conifer_widen_detector (plan->geometry, margin, margin);
  info.geometry = widest;
  return (ConiferScratch){ conifer_projector_scratch (&info, slices).least_bytes, ample };
}

static Want want_projector (const ConiferPlanner *planner, const ConiferShare *share, int slices) {
  if (planner->plan->needs.only_convolves
      || (!share->device.is_gpu && planner->plan->projector != CONIFER_PROJECTOR_SHEAR))
    return (Want){ 0 };
  ConiferScratch *scratch = g_hash_table_lookup (planner->scratch, GINT_TO_POINTER (slices));
  if (scratch == NULL) {
    scratch = g_new (ConiferScratch, 1);
    *scratch = find_scratch (planner->plan, slices);
    g_hash_table_insert (planner->scratch, GINT_TO_POINTER (slices), scratch);
  }
  return (Want){ (double) scratch->least_bytes, (double) scratch->ample_bytes };
}

static Want want_filter (const ConiferPlan *plan, const ConiferShare *share) {
  if (!share->device.is_gpu)
    return (Want){ 0 };
  double row = (double) conifer_row_filter_bytes (2 * plan->geometry->columns);
  int rows = plan->needs.only_convolves ? share->rows.count : share->shadow.count;
  double lines = (double) rows * plan->geometry->n_views / BATCHES;
  return (Want){ LEAST_FILTER_ROWS * row, fmin (lines * row, MOST_FILTER_BYTES) };
}

static Wants want (const ConiferPlanner *planner, const ConiferShare *share, int block_slices) {
  const ConiferPlan *plan = planner->plan;
  return (Wants){
    .fixed = share_bytes (plan, share, TRUE) + (double) plan->needs.extra_device_bytes,
    .slots = want_slots (plan, share),
    .staging = want_staging (plan, share),
    .projector = want_projector (planner, share, block_slices),
    .filter = want_filter (plan, share),
  };
}

static double least_bytes (const Wants *wants) {
  return wants->fixed + wants->slots.least + CONIFER_STAGES * wants->staging.least + wants->projector.least
         + wants->filter.least;
}

/* The least that a share can work in. A resident slab is worked on whole. */
static double least_cap (const ConiferPlanner *planner, const ConiferShare *share) {
  const ConiferPlan *plan = planner->plan;
  Wants wants = want (planner, share, plan->volumes_stay ? MAX (share->slices.count, 1) : 1);
  if (plan->volumes_stay && !conifer_plan_projections_stay (plan))
    return least_bytes (&wants) * ROOM_BESIDE_VOLUMES;
  return least_bytes (&wants);
}

/* Adds up to a fraction of what is spare to the least, for each of several copies. */
static size_t grant (Want want, int copies, double fraction, double *spare) {
  double more = floor (fmax (fmin (want.ample - want.least, fraction * *spare / copies), 0));
  *spare -= more * copies;
  return to_size (want.least + more);
}

static gboolean spend_on_blocks_of (const ConiferPlanner *planner, ConiferShare *share, int block_slices) {
  const ConiferPlan *plan = planner->plan;
  Wants wants = want (planner, share, block_slices);
  double spare = (double) share->cap_bytes - least_bytes (&wants);
  if (spare < 0)
    return FALSE;
  share->block_slices = block_slices;
  share->filter_bytes = grant (wants.filter, 1, 0.03, &spare);
  share->array_bytes = to_size (share_bytes (plan, share, TRUE));
  share->slot_bytes = grant (wants.slots, 1, 0.55, &spare);
  share->projector_bytes = grant (wants.projector, 1, 0.55, &spare);
  share->staging_bytes = grant (wants.staging, CONIFER_STAGES, 1, &spare);
  share->projector_bytes =
      grant ((Want){ (double) share->projector_bytes, wants.projector.ample }, 1, 1, &spare);
  share->bytes = share->array_bytes + share->slot_bytes + CONIFER_STAGES * share->staging_bytes
                 + share->projector_bytes + share->filter_bytes + plan->needs.extra_device_bytes;
  return TRUE;
}

/* The cap is at least least_cap (). */
static void spend (const ConiferPlanner *planner, ConiferShare *share) {
  const ConiferPlan *plan = planner->plan;
  int slices = MAX (share->slices.count, 1);
  if (!plan->volumes_stay) {
    double block_bytes =
        fmin (0.55 * (double) share->cap_bytes / conifer_share_depth (share), MOST_BLOCK_BYTES);
    slices =
        conifer_even_length (slices, to_size (block_bytes / (slice_elements (plan) * element_bytes (plan))));
  }
  while (!spend_on_blocks_of (planner, share, slices) && slices > 1)
    slices /= 2;
}

size_t conifer_plan_device_cap (const ConiferPlan *plan, const ConiferPlanRequest *request, int share) {
  if (request->within != NULL) {
    const ConiferShare *parent = &request->within->shares[share];
    return parent->cap_bytes - parent->array_bytes - request->within->needs.extra_device_bytes;
  }
  const ConiferDeviceInfo *device = &plan->shares[share].device;
  size_t cap = request->memory_bytes > 0 ? request->memory_bytes : to_size (INFINITY);
  if (!device->is_gpu)
    return cap;
  int sharers = 0;
  for (int i = 0; i < plan->n_shares; i++)
    sharers += plan->shares[i].device.rank == device->rank
               && g_str_equal (plan->shares[i].device.name, device->name);
  if (!fits_one_allocation (
          device, fmax (slab_bytes (plan, &plan->shares[share]), band_bytes (plan, &plan->shares[share]))))
    cap = MIN (cap, device->largest_bytes);
  return MIN (cap, to_size ((0.97 * (double) device->free_bytes - CARD_MARGIN_BYTES) / sharers));
}

/* The shares of one rank lie together. */
typedef struct {
  ConiferShare *first, *end;
} Process;

/* Other ranks' slices and rows, which a rank holds during an operation, and its own that it sends them. */
static double ghost_bytes (const ConiferPlan *plan, Process process) {
  if (plan->ranks == 1)
    return 0;
  if (plan->needs.only_convolves) /* the kernel's depth, on both sides and both ways */
    return 4.0 * (plan->grid.size[2] - plan->geometry->n_views + CONIFER_STEP_HALO)
           * plane_float_bytes (plan);
  ConiferRange shadow = { 0 };
  double own = 0;
  for (const ConiferShare *share = process.first; share < process.end; share++) {
    shadow = conifer_range_hull (shadow, share->shadow);
    own += band_bytes (plan, share);
  }
  double needed =
      (double) plan->geometry->columns * shadow.count * plan->geometry->n_views * element_bytes (plan);
  double foreign = fmax (needed - own, 0) * (plan->needs.projections > 0);
  double volume = slice_elements (plan) * plan->grid.size[2] * element_bytes (plan);
  double scan = view_elements (plan) * plan->geometry->n_views * element_bytes (plan);
  return 2 * fmax (foreign, foreign / scan * volume);
}

/* What a process holds besides its CPU devices' memory and the program itself. */
static double host_data_bytes (const ConiferPlan *plan, Process process) {
  double bytes = (double) plan->needs.extra_host_bytes + ghost_bytes (plan, process);
  for (const ConiferShare *share = process.first; share < process.end; share++) {
    bytes += share->device.is_gpu ? CONIFER_TRANSFERS * (double) plan->transfer_bytes : 0;
    bytes += plan->placement == CONIFER_PLACEMENT_STREAMED ? share_bytes (plan, share, FALSE) : 0;
  }
  return bytes;
}

static double host_cap (const ConiferPlan *plan, const ConiferPlanRequest *request) {
  const ConiferPlan *parent = request->within;
  if (parent != NULL)
    return (double) parent->host_cap_bytes - (double) parent->host_array_bytes;
  if (request->host_memory_bytes > 0)
    return (double) request->host_memory_bytes;
  double least = INFINITY;
  for (int i = 0; i < plan->n_shares; i++)
    least = fmin (least, 0.9 * (double) plan->shares[i].device.host_free_bytes);
  return least;
}

static gboolean has_card (const ConiferPlan *plan) {
  for (int i = 0; i < plan->n_shares; i++)
    if (plan->shares[i].device.is_gpu)
      return TRUE;
  return FALSE;
}

static void budget_process (const ConiferPlanner *planner, Process process, ConiferShortfall *shortfall) {
  ConiferPlan *plan = planner->plan;
  double data_cap = (double) conifer_host_data_in_cap (plan->host_cap_bytes, has_card (plan));
  double data = host_data_bytes (plan, process), cpu_least = 0;
  for (ConiferShare *share = process.first; share < process.end; share++) {
    share->bytes = to_size (least_cap (planner, share));
    cpu_least += share->device.is_gpu ? 0 : (double) share->bytes;
    if (share->bytes > share->cap_bytes && share->bytes > shortfall->device_bytes) {
      shortfall->device_bytes = share->bytes;
      shortfall->share = share;
    }
  }
  double room = data_cap - data;
  if (room < cpu_least)
    shortfall->host_bytes =
        MAX (shortfall->host_bytes, conifer_host_cap_for_data (to_size (data + cpu_least), has_card (plan)));
  if (shortfall->device_bytes > 0 || shortfall->host_bytes > 0)
    return;

  double total = (double) plan->host_cap_bytes - data_cap + data,
         arrays = (double) plan->needs.extra_host_bytes;
  for (ConiferShare *share = process.first; share < process.end; share++) {
    if (!share->device.is_gpu)
      share->cap_bytes = MIN (share->cap_bytes, to_size ((double) share->bytes * (room / cpu_least)));
    spend (planner, share);
    total += share->device.is_gpu ? 0 : (double) share->bytes;
    arrays += share->device.is_gpu ? 0 : share_bytes (plan, share, TRUE);
    arrays += plan->placement == CONIFER_PLACEMENT_STREAMED ? share_bytes (plan, share, FALSE) : 0;
    plan->file_bytes +=
        plan->placement == CONIFER_PLACEMENT_SPILLED ? to_size (share_bytes (plan, share, FALSE)) : 0;
  }
  plan->host_bytes = MAX (plan->host_bytes, to_size (total));
  plan->host_array_bytes = MAX (plan->host_array_bytes, to_size (arrays));
}

ConiferShortfall conifer_plan_budget (const ConiferPlanner *planner) {
  ConiferPlan *plan = planner->plan;
  const ConiferPlanRequest *request = planner->request;
  plan->host_cap_bytes = to_size (host_cap (plan, request));
  double data_cap = (double) conifer_host_data_in_cap (plan->host_cap_bytes, has_card (plan));
  double ample = view_elements (plan) * sizeof (float) * plan->geometry->n_views / BATCHES;
  if (request->within != NULL) /* so that the two engines can pass their buffers on */
    ample = fmax (ample, (double) request->within->transfer_bytes);
  double transfer = fmin (ample, fmin (MOST_TRANSFER_BYTES, data_cap / (9.0 * plan->n_shares)));
  plan->transfer_bytes = to_size (fmax (transfer, plane_float_bytes (plan)));
  plan->host_bytes = plan->host_array_bytes = plan->file_bytes = 0;
  for (int i = 0; i < plan->n_shares; i++)
    plan->shares[i].cap_bytes = conifer_plan_device_cap (plan, request, i);

  ConiferShortfall shortfall = { 0 };
  ConiferShare *end = plan->shares + plan->n_shares;
  for (Process process = { plan->shares, plan->shares }; process.first < end; process.first = process.end) {
    while (process.end < end && process.end->device.rank == process.first->device.rank)
      process.end++;
    budget_process (planner, process, &shortfall);
  }
  return shortfall;
}
