#include "base/error.h"
#include "base/setting-error.h"
#include "engine/basic-steps.h"
#include "support/devices.h"

#include <sys/resource.h>
#include <unistd.h>

#include <string.h>

static ConiferDevice *open_device (const char *name, size_t cap_bytes) {
  g_autoptr (GError) error = NULL;
  g_autoptr (GArray) infos = conifer_devices_parse (name, NULL);
  ConiferDevice *device =
      conifer_device_open (&g_array_index (infos, ConiferDeviceInfo, 0), cap_bytes, &error);
  g_assert_no_error (error);
  return device;
}

static void test_cap_and_peak (const char *name) {
  g_autoptr (GError) error = NULL;
  g_autoptr (ConiferDevice) device = open_device (name, 1000);
  void *first = conifer_device_allocate (device, 600, NULL);
  g_assert_null (conifer_device_allocate (device, 401, &error));
  g_assert_error (error, CONIFER_ERROR, CONIFER_ERROR_MEMORY);
  void *second = conifer_device_allocate (device, 400, NULL);
  conifer_device_release (device, first);
  g_assert_null (conifer_device_allocate (device, 601, NULL));
  first = conifer_device_allocate (device, 600, NULL);
  g_assert_nonnull (first);
  conifer_device_release (device, first);
  g_assert_cmpuint (conifer_device_peak_bytes (device), ==, 1000);
  conifer_device_release (device, second);
}

static void test_foreign_things_are_caught (const char *name) {
  g_autoptr (ConiferDevice) owner = open_device (name, 4096);
  g_autoptr (ConiferDevice) other = open_device (name, 4096);
  ConiferBlock block = {
    conifer_device_allocate (owner, 400, NULL), CONIFER_ELEMENT_FLOAT, 1, 10, 10, 1, 100
  };
  ConiferStepCall fill = { &conifer_step_fill, { block } };
  g_assert_true (conifer_device_step (owner, &fill, NULL, NULL));
  g_assert_false (conifer_device_step (other, &fill, NULL, NULL));
  fill.blocks[0].rows++;
  g_assert_false (conifer_device_step (owner, &fill, NULL, NULL));

  ConiferFence fence;
  g_assert_true (conifer_device_mark (owner, CONIFER_QUEUE_COMPUTE, &fence, NULL));
  g_assert_false (conifer_device_hold (other, CONIFER_QUEUE_UPLOAD, fence, NULL));
  g_assert_true (conifer_device_wait (owner, fence, NULL));
  conifer_device_release (owner, block.data);
}

static void test_names (void) {
  g_autoptr (GArray) three = conifer_devices_parse ("cpu, CPU ,cpu", NULL);
  g_assert_cmpuint (three->len, ==, 3);
  static const char *const wrong[] = { "gpu", "cpu,", "cuda:99", "cuda:", "cpu,auto" };
  for (size_t i = 0; i < G_N_ELEMENTS (wrong); i++) {
    g_autoptr (GError) error = NULL;
    g_assert_null (conifer_devices_parse (wrong[i], &error));
    g_assert_cmpstr (conifer_setting_error_get_key (error), ==, "devices");
  }
}

static void test_address_space_limits_the_plan (void) {
  struct rlimit before;
  g_autofree char *pages = NULL;
  g_assert_cmpint (getrlimit (RLIMIT_AS, &before), ==, 0);
  g_assert_true (g_file_get_contents ("/proc/self/statm", &pages, NULL, NULL));
  size_t mapped_bytes = g_ascii_strtoull (pages, NULL, 10) * (size_t) sysconf (_SC_PAGESIZE);
  setrlimit (RLIMIT_AS, &(struct rlimit){ mapped_bytes + (400 << 20), before.rlim_max });
  size_t free_bytes = conifer_host_free_bytes ();
  setrlimit (RLIMIT_AS, &before);
  g_assert_cmpuint (free_bytes, <, 400 << 20);
  g_assert_cmpuint (free_bytes, >, 150 << 20);
}

static void test_a_full_card_is_passed_over (void) {
  g_setenv ("CONIFER_OPENCL_MODULE", "/no/such/module.so", TRUE);
  g_autoptr (GArray) all = conifer_devices_list (), chosen = conifer_devices_parse ("auto", NULL);
  g_autoptr (GArray) named = conifer_devices_parse ("cuda:2", NULL);
  g_assert_cmpuint (all->len, ==, 4);
  g_assert_cmpuint (chosen->len, ==, 2);
  g_assert_cmpstr (g_array_index (chosen, ConiferDeviceInfo, 1).name, ==, "cuda:1");
  g_assert_cmpuint (named->len, ==, 1);
}

/* In a process of its own, since the module is looked for once. */
static void check_falls_back (const char *module_path, const char *reason) {
  if (!g_test_subprocess ()) {
    g_test_trap_subprocess (NULL, 0, G_TEST_SUBPROCESS_DEFAULT);
    g_test_trap_assert_passed ();
    return;
  }
  g_setenv ("CONIFER_CUDA_MODULE", module_path, TRUE);
  g_setenv ("CONIFER_OPENCL_MODULE", module_path, TRUE);
  g_autoptr (GArray) automatic = conifer_devices_parse ("auto", NULL);
  g_assert_cmpuint (automatic->len, ==, 1);
  g_assert_cmpstr (g_array_index (automatic, ConiferDeviceInfo, 0).name, ==, "cpu");
  g_assert_nonnull (strstr (conifer_devices_why_no_cuda (), reason));
  g_assert_nonnull (strstr (conifer_devices_opencl_problems (), reason));
}

static void test_module_is_missing (void) {
  check_falls_back ("/no/such/module.so", "built without");
}

static void test_module_cannot_load (void) {
  check_falls_back ("/proc/self/status", "could not be loaded");
}

static void test_filter_lengths (void) {
  for (int least = 8; least < 20000; least += 7) {
    int length = conifer_row_filter_length (least);
    g_assert_cmpint (length, >=, least);
    g_assert_cmpint (length, <=, least * 4 / 3 + 1);
    g_assert_cmpint (length % 2, ==, 0);
  }
}

int main (int argc, char **argv) {
  g_setenv ("CONIFER_CHECK_DEVICES", "1", TRUE);
  g_test_init (&argc, &argv, NULL);
  test_add_for_devices ("/table/cap-and-peak", test_cap_and_peak);
  test_add_for_devices ("/table/foreign-things-are-caught", test_foreign_things_are_caught);
  g_test_add_func ("/table/names", test_names);
  g_test_add_func ("/table/address-space-limits-the-plan", test_address_space_limits_the_plan);
  if (test_cards_are_simulated ())
    g_test_add_func ("/table/a-full-card-is-passed-over", test_a_full_card_is_passed_over);
  g_test_add_func ("/table/module-is-missing", test_module_is_missing);
  g_test_add_func ("/table/module-cannot-load", test_module_cannot_load);
  g_test_add_func ("/table/filter-lengths", test_filter_lengths);
  return g_test_run ();
}
