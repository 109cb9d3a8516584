/* The frame, the crosshair in it, and its three slices. Those along the volume's own axes are copied at once;
 * oblique ones and slabs are sampled in the background, and the last ones stay up meanwhile. */
#include "app/viewer/scene-private.h"

#include "base/parallel.h"

typedef struct {
  ConiferHeldField sources[CONIFER_N_PICTURES];
  ConiferCutStamp stamps[3];
  ConiferSection sections[3]; /* of no width where the slice is up to date */
  ConiferRect bounds[3];
  gboolean subtracts;
  ConiferSlice slices[CONIFER_N_PICTURES][3];
  ConiferImage *differences[3];
} Cut;

ConiferVec2 conifer_scene_to_plane (ConiferScene *self, int across, ConiferVec3 point_mm) {
  return conifer_plane_from_mm (across, conifer_pose_from_space (&self->pose, point_mm));
}

ConiferVec3 conifer_scene_from_plane (ConiferScene *self, int across, ConiferVec2 point) {
  return conifer_pose_to_space (&self->pose, conifer_plane_to_mm (across, point, self->framed_mm));
}

double conifer_scene_depth (ConiferScene *self, int across, ConiferVec3 point_mm) {
  return conifer_vec3_dot (conifer_vec3_sub (point_mm, self->crosshair_mm), self->pose.axes[across]);
}

int conifer_scene_slice_index (ConiferScene *self, int across) {
  return conifer_scene_grid (self) ? conifer_nearest_index (&self->frame_grid, across, self->framed_mm) : -1;
}

void conifer_scene_go_to_slice (ConiferScene *self, int across, int index) {
  double place_mm =
      conifer_component (conifer_grid_voxel_mm (&self->frame_grid, index, index, index), across);
  conifer_scene_move_crosshair (
      self, conifer_pose_to_space (&self->pose, conifer_with_component (self->framed_mm, across, place_mm)));
}

void conifer_scene_set_pose (ConiferScene *self, const ConiferPose *pose) {
  self->worksheet->pose = *pose;
  if (!conifer_pose_is_identity (pose)) {
    self->crosshair_mm = pose->origin_mm;
    self->crosshair_placed = TRUE;
  }
  self->zoom = 1;
  conifer_scene_changed (self, CONIFER_CHANGE_SHAPES | CONIFER_CHANGE_CROSSHAIR | CONIFER_CHANGE_FIT);
}

void conifer_scene_pick_point (ConiferScene *self, ConiferVec3 point_mm) {
  ConiferPose pose;
  self->picked_mm[self->n_picked] = point_mm;
  if (self->n_picked < 2) {
    self->n_picked +=
        self->n_picked == 0 || conifer_vec3_length (conifer_vec3_sub (point_mm, self->picked_mm[0])) > 0;
  } else if (conifer_pose_from_points (self->picked_mm, &pose)) {
    self->tool = CONIFER_TOOL_CROSSHAIR;
    conifer_scene_set_pose (self, &pose);
  }
  conifer_scene_changed (self, CONIFER_CHANGE_TOOL);
}

/* With a voxel's centre on the frame's origin, so that a plane through chosen points is one of its slices. */
static ConiferGrid grid_in_frame (const ConiferPose *pose, const ConiferGrid *grid) {
  if (conifer_pose_is_identity (pose))
    return *grid;
  ConiferGrid framed = conifer_pose_grid (pose, grid);
  ConiferVec3 index = conifer_grid_index (&framed, (ConiferVec3){ 0 });
  framed.centre_mm = conifer_vec3_sub (
      framed.centre_mm, conifer_grid_voxel_mm (&framed, round (index.x), round (index.y), round (index.z)));
  return framed;
}

static gboolean same_pose (const ConiferPose *a, const ConiferPose *b) {
  double distance = conifer_vec3_length (conifer_vec3_sub (a->origin_mm, b->origin_mm));
  for (int axis = 0; axis < 3; axis++)
    distance += conifer_vec3_length (conifer_vec3_sub (a->axes[axis], b->axes[axis]));
  return distance == 0;
}

