#include "app/model/preferences.h"

#include "app/support/build-tree.h"
#include "config.h"

enum { MOST_RECENT = 6 };

enum {
  PROP_WINDOW_WIDTH = 1,
  PROP_WINDOW_HEIGHT,
  PROP_WINDOW_MAXIMIZED,
  PROP_SHOW_SIDEBAR,
  PROP_SHOW_PROGRESS,
  PROP_STYLE,
  PROP_RECENT_INPUTS,
  PROP_DEVICES,
  PROP_MEMORY,
  PROP_HOST_MEMORY,
  PROP_TIMELINE_MEBIBYTES,
  N_PROPS
};

struct _ConiferPreferences {
  GObject parent_instance;
  GValue values[N_PROPS];
};

G_DEFINE_FINAL_TYPE (ConiferPreferences, conifer_preferences, G_TYPE_OBJECT)

static GParamSpec *props[N_PROPS];

/* The program's own schema comes first, since its prefix need not be one that the desktop searches. */
static GSettingsSchema *find_schema (void) {
  GSettingsSchemaSource *desktop = g_settings_schema_source_get_default ();
  g_autofree char *built = conifer_build_tree_folder ("data");
  g_autoptr (GSettingsSchemaSource) own =
      g_settings_schema_source_new_from_directory (built ? built : CONIFER_SCHEMA_DIR, desktop, FALSE, NULL);
  GSettingsSchemaSource *source = own ? own : desktop;
  return source ? g_settings_schema_source_lookup (source, CONIFER_APP_ID, TRUE) : NULL;
}

static void conifer_preferences_get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec) {
  g_value_copy (&CONIFER_PREFERENCES (object)->values[id], value);
}

static void conifer_preferences_set_property (GObject *object, guint id, const GValue *value,
                                              GParamSpec *pspec) {
  g_value_copy (value, &CONIFER_PREFERENCES (object)->values[id]);
}

static void conifer_preferences_class_init (ConiferPreferencesClass *klass) {
  const GParamFlags flags = G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS;
  G_OBJECT_CLASS (klass)->get_property = conifer_preferences_get_property;
  G_OBJECT_CLASS (klass)->set_property = conifer_preferences_set_property;

  props[PROP_WINDOW_WIDTH] = g_param_spec_int ("window-width", NULL, NULL, -1, G_MAXINT, 1440, flags);
  props[PROP_WINDOW_HEIGHT] = g_param_spec_int ("window-height", NULL, NULL, -1, G_MAXINT, 900, flags);
  props[PROP_WINDOW_MAXIMIZED] = g_param_spec_boolean ("window-maximized", NULL, NULL, FALSE, flags);
  props[PROP_SHOW_SIDEBAR] = g_param_spec_boolean ("show-sidebar", NULL, NULL, TRUE, flags);
  props[PROP_SHOW_PROGRESS] = g_param_spec_boolean ("show-progress", NULL, NULL, TRUE, flags);
  props[PROP_STYLE] = g_param_spec_uint ("style", NULL, NULL, 0, 2, 0, flags);
  props[PROP_RECENT_INPUTS] = g_param_spec_boxed ("recent-inputs", NULL, NULL, G_TYPE_STRV, flags);
  props[PROP_DEVICES] = g_param_spec_string ("devices", NULL, NULL, "", flags);
  props[PROP_MEMORY] = g_param_spec_string ("memory", NULL, NULL, "", flags);
  props[PROP_HOST_MEMORY] = g_param_spec_string ("host-memory", NULL, NULL, "", flags);
  props[PROP_TIMELINE_MEBIBYTES] =
      g_param_spec_uint ("timeline-mebibytes", NULL, NULL, 0, 262144, 1024, flags);
  g_object_class_install_properties (G_OBJECT_CLASS (klass), N_PROPS, props);
}

static void conifer_preferences_init (ConiferPreferences *self) {
  for (int id = 1; id < N_PROPS; id++)
    g_param_value_set_default (props[id], g_value_init (&self->values[id], props[id]->value_type));
}

ConiferPreferences *conifer_preferences_get (void) {
  static ConiferPreferences *instance;
  if (instance)
    return instance;

  instance = g_object_new (CONIFER_TYPE_PREFERENCES, NULL);
  g_autoptr (GSettingsSchema) schema = find_schema ();
  g_autoptr (GSettings) settings = schema ? g_settings_new_full (schema, NULL, NULL) : NULL;
  for (int id = 1; settings && id < N_PROPS; id++)
    if (g_settings_schema_has_key (schema, props[id]->name))
      g_settings_bind (settings, props[id]->name, instance, props[id]->name, G_SETTINGS_BIND_DEFAULT);
  return instance;
}

void conifer_preferences_add_recent (ConiferPreferences *self, const char *path) {
  if (!g_utf8_validate (path, -1, NULL))
    return;
  const char *const *earlier = g_value_get_boxed (&self->values[PROP_RECENT_INPUTS]);
  const char *recent[MOST_RECENT + 1] = { path };
  for (int count = 1; earlier && *earlier && count < MOST_RECENT; earlier++)
    if (!g_str_equal (*earlier, path))
      recent[count++] = *earlier;
  g_auto (GStrv) copy = g_strdupv ((char **) recent);
  g_object_set (self, "recent-inputs", copy, NULL);
}
