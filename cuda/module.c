/* The module's one export, and the search for cards. */
#include "base/error.h"
#include "config.h"
#include "interop.h"
#include "state.h"

#include <glib/gi18n-lib.h>
#include <gmodule.h>

enum { LEAST_CAPABILITY = 75 };

static gboolean refuse (GError **error, const char *reason) {
  g_set_error_literal (error, CONIFER_ERROR, CONIFER_ERROR_DEVICE, reason);
  return FALSE;
}

static gboolean explain (cudaError_t status, GError **error) {
  int driver = 0;
  cudaDriverGetVersion (&driver);
  if (status == cudaErrorNoDevice)
    return refuse (error, _ ("No NVIDIA card was found"));
  if (driver == 0 || status == cudaErrorStubLibrary)
    return refuse (error, _ ("No NVIDIA driver is installed"));
  if (status != cudaErrorInsufficientDriver)
    return conifer_cuda_check (status, _ ("starting"), error);
  g_set_error (error, CONIFER_ERROR, CONIFER_ERROR_DEVICE,
               _ ("The NVIDIA driver is too old: it runs CUDA %d.%d, and this copy of Conifer needs %d"),
               driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000);
  return FALSE;
}

static void append_card (GArray *infos, int ordinal) {
  struct cudaDeviceProp properties;
  int clock_khz = 0;
  if (cudaGetDeviceProperties (&properties, ordinal) != cudaSuccess
      || cudaDeviceGetAttribute (&clock_khz, cudaDevAttrClockRate, ordinal) != cudaSuccess
      || properties.major * 10 + properties.minor < LEAST_CAPABILITY)
    return;
  /* Updates a clock and multiprocessor: data-centre cards have several times the others' tensor rate. */
  double rate = properties.major < 8                              ? 3
                : properties.major == 9                           ? 12
                : properties.minor == 0 && properties.major <= 10 ? 9
                                                                  : 4;
  ConiferDeviceInfo info = {
    .is_gpu = TRUE,
    .ordinal = ordinal,
    .cores = properties.multiProcessorCount,
    .capability = properties.major * 10 + properties.minor,
    .clock_hz = clock_khz * 1e3,
    .total_bytes = properties.totalGlobalMem,
    .speed = rate * properties.multiProcessorCount * clock_khz / 1e6,
  };
  g_snprintf (info.name, sizeof info.name, "cuda:%d", ordinal);
  g_strlcpy (info.description, properties.name, sizeof info.description);
  cudaDeviceGetPCIBusId (info.bus_id, sizeof info.bus_id, ordinal);
  g_array_append_val (infos, info);
}

static gboolean list (GArray *infos, GError **error) {
  int count = 0;
  cudaError_t status = cudaGetDeviceCount (&count);
  if (status != cudaSuccess || count == 0)
    return explain (status != cudaSuccess ? status : cudaErrorNoDevice, error);
  for (int ordinal = 0; ordinal < count; ordinal++)
    append_card (infos, ordinal);
  return infos->len > 0
         || refuse (error, _ ("The NVIDIA card is too old: Conifer needs Turing (2018) or later"));
}

static int get_current (void) {
  int ordinal = 0;
  return cudaGetDevice (&ordinal) == cudaSuccess ? ordinal : -1;
}

/* Setting a card wakes it, so one that is current already is left asleep. */
static void set_current (int ordinal) {
  if (ordinal >= 0 && ordinal != get_current ())
    cudaSetDevice (ordinal);
}

static size_t free_bytes (int ordinal) {
  size_t available = 0, total = 0;
  if (cudaSetDevice (ordinal) != cudaSuccess || cudaMemGetInfo (&available, &total) != cudaSuccess)
    cudaGetLastError ();
  return available;
}

G_MODULE_EXPORT const ConiferModule *conifer_cuda_module (void);

__attribute__ ((visibility ("default"))) const ConiferModule *conifer_cuda_module (void) {
  static const ConiferModule module = {
    .version = CONIFER_VERSION,
    .layout = CONIFER_MODULE_LAYOUT,
    .back_end = &conifer_cuda_back_end,
    .interop = &conifer_cuda_interop,
    .list = list,
    .free_bytes = free_bytes,
    .get_current = get_current,
    .set_current = set_current,
  };
  return &module;
}
