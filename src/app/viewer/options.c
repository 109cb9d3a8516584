#include "app/viewer/options.h"

/* In the order of their enumerations. */
const char *const conifer_colour_map_names[] = { "grey",    "inverted",  "viridis", "inferno",
                                                 "cividis", "diverging", NULL };
static const char *const compare_names[] = { "off", "side-by-side", "wipe", "difference", NULL };
static const char *const pane_names[] = { "yz", "xz", "xy", "3d", "none", NULL };
static const char *const slice_names[] = { "yz", "xz", "xy", NULL };
static const char *const tool_names[] = { "ruler",      "angle",     "circle", "sphere", "cylinder", "region",
                                          "background", "crosshair", "turn",   "points", NULL };
static const char *const slab_names[] = { "mean", "maximum", "minimum", NULL };

G_STATIC_ASSERT (G_N_ELEMENTS (conifer_colour_map_names) == CONIFER_N_COLOUR_MAPS + 1);
G_STATIC_ASSERT (G_N_ELEMENTS (tool_names) == CONIFER_TOOL_POINTS + 2);
G_STATIC_ASSERT (sizeof (ConiferCompare) == sizeof (int));

static const struct {
  const char *name;
  size_t offset; /* of an int, a gboolean or an enumeration */
  ConiferSceneChange change;
  const char *const *choices;
} options[] = {
  { "compare", offsetof (ConiferScene, compare), CONIFER_CHANGE_COMPARE, compare_names },
  { "maximised", offsetof (ConiferScene, maximised), CONIFER_CHANGE_LAYOUT, pane_names },
  { "beside", offsetof (ConiferScene, beside), CONIFER_CHANGE_LAYOUT, slice_names },
  { "tool", offsetof (ConiferScene, tool), CONIFER_CHANGE_TOOL, tool_names },
  { "slab-mode", offsetof (ConiferScene, slab_mode), CONIFER_CHANGE_FRAME, slab_names },
  { "colour-map", offsetof (ConiferScene, colour_map), CONIFER_CHANGE_SHADING, conifer_colour_map_names },
  { "smooth", offsetof (ConiferScene, smooth), CONIFER_CHANGE_SHADING },
  { "shows-crosshair", offsetof (ConiferScene, shows_crosshair), CONIFER_CHANGE_LAYOUT },
  { "shows-panel", offsetof (ConiferScene, shows_panel), CONIFER_CHANGE_LAYOUT },
  { "stale", offsetof (ConiferScene, stale), CONIFER_CHANGE_LAYOUT },
  { "editing-region", offsetof (ConiferScene, editing_region), CONIFER_CHANGE_REGION },
  { "turning", offsetof (ConiferScene, turning), CONIFER_CHANGE_LAYOUT },
  { "presenting", offsetof (ConiferScene, presenting), CONIFER_CHANGE_LAYOUT | CONIFER_CHANGE_LOOK },
  { "outlined", offsetof (ConiferScene, look.outlined), CONIFER_CHANGE_LOOK },
  { "shows-planes", offsetof (ConiferScene, look.shows_planes), CONIFER_CHANGE_LOOK },
  { "clip-flipped", offsetof (ConiferScene, look.clip_flipped), CONIFER_CHANGE_LOOK },
};

G_STATIC_ASSERT (G_N_ELEMENTS (options) == CONIFER_N_OPTIONS);

GParamSpec *conifer_option_new_spec (int option) {
  GParamFlags flags = G_PARAM_READWRITE | G_PARAM_EXPLICIT_NOTIFY | G_PARAM_STATIC_STRINGS;
  return options[option].choices ? g_param_spec_string (options[option].name, NULL, NULL, NULL, flags)
                                 : g_param_spec_boolean (options[option].name, NULL, NULL, FALSE, flags);
}

int conifer_option_read (const ConiferScene *scene, int option) {
  return G_STRUCT_MEMBER (int, scene, options[option].offset);
}

void conifer_option_get (const ConiferScene *scene, int option, GValue *value) {
  if (options[option].choices)
    g_value_set_static_string (value, options[option].choices[conifer_option_read (scene, option)]);
  else
    g_value_set_boolean (value, conifer_option_read (scene, option));
}

static int find_choice (const char *const *choices, const char *name) {
  for (int i = 0; choices[i]; i++)
    if (g_strcmp0 (choices[i], name) == 0)
      return i;
  return -1;
}

void conifer_option_set (ConiferScene *scene, int option, const GValue *value) {
  int number = options[option].choices ? find_choice (options[option].choices, g_value_get_string (value))
                                       : g_value_get_boolean (value);
  g_return_if_fail (number >= 0);
  if (number == conifer_option_read (scene, option))
    return;

  ConiferSceneChange change = options[option].change;
  G_STRUCT_MEMBER (int, scene, options[option].offset) = number;
  /* The figures appear in the panel. It opens now, since opening it later would move the slices under the
   * pointer. */
  if ((change & CONIFER_CHANGE_TOOL) && scene->tool != CONIFER_TOOL_CROSSHAIR) {
    scene->shows_panel = TRUE;
    scene->panel = scene->tool < CONIFER_TOOL_CROSSHAIR ? "measure" : "align";
  }
  conifer_scene_changed (scene, change);
}
