/* Convolutions and their transposes, in every placement, against sums taken as the definition has them. */
#include "engine/convolution/convolution.h"
#include "support/devices.h"
#include "support/layouts.h"
#include "support/solver-rig.h"

static const float UNTOUCHED = 7;

static size_t count_of (const int size[3]) {
  return (size_t) size[0] * (size_t) size[1] * (size_t) size[2];
}

static void fill_at_random (float *values, size_t count) {
  for (size_t i = 0; i < count; i++)
    values[i] = (float) g_test_rand_double_range (-1, 2);
}

static double sum_at (const int at[3], const int to[3], const float *input, const int from[3],
                      const ConiferKernel *kernel, int sign) {
  double sum = 0;
  for (int tap = 0; tap < (int) conifer_kernel_count (kernel); tap++) {
    int index = 0, stride = 1, rest = tap, axis = 0;
    for (; axis < 3; rest /= kernel->size[axis], stride *= from[axis++]) {
      int t = rest % kernel->size[axis] - kernel->size[axis] / 2;
      int place = at[axis] + (from[axis] - to[axis]) / 2 + sign * t;
      if (place < 0 || place >= from[axis])
        break;
      index += place * stride;
    }
    sum += axis == 3 ? kernel->taps[tap] * input[index] : 0;
  }
  return sum;
}

static void check (ConiferArray *output, ConiferArray *input, const ConiferKernel *kernel, ConiferViews views,
                   gboolean transposed) {
  const int *to = conifer_array_get_size (output), *from = conifer_array_get_size (input);
  g_autofree float *values = g_new (float, count_of (from));
  fill_at_random (values, count_of (from));
  g_assert_true (conifer_array_set_values (input, values, NULL));
  /* Steps that are queued on both sides must see the arrays in order. */
  conifer_array_fill (output, UNTOUCHED);
  conifer_array_add (input, 1, input, views);
  (transposed ? conifer_convolve_transposed : conifer_convolve) (output, input, kernel, views);
  conifer_array_add (input, -1, input, views);
  g_autofree float *found = test_array_values (output);

  double worst = 0, largest = 0;
  for (int i = 0; i < (int) count_of (to); i++) {
    const int at[3] = { i % to[0], i / to[0] % to[1], i / (to[0] * to[1]) };
    double expected = at[2] % views.step == views.first
                          ? 2 * sum_at (at, to, values, from, kernel, transposed ? 1 : -1)
                          : UNTOUCHED;
    g_assert_true (isfinite (found[i]));
    worst = fmax (worst, fabs (found[i] - expected));
    largest = fmax (largest, fabs (expected));
  }
  const ConiferPlan *plan = conifer_engine_get_plan (conifer_array_get_engine (input));
  g_assert_cmpfloat (worst, <, largest * (plan->precision == CONIFER_PRECISION_HALF ? 2e-3 : 1e-5));
}

static void check_layout (const char *device, const int data[3], const int taps[3], TestLayout layout) {
  g_autoptr (ConiferGeometry) geometry =
      test_even_scan_new (CONIFER_BEAM_PARALLEL, data[0], data[1], data[2]);
  ConiferPlanRequest request = {
    .geometry = geometry,
    .grid = { { data[0] + taps[0] - 1, data[1] + taps[1] - 1, data[2] + taps[2] - 1 }, 1 },
    .projector = CONIFER_PROJECTOR_RAY,
    .needs = { 1, 2, .only_convolves = taps[2] > 1 },
  };
  g_autoptr (ConiferEngine) engine = test_layout_engine_new (device, request, layout);
  g_autoptr (ConiferArray) volume = conifer_array_new (engine, CONIFER_SPACE_VOLUME, NULL);
  g_autoptr (ConiferArray) views = conifer_array_new (engine, CONIFER_SPACE_PROJECTIONS, NULL);
  g_autoptr (ConiferArray) other = conifer_array_new (engine, CONIFER_SPACE_PROJECTIONS, NULL);
  g_autofree ConiferKernel *kernel = conifer_kernel_new (taps);
  fill_at_random (kernel->taps, conifer_kernel_count (kernel));
  check (views, volume, kernel, CONIFER_ALL_VIEWS, FALSE);
  check (volume, views, kernel, CONIFER_ALL_VIEWS, TRUE);
  check (other, views, kernel, taps[2] == 1 && data[2] > 1 ? (ConiferViews){ 1, 3 } : CONIFER_ALL_VIEWS,
         FALSE);
}

static void check_layouts (const char *device, const int data[3], const int taps[3]) {
  static const TestLayout layouts[] = {
    { 1, CONIFER_PLACEMENT_RESIDENT, CONIFER_PRECISION_FLOAT },
    { 3, CONIFER_PLACEMENT_RESIDENT, CONIFER_PRECISION_HALF },
    { 2, CONIFER_PLACEMENT_STREAMED, CONIFER_PRECISION_FLOAT },
    { 1, CONIFER_PLACEMENT_SPILLED, CONIFER_PRECISION_HALF },
  };
  for (size_t i = 0; i < G_N_ELEMENTS (layouts); i++)
    check_layout (device, data, taps, layouts[i]);
}

static void test_volume (const char *device) {
  check_layouts (device, (const int[]){ 19, 10, 9 }, (const int[]){ 7, 3, 5 });
}

static void test_views (const char *device) {
  check_layouts (device, (const int[]){ 21, 14, 8 }, (const int[]){ 3, 11, 1 });
}

/* Their stages are too small for a whole kernel. */
static void test_thin_arrays (const char *device) {
  const TestLayout layout = { 1, CONIFER_PLACEMENT_RESIDENT, CONIFER_PRECISION_FLOAT };
  check_layout (device, (const int[]){ 301, 1, 1 }, (const int[]){ 41, 1, 1 }, layout);
  check_layout (device, (const int[]){ 3, 2, 4 }, (const int[]){ 13, 9, 1 }, layout);
  check_layout (device, (const int[]){ 1, 1, 1 }, (const int[]){ 1, 1, 1 }, layout);
}

int main (int argc, char **argv) {
  g_setenv ("CONIFER_CHECK_DEVICES", "1", TRUE);
  g_test_init (&argc, &argv, NULL);
  test_add_for_devices ("/convolution/volume", test_volume);
  test_add_for_devices ("/convolution/views", test_views);
  test_add_for_devices ("/convolution/thin-arrays", test_thin_arrays);
  return g_test_run ();
}
