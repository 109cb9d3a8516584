/* The state that the viewer's parts share. A part changes fields and then calls conifer_scene_changed (),
 * which brings the derived fields up to date and emits "changed" (ConiferSceneChange). Main thread only. */
#pragma once

#include "analysis/section.h"
#include "app/support/latest-task.h"
#include "app/viewer/viewer.h"
#include "view/histogram.h"
#include "view/measure-csv.h"
#include "view/overlay.h"
#include "view/raster.h"
#include "view/slice.h"
#include "view/volume-view.h"
#include "volume/result.h"

typedef enum {
  CONIFER_CHANGE_CURRENT = 1 << 0,
  CONIFER_CHANGE_PINNED = 1 << 1,
  CONIFER_CHANGE_CROSSHAIR = 1 << 2,
  CONIFER_CHANGE_COMPARE = 1 << 3,
  CONIFER_CHANGE_WIPE = 1 << 4,
  CONIFER_CHANGE_SHADING = 1 << 5, /* levels, colour map, smoothing */
  CONIFER_CHANGE_SHAPES = 1 << 6,  /* anything in the worksheet */
  CONIFER_CHANGE_REGION = 1 << 7,
  CONIFER_CHANGE_REGION_DRAGGED = 1 << 8, /* by the user */
  CONIFER_CHANGE_ZOOM = 1 << 9,
  CONIFER_CHANGE_FIT = 1 << 10, /* slices are to forget their zoom and pan */
  CONIFER_CHANGE_CAMERA = 1 << 11,
  CONIFER_CHANGE_LOOK = 1 << 12,
  CONIFER_CHANGE_LAYOUT = 1 << 13, /* maximised, presenting, turning, captions */
  CONIFER_CHANGE_TOOL = 1 << 14,
  CONIFER_CHANGE_OVERLAY = 1 << 15,
  CONIFER_CHANGE_VOLUME = 1 << 16,   /* derived: `volume` is another */
  CONIFER_CHANGE_RESET = 1 << 17,    /* another scan or file is about to be shown */
  CONIFER_CHANGE_FRAME = 1 << 18,    /* the slab; derived for the pose */
  CONIFER_CHANGE_READINGS = 1 << 19, /* derived */
  CONIFER_CHANGE_SLICES = 1 << 20,   /* derived: some slice was cut anew */
} ConiferSceneChange;

typedef enum {
  CONIFER_FOR_SLICES = 1 << 0,
  CONIFER_FOR_MEASURING = 1 << 1,
  CONIFER_FOR_PORES = 1 << 2
} ConiferNeed;

/* The others are ConiferGaugeKind. */
enum { CONIFER_TOOL_CROSSHAIR = CONIFER_N_GAUGE_KINDS, CONIFER_TOOL_TURN, CONIFER_TOOL_POINTS };

/* Tells one oblique slice from another. */
typedef struct {
  guint generation;
  int index;
} ConiferCutStamp;

typedef struct {
  ConiferLevels levels;
  gboolean automatic;
  ConiferHistogram histogram; /* derived */
} ConiferContrast;

struct _ConiferScene {
  GObject parent_instance;

  ConiferSnapshot *snapshots[CONIFER_N_PICTURES];
  char *captions[CONIFER_N_PICTURES];
  gboolean stale;
  ConiferCompare compare; /* as chosen; see conifer_scene_comparison () */
  double wipe;

  ConiferVec3 crosshair_mm;
  gboolean crosshair_placed; /* until then it follows the snapshots' own slices */
  gboolean shows_crosshair;
  double zoom;

  ConiferContrast value_contrast, difference_contrast;
  ConiferColourMap colour_map;
  gboolean smooth;
  double threshold; /* the slices are tinted from this value up, unless it is NaN; a change of shading */
  ConiferOverlay *overlay;

  ConiferNeed volume_wanted;
  ConiferResult *supplied;

  int tool;
  ConiferWorksheet *worksheet;
  int selected;             /* of its gauges, or -1 */
  double profile_cursor;    /* from 0 to 1 along the selected ruler, or NaN; a change of tool */
  gboolean dragging;        /* a gauge or the frame is under the hand */
  ConiferVec3 picked_mm[3]; /* so far, for a frame through three points */
  int n_picked;
  int slab_voxels;
  ConiferSlabMode slab_mode;

  ConiferCuboid region_mm;
  gboolean has_region, editing_region;

  ConiferCamera camera;
  ConiferLook look;
  gboolean chooses_transfer; /* for each picture, until the user edits it */
  ConiferPane beside;        /* the slice that is shown side by side */
  ConiferPane maximised;     /* CONIFER_PANE_ALL for none */
  gboolean turning, presenting, shows_panel;
  const char *panel; /* the name of the side panel's page, interned */

