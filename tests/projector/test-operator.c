/* Each projector against analytic truths, its own transpose, and its own parts. */
#include "device/ray-views.h"
#include "device/resampling.h"
#include "geometry/ray.h"
#include "phantom/phantom.h"
#include "projector/cases.h"
#include "projector/harness.h"
#include "support/devices.h"

#include <stdbool.h>

typedef struct {
  const char *name, *device;
  ConiferProjectorKind kind;
  ConiferPrecision precision;
  const char *form;
} Variant;

/* Those with no device are for the OpenCL device that the environment names, and then no others run. */
static const Variant variants[] = {
  { "shear-cpu", "cpu", CONIFER_PROJECTOR_SHEAR, CONIFER_PRECISION_FLOAT },
  { "ray-cpu", "cpu", CONIFER_PROJECTOR_RAY, CONIFER_PRECISION_FLOAT },
  { "shear-float", "cuda:0", CONIFER_PROJECTOR_SHEAR, CONIFER_PRECISION_FLOAT },
  { "shear-tensor", "cuda:0", CONIFER_PROJECTOR_SHEAR, CONIFER_PRECISION_MIXED, "shear-tensor" },
  { "ray-cuda", "cuda:0", CONIFER_PROJECTOR_RAY, CONIFER_PRECISION_FLOAT },
  { "shear-opencl", NULL, CONIFER_PROJECTOR_SHEAR, CONIFER_PRECISION_FLOAT },
  { "ray-opencl", NULL, CONIFER_PROJECTOR_RAY, CONIFER_PRECISION_FLOAT },
};

static const Variant resampling_variants[] = {
  { "nearest-cpu", "cpu", CONIFER_PROJECTOR_NEAREST },
  { "nearest-cuda", "cuda:0", CONIFER_PROJECTOR_NEAREST },
  { "linear-cpu", "cpu", CONIFER_PROJECTOR_LINEAR },
  { "linear-cuda", "cuda:0", CONIFER_PROJECTOR_LINEAR },
  { "cubic-cpu", "cpu", CONIFER_PROJECTOR_CUBIC },
  { "cubic-cuda", "cuda:0", CONIFER_PROJECTOR_CUBIC },
  { "nearest-opencl", NULL, CONIFER_PROJECTOR_NEAREST },
  { "linear-opencl", NULL, CONIFER_PROJECTOR_LINEAR },
  { "cubic-opencl", NULL, CONIFER_PROJECTOR_CUBIC },
};

/* Small, since these pairs are slow. The second has rays midway between voxels, and views at 45 degrees. */
static const TestCase resampling_cases[] = {
  { "tilted", { 52, 30, 21 }, 1.2, 1.1, 5, .tilt_deg = 7, .centre_offset_px = -2.6 },
  { "parallel", { 24, 25, 20 }, 0, 1, 4 },
  { "from-above", { 20, 20, 20 }, 3, 0.7, 5, .lean_deg = 42 },
  { "source-inside", { 20, 20, 8 }, 0.4, 2, 3, .rows = 9 },
};

/* For CUDA alone: projections in several legs, in teams and not, and a row of several tiles. */
static const TestCase large_cases[] = {
  { "deep", { 520, 530, 66 }, 3, 1, 400 },
  { "deep-sparse", { 1030, 1030, 40 }, 2, 1, 64 },
  { "wide-slice", { 1100, 1100, 1 }, 1.5, 1, 40, .rows = 1 },
  { "thin-slab", { 333, 301, 3 }, 2.5, 1, 37, .rows = 9 },
};

static const char *device_of (const Variant *variant) {
  return variant->device != NULL ? variant->device : test_card ();
}

typedef struct {
  const Variant *variant;
  const TestCase *test_case;
  ConiferGeometry *geometry;
  ConiferProjectorInfo info;
  TestProjector *projector;
  size_t voxels, pixels;
} Rig;

typedef struct {
  const Variant *variant;
  const TestCase *test_case;
  void (*check) (Rig *rig);
} Trial;

