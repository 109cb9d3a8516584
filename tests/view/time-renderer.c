/* Times the 3D view on the pine cone: time-renderer [VOXELS_A_SIDE [WIDTH HEIGHT]]. */
#include "arguments.h"
#include "beads.h"
#include "canvas.h"
#include "card.h"
#include "phantom/phantom.h"

enum { N_FRAMES = 12 };

static ConiferSnapshot *new_pine_cone (int edge) {
  ConiferGrid grid = { .size = { edge, edge, edge }, .voxel_mm = 50.0 / edge };
  g_autoptr (ConiferPhantom) phantom = conifer_phantom_new_pine_cone (24, TEST_BEAD / 2);
  g_autoptr (ConiferResult) result = conifer_result_new (&grid, NULL);
  conifer_phantom_voxelise (phantom, &grid, 1, result->voxels);
  return test_snapshot_new (result, edge);
}

/* Over a turn of the turntable, after one frame that compiles the shader. */
static void time_frames (TestCanvas *canvas, const char *name, ConiferVolumeView view) {
  double sum_s = 0, worst_s = 0;
  for (int frame = 0; frame <= N_FRAMES; frame++) {
    conifer_camera_orbit (&view.camera, 360.0 / N_FRAMES, 0);
    conifer_volume_renderer_set_view (canvas->renderer, &view, FALSE);
    test_canvas_draw (canvas, TRUE);
    glFinish ();
    test_canvas_draw (canvas, FALSE); /* collects the timer */
    double seconds = frame > 0 ? conifer_volume_renderer_status (canvas->renderer).cast_s : 0;
    sum_s += seconds;
    worst_s = fmax (worst_s, seconds);
  }
  g_print ("%-8s %-12s mean %7.2f ms, worst %7.2f ms\n",
           conifer_volume_renderer_status (canvas->renderer).computes ? "compute" : "fragment", name,
           1e3 * sum_s / N_FRAMES, 1e3 * worst_s);
}

static void time_load (TestCanvas *canvas, const ConiferSnapshot *snapshot) {
  test_canvas_load (canvas, CONIFER_CURRENT, snapshot);
  test_canvas_draw (canvas, TRUE);
  glFinish ();
  gint64 start_us = g_get_monotonic_time ();
  test_canvas_load (canvas, CONIFER_CURRENT, snapshot);
  gint64 returned_us = g_get_monotonic_time ();
  while (conifer_volume_renderer_status (canvas->renderer).uploading)
    conifer_volume_renderer_refine (canvas->renderer, NULL);
  glFinish ();
  g_print ("upload by %s: the first call takes %.2f ms, and all is done after %.2f ms\n",
           conifer_volume_renderer_status (canvas->renderer).upload == CONIFER_UPLOAD_INTEROP ? "interop"
                                                                                              : "host",
           (double) (returned_us - start_us) / 1e3, (double) (g_get_monotonic_time () - start_us) / 1e3);
}

static void time_interop (TestCanvas *canvas, ConiferSnapshot *snapshot) {
  if (!test_has_card ())
    return;
  ConiferInteropSlab slab = test_slab_new (&snapshot->preview, 0, snapshot->preview.size[2]);
  snapshot->device_preview = snapshot->preview;
  snapshot->device_preview.slabs = &slab;
  snapshot->device_preview.n_slabs = 1;
  time_load (canvas, snapshot);
  conifer_volume_renderer_release (canvas->renderer);
  snapshot->device_preview = (ConiferPreview){ 0 };
  test_slab_free (slab);
}

static void time_renderings (TestCanvas *canvas) {
  ConiferVolumeView see_through = test_view (CONIFER_RENDERING_SHADED),
                    surface = test_view (CONIFER_RENDERING_SURFACE);
  see_through.look.transfer = conifer_transfer_preset (CONIFER_PRESET_INCLUSIONS);
  surface.look.threshold = 0.28;
  time_frames (canvas, "shaded", test_view (CONIFER_RENDERING_SHADED));
  time_frames (canvas, "see-through", see_through);
  see_through.look.transfer.glassy = TRUE;
  time_frames (canvas, "glass", see_through);
  time_frames (canvas, "maximum", test_view (CONIFER_RENDERING_MAXIMUM));
  time_frames (canvas, "isosurface", surface);
}

int main (int argc, char **argv) {
  int edge = test_number_argument (argc, argv, 1, 512), width = test_number_argument (argc, argv, 2, 1920),
      height = test_number_argument (argc, argv, 3, 1080);
  g_autoptr (ConiferSnapshot) snapshot = new_pine_cone (edge);

  test_gl_init ();
  g_print ("%d^3 voxels at %d x %d on %s\n", edge, width, height, (const char *) glGetString (GL_RENDERER));
  ConiferRendererOptions options = conifer_renderer_options_default ();
  options.interop = conifer_interop_get ();
  for (int computes = options.prefer_compute; computes >= 0; computes--) {
    options.prefer_compute = computes;
    g_auto (TestCanvas) canvas = test_canvas_new (&options, width, height);
    time_load (&canvas, snapshot);
    time_interop (&canvas, snapshot);
    time_renderings (&canvas);
  }
  return 0;
}
