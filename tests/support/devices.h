/* Tests that run on each kind of device. */
#pragma once

#include "engine/engine.h"

/* Adds PATH/cpu and PATH/cuda. The function is given the device's name; without a card the second skips.
 * With the module of tests/simulated-cards it adds only PATH/simulated, and where CONIFER_TEST_DEVICE names
 * an OpenCL device, only PATH/opencl. */
void test_add_for_devices (const char *path, void (*function) (const char *device));
gboolean test_cards_are_simulated (void);

/* The name of the card that those tests use. */
const char *test_card (void);
gboolean test_card_is_opencl (void);
/* Where it is not, the test is skipped, with the reason. */
gboolean test_device_is_here (const char *name);

/* A plan for the request on these devices, such as "cpu,cpu". Failure fails the test. */
ConiferPlan *test_plan_new (const char *devices, ConiferPlanRequest request);
ConiferEngine *test_engine_new (const char *devices, ConiferPlanRequest request);
