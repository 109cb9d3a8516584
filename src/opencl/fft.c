#include "opencl/fft.h"

#include "base/error.h"
#include "device/scoped-lock.h"

#include <glib/gi18n-lib.h>
#include <locale.h>
#include <stdio.h>

static char *keep_locale (int category, const char *name) {
  return NULL;
}

/* VkFFT is all in its header. It would print a failed kernel, and change the locale under every other thread
 * while it writes one; plan_new () changes only its own thread's. */
#define VKFFT_BACKEND 3
#undef printf
#define printf(...) ((void) 0)
#define setlocale keep_locale
#include <vkFFT.h>

enum { MOST_PLANS = 16 };

/* VkFFT keeps pointers to all of these. */
typedef struct {
  ConiferClTransform shape;
  VkFFTApplication application;
  uint64_t bytes;
  cl_mem values, spare;
} Plan;

static gboolean check (VkFFTResult result, GError **error) {
  if (result != VKFFT_SUCCESS)
    g_set_error (error, CONIFER_ERROR, CONIFER_ERROR_DEVICE,
                 _ ("The GPU failed while filtering: VkFFT error %d"), (int) result);
  return result == VKFFT_SUCCESS;
}

static Plan *plan_new (ConiferClCard *card, ConiferClTransform shape, cl_mem values, cl_mem spare,
                       GError **error) {
  g_autofree Plan *plan = g_new0 (Plan, 1);
  plan->shape = shape;
  plan->bytes =
      (uint64_t) shape.columns * (uint64_t) shape.rows * (uint64_t) shape.count * sizeof (cl_float2);
  plan->values = values;
  plan->spare = spare;
  /* Rows go in twos, since VkFFT would else write their count into the kernel, and the driver could not find
   * it among those that it has compiled before. */
  int together = shape.rows == 1 && shape.count % 2 == 0 ? 2 : 1;
  VkFFTConfiguration configuration = {
    .FFTdim = shape.rows == 1 ? 1 : 2,
    .size = { (uint64_t) shape.columns, (uint64_t) shape.rows, 1 },
    .coordinateFeatures = (uint64_t) together,
    .numberBatches = (uint64_t) (shape.count / together),
    .makeForwardPlanOnly = 1,
    .useLUT = 1, /* the precision of a card's own sines is not promised */
    .platform = &card->platform,
    .device = &card->id,
    .context = &card->context,
    .buffer = &plan->values,
    .bufferSize = &plan->bytes,
    .userTempBuffer = 1,
    .tempBuffer = &plan->spare,
    .tempBufferSize = &plan->bytes,
  };
  locale_t plain = newlocale (LC_ALL_MASK, "C", NULL), before = uselocale (plain);
  VkFFTResult result = initializeVkFFT (&plan->application, configuration);
  uselocale (before);
  freelocale (plain);
  return check (result, error) ? g_steal_pointer (&plan) : NULL;
}

static int compare_shapes (const void *plan, const void *shape) {
  return memcmp (&((const Plan *) plan)->shape, shape, sizeof (ConiferClTransform));
}

/* The card keeps the latest plans. The driver keeps whatever queued work still needs of an older one. */
static Plan *find_plan (ConiferClCard *card, ConiferClTransform shape, cl_mem values, cl_mem spare,
                        GError **error) {
  const GList *known = g_queue_find_custom (&card->transforms, &shape, compare_shapes);
  if (known != NULL)
    return known->data;
  if (card->transforms.length == MOST_PLANS) {
    g_autofree Plan *oldest = g_queue_pop_tail (&card->transforms);
    deleteVkFFT (&oldest->application);
  }
  Plan *plan = plan_new (card, shape, values, spare, error);
  if (plan != NULL)
    g_queue_push_head (&card->transforms, plan);
  return plan;
}

gboolean conifer_cl_fft (ConiferClCard *card, cl_command_queue queue, ConiferClTransform shape, cl_mem values,
                         cl_mem spare, GError **error) {
  CONIFER_LOCK_FOR_SCOPE (&card->lock);
  Plan *plan = find_plan (card, shape, values, spare, error);
  if (plan == NULL)
    return FALSE;
  plan->values = values;
  plan->spare = spare;
  VkFFTLaunchParams launch = { .commandQueue = &queue, .buffer = &plan->values, .tempBuffer = &plan->spare };
  return check (VkFFTAppend (&plan->application, -1, &launch), error);
}
