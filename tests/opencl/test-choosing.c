/* Which devices are listed and taken, with the drivers of mock-drivers.c behind the real OpenCL module. */
#include "support/devices.h"

#include <dlfcn.h>
#include <glib/gstdio.h>
#include <string.h>

typedef struct {
  void (*check) (void);
  const char *driver, *broken;
  gboolean has_cuda;
} Machine;

static char *descriptions_of (const char *names) {
  g_autoptr (GError) error = NULL;
  g_autoptr (GArray) infos = names != NULL ? conifer_devices_parse (names, &error) : conifer_devices_list ();
  if (infos == NULL)
    return g_strdup (error->message);
  GString *text = g_string_new (NULL);
  for (guint i = 0; i < infos->len; i++) {
    const ConiferDeviceInfo *info = &g_array_index (infos, ConiferDeviceInfo, i);
    g_string_append_printf (text, "%s%s", i > 0 ? ", " : "",
                            info->is_opencl ? info->description : info->name);
  }
  return g_string_free (text, FALSE);
}

/* NULL stands for the whole list. */
static void assert_gives (const char *names, const char *pattern) {
  g_autofree char *found = descriptions_of (names);
  if (!g_pattern_match_simple (pattern, found))
    g_error ("%s gave “%s”, not “%s”", names != NULL ? names : "the list", found, pattern);
}

static void assert_problem (const char *pattern) {
  if (!g_pattern_match_simple (pattern, conifer_devices_opencl_problems ()))
    g_error ("“%s” is not “%s”", conifer_devices_opencl_problems (), pattern);
}

static void check_each_card_once (void) {
  assert_gives ("auto", "Red one, Red two, Blue");
  assert_gives (NULL, "Red one, Red two, Red one again, Blue, Red processor's, Processor, cpu");
  assert_gives ("OpenCL:6,opencl:2,opencl:2", "Processor, Red one again, Red one again");
  assert_gives ("opencl:4", "*opencl:4 (Antique) cannot be used. Conifer needs*1.2*");
  assert_problem ("*“Stale” could not list its devices*");
  g_assert_null (conifer_devices_why_no_gpu ());
}

static void check_another_driver_stands_in (void) {
  assert_gives ("auto", "Red one again, Blue");
  assert_problem ("*opencl:0 (Red one) cannot be used*cannot open its built-in functions*");
}

static void check_cpu_is_left (void) {
  assert_gives ("auto", "cpu");
  g_assert_nonnull (conifer_devices_why_no_gpu ());
}

static void check_driver_is_missing (void) {
  check_cpu_is_left ();
  assert_gives ("opencl:0", "*opencl:0 cannot be used. No OpenCL driver*");
}

static void check_cuda_comes_first (void) {
  assert_gives ("auto", "cuda:0, cuda:1");
  g_assert_null (conifer_devices_why_no_gpu ());
  g_assert_null (dlopen ("libOpenCL.so.1", RTLD_NOW | RTLD_NOLOAD));
  assert_gives ("cuda:0,opencl:1", "cuda:0, Red two");
  assert_gives ("cuda:0,cuda:1,cuda:2,opencl:0", "* and opencl:0 are the same card*");
}

/* The card has 16 GiB, and gives at most one at a time. */
static void check_arrays_fit_an_allocation (void) {
  for (int side = 512; side <= 768; side += 256) {
    ConiferOrbit orbit = {
      CONIFER_BEAM_PARALLEL, side, side, 0, 0, 1, 1, (side - 1) / 2.0, (side - 1) / 2.0
    };
    g_autoptr (ConiferGeometry) geometry = conifer_geometry_new_orbit (&orbit, NULL, 16);
    g_autoptr (ConiferPlan) plan =
        test_plan_new ("opencl:0", (ConiferPlanRequest){ .geometry = geometry,
                                                         .grid = { { side, side, side }, 1 },
                                                         .needs = { 3, 1 },
                                                         .host_memory_bytes = (size_t) 64 << 30 });
    g_assert_cmpint (plan->volumes_stay, ==, side == 512);
    g_assert_cmpuint (plan->shares[0].slot_bytes, <=, (size_t) 1 << 30);
  }
}

/* Each in a process of its own, since drivers are looked for once. */
static void run_on (const void *data) {
  const Machine *machine = data;
  if (!g_test_subprocess ()) {
    g_test_trap_subprocess (NULL, 0, G_TEST_SUBPROCESS_INHERIT_STDERR);
    g_test_trap_assert_passed ();
    return;
  }
  g_autofree char *folder = g_dir_make_tmp ("conifer-drivers-XXXXXX", NULL);
  g_autofree char *entry = g_build_filename (folder, "mock.icd", NULL);
  g_autofree char *driver = g_test_build_filename (G_TEST_BUILT, "opencl", machine->driver, NULL);
  g_autofree char *cards = g_test_build_filename (
      G_TEST_BUILT, "simulated-cards", machine->has_cuda ? "libsimulated-cards.so" : "none.so", NULL);
  g_assert_true (g_file_set_contents (entry, driver, -1, NULL));
  g_unsetenv ("CONIFER_OPENCL_MODULE");
  g_unsetenv ("OCL_ICD_FILENAMES");
  g_setenv ("OCL_ICD_VENDORS", folder, TRUE);
  g_setenv ("OCL_ICD_PLATFORM_SORT", "none", TRUE);
  g_setenv ("CONIFER_CUDA_MODULE", cards, TRUE);
  g_setenv ("CONIFER_MOCK_BROKEN", machine->broken, TRUE);
  machine->check ();
  g_remove (entry);
  g_rmdir (folder);
}

int main (int argc, char **argv) {
  g_test_init (&argc, &argv, NULL);
  static const char MOCK[] = "libmock-drivers.so";
  static const struct {
    const char *path;
    Machine machine;
  } cases[] = {
    { "/choosing/each-card-once", { check_each_card_once, MOCK, "" } },
    { "/choosing/another-driver-stands-in", { check_another_driver_stands_in, MOCK, "Maker" } },
    { "/choosing/every-driver-is-broken", { check_cpu_is_left, MOCK, "Maker Community" } },
    { "/choosing/driver-is-missing", { check_driver_is_missing, "none.so", "" } },
    { "/choosing/cuda-comes-first", { check_cuda_comes_first, MOCK, "", TRUE } },
    { "/choosing/arrays-fit-an-allocation", { check_arrays_fit_an_allocation, MOCK, "" } },
  };
  for (size_t i = 0; i < G_N_ELEMENTS (cases); i++)
    g_test_add_data_func (cases[i].path, &cases[i].machine, run_on);
  return g_test_run ();
}
