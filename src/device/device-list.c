#include "device/device-list.h"

#include "base/module-file.h"
#include "base/setting-error.h"
#include "config.h"
#include "device/back-end.h"
#include "device/host.h"

#include <glib/gi18n-lib.h>

enum { MOST_DEVICES = 256 };

/* A card with this many times less free than another would hold that one back, or make the job not fit. */
enum { CROWDED_RATIO = 8 };

typedef struct {
  const ConiferModule *module;
  GArray *cards;
  char *why_none;
} Cuda;

static const ConiferModule *load_module (GArray *cards, char **why_not) {
  static const ConiferModuleFile file = { "libconifer-cuda.so", "cuda", "CONIFER_CUDA_MODULE",
                                          CONIFER_MODULE_ENTRY };
  g_autoptr (GError) error = NULL;
  const ConiferModule *module = conifer_module_file_load (&file, &error);
  if (g_error_matches (error, G_FILE_ERROR, G_FILE_ERROR_NOENT))
    *why_not = g_strdup (_ ("This copy of Conifer was built without the CUDA Toolkit"));
  else if (module == NULL)
    *why_not = g_strdup_printf (_ ("The CUDA libraries could not be loaded: %s"), error->message);
  else if (!g_str_equal (module->version, CONIFER_VERSION) || module->layout != CONIFER_MODULE_LAYOUT)
    *why_not = g_strdup (_ ("The CUDA module belongs to another version of Conifer"));
  else if (!module->list (cards, &error))
    *why_not = g_strdup (error->message);
  return *why_not == NULL ? module : NULL;
}

static const Cuda *get_cuda (void) {
  static Cuda cuda;
  static gsize once;
  if (g_once_init_enter (&once)) {
    cuda.cards = g_array_new (FALSE, TRUE, sizeof (ConiferDeviceInfo));
    cuda.module = load_module (cuda.cards, &cuda.why_none);
    g_once_init_leave (&once, 1);
  }
  return &cuda;
}

const ConiferModule *conifer_module_get (void) {
  return get_cuda ()->module;
}

const ConiferInterop *conifer_interop_get (void) {
  return get_cuda ()->module != NULL ? get_cuda ()->module->interop : NULL;
}

const char *conifer_devices_why_no_gpu (void) {
  return get_cuda ()->why_none;
}

ConiferCurrentCard conifer_current_card_note (gboolean on_cards) {
  const ConiferModule *module = on_cards ? get_cuda ()->module : NULL;
  return module != NULL && module->get_current != NULL ? module->get_current () : -1;
}

void conifer_current_card_restore (ConiferCurrentCard card) {
  get_cuda ()->module->set_current (card);
}

/* Appends the card of this name, or all for NULL. Returns how many. */
static guint append_cards (GArray *infos, const char *name, const ConiferDeviceInfo *host) {
  const Cuda *cuda = get_cuda ();
  guint before = infos->len;
  for (guint i = 0; i < cuda->cards->len; i++) {
    ConiferDeviceInfo card = g_array_index (cuda->cards, ConiferDeviceInfo, i);
    if (name != NULL && g_ascii_strcasecmp (name, card.name) != 0)
      continue;
    card.free_bytes = cuda->module->free_bytes (card.ordinal);
    card.host_free_bytes = host->host_free_bytes;
    g_array_append_val (infos, card);
  }
  return infos->len - before;
}

GArray *conifer_devices_list (void) {
  GArray *infos = g_array_new (FALSE, TRUE, sizeof (ConiferDeviceInfo));
  ConiferDeviceInfo host = conifer_host_describe ();
  append_cards (infos, NULL, &host);
  return g_array_append_val (infos, host);
}

static gboolean append_named (GArray *infos, const char *name, const ConiferDeviceInfo *host,
                              GError **error) {
  if (g_ascii_strcasecmp (name, "cpu") == 0) {
    g_array_append_vals (infos, host, 1);
    return TRUE;
  }
  if (g_ascii_strncasecmp (name, "cuda:", 5) != 0)
    return conifer_set_setting_error (
        error, "devices", _ ("“%s” is not a device; give auto, or names such as cuda:0 and cpu"), name);
  if (append_cards (infos, name, host) > 0)
    return TRUE;
  if (get_cuda ()->why_none != NULL)
    return conifer_set_setting_error (error, "devices", _ ("%s cannot be used. %s"), name,
                                      get_cuda ()->why_none);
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
    if (append_cards (infos, NULL, &host) == 0)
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
