#include "support/devices.h"

static void run_on_cpu (const void *function) {
  ((void (*) (const char *)) function) ("cpu");
}

static void run_on_card (const void *function) {
  if (test_device_is_here (test_card ()))
    ((void (*) (const char *)) function) (test_card ());
}

const char *test_card (void) {
  const char *chosen = g_getenv ("CONIFER_TEST_DEVICE");
  return chosen != NULL && !test_cards_are_simulated () ? chosen : "cuda:0";
}

gboolean test_card_is_opencl (void) {
  return g_str_has_prefix (test_card (), "opencl");
}

gboolean test_device_is_here (const char *name) {
  g_autoptr (GError) error = NULL;
  g_autoptr (GArray) found = conifer_devices_parse (name, &error);
  if (found == NULL)
    g_test_skip (error->message);
  return found != NULL;
}

gboolean test_cards_are_simulated (void) {
  const char *module = g_getenv ("CONIFER_CUDA_MODULE");
  return module != NULL && g_str_has_suffix (module, "libsimulated-cards.so");
}

void test_add_for_devices (const char *path, void (*function) (const char *device)) {
  g_autofree char *cpu_path = g_strconcat (path, "/cpu", NULL);
  gboolean is_opencl = test_card_is_opencl ();
  g_autofree char *card_path = g_strconcat (path,
                                            is_opencl                     ? "/opencl"
                                            : test_cards_are_simulated () ? "/simulated"
                                                                          : "/cuda",
                                            NULL);
  if (!is_opencl && !test_cards_are_simulated ())
    g_test_add_data_func (cpu_path, (const void *) function, run_on_cpu);
  g_test_add_data_func (card_path, (const void *) function, run_on_card);
}

ConiferPlan *test_plan_new (const char *devices, ConiferPlanRequest request) {
  g_autoptr (GError) error = NULL;
  g_autoptr (GArray) infos = conifer_devices_parse (devices, &error);
  g_assert_no_error (error);
  request.devices = infos;
  ConiferPlan *plan = conifer_plan_new (&request, &error);
  g_assert_no_error (error);
  return plan;
}

ConiferEngine *test_engine_new (const char *devices, ConiferPlanRequest request) {
  g_autoptr (GError) error = NULL;
  g_autoptr (ConiferPlan) plan = test_plan_new (devices, request);
  ConiferEngine *engine = conifer_engine_new (plan, NULL, &error);
  g_assert_no_error (error);
  return engine;
}