static ConiferSceneChange settle_frame (ConiferScene *self) {
  const ConiferSnapshot *current = self->snapshots[CONIFER_CURRENT];
  ConiferPose last = self->pose;
  self->pose = self->editing_region ? CONIFER_POSE_IDENTITY : self->worksheet->pose;
  if (current) {
    const int *position = current->position;
    if (!self->crosshair_placed)
      self->crosshair_mm = conifer_grid_voxel_mm (&current->grid, position[0], position[1], position[2]);
    self->frame_grid = grid_in_frame (&self->pose, &current->grid);
    self->framed_mm = conifer_nearest_voxel_mm (&self->frame_grid,
                                                conifer_pose_from_space (&self->pose, self->crosshair_mm));
    self->crosshair_mm = conifer_pose_to_space (&self->pose, self->framed_mm);
  }
  return same_pose (&last, &self->pose) ? 0 : CONIFER_CHANGE_FRAME;
}

static void update_difference (ConiferScene *self, int across) {
  const ConiferImage *current = self->slices[CONIFER_CURRENT][across].image;
  const ConiferImage *pinned = self->slices[CONIFER_PINNED][across].image;
  g_clear_pointer (&self->differences[across], conifer_image_unref);
  if (conifer_scene_comparison (self) == CONIFER_COMPARE_DIFFERENCE && current && pinned)
    self->differences[across] = conifer_image_subtract (current, pinned);
}

/* Returns whether the slice was replaced. */
static gboolean copy_slice (ConiferScene *self, ConiferWhich which, int across, gboolean outdated) {
  gboolean shown = which == CONIFER_CURRENT || conifer_scene_comparison (self) != CONIFER_COMPARE_OFF;
  const ConiferSnapshot *snapshot = shown ? self->snapshots[which] : NULL;
  ConiferSlice *slice = &self->slices[which][across];
  int index = snapshot ? conifer_nearest_index (&snapshot->grid, across, self->crosshair_mm) : -1;

  if (!outdated && index == slice->index)
    return FALSE;
  conifer_slice_clear (slice);
  *slice = snapshot ? conifer_slice_cut (snapshot, across, index) : (ConiferSlice){ .index = -1 };
  return TRUE;
}

static ConiferSceneChange copy_slices (ConiferScene *self, ConiferSceneChange change) {
  const ConiferSceneChange outdates_pinned =
      CONIFER_CHANGE_PINNED | CONIFER_CHANGE_COMPARE | CONIFER_CHANGE_FRAME;
  ConiferSceneChange made = 0;
  conifer_latest_task_cancel (self->cutter);
  for (int across = 0; across < 3; across++) {
    gboolean replaced = copy_slice (self, CONIFER_CURRENT, across,
                                    (change & (CONIFER_CHANGE_CURRENT | CONIFER_CHANGE_FRAME)) != 0);
    replaced |= copy_slice (self, CONIFER_PINNED, across, (change & outdates_pinned) != 0);
    if (replaced) {
      update_difference (self, across);
      made = CONIFER_CHANGE_SLICES;
    }
  }
  return made;
}

static void cut_free (gpointer data) {
  Cut *cut = data;
  for (int which = 0; which < CONIFER_N_PICTURES; which++) {
    conifer_held_field_clear (&cut->sources[which]);
    for (int across = 0; across < 3; across++)
      conifer_slice_clear (&cut->slices[which][across]);
  }
  for (int across = 0; across < 3; across++)
    g_clear_pointer (&cut->differences[across], conifer_image_unref);
  g_free (cut);
}