static void assert_below (const char *what, double value, double bound) {
  g_test_message ("%s %.3g", what, value);
  if (!(value <= bound))
    g_test_fail_printf ("%s is %g, above %g", what, value, bound);
}

static bool is_float (const Rig *rig) {
  return rig->variant->precision == CONIFER_PRECISION_FLOAT;
}

static void check_analytic (Rig *rig) {
  const ConiferGrid *grid = &rig->info.grid;
  double x = grid->size[0] * grid->voxel_mm, y = grid->size[1] * grid->voxel_mm;
  bool is_slice = grid->size[2] < 20;
  double z = is_slice ? 1000 * x : grid->size[2] * grid->voxel_mm, lift = is_slice ? 0 : z;
  g_autoptr (ConiferPhantom) phantom = conifer_phantom_new ();
  conifer_phantom_add_ellipsoid (phantom, grid->centre_mm, (ConiferVec3){ 0.44 * x, 0.4 * y, 0.45 * z }, 0,
                                 0.02);
  conifer_phantom_add_ellipsoid (phantom, (ConiferVec3){ 0.2 * x, 0.1 * y, 0.2 * lift },
                                 (ConiferVec3){ 0.1 * x, 0.15 * y, 0.1 * z }, 30, 0.03);

  g_autofree float *volume = g_new (float, rig->voxels);
  g_autofree float *exact = g_new (float, rig->pixels);
  conifer_phantom_voxelise (phantom, grid, 4, volume);
  /* A detector averages over its pixel. One ray cannot, where the pixel spans several voxels. */
  bool centre_only = rig->variant->kind == CONIFER_PROJECTOR_RAY && rig->test_case->pixel_voxels > 2;
  conifer_phantom_project (phantom, rig->geometry, centre_only ? 1 : 4, exact);
  g_autofree float *projected = test_projector_apply (rig->projector, CONIFER_PROJECT, volume);
  assert_below ("error against exact line integrals", test_relative_error (projected, exact, rig->pixels),
                0.015);
}

/* The gap between <Hx, y> and <x, H'y>, as a share of their size on such noise, not of |Hx| |y|. */
static void check_adjoint (Rig *rig) {
  enum { DRAWS = 3 };
  double gaps = 0, sizes = 0;
  for (guint32 draw = 0; draw < DRAWS; draw++) {
    g_autofree float *x = test_noise_new (rig->voxels, draw);
    g_autofree float *y = test_noise_new (rig->pixels, 100 + draw);
    g_autofree float *forward = test_projector_apply (rig->projector, CONIFER_PROJECT, x);
    g_autofree float *back = test_projector_apply (rig->projector, CONIFER_BACKPROJECT, y);
    gaps += pow (test_dot (forward, y, rig->pixels) - test_dot (x, back, rig->voxels), 2);
    sizes += test_dot (forward, forward, rig->pixels) * test_dot (y, y, rig->pixels) / (double) rig->pixels;
  }
  assert_below ("adjoint gap", sqrt (gaps / sizes), is_float (rig) ? 1e-4 : 2e-3);
}

/* On a smooth image, FDK's sum is known at every voxel that lands well inside the detector in all views. */
static void check_fdk_sum (Rig *rig) {
  const ConiferGeometry *geometry = rig->geometry;
  const int *size = rig->info.grid.size;
  g_autofree float *ramps = g_new (float, rig->pixels);
  for (size_t k = 0; k < rig->pixels; k++) {
    size_t row = k / (size_t) geometry->columns % (size_t) geometry->rows;
    ramps[k] = 1 + (float) (k % (size_t) geometry->columns) / (float) geometry->columns
               + (float) row / (float) geometry->rows;
  }
  g_autofree float *sums = test_projector_apply (rig->projector, CONIFER_BACKPROJECT_FDK, ramps);

  double worst = 0;
  int corner[3] = { size[0] / 2 - 6, size[1] / 2 - 6, size[2] / 2 };
  for (int k = 0; k < 144 * MIN (size[2], 4); k++) {
    int i = corner[0] + k % 12, j = corner[1] + k / 12 % 12, slice = corner[2] - k / 144;
    ConiferVec3 at = conifer_grid_voxel_mm (&rig->info.grid, i, j, slice);
    double expected = 0;
    for (int view = 0; view < geometry->n_views; view++) {
      double camera[3][4], landing[3];
      conifer_geometry_camera (geometry, view, camera);
      for (int row = 0; row < 3; row++)
        landing[row] = camera[row][0] * at.x + camera[row][1] * at.y + camera[row][2] * at.z + camera[row][3];
      expected += (1 + (landing[0] / geometry->columns + landing[1] / geometry->rows) / landing[2])
                  / (landing[2] * landing[2]);
    }
    double found = sums[((size_t) slice * (size_t) size[1] + (size_t) j) * (size_t) size[0] + (size_t) i];
    worst = isfinite (found) ? fmax (worst, fabs (found / expected - 1)) : INFINITY;
  }
  assert_below ("worst error of FDK's sum", worst, 2e-3);
}

