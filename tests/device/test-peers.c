/* Copies between cards. Of the simulated ones, card 0 gets nothing from card 1 and a wrong bit from card 2.
 */
#include "device/peers.h"
#include "support/devices.h"
#include "support/workout.h"

/* More than the host takes at once, in planes that do not divide evenly. */
enum { WIDTH = 301, ROWS = 700, PLANES = 7, STRIDE = WIDTH * ROWS + 5, COUNT = STRIDE * PLANES };

static ConiferDevice *open_card (int ordinal) {
  g_autoptr (GArray) infos = conifer_devices_list ();
  return conifer_device_open (&g_array_index (infos, ConiferDeviceInfo, ordinal), G_MAXSIZE, NULL);
}

static ConiferBlock whole (void *data) {
  return (ConiferBlock){ data, CONIFER_ELEMENT_FLOAT, 1, COUNT, 1, 1, COUNT };
}

static ConiferBlock with_gaps (void *data) {
  return (ConiferBlock){ data, CONIFER_ELEMENT_FLOAT, 1, WIDTH, ROWS, PLANES, STRIDE };
}

static void *upload (ConiferDevice *card, float *values) {
  void *memory = conifer_device_allocate (card, COUNT * sizeof *values, NULL);
  ConiferCopy copy = { whole (memory), whole (values), card, NULL };
  g_assert_true (conifer_device_copy (card, CONIFER_QUEUE_GATHER, &copy, NULL));
  return memory;
}

static void check_copy (ConiferDevice *to, ConiferDevice *from,
                        gboolean (*send) (ConiferDevice *, ConiferDeviceQueue, const ConiferCopy *,
                                          GError **)) {
  g_autofree float *sent = g_new (float, COUNT), *found = g_new0 (float, COUNT);
  for (int i = 0; i < COUNT; i++)
    sent[i] = (float) i + 1;
  void *source = upload (from, sent);
  g_assert_true (conifer_device_finish (from, NULL));
  void *target = upload (to, found); /* still queued, so a copy that jumped the queue would be wiped out */
  ConiferCopy copy = { with_gaps (target), with_gaps (source), to, from };
  g_assert_true (send (to, CONIFER_QUEUE_GATHER, &copy, NULL) && conifer_device_finish (to, NULL));
  g_assert_true (conifer_device_download (to, whole (found), whole (target), NULL));
  int wrong = 0;
  for (int i = 0; i < COUNT; i++)
    wrong += found[i] != (i % STRIDE < WIDTH * ROWS ? sent[i] : 0);
  g_assert_cmpint (wrong, ==, 0);
  conifer_device_release (from, source);
  conifer_device_release (to, target);
}

static void test_pattern_and_relay_on_one_card (void) {
  if (conifer_devices_why_no_cuda () != NULL) {
    g_test_skip (conifer_devices_why_no_cuda ());
    return;
  }
  g_autoptr (ConiferDevice) to = open_card (0);
  g_autoptr (ConiferDevice) from = open_card (0);
  g_assert_true (conifer_peers_pattern_arrives (to, from));
  check_copy (to, from, conifer_peers_relay);
}

static void test_every_pair (void) {
  g_autoptr (GArray) infos = conifer_devices_list ();
  int cards = 0;
  while (conifer_device_is_cuda (&g_array_index (infos, ConiferDeviceInfo, cards)))
    cards++;
  if (cards < 2)
    g_test_skip (cards == 0 ? conifer_devices_why_no_cuda () : "needs two cards");
  for (int pair = 0; pair < cards * cards; pair++) {
    int receiver = pair / cards, sender = pair % cards;
    g_autoptr (ConiferDevice) to = open_card (receiver);
    g_autoptr (ConiferDevice) from = open_card (sender);
    g_assert_cmpint (conifer_peers_are_trusted (to, from), ==, receiver == sender);
    gboolean is_direct = conifer_device_connect (to, from);
    if (test_cards_are_simulated ())
      g_assert_cmpint (is_direct, ==, receiver > 0 || sender == 0);
    check_copy (to, from, conifer_device_copy);
  }
}

static void test_a_job_on_faulty_cards (void) {
  ConiferPlanRequest request = test_scan_request (TEST_SCAN_TILTED, CONIFER_PRECISION_FLOAT);
  g_autoptr (GPtrArray) expected = test_workout_expect ("cpu", request, 1);
  g_autoptr (ConiferEngine) engine = test_engine_new ("cuda:0,cuda:1", request);
  g_autoptr (GPtrArray) results = test_workout_run (engine, 1, NULL);
  g_assert_cmpfloat (test_workout_difference (results, expected), <=, 1e-4);
}

int main (int argc, char **argv) {
  g_setenv ("CONIFER_CHECK_DEVICES", "1", TRUE);
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/peers/pattern-and-relay-on-one-card", test_pattern_and_relay_on_one_card);
  g_test_add_func ("/peers/every-pair", test_every_pair);
  if (test_cards_are_simulated ())
    g_test_add_func ("/peers/a-job-on-faulty-cards", test_a_job_on_faulty_cards);
  return g_test_run ();
}
