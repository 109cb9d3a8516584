/* Fourier transforms too long for a card's local memory, which its library makes in several passes. */
#include "engine/basic-steps.h"
#include "support/devices.h"

typedef struct {
  ConiferDevice *device;
  ConiferBlock on_host, on_device;
} Image;

static void transfer (const Image *image, const ConiferCopy *copy) {
  g_autoptr (GError) error = NULL;
  if (conifer_device_copy (image->device, CONIFER_QUEUE_COMPUTE, copy, &error))
    conifer_device_finish (image->device, &error);
  g_assert_no_error (error);
}

static Image upload (const char *device, float *values, int columns, int rows) {
  g_autoptr (GArray) infos = conifer_devices_parse (device, NULL);
  size_t count = (size_t) columns * (size_t) rows;
  Image image = { conifer_device_open (&g_array_index (infos, ConiferDeviceInfo, 0), G_MAXSIZE, NULL),
                  { values, CONIFER_ELEMENT_FLOAT, 1, columns, rows, 1, count, .plane_step = 1 } };
  image.on_device = image.on_host;
  image.on_device.data = conifer_device_allocate (image.device, count * sizeof (float), NULL);
  transfer (&image, &(ConiferCopy){ image.on_device, image.on_host, image.device, NULL });
  return image;
}

static void download_and_close (const Image *image) {
  transfer (image, &(ConiferCopy){ image->on_host, image->on_device, NULL, image->device });
  conifer_device_release (image->device, image->on_device.data);
  conifer_device_unref (image->device);
}

/* This response is that of the weights 1/4, 1/2, 1/4. */
static void test_wide_rows (const char *device) {
  enum { COLUMNS = 5000, ROWS = 3, LENGTH = 10240 };
  static float before[ROWS][COLUMNS + 2], values[ROWS][COLUMNS], response[LENGTH / 2 + 1];
  for (int k = 0; k <= LENGTH / 2; k++)
    response[k] = (float) (0.5 + 0.5 * cos (2 * G_PI * k / LENGTH));
  for (int row = 0; row < ROWS; row++)
    for (int column = 0; column < COLUMNS; column++)
      values[row][column] = before[row][column + 1] = (float) g_test_rand_double_range (-1, 1);

  g_autoptr (GError) error = NULL;
  Image image = upload (device, values[0], COLUMNS, ROWS);
  ConiferFilterCall call = { { LENGTH, response }, image.on_device, image.on_device, 1 << 20 };
  conifer_device_filter (image.device, &call, &error);
  g_assert_no_error (error);
  download_and_close (&image);
  for (int row = 0; row < ROWS; row++)
    for (int column = 0; column < COLUMNS; column++) {
      const float *near = &before[row][column];
      g_assert_cmpfloat_with_epsilon (values[row][column], (near[0] + 2 * near[1] + near[2]) / 4, 1e-5);
    }
}

/* A wave in the transmission that fills the padded frame keeps its shape, and 1 / (1 + L^2 k^2) of its
 * height. */
static void test_tall_frames (const char *device) {
  enum { COLUMNS = 8, ROWS = 4320, PERIODS = 270, LENGTH_ROWS = 3 };
  static float values[ROWS][COLUMNS];
  for (int row = 0; row < ROWS; row++)
    for (int column = 0; column < COLUMNS; column++)
      values[row][column] = (float) -log (0.5 + 0.25 * sin (2 * G_PI * PERIODS * row / ROWS));

  g_autoptr (GError) error = NULL;
  Image image = upload (device, values[0], COLUMNS, ROWS);
  ConiferPhaseRetrieval call = { image.on_device, image.on_device, 1, LENGTH_ROWS, COLUMNS, ROWS };
  conifer_device_retrieve_phase (image.device, &call, &error);
  g_assert_no_error (error);
  download_and_close (&image);
  double kept = 1 / (1 + pow (2 * LENGTH_ROWS * sin (G_PI * PERIODS / ROWS), 2));
  for (int row = 0; row < ROWS; row++)
    for (int column = 0; column < COLUMNS; column++)
      g_assert_cmpfloat_with_epsilon (exp (-(double) values[row][column]),
                                      0.5 + 0.25 * kept * sin (2 * G_PI * PERIODS * row / ROWS), 1e-5);
}

/* With only a few kernels queued at a time, nothing would be held up for long enough. */
static void *keep_card_busy (void *stop) {
  enum { SIDE = 4096, STEPS = 64 };
  size_t count = (size_t) SIDE * SIDE;
  g_autofree float *values = g_new0 (float, count);
  Image image = upload (test_card (), values, SIDE, SIDE);
  ConiferStepCall fill = { &conifer_step_fill, { image.on_device } };
  ConiferCopy row = { image.on_device, image.on_host, image.device, NULL };
  row.to.rows = row.from.rows = 1;
  while (!g_atomic_int_get ((int *) stop)) {
    for (int i = 0; i < STEPS; i++)
      g_assert_true (conifer_device_step (image.device, &fill, NULL, NULL));
    transfer (&image, &row);
  }
  download_and_close (&image);
  return NULL;
}

/* cuFFT's planner returns before its uploads arrive, and other logical devices hold those up. */
static void test_on_busy_card (const void *test) {
  enum { OTHERS = 8, PLANS = 30 };
  if (!test_device_is_here (test_card ()))
    return;
  GThread *others[OTHERS];
  int stop = FALSE;
  for (int i = 0; i < OTHERS; i++)
    others[i] = g_thread_new ("busy", keep_card_busy, &stop);
  for (int i = 0; i < PLANS; i++)
    ((void (*) (const char *)) test) (test_card ());
  g_atomic_int_set (&stop, TRUE);
  for (int i = 0; i < OTHERS; i++)
    g_thread_join (others[i]);
}

int main (int argc, char **argv) {
  g_test_init (&argc, &argv, NULL);
  test_add_for_devices ("/transforms/wide-rows", test_wide_rows);
  test_add_for_devices ("/transforms/tall-frames", test_tall_frames);
  if (!test_card_is_opencl () && !test_cards_are_simulated ()) {
    g_test_add_data_func ("/transforms/busy-card/rows", (const void *) test_wide_rows, test_on_busy_card);
    g_test_add_data_func ("/transforms/busy-card/frames", (const void *) test_tall_frames, test_on_busy_card);
  }
  return g_test_run ();
}
