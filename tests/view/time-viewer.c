/* Times how long the viewer holds the main thread: time-viewer [VOXELS_A_SIDE [WIDTH HEIGHT]].
 *
 * Each figure is the longest of a step's own call and the turns of the main loop that follow it. */
#include "app/viewer/scene.h"
#include "arguments.h"
#include "beads.h"
#include "screen.h"

#include <time.h>

typedef struct {
  double wall_ms, processor_ms;
} Times;

static Times longest;

static double read_ms (clockid_t clock) {
  struct timespec time;
  clock_gettime (clock, &time);
  return (double) time.tv_sec * 1e3 + (double) time.tv_nsec / 1e6;
}

static Times now (void) {
  return (Times){ read_ms (CLOCK_MONOTONIC), read_ms (CLOCK_THREAD_CPUTIME_ID) };
}

static void note_since (Times start) {
  longest.wall_ms = fmax (longest.wall_ms, now ().wall_ms - start.wall_ms);
  longest.processor_ms = fmax (longest.processor_ms, now ().processor_ms - start.processor_ms);
}

static void report (ConiferViewer *viewer, const char *step, Times start) {
  note_since (start);
  for (int idle_turns = 0; idle_turns < 50 || !conifer_viewer_is_sharp (viewer);) {
    start = now ();
    gboolean worked = g_main_context_iteration (NULL, FALSE);
    note_since (start);
    idle_turns += !worked;
    g_usleep (worked ? 0 : 1000);
  }
  g_print ("%-28s %6.1f ms, of which %6.1f on the processor\n", step, longest.wall_ms, longest.processor_ms);
  longest = (Times){ 0 };
}

#define TIME(viewer, step, call)                                                                             \
  do {                                                                                                       \
    Times start = now ();                                                                                    \
    call;                                                                                                    \
    report (viewer, step, start);                                                                            \
  } while (0)

static ConiferSnapshot *new_ball (int edge, int preview_edge) {
  g_autoptr (ConiferResult) result =
      conifer_result_new (&(ConiferGrid){ { edge, edge, edge }, 50.0 / edge }, NULL);
  if (!result)
    return NULL;
  float *voxel = result->voxels;
  for (int z = -edge / 2; z < edge - edge / 2; z++)
    for (int y = -edge / 2; y < edge - edge / 2; y++)
      for (int x = -edge / 2; x < edge - edge / 2; x++)
        *voxel++ =
            (float) (TEST_BODY * (6 * (x * x + y * y + z * z) < edge * edge) + 1e-4 * ((x ^ y ^ z) & 7));
  return test_snapshot_new (result, preview_edge);
}

static void draw_largest_shapes (ConiferViewer *viewer) {
  ConiferScene *scene = conifer_viewer_get_scene (viewer);
  for (int kind = 0; kind < CONIFER_N_GAUGE_KINDS; kind++)
    conifer_worksheet_add (
        scene->worksheet,
        &(ConiferGauge){ kind, NULL, { { -25, -25, 3 }, { 25, 25, 3 } }, { 1, 0, 0 }, { 0, 1, 0 } });
  conifer_scene_changed (scene, CONIFER_CHANGE_SHAPES);
}

static void tilt_slabs (ConiferViewer *viewer) {
  ConiferScene *scene = conifer_viewer_get_scene (viewer);
  ConiferPose pose = conifer_pose_along ((ConiferVec3){ 0 }, (ConiferVec3){ 1, 2, 3 });
  scene->slab_voxels = 9;
  conifer_scene_set_pose (scene, &pose);
}

static void time_steps (ConiferViewer *viewer, ConiferSnapshot *ball) {
  g_autoptr (ConiferSnapshot) next = conifer_snapshot_keep (ball);
  TIME (viewer, "first picture", conifer_viewer_set_snapshot (viewer, ball));
  TIME (viewer, "next or past iteration", conifer_viewer_set_snapshot (viewer, next));
  TIME (viewer, "three new slices", conifer_viewer_set_crosshair_mm (viewer, (ConiferVec3){ 3, 3, 3 }));
  TIME (viewer, "colour map", g_object_set (viewer, "colour-map", "viridis", NULL));
  TIME (viewer, "turning the 3D view", g_object_set (viewer, "azimuth", 50.0, NULL));
  TIME (viewer, "measuring whole slices", draw_largest_shapes (viewer));
  conifer_viewer_set_reference (viewer, ball);
  TIME (viewer, "side by side", g_object_set (viewer, "compare", "side-by-side", NULL));
  TIME (viewer, "difference", g_object_set (viewer, "compare", "difference", NULL));
  TIME (viewer, "three new differences", conifer_viewer_set_crosshair_mm (viewer, (ConiferVec3){ 5, 5, 5 }));
  TIME (viewer, "CSV", g_free (conifer_viewer_measurements_csv (viewer)));
  TIME (viewer, "grabbing a picture", g_object_unref (conifer_viewer_grab (viewer, CONIFER_PANE_ALL)));
  TIME (viewer, "oblique slabs", tilt_slabs (viewer));
  TIME (viewer, "maximising a slice", g_object_set (viewer, "maximised", "xy", NULL));
}

static void drop_pictures (ConiferViewer *viewer) {
  conifer_viewer_set_reference (viewer, NULL);
  conifer_viewer_set_snapshot (viewer, NULL);
}

int main (int argc, char **argv) {
  test_screen_init (&argc, &argv);
  int edge = test_number_argument (argc, argv, 1, 1024), width = test_number_argument (argc, argv, 2, 1920),
      height = test_number_argument (argc, argv, 3, 1080);
  ConiferViewer *viewer = g_object_new (CONIFER_TYPE_VIEWER, NULL);
  GtkWindow *window =
      g_object_new (GTK_TYPE_WINDOW, "default-width", width, "default-height", height, "child", viewer, NULL);
  TIME (viewer, "opening the window", gtk_window_present (window));

  ConiferSnapshotRequest request = conifer_viewer_get_request (viewer);
  ConiferSnapshot *ball = new_ball (edge, MAX (request.host_edge, request.device_edge));
  if (!ball) {
    g_printerr ("There is no memory for %d^3 voxels\n", edge);
    return 1;
  }
  time_steps (viewer, ball);
  conifer_snapshot_unref (ball);
  TIME (viewer, "closing the volume", drop_pictures (viewer));
  gtk_window_destroy (window);
  return 0;
}
