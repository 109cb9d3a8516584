#include "app/viewer/scene-private.h"

#include "base/background.h"
#include "view/transfer-choice.h"

G_DEFINE_FINAL_TYPE (ConiferScene, conifer_scene, G_TYPE_OBJECT)

static guint changed_signal;

const ConiferGrid *conifer_scene_grid (ConiferScene *self) {
  return self->snapshots[CONIFER_CURRENT] ? &self->snapshots[CONIFER_CURRENT]->grid : NULL;
}

ConiferCompare conifer_scene_comparison (ConiferScene *self) {
  return self->snapshots[CONIFER_CURRENT] && self->snapshots[CONIFER_PINNED] ? self->compare
                                                                             : CONIFER_COMPARE_OFF;
}

static gboolean shows_difference (ConiferScene *self) {
  return conifer_scene_comparison (self) == CONIFER_COMPARE_DIFFERENCE;
}

ConiferContrast *conifer_scene_contrast (ConiferScene *self) {
  return shows_difference (self) ? &self->difference_contrast : &self->value_contrast;
}

ConiferShading conifer_scene_shading (ConiferScene *self) {
  return (ConiferShading){ conifer_scene_contrast (self)->levels,
                           shows_difference (self) ? CONIFER_COLOUR_MAP_DIVERGING : self->colour_map,
                           self->smooth, isfinite (self->threshold) && !shows_difference (self),
                           self->threshold };
}

/* Nearly every ray meets one of the extreme values that automatic levels leave out, so a picture of extremes
 * gets more room. */
static ConiferLevels volume_levels (ConiferScene *self) {
  const ConiferContrast *contrast = conifer_scene_contrast (self);
  if (contrast->automatic && shows_difference (self))
    return conifer_levels_adjust (contrast->levels, 0, 2);
  if (contrast->automatic && self->look.rendering == CONIFER_RENDERING_MAXIMUM)
    return conifer_levels_adjust (contrast->levels, 0.25, 1.5);
  if (!shows_difference (self) && self->look.rendering == CONIFER_RENDERING_SHADED)
    return conifer_transfer_levels (&self->look.transfer, contrast->levels);
  return contrast->levels;
}

ConiferVolumeView conifer_scene_volume_view (ConiferScene *self) {
  ConiferVolumeView view = {
    .camera = self->camera,
    .look = self->look,
    .levels = volume_levels (self),
    .colour_map = conifer_scene_shading (self).colour_map,
    .compare = conifer_scene_comparison (self),
    .wipe = self->wipe,
    .shows_region = conifer_scene_shows_region (self),
    .region_mm = self->region_mm,
    .planes = { self->crosshair_mm,
                { self->pose.axes[0], self->pose.axes[1], self->pose.axes[2] },
                self->value_contrast.levels },
    .surface_value = self->threshold,
  };
  view.look.outlined &= !self->presenting;
  view.camera.zoom *= self->presenting ? 1.42 : 1; /* closer, as no outline has to fit */
  return view;
}

gboolean conifer_scene_shows_region (ConiferScene *self) {
  const ConiferGrid *grid = conifer_scene_grid (self);
  if (!grid || !self->has_region)
    return FALSE;
  return self->editing_region
         || conifer_cuboid_distance (conifer_cuboid_of_grid (grid), self->region_mm) > 2 * grid->voxel_mm;
}

ConiferHeldField conifer_scene_hold_field (ConiferScene *self, ConiferWhich which) {
  gboolean shown = which == CONIFER_CURRENT || conifer_scene_comparison (self) != CONIFER_COMPARE_OFF;
  const ConiferSnapshot *snapshot = shown ? self->snapshots[which] : NULL;
  ConiferHeldField held = { 0 };
  if (snapshot && which == CONIFER_CURRENT && self->volume) {
    held.volume = conifer_result_ref (self->volume);
    held.field = conifer_field_of_result (held.volume);
  } else if (!snapshot || !conifer_field_of_snapshot (snapshot, &held.field)) {
    return held;
  }
  held.snapshot = conifer_snapshot_keep (snapshot);
  return held;
}

void conifer_held_field_clear (ConiferHeldField *held) {
  g_clear_pointer (&held->snapshot, conifer_snapshot_unref);
  g_clear_pointer (&held->volume, conifer_result_unref);
}

static void update_contrast (ConiferScene *self, ConiferSceneChange change) {
  if ((change & CONIFER_CHANGE_CURRENT) && self->snapshots[CONIFER_CURRENT])
    self->value_contrast.histogram = conifer_histogram_of_volume (self->snapshots[CONIFER_CURRENT]);
  if ((change & CONIFER_CHANGE_SLICES) && shows_difference (self))
    self->difference_contrast.histogram = conifer_histogram_of_differences (self->differences);

  ConiferContrast *contrast = conifer_scene_contrast (self);
  if (contrast->automatic)
    contrast->levels = contrast->histogram.suggested;
  if (self->chooses_transfer
      && (change & (CONIFER_CHANGE_CURRENT | CONIFER_CHANGE_SHADING | CONIFER_CHANGE_LOOK)))
    self->look.transfer =
        conifer_transfer_choose (&self->value_contrast.histogram, self->value_contrast.levels);
}

