/* The module's one export, and the search for devices. */
#include "base/error.h"
#include "config.h"
#include "opencl/state.h"

#include <CL/cl_ext.h>
#include <glib/gi18n-lib.h>
#include <gmodule.h>
#include <string.h>

enum { MOST_PLATFORMS = 16, MOST_DEVICES = 64 };
enum { VENDOR_AMD = 0x1002, VENDOR_NVIDIA = 0x10de };

/* Vendors' queries, which older headers lack. */
enum { PCI_BUS_INFO_KHR = 0x410f, PCI_BUS_NV = 0x4008, PCI_SLOT_NV = 0x4009, PCI_DOMAIN_NV = 0x400a };
enum { BOARD_NAME_AMD = 0x4038, FREE_KIBIBYTES_AMD = 0x4039 };

static GPtrArray *cards;

ConiferClCard *conifer_cl_card_get (int ordinal) {
  return g_ptr_array_index (cards, ordinal);
}

/* 0 where the driver does not say. Each is little-endian, and no longer than this. */
static guint64 number_of (const ConiferClCard *card, cl_device_info what) {
  guint64 values[2] = { 0 };
  return clGetDeviceInfo (card->id, what, sizeof values, values, NULL) == CL_SUCCESS ? values[0] : 0;
}

static char *text_of (const ConiferClCard *card, cl_device_info what) {
  char text[256] = "";
  clGetDeviceInfo (card->id, what, sizeof text - 1, text, NULL);
  return g_strstrip (g_utf8_make_valid (text, -1));
}

static void find_bus (ConiferClCard *card) {
  cl_uint place[4] = { 0 }; /* domain, bus, device, function */
  if (clGetDeviceInfo (card->id, PCI_BUS_INFO_KHR, sizeof place, place, NULL) != CL_SUCCESS) {
    if (card->vendor != VENDOR_NVIDIA
        || clGetDeviceInfo (card->id, PCI_BUS_NV, sizeof *place, &place[1], NULL) != CL_SUCCESS)
      return;
    place[0] = (cl_uint) number_of (card, PCI_DOMAIN_NV);
    place[2] = (cl_uint) number_of (card, PCI_SLOT_NV) >> 3;
  }
  g_snprintf (card->info.bus_id, sizeof card->info.bus_id, "%04X:%02X:%02X.%X", place[0], place[1], place[2],
              place[3]);
}

/* Updates a clock and compute unit, which has 128 lanes on NVIDIA's cards, 64 on AMD's and 8 on Intel's. */
static double guess_rate (const ConiferClCard *card) {
  if (!(card->type & CL_DEVICE_TYPE_GPU))
    return 0.1;
  return card->vendor == VENDOR_NVIDIA ? 4 : card->vendor == VENDOR_AMD ? 2 : 0.25;
}

static ConiferClCard *card_new (cl_platform_id platform, cl_device_id id) {
  ConiferClCard *card = g_new (ConiferClCard, 1);
  *card = (ConiferClCard){ .platform = platform,
                           .id = id,
                           .lock = PTHREAD_MUTEX_INITIALIZER,
                           .programs = g_hash_table_new (g_str_hash, g_str_equal),
                           .kernels = g_hash_table_new (g_str_hash, g_str_equal) };
  card->type = number_of (card, CL_DEVICE_TYPE);
  card->vendor = (cl_uint) number_of (card, CL_DEVICE_VENDOR_ID);
  card->shares_host_memory = number_of (card, CL_DEVICE_HOST_UNIFIED_MEMORY) != 0;
  gboolean is_nvidia = card->vendor == VENDOR_NVIDIA;
  ConiferDeviceInfo *info = &card->info;
  *info = (ConiferDeviceInfo){
    .is_gpu = TRUE,
    .is_opencl = TRUE,
    .only_by_name = TRUE,
    .cores = (int) number_of (card, CL_DEVICE_MAX_COMPUTE_UNITS),
    .capability = is_nvidia ? (int) (10 * number_of (card, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV)
                                     + number_of (card, CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV))
                            : 0,
    .clock_hz = (double) number_of (card, CL_DEVICE_MAX_CLOCK_FREQUENCY) * 1e6,
    .total_bytes = number_of (card, CL_DEVICE_GLOBAL_MEM_SIZE),
    .largest_bytes = number_of (card, CL_DEVICE_MAX_MEM_ALLOC_SIZE),
  };
  info->speed = MAX (guess_rate (card) * info->cores * info->clock_hz / 1e9, 0.1);
  g_autofree char *board = card->vendor == VENDOR_AMD ? text_of (card, BOARD_NAME_AMD) : g_strdup ("");
  g_autofree char *name = text_of (card, CL_DEVICE_NAME);
  g_strlcpy (info->description, board[0] != '\0' ? board : name, sizeof info->description);
  find_bus (card);
  return card;
}

static void add_cards_of (cl_platform_id platform, GPtrArray *problems) {
  cl_device_id ids[MOST_DEVICES];
  cl_uint count = 0;
  cl_int status = clGetDeviceIDs (platform, CL_DEVICE_TYPE_ALL, MOST_DEVICES, ids, &count);
  for (cl_uint i = 0; status == CL_SUCCESS && i < MIN (count, MOST_DEVICES); i++)
    g_ptr_array_add (cards, card_new (platform, ids[i]));
  if (status == CL_SUCCESS || status == CL_DEVICE_NOT_FOUND)
    return;
  char name[128] = "";
  clGetPlatformInfo (platform, CL_PLATFORM_NAME, sizeof name - 1, name, NULL);
  g_ptr_array_add (
      problems,
      g_strdup_printf (_ ("The OpenCL driver “%s” could not list its devices (error %d)"), name, status));
}