  /* Derived. The pinned picture's are empty unless it is being compared. */
  const ConiferResult
      *volume;            /* all of the current picture, if it is at hand; see conifer_scene_want_volume () */
  ConiferPose pose;       /* of the slices: the worksheet's, except while the region is edited */
  ConiferGrid frame_grid; /* whose slices are shown, in that frame */
  ConiferVec3 framed_mm;  /* the crosshair, in that frame */
  ConiferSlice slices[CONIFER_N_PICTURES][3];
  ConiferImage *differences[3];
  ConiferWorksheet *measured; /* as it was when these were taken */
  ConiferMeasurements measurements[CONIFER_N_PICTURES];

  /* Oblique slices, slabs and readings are made in the background. */
  ConiferLatestTask *cutter, *measurer;
  guint generation;
  ConiferCutStamp asked[3], made[3];
};

ConiferScene *conifer_scene_new (void);
void conifer_scene_changed (ConiferScene *self, ConiferSceneChange change);

/* Calls func (observer, change) now, as if everything had changed, and at each later change. The observer
 * keeps the scene alive until it is finalised. */
void conifer_scene_observe (ConiferScene *self, GCallback func, gpointer observer);

/* Copies the worksheet, which may be NULL. */
void conifer_scene_reset (ConiferScene *self, const ConiferWorksheet *worksheet);
void conifer_scene_set_snapshot (ConiferScene *self, ConiferWhich which, ConiferSnapshot *snapshot);

/* Takes a reference; NULL removes it. */
void conifer_scene_set_overlay (ConiferScene *self, const ConiferOverlay *overlay);

/* A run's snapshots hold only three slices. While any part needs more, the viewer's owner supplies copies of
 * the whole volume, which follow the solve. */
void conifer_scene_want_volume (ConiferScene *self, ConiferNeed need, gboolean wanted);
void conifer_scene_supply_volume (ConiferScene *self, const ConiferResult *volume);

/* NULL closes the side panel. */
void conifer_scene_show_panel (ConiferScene *self, const char *name);
gboolean conifer_scene_shows_panel (ConiferScene *self, const char *name);

/* The current picture's, or NULL. */
const ConiferGrid *conifer_scene_grid (ConiferScene *self);
/* Off unless there are two pictures. */
ConiferCompare conifer_scene_comparison (ConiferScene *self);
/* Of what is on show: values or differences. */
ConiferContrast *conifer_scene_contrast (ConiferScene *self);
ConiferShading conifer_scene_shading (ConiferScene *self);
ConiferVolumeView conifer_scene_volume_view (ConiferScene *self);
gboolean conifer_scene_shows_region (ConiferScene *self);

/* To the nearest voxel's centre. */
void conifer_scene_move_crosshair (ConiferScene *self, ConiferVec3 point_mm);
/* Which also ends their automatic choice. */
void conifer_scene_lock_levels (ConiferScene *self, ConiferLevels levels);
/* CONIFER_N_PRESETS has a transfer function chosen for each picture. */
void conifer_scene_use_preset (ConiferScene *self, ConiferPreset preset);
void conifer_scene_toggle_maximised (ConiferScene *self, ConiferPane pane);
void conifer_scene_move_wipe (ConiferScene *self, double wipe);

/* Between the sample's space and the plane of the slice across an axis of the frame. */
ConiferVec2 conifer_scene_to_plane (ConiferScene *self, int across, ConiferVec3 point_mm);
ConiferVec3 conifer_scene_from_plane (ConiferScene *self, int across, ConiferVec2 point);
/* How far a point lies from that plane. */
double conifer_scene_depth (ConiferScene *self, int across, ConiferVec3 point_mm);
/* Of the frame's grid. */
int conifer_scene_slice_index (ConiferScene *self, int across);
void conifer_scene_go_to_slice (ConiferScene *self, int across, int index);
/* Puts the crosshair on its origin. */
void conifer_scene_set_pose (ConiferScene *self, const ConiferPose *pose);
/* The third point sets the frame, unless they lie on a line. */
void conifer_scene_pick_point (ConiferScene *self, ConiferVec3 point_mm);

/* NULL for none. */
ConiferGauge *conifer_scene_selected_gauge (ConiferScene *self);
void conifer_scene_select (ConiferScene *self, int index);
void conifer_scene_remove_selected (ConiferScene *self);
/* The latest for one of the worksheet's gauges, which may have moved since. NULL while there is none. */
const ConiferReading *conifer_scene_reading (ConiferScene *self, ConiferWhich which, int index);
/* Whether the slices and the readings are those of the present state. */
gboolean conifer_scene_is_settled (ConiferScene *self);

/* A picture's values, kept alive for a worker. */
typedef struct {
  ConiferField field;
  ConiferSnapshot *snapshot; /* NULL where there are none */
  ConiferResult *volume;
} ConiferHeldField;

/* The best that is at hand. The pinned picture has none unless it is being compared. */
ConiferHeldField conifer_scene_hold_field (ConiferScene *self, ConiferWhich which);
/* Any thread. */
void conifer_held_field_clear (ConiferHeldField *held);
