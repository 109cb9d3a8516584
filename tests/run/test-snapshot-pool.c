/* Where a device's previews are freed. The CPU stands in for a card. */
#include "base/background.h"
#include "device/back-end.h"
#include "run/operators.h"
#include "run/snapshot-pool.h"
#include "setup/planning.h"
#include "setup/setup.h"
#include "support/jobs.h"

static GThread *window_thread; /* atomic; set once the snapshot is all that holds the device */
static GAsyncQueue *solver_pauses;
static int late_releases, closings; /* atomic */

/* As on a card, this waits for the solver. */
static void release_when_idle (ConiferDevice *device, void *memory) {
  if (g_atomic_pointer_get (&window_thread)) {
    g_assert_true (g_thread_self () != g_atomic_pointer_get (&window_thread));
    g_async_queue_pop (solver_pauses);
    g_atomic_int_inc (&late_releases);
  }
  conifer_cpu_back_end.release (device, memory);
}

static void count_closing (ConiferDevice *device) {
  g_assert_true (g_thread_self () != g_atomic_pointer_get (&window_thread));
  g_atomic_int_inc (&closings);
  conifer_cpu_back_end.close (device);
}

static ConiferSnapshot *outlive_engine (const ConiferBackEnd *back_end) {
  g_autoptr (ConiferProject) project =
      test_project ("--beam parallel --pixel 1 --detector 8,8 --views 4 --devices cpu");
  g_autoptr (ConiferSetup) setup = conifer_operator_setup (project->settings, NULL, NULL, NULL);
  setup->preview_bytes = 4096;
  g_autoptr (ConiferEngine) engine = conifer_setup_make_engine (setup, (ConiferEngineOptions){ 0 }, NULL);
  conifer_engine_get_device (engine, 0)->back_end = back_end;
  g_autoptr (ConiferArray) volume = conifer_array_new (engine, CONIFER_SPACE_VOLUME, NULL);
  g_assert_true (conifer_array_set_values (volume, (float[8 * 8 * 8]){ 0 }, NULL));
  ConiferSnapshotRequest request = { .device_edge = 4 };
  ConiferSnapshotPool *snapshots = conifer_snapshot_pool_new ();
  ConiferSnapshot *shown = conifer_snapshot_pool_take (snapshots, volume, setup, &request, NULL, NULL);
  conifer_snapshot_pool_invalidate (snapshots);
  conifer_snapshot_unref (
      conifer_snapshot_pool_take (snapshots, volume, setup, &request, NULL, NULL)); /* leaves a spare */
  conifer_snapshot_pool_free (snapshots);
  g_assert_cmpint (shown->device_preview.n_slabs, ==, 1);
  return shown;
}

static void test_last_snapshot_does_not_wait (void) {
  ConiferBackEnd card = conifer_cpu_back_end;
  card.release = release_when_idle;
  card.close = count_closing;
  solver_pauses = g_async_queue_new ();
  ConiferSnapshot *shown[] = { outlive_engine (&card), outlive_engine (&card) };
  g_atomic_pointer_set (&window_thread, g_thread_self ());
  conifer_snapshot_unref (shown[0]);
  conifer_snapshot_unref (shown[1]);
  g_assert_cmpint (g_atomic_int_get (&closings), ==, 0);
  for (int i = 0; i < 8; i++)
    g_async_queue_push (solver_pauses, &card);
  conifer_background_wait (NULL);
  g_assert_cmpint (g_atomic_int_get (&late_releases), ==, 2);
  g_assert_cmpint (g_atomic_int_get (&closings), ==, 2);
  g_async_queue_unref (solver_pauses);
}

int main (int argc, char **argv) {
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/snapshots/last-snapshot-does-not-wait", test_last_snapshot_does_not_wait);
  return g_test_run ();
}