/* Uneven slabs, each on its own rows and in two subsets, in the least memory, must add up to the whole. */
static void check_parts (Rig *rig) {
  int slices = rig->info.grid.size[2], cuts[] = { 0, slices / 3, slices / 3 + 1, slices };
  ConiferProjectorInfo tight = rig->info;
  tight.scratch_bytes = conifer_projector_scratch (&tight, slices - cuts[2] + 1).least_bytes * 3;
  g_autoptr (TestProjector) in_parts = test_projector_new (device_of (rig->variant), &tight);

  for (ConiferDirection direction = CONIFER_PROJECT; direction <= CONIFER_BACKPROJECT_FDK; direction++) {
    bool forward = direction == CONIFER_PROJECT;
    size_t count = forward ? rig->pixels : rig->voxels;
    g_autofree float *input = test_noise_new (forward ? rig->voxels : rig->pixels, 1);
    g_autofree float *whole = test_projector_apply (rig->projector, direction, input);
    g_autofree float *sum = g_new0 (float, count);
    for (int k = 0; k < 12; k++) {
      TestPart part = { .slices = { cuts[k / 4], cuts[k / 4 + 1] - cuts[k / 4] },
                        .first_view = k % 2,
                        .view_step = 2,
                        .gain = 1,
                        .keep = 1 };
      ConiferRange rows = conifer_projector_rows_of_slices (&tight, part.slices);
      int upper = rows.count / 2;
      part.rows = k & 2 ? (ConiferRange){ rows.first + upper, rows.count - upper }
                        : (ConiferRange){ rows.first, upper };
      if (part.slices.count > 0 && part.rows.count > 0)
        test_projector_apply_part (in_parts, direction, part, forward ? input : sum, forward ? sum : input);
    }
    assert_below ("parts against the whole", test_relative_error (sum, whole, count),
                  is_float (rig) ? 1e-4 : 3e-3);
  }
}

/* The last views cut the volume along one axis, which a projector may keep packed until the volume changes.
 */
static void check_same_volume (Rig *rig) {
  ConiferProjectorInfo granted = rig->info;
  granted.scratch_bytes = conifer_projector_scratch (&granted, granted.grid.size[2]).ample_bytes;
  g_autoptr (TestProjector) keeping = test_projector_new (device_of (rig->variant), &granted);
  int last_views = rig->geometry->n_views * 11 / 12;
  for (guint32 seed = 0; seed < 2; seed++) {
    g_autofree float *volume = test_noise_new (rig->voxels, seed);
    for (size_t k = 0; k < rig->voxels && seed > 0; k++)
      volume[k] *= 1000;
    g_autofree float *whole = test_projector_apply (rig->projector, CONIFER_PROJECT, volume);
    g_autofree float *found = g_memdup2 (whole, rig->pixels * sizeof *whole);
    for (int call = 0; call < 3; call++) {
      TestPart part = { .first_view = call == 1 ? 0 : last_views, .gain = 1, .same_volume = call > 0 };
      test_projector_apply_part (keeping, CONIFER_PROJECT, part, volume, found);
      assert_below ("against a fresh projection", test_relative_error (found, whole, rig->pixels),
                    is_float (rig) ? 1e-4 : 3e-3);
    }
  }
}

