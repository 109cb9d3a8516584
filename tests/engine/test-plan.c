/* The plan is pure, so these describe machines that need not exist. */
#include "base/setting-error.h"
#include "engine/host-cap.h"
#include "engine/plan.h"

#include <string.h>

#define GIB ((size_t) 1 << 30)

typedef struct {
  ConiferGeometry *geometry;
  GArray *devices;
  ConiferPlanRequest request;
} Job;

static void job_clear (Job *job) {
  conifer_geometry_unref (job->geometry);
  g_array_unref (job->devices);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Job, job_clear)

/* The standard case with the arrays of `gradient`, on equal cards. */
static Job job_new (int size, int n_cards, size_t card_bytes, ConiferPrecision precision) {
  ConiferOrbit orbit = { CONIFER_BEAM_CONE, size, size, 3.0 * size, 6.0 * size, 2, 2, (size - 1) / 2.0,
                         (size - 1) / 2.0 };
  Job job = { conifer_geometry_new_orbit (&orbit, NULL, size),
              g_array_new (FALSE, TRUE, sizeof (ConiferDeviceInfo)) };
  for (int i = 0; i < n_cards; i++) {
    ConiferDeviceInfo card = {
      .is_gpu = TRUE, .ordinal = i, .free_bytes = card_bytes, .host_free_bytes = 128 * GIB, .speed = 1000
    };
    g_snprintf (card.name, sizeof card.name, "cuda:%d", i);
    g_array_append_val (job.devices, card);
  }
  job.request = (ConiferPlanRequest){ job.geometry,
                                      { { size, size, size }, 1 },
                                      .precision = precision,
                                      .needs = { 2, 3 },
                                      .devices = job.devices };
  return job;
}

static ConiferDeviceInfo *card (Job *job, int index) {
  return &g_array_index (job->devices, ConiferDeviceInfo, index);
}

static ConiferPlan *plan_as (const Job *job, ConiferPlacement placement) {
  g_autoptr (GError) error = NULL;
  ConiferPlan *plan = conifer_plan_new (&job->request, &error);
  g_assert_no_error (error);
  g_assert_cmpstr (conifer_placement_name (plan->placement), ==, conifer_placement_name (placement));
  g_assert_cmpuint (plan->host_bytes, <=, plan->host_cap_bytes);
  int slices = 0;
  for (const ConiferShare *share = plan->shares; share < plan->shares + plan->n_shares; share++) {
    g_assert_cmpint (share->slices.first, ==, slices);
    slices += share->slices.count;
    g_assert_cmpuint (share->bytes, <=, share->cap_bytes);
    g_assert_cmpuint (share->cap_bytes, <=,
                      job->request.memory_bytes > 0 ? job->request.memory_bytes : share->device.free_bytes);
  }
  g_assert_cmpint (slices, ==, plan->grid.size[2]);
  return plan;
}

static void test_falls_back_in_order (void) {
  g_auto (Job) job = job_new (1024, 1, 80 * GIB, CONIFER_PRECISION_HALF);
  job.request.memory_bytes = 12 * GIB;
  conifer_plan_free (plan_as (&job, CONIFER_PLACEMENT_RESIDENT));
  job.request.memory_bytes = 4 * GIB;
  conifer_plan_free (plan_as (&job, CONIFER_PLACEMENT_STREAMED));
  job.request.host_memory_bytes = 2 * GIB;
  g_autoptr (ConiferPlan) plan = plan_as (&job, CONIFER_PLACEMENT_SPILLED);
  g_assert_cmpuint (plan->file_bytes, ==, 10 * GIB);
}

static void test_capacity_adds_up (void) {
  g_auto (Job) one = job_new (2048, 1, 24 * GIB, CONIFER_PRECISION_HALF);
  g_auto (Job) four = job_new (2048, 4, 24 * GIB, CONIFER_PRECISION_HALF);
  conifer_plan_free (plan_as (&one, CONIFER_PLACEMENT_STREAMED));
  g_autoptr (ConiferPlan) plan = plan_as (&four, CONIFER_PLACEMENT_RESIDENT);
  g_assert_false (plan->split_by_views);
  g_assert_cmpuint (plan->shares[3].array_bytes, ==, 20 * GIB);
}

static void test_unequal_cards (void) {
  g_auto (Job) job = job_new (1024, 2, 80 * GIB, CONIFER_PRECISION_MIXED);
  card (&job, 1)->speed = 3000;
  g_autoptr (ConiferPlan) by_speed = plan_as (&job, CONIFER_PLACEMENT_RESIDENT);
  g_assert_cmpint (by_speed->shares[1].slices.count, ==, 768);
  card (&job, 1)->free_bytes = 8 * GIB;
  g_autoptr (ConiferPlan) by_room = plan_as (&job, CONIFER_PLACEMENT_RESIDENT);
  g_assert_cmpint (by_room->shares[1].slices.count, <, 400);
}