static const ConiferResult *find_volume (ConiferScene *self) {
  const ConiferSnapshot *current = self->snapshots[CONIFER_CURRENT];
  return !current ? NULL : current->result ? current->result : self->supplied;
}

void conifer_scene_changed (ConiferScene *self, ConiferSceneChange change) {
  if (find_volume (self) != self->volume)
    change |= CONIFER_CHANGE_VOLUME;
  self->volume = find_volume (self);
  if (self->tool != CONIFER_TOOL_POINTS)
    self->n_picked = 0;
  change |= conifer_scene_update_slices (self, change);
  update_contrast (self, change);
  change |= conifer_scene_update_readings (self, change);
  g_signal_emit (self, changed_signal, 0, change);
}

void conifer_scene_observe (ConiferScene *self, GCallback func, gpointer observer) {
  g_object_set_data_full (observer, "conifer-scene", g_object_ref (self), g_object_unref);
  g_signal_connect_object (self, "changed", func, observer, G_CONNECT_SWAPPED);
  ((void (*) (gpointer, ConiferSceneChange)) func) (observer, CONIFER_CHANGE_SLICES * 2 - 1);
}

void conifer_scene_set_snapshot (ConiferScene *self, ConiferWhich which, ConiferSnapshot *snapshot) {
  if (snapshot == self->snapshots[which])
    return;
  ConiferCompare before = conifer_scene_comparison (self);
  ConiferSceneChange change = which == CONIFER_CURRENT ? CONIFER_CHANGE_CURRENT : CONIFER_CHANGE_PINNED;

  g_autoptr (ConiferSnapshot) last = self->snapshots[which]; /* keeps `volume` alive until it is replaced */
  self->snapshots[which] = snapshot ? conifer_snapshot_ref (snapshot) : NULL;
  conifer_scene_changed (self,
                         change | (before != conifer_scene_comparison (self) ? CONIFER_CHANGE_COMPARE : 0));
}

void conifer_scene_set_overlay (ConiferScene *self, const ConiferOverlay *overlay) {
  if (overlay == self->overlay)
    return;
  conifer_free_in_background (self->overlay, (GDestroyNotify) conifer_overlay_unref);
  self->overlay = overlay ? conifer_overlay_ref (overlay) : NULL;
  conifer_scene_changed (self, CONIFER_CHANGE_OVERLAY);
}

void conifer_scene_want_volume (ConiferScene *self, ConiferNeed need, gboolean wanted) {
  ConiferNeed needs = wanted ? self->volume_wanted | need : self->volume_wanted & ~need;
  if (needs == self->volume_wanted)
    return;
  self->volume_wanted = needs;
  conifer_scene_changed (self, 0);
}

void conifer_scene_supply_volume (ConiferScene *self, const ConiferResult *volume) {
  ConiferResult *last = self->supplied;
  if (volume == last)
    return;
  self->supplied = volume ? conifer_result_ref (volume) : NULL;
  conifer_scene_changed (self, 0);
  conifer_free_in_background (last, (GDestroyNotify) conifer_result_unref);
}

gboolean conifer_scene_shows_panel (ConiferScene *self, const char *name) {
  return self->shows_panel && g_str_equal (self->panel, name);
}

/* A tool lasts only as long as the page that shows which it is. */
void conifer_scene_show_panel (ConiferScene *self, const char *name) {
  self->shows_panel = name != NULL;
  self->panel = name ? g_intern_string (name) : self->panel;
  self->tool = CONIFER_TOOL_CROSSHAIR;
  conifer_scene_changed (self, CONIFER_CHANGE_LAYOUT | CONIFER_CHANGE_TOOL);
}

void conifer_scene_move_crosshair (ConiferScene *self, ConiferVec3 point_mm) {
  self->crosshair_mm = point_mm;
  self->crosshair_placed = TRUE;
  conifer_scene_changed (self, CONIFER_CHANGE_CROSSHAIR);
}

void conifer_scene_lock_levels (ConiferScene *self, ConiferLevels levels) {
  ConiferContrast *contrast = conifer_scene_contrast (self);
  if (isfinite (levels.high - levels.low) && levels.low < levels.high) {
    contrast->levels = levels;
    contrast->automatic = FALSE;
  }
  conifer_scene_changed (self, CONIFER_CHANGE_SHADING);
}