/* With gain and keep, stored as floats and as halves, at values far outside the range of a half. */
static void check_storage (Rig *rig) {
  for (int k = 0; k < 4; k++) {
    bool forward = k & 1, half = k & 2;
    ConiferDirection direction = forward ? CONIFER_PROJECT : CONIFER_BACKPROJECT;
    size_t inputs = forward ? rig->voxels : rig->pixels, outputs = forward ? rig->pixels : rig->voxels;
    g_autofree float *input = test_noise_new (inputs, 2);
    g_autofree float *output = test_noise_new (outputs, 3);
    g_autofree float *expected = test_projector_apply (rig->projector, direction, input);
    float level = forward ? 0x1p-40f : 0x1p40f;
    for (size_t j = 0; j < inputs; j++)
      input[j] *= level;
    for (size_t j = 0; j < outputs; j++)
      expected[j] = 0.5f * output[j] - 2 * expected[j];
    TestPart part = { .gain = -2 / level, .keep = 0.5f };
    part.half_unit[!forward] = half ? level / 32768 : 0;
    part.half_unit[forward] = half ? 0.25f : 0;
    test_projector_apply_part (rig->projector, direction, part, forward ? input : output,
                               forward ? output : input);
    assert_below ("scaled against plain", test_relative_error (output, expected, outputs),
                  is_float (rig) && !half ? 1e-5 : 3e-3);
  }
}

static void check_against_cpu (Rig *rig) {
  ConiferProjectorInfo on_cpu = { .geometry = rig->geometry, .grid = rig->info.grid, .kind = rig->info.kind };
  g_autoptr (TestProjector) reference = test_projector_new ("cpu", &on_cpu);
  for (ConiferDirection direction = CONIFER_PROJECT; direction <= CONIFER_BACKPROJECT_FDK; direction++) {
    size_t inputs = direction == CONIFER_PROJECT ? rig->voxels : rig->pixels;
    g_autofree float *input = test_noise_new (inputs, 4);
    /* Textures interpolate with eight bits, which only white noise shows. */
    for (size_t k = 0; k < inputs && rig->info.kind == CONIFER_PROJECTOR_RAY; k++)
      input[k] += 1;
    g_autofree float *expected = test_projector_apply (reference, direction, input);
    g_autofree float *found = test_projector_apply (rig->projector, direction, input);
    assert_below ("against the CPU",
                  test_relative_error (found, expected, rig->voxels + rig->pixels - inputs),
                  test_card_is_opencl () ? 1e-3 : 3e-3);
  }
}

/* The CPU follows each ray, and a card gathers for each voxel. This runs a card's arithmetic on the host. */
static void check_gathering (Rig *rig) {
  const ConiferGeometry *geometry = rig->geometry;
  const int *size = rig->info.grid.size;
  g_autofree float *input = test_noise_new (rig->pixels, 5);
  g_autofree float *expected = test_projector_apply (rig->projector, CONIFER_BACKPROJECT, input);
  g_autofree float *found = g_new0 (float, rig->voxels);
  g_autofree ConiferRayFan *fans = conifer_ray_fans_new (geometry, &rig->info.grid);
  g_autofree ConiferRayCamera *cameras = conifer_ray_cameras_new (geometry, &rig->info.grid);
  ConiferBlock views = { input, .width = geometry->columns, .rows = geometry->rows,
                         .plane_stride = (size_t) geometry->columns * (size_t) geometry->rows };
  for (int k = 0; k < (int) rig->voxels; k++) {
    const int index[3] = { k % size[0], k / size[0] % size[1], k / size[0] / size[1] };
    const float voxel[3] = { (float) index[0], (float) index[1], (float) index[2] };
    for (int view = 0; view < geometry->n_views; view++)
      found[k] += (float) rig->info.grid.voxel_mm
                  * conifer_resampling_gather (conifer_resampling_kernel (rig->info.kind), &fans[view],
                                               &cameras[view], &views, view, voxel);
  }
  assert_below ("gathered against spread", test_relative_error (found, expected, rig->voxels), 1e-4);
}

