#include "settings/found.h"

#include "base/digest.h"
#include "settings/paths.h"
#include "settings/setting-value.h"

static void clear_found (void *found) {
  g_free (((ConiferFound *) found)->text);
}

GArray *conifer_found_list_new (void) {
  GArray *list = g_array_new (FALSE, FALSE, sizeof (ConiferFound));
  g_array_set_clear_func (list, clear_found);
  return list;
}

void conifer_found_put (GArray *list, ConiferFound found) {
  found.text = g_strdup (found.text);
  guint place = 0;
  while (place < list->len && g_array_index (list, ConiferFound, place).key < found.key)
    place++;
  if (place < list->len && g_array_index (list, ConiferFound, place).key == found.key)
    g_array_remove_index (list, place);
  g_array_insert_val (list, place, found);
}

gboolean conifer_axis_ignores (ConiferKey key) {
  return key == CONIFER_KEY_BIN || key == CONIFER_KEY_VIEW_STRIDE || key == CONIFER_KEY_RINGS
         || key == CONIFER_KEY_BEAM_HARDENING || key == CONIFER_KEY_DELTA_BETA || key == CONIFER_KEY_ENERGY
         || key == CONIFER_KEY_PROPAGATION;
}

static gboolean depends_on (ConiferKey found, ConiferKey key, gboolean simulated) {
  ConiferGroup stage = conifer_setting_info (found)->group;
  switch (conifer_setting_info (key)->group) {
  case CONIFER_GROUP_SCAN:
  case CONIFER_GROUP_GEOMETRY:
  case CONIFER_GROUP_CORRECTIONS:
    return stage != CONIFER_GROUP_GEOMETRY || !conifer_axis_ignores (key);
  case CONIFER_GROUP_VOLUME: /* a phantom is sized to fit */
    return stage == CONIFER_GROUP_METHOD || simulated;
  case CONIFER_GROUP_METHOD:
    return stage == CONIFER_GROUP_METHOD && key != CONIFER_KEY_ITERATIONS;
  case CONIFER_GROUP_SIMULATION:
    return simulated;
  default:
    return stage == CONIFER_GROUP_METHOD
           && (key == CONIFER_KEY_PROJECTOR || key == CONIFER_KEY_INTERPOLATION
               || key == CONIFER_KEY_PRECISION);
  }
}

/* Files count by the way to them from the scan, so that both can move. */
static char *portable_text (const ConiferSettings *chosen, ConiferKey key, const char *input) {
  const char *text = conifer_settings_text (chosen, key);
  if (!input || conifer_setting_info (key)->type != CONIFER_SETTING_PATH || !g_path_is_absolute (text))
    return g_strdup (text);
  g_auto (GStrv) paths = conifer_setting_value_split_paths (text);
  for (char **path = paths; *path; path++) {
    g_autofree char *absolute = *path;
    *path = conifer_path_relative (absolute, input);
  }
  return g_strjoinv (",", paths);
}

/* A sum over names, so that neither the keys' order nor a later release's new keys change it. */
guint32 conifer_found_basis (ConiferKey key, const ConiferSettings *chosen, const char *input) {
  guint64 sum = 0;
  for (ConiferKey other = 0; other < CONIFER_N_KEYS; other++) {
    if (conifer_settings_origin (chosen, other) <= CONIFER_ORIGIN_SCANNER || !depends_on (key, other, !input))
      continue;
    g_autofree char *text = portable_text (chosen, other, input);
    g_autofree char *line = g_strconcat (conifer_setting_info (other)->name, "=", text, NULL);
    sum += conifer_digest (line, strlen (line), 0);
  }
  return (guint32) (sum >> 32);
}

const ConiferFound *conifer_found_recall (const GArray *list, ConiferKey key, const ConiferSettings *chosen,
                                          const char *input) {
  for (guint i = 0; i < list->len; i++) {
    const ConiferFound *found = &g_array_index (list, ConiferFound, i);
    if (found->key == key && found->basis == conifer_found_basis (key, chosen, input))
      return found;
  }
  return NULL;
}
