#include "cli/bench/meters.h"

#include "device/host.h"

#include <dlfcn.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

/* NVML comes with the driver, not the toolkit, so it is looked for at run time. Its calls return 0 on
 * success. */
typedef struct {
  int (*card_on_bus) (const char *bus_id, void **card);
  int (*energy) (void *card, unsigned long long *millijoules);
} Nvml;

static const Nvml *load_nvml (void) {
  static Nvml nvml;
  static gboolean tried;
  void *library = tried ? NULL : dlopen ("libnvidia-ml.so.1", RTLD_NOW);
  int (*start) (void) = library != NULL ? dlsym (library, "nvmlInit_v2") : NULL;
  tried = TRUE;
  if (start != NULL && start () == 0) {
    nvml.card_on_bus = dlsym (library, "nvmlDeviceGetHandleByPciBusId_v2");
    nvml.energy = dlsym (library, "nvmlDeviceGetTotalEnergyConsumption");
  }
  return nvml.card_on_bus != NULL && nvml.energy != NULL ? &nvml : NULL;
}

static double joules_of (const ConiferDeviceInfo *device) {
  const Nvml *nvml = device->is_gpu ? load_nvml () : NULL;
  void *card = NULL;
  unsigned long long millijoules = 0;
  if (nvml == NULL || nvml->card_on_bus (device->bus_id, &card) != 0
      || nvml->energy (card, &millijoules) != 0)
    return NAN;
  return (double) millijoules / 1000;
}

static double sum_over_hardware (const GArray *devices, double (*of) (const ConiferDeviceInfo *device)) {
  g_autoptr (GHashTable) seen = g_hash_table_new (g_str_hash, g_str_equal);
  double sum = 0;
  for (guint i = 0; i < devices->len; i++) {
    ConiferDeviceInfo *device = &g_array_index (devices, ConiferDeviceInfo, i);
    if (g_hash_table_add (seen, device->name))
      sum += of (device);
  }
  return sum;
}

double conifer_bench_joules (const GArray *devices) {
  return sum_over_hardware (devices, joules_of);
}

static double number_in (const char *path, const char *name) {
  g_autofree char *text = conifer_host_read_field (path, name);
  return text != NULL ? g_ascii_strtod (text, NULL) : NAN;
}

void conifer_bench_host_peak_reset (void) {
  FILE *file = fopen ("/proc/self/clear_refs", "we");
  if (file != NULL) {
    fputs ("5", file);
    fclose (file);
  }
}

double conifer_bench_host_peak_bytes (void) {
  return number_in ("/proc/self/status", "VmHWM") * 1024;
}

static double cycles_of (const ConiferDeviceInfo *device) {
  return device->cores * (device->is_gpu ? device->clock_hz : number_in ("/proc/cpuinfo", "cpu MHz") * 1e6);
}

double conifer_bench_cycles_per_second (const GArray *devices) {
  return sum_over_hardware (devices, cycles_of);
}

/* Dense multiply-adds of halves into floats, for each multiprocessor and cycle. */
static double tensor_rate (const ConiferDeviceInfo *card) {
  if (card->capability == 80)
    return 1024;
  if (card->capability >= 90 && card->capability < 120)
    return card->capability == 90 ? 2048 : 4096;
  return strstr (card->description, "GeForce") != NULL ? 256 : 512;
}

ConiferBenchPeak conifer_bench_peak (const ConiferDeviceInfo *device, const char *form) {
  /* An update interpolates four values. The tensor cores also multiply the zeros around the band of weights:
   * 70 products of 2048, counting a sparse one as the dense one whose time it takes, for 4096 updates. */
  const double plain_multiply_adds = 4, tensor_multiply_adds = 35;
  if (form == NULL)
    return (ConiferBenchPeak){ NULL, NAN };
  if (g_str_equal (form, "ray-texture"))
    return (ConiferBenchPeak){ "texture", 4 };
  if (g_str_equal (form, "ray-scalar"))
    return (ConiferBenchPeak){ "scalar", 2 / plain_multiply_adds };
  if (!device->is_gpu)
    return (ConiferBenchPeak){ "avx2", 16 / plain_multiply_adds };
  if (device->capability == 0)
    return (ConiferBenchPeak){ NULL, NAN };
  if (strstr (form, "tensor") != NULL)
    return (ConiferBenchPeak){ "tensor", tensor_rate (device) / tensor_multiply_adds };
  return (ConiferBenchPeak){ "float", (device->capability <= 80 ? 64 : 128) / plain_multiply_adds };
}