/* A Gaussian's line integrals are known, and each kernel has an order of its own. */
static void check_smooth (Rig *rig) {
  static const double BOUNDS[] = { 0.1, 0.03, 0.003 };
  const ConiferGeometry *geometry = rig->geometry;
  const ConiferGrid *grid = &rig->info.grid;
  const ConiferVec3 middle_mm = conifer_vec3_scale ((ConiferVec3){ 1.3, -0.8, 0.4 }, grid->voxel_mm);
  double sigma_mm = 2.2 * grid->voxel_mm;
  g_autofree float *volume = g_new (float, rig->voxels);
  g_autofree float *exact = g_new (float, rig->pixels);
  for (int k = 0; k < (int) rig->voxels; k++) {
    div_t in_row = div (k, grid->size[0]), in_slice = div (in_row.quot, grid->size[1]);
    ConiferVec3 off_mm =
        conifer_vec3_sub (conifer_grid_voxel_mm (grid, in_row.rem, in_slice.rem, in_slice.quot), middle_mm);
    volume[k] = (float) exp (-pow (conifer_vec3_length (off_mm) / sigma_mm, 2) / 2);
  }
  for (int k = 0; k < (int) rig->pixels; k++) {
    div_t in_row = div (k, geometry->columns), in_view = div (in_row.quot, geometry->rows);
    ConiferVec3 pixel_mm = conifer_geometry_pixel_mm (geometry, in_view.quot, in_row.rem, in_view.rem);
    ConiferVec3 way = conifer_vec3_unit (conifer_geometry_ray (geometry, in_view.quot, pixel_mm));
    double miss_mm = conifer_vec3_length (conifer_vec3_cross (conifer_vec3_sub (pixel_mm, middle_mm), way));
    exact[k] = (float) (sqrt (2 * G_PI) * sigma_mm * exp (-pow (miss_mm / sigma_mm, 2) / 2));
  }
  g_autofree float *projected = test_projector_apply (rig->projector, CONIFER_PROJECT, volume);
  assert_below ("error on a Gaussian", test_relative_error (projected, exact, rig->pixels),
                BOUNDS[conifer_resampling_kernel (rig->info.kind)]);
}

static bool suits_shear (const TestCase *test_case) {
  ConiferGrid grid = test_case_grid (test_case);
  g_autoptr (ConiferGeometry) geometry = test_case_geometry (test_case);
  return conifer_projector_shear_obstacle (geometry, &grid) == NULL;
}

static void test_near_source_is_refused (void) {
  TestCase test_case = *test_case_named ("wide");
  const double widths[] = { 1.2, 0.9, 0.75, 0.4 };
  for (size_t k = 0; k < G_N_ELEMENTS (widths); k++) {
    test_case.source_widths = widths[k];
    g_assert_true (suits_shear (&test_case) == (widths[k] > 0.85));
  }
}

static void run_trial (const void *data) {
  const Trial *trial = data;
  const Variant *variant = trial->variant;
  if (!test_device_is_here (device_of (variant)))
    return;
  g_autoptr (ConiferGeometry) geometry = test_case_geometry (trial->test_case);
  Rig rig = { .variant = variant,
              .test_case = trial->test_case,
              .geometry = geometry,
              .info = { geometry, test_case_grid (trial->test_case), variant->kind, variant->precision, 0,
                        variant->form } };
  rig.info.scratch_bytes = conifer_projector_scratch (&rig.info, rig.info.grid.size[2]).ample_bytes;
  rig.voxels = conifer_grid_voxels (&rig.info.grid);
  rig.pixels = test_pixel_count (geometry);
  g_autoptr (TestProjector) projector = test_projector_new (device_of (variant), &rig.info);
  rig.projector = projector;
  if (variant->form != NULL && !g_str_equal (projector->projector->form, variant->form))
    g_test_skip_printf ("this card cannot run %s", variant->form);
  else
    trial->check (&rig);
}

