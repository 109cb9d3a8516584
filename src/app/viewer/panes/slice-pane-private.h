#pragma once

#include "app/viewer/panes/image-pane-private.h"
#include "app/viewer/panes/slice-pane.h"

/* What the pointer or the keys have hold of. */
typedef struct {
  enum {
    CONIFER_GRIP_NONE,
    CONIFER_GRIP_CROSSHAIR,
    CONIFER_GRIP_WIPE,
    CONIFER_GRIP_NEW_SHAPE,
    CONIFER_GRIP_SHAPE,
    CONIFER_GRIP_REGION
  } kind;
  ConiferShapeKind shape;
  gboolean ends[2];                  /* of the shape */
  gboolean left, right, top, bottom; /* of the region */
} ConiferGrip;

struct _ConiferSlicePane {
  ConiferImagePane parent_instance;

  ConiferScene *scene;
  int across;

  ConiferGrip grip, key_grip;
  gboolean moved; /* far enough to be a drag and not a click */
  ConiferVec2 start;
  ConiferShape start_shape;
  ConiferCuboid start_region_mm;
};

double conifer_slice_pane_pixels_per_mm (ConiferSlicePane *self);
/* Both set the scene's own to a copy of this one, with the gripped parts moved in the slice's plane. */
void conifer_slice_pane_move_shape (ConiferSlicePane *self, ConiferGrip grip, ConiferShape shape,
                                    ConiferVec2 by_mm);
void conifer_slice_pane_move_region (ConiferSlicePane *self, ConiferGrip grip, ConiferCuboid region_mm,
                                     ConiferVec2 by_mm);

/* The keys let go of what has gone, and when the focus leaves. */
void conifer_slice_pane_check_key_grip (ConiferSlicePane *self);

void conifer_slice_pane_draw_marks (ConiferImagePane *pane, GtkSnapshot *snapshot, gboolean pinned);
void conifer_slice_pane_add_pointer (ConiferSlicePane *self);
void conifer_slice_pane_add_keys (ConiferSlicePane *self);
