#include "device/device-list.h"

#include "base/setting-error.h"
#include "device/drivers.h"
#include "device/host.h"

#include <glib/gi18n-lib.h>

enum { MOST_DEVICES = 256 };

/* A card with this many times less free than another would hold that one back, or make the job not fit. */
enum { CROWDED_RATIO = 8 };

/* Loading OpenCL's drivers takes a while, and a machine with no GPU need not wait for it. Whoever names the
 * drivers in the environment knows better. */
static gboolean may_have_gpu (void) {
  static const char *const nodes[] = { "/dev/dri", "/dev/kfd", "/dev/nvidiactl", "/dev/dxg", "/dev/mali0" };
  gboolean found = g_getenv ("OCL_ICD_VENDORS") != NULL || g_getenv ("OCL_ICD_FILENAMES") != NULL;
  for (size_t i = 0; i < G_N_ELEMENTS (nodes); i++)
    found |= g_file_test (nodes[i], G_FILE_TEST_EXISTS);
  return found;
}

/* The one whose cards `auto` takes, or NULL. OpenCL is left alone where CUDA has a card. */
static const ConiferDriver *automatic_driver (void) {
  if (conifer_driver_get_cuda ()->module != NULL)
    return conifer_driver_get_cuda ();
  const ConiferDriver *opencl = may_have_gpu () ? conifer_driver_get_opencl () : NULL;
  for (guint i = 0; opencl != NULL && i < opencl->cards->len; i++)
    if (!g_array_index (opencl->cards, ConiferDeviceInfo, i).only_by_name)
      return opencl;
  return NULL;
}

const char *conifer_devices_why_no_cuda (void) {
  return conifer_driver_get_cuda ()->problem;
}

const char *conifer_devices_why_no_gpu (void) {
  return automatic_driver () == NULL ? conifer_devices_why_no_cuda () : NULL;
}

const char *conifer_devices_opencl_problems (void) {
  return conifer_driver_get_opencl ()->problem;
}

gboolean conifer_devices_are_one_card (const ConiferDeviceInfo *a, const ConiferDeviceInfo *b) {
  return a->bus_id[0] != '\0' && g_ascii_strcasecmp (a->bus_id, b->bus_id) == 0;
}

/* Appends the card of this name, all for NULL, or those that `auto` takes. Returns how many. */
static guint append_cards (GArray *infos, const ConiferDriver *driver, const char *name,
                           const ConiferDeviceInfo *host) {
  guint before = infos->len;
  for (guint i = 0; driver != NULL && i < driver->cards->len; i++) {
    ConiferDeviceInfo card = g_array_index (driver->cards, ConiferDeviceInfo, i);
    if (name != NULL
        && (conifer_devices_are_automatic (name) ? card.only_by_name
                                                 : g_ascii_strcasecmp (name, card.name) != 0))
      continue;
    card.free_bytes = driver->module->free_bytes (card.ordinal);
    card.host_free_bytes = host->host_free_bytes;
    g_array_append_val (infos, card);
  }
  return infos->len - before;
}

GArray *conifer_devices_list (void) {
  GArray *infos = g_array_new (FALSE, TRUE, sizeof (ConiferDeviceInfo));
  ConiferDeviceInfo host = conifer_host_describe ();
  append_cards (infos, conifer_driver_get_cuda (), NULL, &host);
  append_cards (infos, conifer_driver_get_opencl (), NULL, &host);
  return g_array_append_val (infos, host);
}

/* Under two names, a card's memory would be planned twice. */
static gboolean check_latest_has_one_name (const GArray *infos, GError **error) {
  const ConiferDeviceInfo *latest = &g_array_index (infos, ConiferDeviceInfo, infos->len - 1);
  for (const ConiferDeviceInfo *info = (const ConiferDeviceInfo *) infos->data; info < latest; info++)
    if (conifer_devices_are_one_card (info, latest) && !g_str_equal (info->name, latest->name))
      return conifer_set_setting_error (error, "devices",
                                        _ ("%s and %s are the same card; give one of the names"), info->name,
                                        latest->name);
  return TRUE;
}

static gboolean append_named (GArray *infos, const char *name, const ConiferDeviceInfo *host,
                              GError **error) {
  if (g_ascii_strcasecmp (name, "cpu") == 0) {
    g_array_append_vals (infos, host, 1);
    return TRUE;
  }
  gboolean is_opencl = g_ascii_strncasecmp (name, "opencl:", 7) == 0;
  if (!is_opencl && g_ascii_strncasecmp (name, "cuda:", 5) != 0)
    return conifer_set_setting_error (
        error, "devices", _ ("“%s” is not a device; give auto, or names such as cuda:0, opencl:0 and cpu"),
        name);
  const ConiferDriver *driver = is_opencl ? conifer_driver_get_opencl () : conifer_driver_get_cuda ();
  if (append_cards (infos, driver, name, host) > 0)
    return check_latest_has_one_name (infos, error);
  if (driver->problem != NULL)
    return conifer_set_setting_error (error, "devices", _ ("%s cannot be used. %s"), name, driver->problem);
  return conifer_set_setting_error (error, "devices",
                                    _ ("there is no %s; “conifer-cli devices” lists the cards"), name);
}

gboolean conifer_devices_are_automatic (const char *names) {
  return names == NULL || names[0] == '\0' || g_ascii_strcasecmp (names, "auto") == 0;
}

static void drop_crowded (GArray *cards) {
  size_t most_free = 0;
  for (guint i = 0; i < cards->len; i++)
    most_free = MAX (most_free, g_array_index (cards, ConiferDeviceInfo, i).free_bytes);
  for (guint i = cards->len; i-- > 0;)
    if (g_array_index (cards, ConiferDeviceInfo, i).free_bytes < most_free / CROWDED_RATIO)
      g_array_remove_index (cards, i);
}

GArray *conifer_devices_parse (const char *names, GError **error) {
  g_autoptr (GArray) infos = g_array_new (FALSE, TRUE, sizeof (ConiferDeviceInfo));
  ConiferDeviceInfo host = conifer_host_describe ();
  if (conifer_devices_are_automatic (names)) {
    if (append_cards (infos, automatic_driver (), "auto", &host) == 0)
      g_array_append_val (infos, host);
    drop_crowded (infos);
    return g_steal_pointer (&infos);
  }
  g_auto (GStrv) list = g_strsplit (names, ",", -1);
  if (g_strv_length (list) > MOST_DEVICES) {
    conifer_set_setting_error (error, "devices", _ ("at most %d can be given"), MOST_DEVICES);
    return NULL;
  }
  for (char **name = list; *name != NULL; name++)
    if (!append_named (infos, g_strstrip (*name), &host, error))
      return NULL;
  return g_steal_pointer (&infos);
}