static gboolean cut_in_thread (gpointer data, const ConiferMonitor *monitor, GError **error) {
  Cut *cut = data;
  conifer_parallel_watch (monitor->cancellable);
  for (int i = 0; i < 3 * CONIFER_N_PICTURES; i++) {
    const ConiferHeldField *source = &cut->sources[i / 3];
    const ConiferSection *section = &cut->sections[i % 3];
    if (!source->snapshot || section->width == 0)
      continue;
    ConiferImage *image = conifer_image_new (section->width, section->height, NULL);
    image->bounds = cut->bounds[i % 3];
    conifer_section_sample (&source->field, section, image->values);
    cut->slices[i / 3][i % 3] = (ConiferSlice){ image, cut->stamps[i % 3].index, source->field.coarse };
  }
  conifer_parallel_watch (NULL);
  for (int across = 0; cut->subtracts && across < 3; across++) {
    const ConiferImage *current = cut->slices[CONIFER_CURRENT][across].image;
    const ConiferImage *pinned = cut->slices[CONIFER_PINNED][across].image;
    cut->differences[across] = current && pinned ? conifer_image_subtract (current, pinned) : NULL;
  }
  return TRUE;
}

static void on_cut (gpointer owner, gpointer data, const GError *error) {
  ConiferScene *self = owner;
  Cut *cut = data;
  for (int across = 0; across < 3; across++) {
    if (cut->sections[across].width == 0)
      continue;
    for (int which = 0; which < CONIFER_N_PICTURES; which++) {
      ConiferSlice last = self->slices[which][across];
      self->slices[which][across] = cut->slices[which][across];
      cut->slices[which][across] = last;
    }
    self->made[across] = cut->stamps[across];
    g_clear_pointer (&self->differences[across], conifer_image_unref);
    self->differences[across] = g_steal_pointer (&cut->differences[across]);
  }
  conifer_scene_changed (self, CONIFER_CHANGE_SLICES);
}

const ConiferTaskKind conifer_scene_cutting = { cut_in_thread, on_cut, cut_free };

static gboolean same_stamp (ConiferCutStamp a, ConiferCutStamp b) {
  return a.generation == b.generation && a.index == b.index;
}

static void ask_for_sections (ConiferScene *self) {
  Cut cut = { .subtracts = conifer_scene_comparison (self) == CONIFER_COMPARE_DIFFERENCE };
  gboolean is_news = FALSE;
  for (int across = 0; across < 3; across++) {
    ConiferCutStamp stamp = { self->generation, conifer_scene_slice_index (self, across) };
    gboolean moved = !same_stamp (stamp, self->asked[across]);
    is_news |= moved;
    self->asked[across] = cut.stamps[across] = stamp;
    /* One that is under way would otherwise replace a slice that the crosshair has come back to. */
    if (moved)
      self->made[across].index = -1;
    if (same_stamp (stamp, self->made[across]))
      continue;
    cut.sections[across] = conifer_section_of_grid (&self->pose, &self->frame_grid, across, stamp.index);
    cut.sections[across].thickness_mm = self->slab_voxels * self->frame_grid.voxel_mm;
    cut.sections[across].mode = self->slab_mode;
    cut.bounds[across] = conifer_plane_rect (across, conifer_cuboid_of_grid (&self->frame_grid));
  }
  if (!is_news)
    return;
  for (int which = 0; which < CONIFER_N_PICTURES; which++)
    cut.sources[which] = conifer_scene_hold_field (self, which);
  conifer_latest_task_submit (self->cutter, g_memdup2 (&cut, sizeof cut));
}

ConiferSceneChange conifer_scene_update_slices (ConiferScene *self, ConiferSceneChange change) {
  ConiferSceneChange made = settle_frame (self);
  gboolean samples =
      conifer_scene_grid (self) && (!conifer_pose_is_identity (&self->pose) || self->slab_voxels > 1);
  self->volume_wanted = (self->volume_wanted & ~CONIFER_FOR_SLICES) | (samples ? CONIFER_FOR_SLICES : 0);
  if ((change | made)
      & (CONIFER_CHANGE_CURRENT | CONIFER_CHANGE_VOLUME | CONIFER_CHANGE_PINNED | CONIFER_CHANGE_COMPARE
         | CONIFER_CHANGE_FRAME))
    self->generation++;
  if (!samples)
    return made | copy_slices (self, change | made);
  ask_for_sections (self);
  return made;
}