void conifer_scene_use_preset (ConiferScene *self, ConiferPreset preset) {
  self->chooses_transfer = preset >= CONIFER_N_PRESETS;
  if (!self->chooses_transfer)
    self->look.transfer = conifer_transfer_preset (preset);
  conifer_scene_changed (self, CONIFER_CHANGE_LOOK);
}

void conifer_scene_toggle_maximised (ConiferScene *self, ConiferPane pane) {
  self->maximised = self->maximised == pane ? CONIFER_PANE_ALL : pane;
  conifer_scene_changed (self, CONIFER_CHANGE_LAYOUT);
}

void conifer_scene_move_wipe (ConiferScene *self, double wipe) {
  self->wipe = CLAMP (wipe, 0.02, 0.98);
  conifer_scene_changed (self, CONIFER_CHANGE_WIPE);
}

gboolean conifer_scene_is_settled (ConiferScene *self) {
  return !conifer_latest_task_is_busy (self->cutter) && !conifer_latest_task_is_busy (self->measurer);
}

void conifer_scene_reset (ConiferScene *self, const ConiferWorksheet *worksheet) {
  conifer_worksheet_free (self->worksheet);
  self->worksheet = worksheet ? conifer_worksheet_copy (worksheet) : conifer_worksheet_new ();
  self->selected = -1;
  self->profile_cursor = NAN;
  self->dragging = FALSE;
  self->n_picked = 0;
  self->slab_voxels = 1;
  self->crosshair_placed = self->has_region = FALSE;
  self->value_contrast.automatic = self->difference_contrast.automatic = TRUE;
  self->chooses_transfer = TRUE;
  memset (self->look.trimmed, 0, sizeof self->look.trimmed);
  self->threshold = NAN;
  conifer_free_in_background (g_steal_pointer (&self->overlay), (GDestroyNotify) conifer_overlay_unref);
  self->zoom = 1;
  self->wipe = 0.5;
  self->camera = conifer_camera_default ();
  conifer_scene_changed (self, CONIFER_CHANGE_SHAPES | CONIFER_CHANGE_CROSSHAIR | CONIFER_CHANGE_REGION
                                   | CONIFER_CHANGE_SHADING | CONIFER_CHANGE_FIT | CONIFER_CHANGE_WIPE
                                   | CONIFER_CHANGE_CAMERA | CONIFER_CHANGE_LOOK | CONIFER_CHANGE_OVERLAY
                                   | CONIFER_CHANGE_RESET | CONIFER_CHANGE_FRAME);
}

static void conifer_scene_finalize (GObject *object) {
  ConiferScene *self = CONIFER_SCENE (object);
  for (int which = 0; which < CONIFER_N_PICTURES; which++) {
    g_clear_pointer (&self->snapshots[which], conifer_snapshot_unref);
    g_free (self->captions[which]);
    g_clear_pointer (&self->measurements[which].readings, g_array_unref);
    for (int across = 0; across < 3; across++)
      conifer_slice_clear (&self->slices[which][across]);
  }
  for (int across = 0; across < 3; across++)
    g_clear_pointer (&self->differences[across], conifer_image_unref);
  conifer_latest_task_free (self->cutter);
  conifer_latest_task_free (self->measurer);
  conifer_worksheet_free (self->worksheet);
  conifer_worksheet_free (self->measured);
  g_clear_pointer (&self->overlay, conifer_overlay_unref);
  g_clear_pointer (&self->supplied, conifer_result_unref);
  G_OBJECT_CLASS (conifer_scene_parent_class)->finalize (object);
}

static void conifer_scene_class_init (ConiferSceneClass *klass) {
  G_OBJECT_CLASS (klass)->finalize = conifer_scene_finalize;
  changed_signal = g_signal_new ("changed", CONIFER_TYPE_SCENE, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                                 G_TYPE_NONE, 1, G_TYPE_UINT);
}

static void conifer_scene_init (ConiferScene *self) {
  self->value_contrast.histogram = (ConiferHistogram){ .suggested = { 0, 1 }, .range = { 0, 1 } };
  self->difference_contrast.histogram = self->value_contrast.histogram;
  self->smooth = self->shows_crosshair = TRUE;
  self->tool = CONIFER_TOOL_CROSSHAIR;
  self->maximised = CONIFER_PANE_ALL;
  self->beside = CONIFER_PANE_XY;
  self->panel = "measure";
  self->look = (ConiferLook){ .threshold = 0.28, .clip_depth = 0.5, .outlined = TRUE };
  self->cutter = conifer_latest_task_new (&conifer_scene_cutting, self);
  self->measurer = conifer_latest_task_new (&conifer_scene_measuring, self);
  self->measured = conifer_worksheet_new ();
  conifer_scene_reset (self, NULL);
}

ConiferScene *conifer_scene_new (void) {
  return g_object_new (CONIFER_TYPE_SCENE, NULL);
}
