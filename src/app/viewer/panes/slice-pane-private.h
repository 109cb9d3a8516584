#pragma once

#include "app/viewer/draw.h"
#include "app/viewer/panes/image-pane-private.h"
#include "app/viewer/panes/slice-pane.h"

enum { CONIFER_WHOLE_GAUGE = 3 };

/* What the pointer or the keys have hold of. */
typedef struct {
  enum {
    CONIFER_GRIP_NONE,
    CONIFER_GRIP_CROSSHAIR,
    CONIFER_GRIP_WIPE,
    CONIFER_GRIP_NEW_SHAPE,
    CONIFER_GRIP_SHAPE,
    CONIFER_GRIP_REGION,
    CONIFER_GRIP_TURN,
    CONIFER_GRIP_POINT
  } kind;
  int gauge, handle;                 /* its index, and that of one of its points or CONIFER_WHOLE_GAUGE */
  gboolean left, right, top, bottom; /* of the region */
} ConiferGrip;

struct _ConiferSlicePane {
  ConiferImagePane parent_instance;

  ConiferScene *scene;
  int across;

  /* In a figure. */
  gboolean prints, prints_gauges;

  ConiferGrip grip, key_grip;
  gboolean moved; /* far enough to be a drag and not a click */
  ConiferVec2 start;
  ConiferVec3 start_mm; /* where a new gauge began, or what the frame turns about */
  ConiferGauge start_gauge;
  ConiferPose start_pose;
  ConiferCuboid start_region_mm;
};

double conifer_slice_pane_pixels_per_mm (ConiferSlicePane *self);
/* In its viewport's coordinates. */
ConiferVec2 conifer_slice_pane_on_screen (ConiferSlicePane *self, ConiferVec3 point_mm);
/* Whether all of the gauge's points lie in this slice or slab, and it is not seen edge on. */
gboolean conifer_slice_pane_holds (ConiferSlicePane *self, const ConiferGauge *gauge);
/* Adds and selects a gauge of the tool's kind, at start_mm, and returns the grip that draws it. */
ConiferGrip conifer_slice_pane_begin_gauge (ConiferSlicePane *self);
/* Whether the grip's gauge is still there, and selected. */
gboolean conifer_slice_pane_keeps_gauge (ConiferSlicePane *self, ConiferGrip grip);
/* Shapes the new gauge by a stroke from start_mm. */
void conifer_slice_pane_draw_out (ConiferSlicePane *self, ConiferVec3 end_mm);
/* Turns the picture anticlockwise about the pivot, from how it lay in this pose. */
void conifer_slice_pane_turn (ConiferSlicePane *self, const ConiferPose *pose, ConiferVec3 pivot_mm,
                              double angle_rad);
/* Both set the scene's own to a copy of this one, with the gripped parts moved in the slice's plane. */
void conifer_slice_pane_move_gauge (ConiferSlicePane *self, ConiferGrip grip, const ConiferGauge *gauge,
                                    ConiferVec2 by_mm);
void conifer_slice_pane_move_region (ConiferSlicePane *self, ConiferGrip grip, ConiferCuboid region_mm,
                                     ConiferVec2 by_mm);

/* The keys let go of what has gone, and when the focus leaves. */
void conifer_slice_pane_check_key_grip (ConiferSlicePane *self);

void conifer_slice_pane_draw_marks (ConiferImagePane *pane, GtkSnapshot *snapshot, gboolean pinned);
void conifer_slice_pane_draw_gauges (ConiferSlicePane *self, GtkSnapshot *snapshot, ConiferWhich which);
/* Leaves it out of a small picture, which would be buried under figures that the side panel gives too. */
void conifer_slice_pane_draw_figure (ConiferSlicePane *self, GtkSnapshot *snapshot, ConiferLabel label,
                                     const char *text);
void conifer_slice_pane_add_pointer (ConiferSlicePane *self);
void conifer_slice_pane_add_keys (ConiferSlicePane *self);