static void add (const char *name, void (*check) (Rig *rig), const Variant *variant,
                 const TestCase *test_case) {
  if ((variant->device == NULL) != test_card_is_opencl ())
    return;
  /* OpenCL may be running on the CPU, so it takes the other scans only with `-m thorough`. */
  static const char *const brief[] = { "tilted", "wide", "laminography", "fan-fine", "parallel", NULL };
  if (test_card_is_opencl () && !g_test_thorough () && !g_strv_contains (brief, test_case->name))
    return;
  g_autofree char *path = g_strdup_printf ("/projector/%s/%s/%s", variant->name, name, test_case->name);
  g_test_add_data_func_full (path, g_memdup2 (&(Trial){ variant, test_case, check }, sizeof (Trial)),
                             run_trial, g_free);
}

static void add_resampling (const Variant *variant) {
  bool on_cpu = g_str_equal (device_of (variant), "cpu");
  for (size_t k = 0; k < G_N_ELEMENTS (resampling_cases); k++) {
    const TestCase *test_case = &resampling_cases[k];
    add ("adjoint", check_adjoint, variant, test_case);
    add (on_cpu ? "gathering" : "against-cpu", on_cpu ? check_gathering : check_against_cpu, variant,
         test_case);
    if (k < 2) {
      add ("smooth", check_smooth, variant, test_case);
      add ("parts", check_parts, variant, test_case);
    }
  }
  add ("storage", check_storage, variant, &resampling_cases[1]);
  if (variant->kind != CONIFER_PROJECTOR_NEAREST) /* which is not exact on a ramp */
    add ("fdk-sum", check_fdk_sum, variant, &resampling_cases[0]);
}

static void add_for_shear (const Variant *variant, const TestCase *random_cases, size_t n_random) {
  for (size_t k = 0; k < n_random; k++) {
    add ("adjoint", check_adjoint, variant, &random_cases[k]);
    add ("parts", check_parts, variant, &random_cases[k]);
  }
  for (size_t k = 0; k < G_N_ELEMENTS (large_cases) && g_str_equal (device_of (variant), "cuda:0"); k++)
    add ("against-cpu", check_against_cpu, variant, &large_cases[k]);
  add ("same-volume", check_same_volume, variant, test_case_named ("wide"));
}

int main (int argc, char **argv) {
  g_test_init (&argc, &argv, NULL);
  g_test_set_nonfatal_assertions ();
  g_test_add_func ("/projector/near-source-is-refused", test_near_source_is_refused);
  static TestCase random_cases[24];
  for (guint32 seed = 0, count = 0; count < G_N_ELEMENTS (random_cases); seed++) {
    random_cases[count] = test_case_random (seed);
    count += suits_shear (&random_cases[count]);
  }
  for (const Variant *variant = variants; variant < variants + G_N_ELEMENTS (variants); variant++) {
    bool shear = variant->kind == CONIFER_PROJECTOR_SHEAR;
    for (const TestCase *test_case = test_cases; test_case < test_cases + n_test_cases; test_case++) {
      if (!shear && test_case->views > 100)
        continue; /* density changes nothing for the ray pair but its time */
      add ("analytic", check_analytic, variant, test_case);
      add ("parts", check_parts, variant, test_case);
      if (test_case->helix_voxels == 0)
        add ("fdk-sum", check_fdk_sum, variant, test_case);
      if (shear)
        add ("adjoint", check_adjoint, variant, test_case);
      if (!g_str_equal (device_of (variant), "cpu"))
        add ("against-cpu", check_against_cpu, variant, test_case);
    }
    if (shear)
      add_for_shear (variant, random_cases, G_N_ELEMENTS (random_cases));
    add ("storage", check_storage, variant, test_case_named ("tilted"));
    add ("storage", check_storage, variant, test_case_named ("wide"));
  }
  for (size_t k = 0; k < G_N_ELEMENTS (resampling_variants); k++)
    add_resampling (&resampling_variants[k]);
  return g_test_run ();
}