/* Cards with memory of their own, then those in a processor, then the rest. */
static int class_of (const ConiferClCard *card) {
  return !(card->type & CL_DEVICE_TYPE_GPU) ? 2 : card->shares_host_memory;
}

static int compare_cards (const void *a, const void *b) {
  return class_of (*(ConiferClCard *const *) a) - class_of (*(ConiferClCard *const *) b);
}

static gboolean check_suits (const ConiferClCard *card, GError **error) {
  g_autofree char *language = text_of (card, CL_DEVICE_OPENCL_C_VERSION);
  if (strcmp (language, "OpenCL C 1.2") >= 0 && number_of (card, CL_DEVICE_COMPILER_AVAILABLE)
      && number_of (card, CL_DEVICE_ENDIAN_LITTLE) && number_of (card, CL_DEVICE_ADDRESS_BITS) == 64
      && number_of (card, CL_DEVICE_MAX_WORK_GROUP_SIZE) >= CONIFER_CL_GROUP_ITEMS
      && number_of (card, CL_DEVICE_LOCAL_MEM_SIZE) >= CONIFER_CL_LOCAL_BYTES)
    return TRUE;
  g_set_error_literal (error, CONIFER_ERROR, CONIFER_ERROR_DEVICE,
                       _ ("Conifer needs a compiler of OpenCL C 1.2, 64-bit addresses, work-groups of 256 "
                          "and 32 KiB of local memory"));
  return FALSE;
}

/* A driver may list a card that it cannot start, or lack its compiler's files. */
static gboolean check_works (ConiferClCard *card, GError **error) {
  if (!conifer_cl_card_wake (card, error))
    return FALSE;
  CONIFER_LOCK_FOR_SCOPE (&card->lock);
  cl_program program = conifer_cl_card_compile (
      card, "probe.cl", "__kernel void probe (__global float *x) { *x = sin (*x); }", "", error);
  return program != NULL && conifer_cl_check (clReleaseProgram (program), _ ("starting"), error);
}

/* Two drivers may offer one card, and not all say where it sits, so each maker's cards come from one driver.
 * A GPU in the processor would only hold a card back. */
static gboolean suits_auto (const ConiferClCard *card) {
  for (int i = 0; i < card->info.ordinal; i++) {
    const ConiferClCard *taken = conifer_cl_card_get (i);
    if (!taken->info.only_by_name
        && (class_of (taken) != class_of (card) || conifer_devices_are_one_card (&taken->info, &card->info)
            || (taken->vendor == card->vendor && taken->platform != card->platform)))
      return FALSE;
  }
  return (card->type & CL_DEVICE_TYPE_GPU) != 0;
}

static void append_card (GArray *infos, int ordinal, GPtrArray *problems) {
  g_autoptr (GError) error = NULL;
  ConiferClCard *card = conifer_cl_card_get (ordinal);
  card->info.ordinal = ordinal;
  g_snprintf (card->info.name, sizeof card->info.name, "opencl:%d", ordinal);
  if (check_suits (card, &error) && suits_auto (card))
    card->info.only_by_name = !check_works (card, &error);
  if (error == NULL)
    g_array_append_val (infos, card->info);
  else
    g_ptr_array_add (problems, g_strdup_printf (_ ("%s (%s) cannot be used. %s"), card->info.name,
                                                card->info.description, error->message));
}

static gboolean list (GArray *infos, GError **error) {
  g_autoptr (GPtrArray) problems = g_ptr_array_new_null_terminated (0, g_free, TRUE);
  cl_platform_id platforms[MOST_PLATFORMS];
  cl_uint count = 0;
  if (clGetPlatformIDs (MOST_PLATFORMS, platforms, &count) != CL_SUCCESS)
    count = 0;
  cards = g_ptr_array_new ();
  for (cl_uint i = 0; i < MIN (count, MOST_PLATFORMS); i++)
    add_cards_of (platforms[i], problems);
  g_ptr_array_sort (cards, compare_cards);
  for (guint i = 0; i < cards->len; i++)
    append_card (infos, (int) i, problems);

  if (cards->len == 0 && problems->len == 0)
    g_ptr_array_add (problems,
                     g_strdup (count == 0 ? _ ("No OpenCL driver is installed, or none could be loaded")
                                          : _ ("The OpenCL drivers found no device")));
  if (problems->len == 0)
    return TRUE;
  g_autofree char *lines = g_strjoinv ("\n", (char **) problems->pdata);
  g_set_error_literal (error, CONIFER_ERROR, CONIFER_ERROR_DEVICE, lines);
  return FALSE;
}

/* Only AMD's driver says what is free. Elsewhere a tenth is left for the desktop, and half of the host's
 * memory for the host. */
static size_t free_bytes (int ordinal) {
  const ConiferClCard *card = conifer_cl_card_get (ordinal);
  size_t bytes = card->vendor == VENDOR_AMD ? number_of (card, FREE_KIBIBYTES_AMD) << 10 : 0;
  if (bytes == 0)
    bytes = card->info.total_bytes / 10 * 9;
  return card->shares_host_memory ? MIN (bytes, conifer_host_free_bytes () / 2) : bytes;
}

G_MODULE_EXPORT const ConiferModule *conifer_opencl_module (void);

__attribute__ ((visibility ("default"))) const ConiferModule *conifer_opencl_module (void) {
  static const ConiferModule module = {
    .version = CONIFER_VERSION,
    .layout = CONIFER_MODULE_LAYOUT,
    .back_end = &conifer_cl_back_end,
    .list = list,
    .free_bytes = free_bytes,
  };
  return &module;
}
