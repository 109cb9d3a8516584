/* What can compute here. Any thread; the first call that needs a module loads it, which may take a second. */
#pragma once

#include <glib.h>

typedef struct {
  char name[16];         /* "cpu", "cuda:0" or "opencl:0" */
  char description[128]; /* the processor's own name */
  gboolean is_gpu;       /* a module drives it, and its memory is its own; so is any OpenCL device */
  gboolean is_opencl;
  gboolean only_by_name; /* `auto` passes it over */
  int ordinal;           /* as its module counts cards */
  int rank;              /* of the process that has it; 0 outside a cluster */
  char machine[64];      /* in a cluster, its host's name */
  int cores;             /* a card's multiprocessors, or the CPU's threads */
  int capability;        /* an NVIDIA card's: 90 for 9.0 */
  double clock_hz;       /* a card's */
  char bus_id[16];       /* a card's, on PCI; empty where the driver does not say */
  size_t total_bytes, free_bytes;
  size_t largest_bytes;   /* of one allocation; 0 where only the memory limits it */
  size_t host_free_bytes; /* of its machine */
  double speed;           /* a guess at its GUPS, by which work is shared */
} ConiferDeviceInfo;

/* Whether CUDA's pointers, streams and interop mean anything to it. */
static inline gboolean conifer_device_is_cuda (const ConiferDeviceInfo *info) {
  return info->is_gpu && !info->is_opencl;
}

/* FALSE where a driver does not say where its card sits. */
gboolean conifer_devices_are_one_card (const ConiferDeviceInfo *a, const ConiferDeviceInfo *b);

/* An array of ConiferDeviceInfo: CUDA's cards, OpenCL's devices, then the CPU. */
GArray *conifer_devices_list (void);

/* Reasons, translated, in plain words. The first is NULL where `auto` takes a card, and the second where CUDA
 * has one. The third has a line for each OpenCL driver or device that cannot be used, or is NULL. */
const char *conifer_devices_why_no_gpu (void);
const char *conifer_devices_why_no_cuda (void);
const char *conifer_devices_opencl_problems (void);

/* The logical devices of a `devices` setting, an array of ConiferDeviceInfo. NULL or "auto" is CUDA's cards,
 * or else OpenCL's GPUs, but not those that other programs have nearly filled; or the CPU where there is
 * none. */
GArray *conifer_devices_parse (const char *names, GError **error);

gboolean conifer_devices_are_automatic (const char *names);

/* Work on a card makes it the thread's current one, which a program that calls the library does not expect.
 * The first returns what the second puts back. Without `on_cards` they do nothing, and load no module. */
typedef int ConiferCurrentCard;
ConiferCurrentCard conifer_current_card_note (gboolean on_cards);
void conifer_current_card_restore (ConiferCurrentCard card);
G_DEFINE_AUTO_CLEANUP_FREE_FUNC (ConiferCurrentCard, conifer_current_card_restore, -1)

/* What this process could take now without swapping, within its control group's limit and `ulimit -v`. */
size_t conifer_host_free_bytes (void);