static void test_logical_devices_share_a_card (void) {
  g_auto (Job) job = job_new (1024, 2, 16 * GIB, CONIFER_PRECISION_MIXED);
  conifer_plan_free (plan_as (&job, CONIFER_PLACEMENT_RESIDENT));
  *card (&job, 1) = *card (&job, 0);
  conifer_plan_free (plan_as (&job, CONIFER_PLACEMENT_STREAMED));
}

/* The figure in a refusal is one that works. */
static void check_refusal (Job *job, size_t *cap, const char *key) {
  g_autoptr (GError) error = NULL;
  *cap = 1 << 20;
  g_assert_null (conifer_plan_new (&job->request, &error));
  g_assert_cmpstr (conifer_setting_error_get_key (error), ==, key);
  char *unit = NULL;
  *cap = g_ascii_strtoull (strstr (error->message, "at least ") + strlen ("at least "), &unit, 10);
  *cap <<= *unit == 'G' ? 30 : *unit == 'M' ? 20 : 10;
  g_autoptr (ConiferPlan) plan = conifer_plan_new (&job->request, NULL);
  g_assert_nonnull (plan);
}

static void test_refusals (void) {
  g_auto (Job) job = job_new (1024, 2, 80 * GIB, CONIFER_PRECISION_MIXED);
  check_refusal (&job, &job.request.memory_bytes, "memory");
  check_refusal (&job, &job.request.host_memory_bytes, "host-memory");
}

static void test_host_cap_allows_for_the_driver (void) {
  g_auto (Job) job = job_new (512, 1, 80 * GIB, CONIFER_PRECISION_MIXED);
  job.request.host_memory_bytes = 256 << 20;
  g_autoptr (ConiferPlan) plan = plan_as (&job, CONIFER_PLACEMENT_RESIDENT);
  g_assert_cmpuint (CONIFER_TRANSFERS * plan->transfer_bytes, <=, 8 << 20);

  for (size_t data = 1000, last_cap = 0; data < GIB; data += data / 7) {
    size_t cap = conifer_host_cap_for_data (data, TRUE);
    g_assert_cmpuint (cap, >, last_cap);
    g_assert_cmpuint (conifer_host_data_in_cap (cap, TRUE), >=, data);
    g_assert_cmpuint (conifer_host_data_in_cap (cap - 3, TRUE), <, data);
    last_cap = cap;
  }
}

static void test_absurd_size (void) {
  g_autoptr (GError) error = NULL;
  g_auto (Job) job = job_new (64, 1, 80 * GIB, CONIFER_PRECISION_MIXED);
  job.request.grid = (ConiferGrid){ { 1000000, 1000000, 1000000 }, 6.4e-5 };
  g_assert_null (conifer_plan_new (&job.request, &error));
  g_assert_cmpstr (conifer_setting_error_get_key (error), ==, "size");
}

static void test_ray_stands_in_for_shear (void) {
  g_auto (Job) job = job_new (64, 1, 8 * GIB, CONIFER_PRECISION_MIXED);
  job.request.grid.voxel_mm = 6;
  g_autoptr (ConiferPlan) plan = plan_as (&job, CONIFER_PLACEMENT_RESIDENT);
  g_assert_cmpint (plan->projector, ==, CONIFER_PROJECTOR_RAY);
  g_assert_nonnull (plan->warning);
}

static void test_thin_helper_takes_one_card (void) {
  g_auto (Job) job = job_new (512, 4, 24 * GIB, CONIFER_PRECISION_MIXED);
  card (&job, 2)->speed = 1100;
  g_autoptr (ConiferPlan) whole = plan_as (&job, CONIFER_PLACEMENT_RESIDENT);
  for (int slices = 32; slices <= 256; slices *= 8) {
    ConiferOrbit band = { CONIFER_BEAM_CONE, 512, slices, 1536, 3072, 2, 2, 255.5, (slices - 1) / 2.0 };
    g_autoptr (ConiferGeometry) geometry = conifer_geometry_new_orbit (&band, NULL, 512);
    job.request.geometry = geometry;
    job.request.grid.size[2] = slices;
    job.request.within = whole;
    g_autoptr (ConiferPlan) helper = plan_as (&job, CONIFER_PLACEMENT_RESIDENT);
    g_assert_cmpint (helper->shares[2].slices.count == slices, ==, slices == 32);
    g_assert_cmpint (helper->shares[2].rows.count == slices, ==, slices == 32);
  }
}

int main (int argc, char **argv) {
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/plan/falls-back-in-order", test_falls_back_in_order);
  g_test_add_func ("/plan/capacity-adds-up", test_capacity_adds_up);
  g_test_add_func ("/plan/unequal-cards", test_unequal_cards);
  g_test_add_func ("/plan/logical-devices-share-a-card", test_logical_devices_share_a_card);
  g_test_add_func ("/plan/refusals", test_refusals);
  g_test_add_func ("/plan/absurd-size", test_absurd_size);
  g_test_add_func ("/plan/ray-stands-in-for-shear", test_ray_stands_in_for_shear);
  g_test_add_func ("/plan/host-cap-allows-for-the-driver", test_host_cap_allows_for_the_driver);
  g_test_add_func ("/plan/thin-helper-takes-one-card", test_thin_helper_takes_one_card);
  return g_test_run ();
}
