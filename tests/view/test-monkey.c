/* A seeded run of odd volumes, option changes and stray input. GTK's warnings are fatal, and afterwards the
 * viewer must still show the beads. */
#include "beads.h"
#include "screen.h"

enum { N_STEPS = 160 };

static ConiferSnapshot *new_odd_snapshot (GRand *random) {
  static const ConiferGrid grids[] = {
    { { 1, 1, 1 }, 1 },
    { { 64, 64, 1 }, 0.002, { 0.01, 0, 5 } },
    { { 3, 200, 17 }, 0.3, { 400, 0, 0 } },
    { { 33, 31, 35 }, 1.4 },
  };
  static const float oddities[] = { 0, 0.02f, NAN, INFINITY, -1e30f };
  g_autoptr (ConiferResult) result =
      conifer_result_new (&grids[g_rand_int_range (random, 0, G_N_ELEMENTS (grids))], NULL);
  float oddity = oddities[g_rand_int_range (random, 0, G_N_ELEMENTS (oddities))];
  double odd_share = g_rand_boolean (random) ? 1 : 0.05;

  for (size_t i = 0; i < conifer_grid_voxels (&result->grid); i++)
    result->voxels[i] = g_rand_double (random) < odd_share ? oddity : (float) g_rand_double (random);
  ConiferSnapshot *snapshot = test_snapshot_new (result, g_rand_boolean (random) ? 20 : 0);
  if (g_rand_boolean (random))
    g_clear_pointer (&snapshot->result, conifer_result_unref);
  return snapshot;
}

static void change_picture (TestScreen *screen, GRand *random) {
  g_autoptr (ConiferSnapshot) snapshot = g_rand_double (random) < 0.85 ? new_odd_snapshot (random) : NULL;
  if (g_rand_double (random) < 0.7)
    conifer_viewer_set_snapshot (screen->viewer, snapshot);
  else
    conifer_viewer_set_reference (screen->viewer, snapshot);
  g_free (conifer_viewer_measurements_csv (screen->viewer));
}

static void change_option (TestScreen *screen, GRand *random) {
  static const char *const choices[][2] = {
    { "compare", "wipe" },   { "compare", "difference" }, { "compare", "side-by-side" },
    { "maximised", "none" }, { "maximised", "xy" },       { "tool", "ruler" },
    { "tool", "region" },    { "tool", "background" },    { "tool", "crosshair" },
    { "editing-region" },    { "shows-panel" },           { "stale" },
    { "presenting" },        { "tool", "angle" },         { "tool", "sphere" },
    { "tool", "cylinder" },  { "tool", "turn" },          { "tool", "points" },
  };
  const char *const *choice = choices[g_rand_int_range (random, 0, G_N_ELEMENTS (choices))];
  /* Choosing either takes a free hand, and GTK loses count of the buttons on a pane that is hidden under
   * them. */
  if (g_str_equal (choice[0], "maximised") || g_strcmp0 (choice[1], "side-by-side") == 0)
    test_send (screen, "mouseup 1 mouseup 3");
  if (choice[1])
    g_object_set (screen->viewer, choice[0], choice[1], NULL);
  else
    g_object_set (screen->viewer, choice[0], g_rand_boolean (random), NULL);
}

/* Pictures change in the middle of drags too, as they do during a run. */
static void send_input (TestScreen *screen, GRand *random) {
  static const char *const inputs[] = {
    "mousedown 1",
    "mousedown 1",
    "mouseup 1",
    "mousedown 3",
    "mouseup 3",
    "click --delay 1 4",
    "keydown ctrl click --repeat 30 --delay 1 4 keyup ctrl",
    "key space Right Down",
    "key Return",
    "key 0 minus",
    "key Delete",
  };
  int x = g_rand_int_range (random, 0, 630), y = g_rand_int_range (random, 90, 610);
  test_send (screen, "mousemove %d %d %s", x, y, inputs[g_rand_int_range (random, 0, G_N_ELEMENTS (inputs))]);
}

static void test_monkey (TestScreen *screen, gconstpointer unused) {
  g_autoptr (GRand) random = g_rand_new_with_seed (g_test_thorough () ? (guint32) g_test_rand_int () : 7);
  conifer_viewer_set_region (screen->viewer, (ConiferVec3){ 0 }, (ConiferVec3){ 30, 30, 30 });
  for (int step = 0; step < N_STEPS; step++) {
    if (g_rand_double (random) < 0.4)
      change_picture (screen, random);
    change_option (screen, random);
    send_input (screen, random);
  }

  g_autoptr (ConiferSnapshot) beads = test_beads_snapshot (1);
  test_send (screen, "mouseup 1 mouseup 3");
  g_object_set (screen->viewer, "compare", "off", "maximised", "none", "editing-region", FALSE, NULL);
  conifer_viewer_reset (screen->viewer, NULL);
  conifer_viewer_set_snapshot (screen->viewer, beads);
  g_assert_cmpint (test_colour_at_mm (screen, CONIFER_PANE_XY, (ConiferVec3){ 12, 2, 0 }).red, ==, 255);
  g_assert_cmpint (test_colour_at_mm (screen, CONIFER_PANE_XY, (ConiferVec3){ -6, 6, 0 }).red, ==, 102);
  test_assert_property (screen, "upload", "host");
}

int main (int argc, char **argv) {
  test_screen_init (&argc, &argv);
  test_screen_add ("/monkey/odd-volumes-and-stray-input", test_monkey);
  return g_test_run ();
}
