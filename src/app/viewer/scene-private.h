/* The parts of conifer_scene_changed (). */
#pragma once

#include "app/viewer/scene.h"

extern const ConiferTaskKind conifer_scene_cutting, conifer_scene_measuring;

/* Both return the changes that follow from these. */
ConiferSceneChange conifer_scene_update_slices (ConiferScene *self, ConiferSceneChange change);
ConiferSceneChange conifer_scene_update_readings (ConiferScene *self, ConiferSceneChange change);
