/* Three linked slices and a 3D view of a volume, with their tool bar, histogram and measurements.
 * Main thread only. Call g_type_ensure (CONIFER_TYPE_VIEWER) before a template names it.
 *
 * Properties, all of which notify:
 *   "caption", "reference-caption"  string: which settings made each picture
 *   "stale"           boolean: the settings have changed since the picture was made
 *   "compare"         string: "off", "side-by-side", "wipe" or "difference". The tool bar offers these
 *                     whenever there is a reference
 *   "maximised"       string: "none", "xy", "xz", "yz" or "3d"
 *   "beside"          string: "xy", "xz" or "yz", the one slice that is shown side by side
 *   "editing-region"  boolean: the region's box has handles on the slices
 *   "turning"         boolean: the 3D view turns like a turntable
 *   "azimuth"         double, degrees: step it and grab, to record a turntable
 *   "presenting"      boolean: only the pictures, with no tool bar or side panel
 *   "shows-panel"     boolean; options.c lists it with the tool bar's other switches
 *   "upload"          string, read only: "none" (nothing shown yet, or no GL), "host" or "interop"
 *   "upload-note"     string, read only: a translated sentence on that path and why, for a tooltip
 * Signals:
 *   "request-changed" () conifer_viewer_get_request () has a new answer, to be passed to the run
 *   "volume-wanted" ()   the scene has begun or ceased to want the whole volume
 *   "region-changed" ()  the user has moved or resized the region's box
 *   "save" (const char *suggested_name, GBytes *contents)  the user asks to keep a CSV file
 *   "save-picture" (const char *suggested_name, GdkTexture *picture)  or a picture, not yet encoded */
#pragma once

#include "analysis/worksheet.h"
#include "volume/snapshot.h"

#include <gtk/gtk.h>

typedef enum {
  CONIFER_PANE_YZ, /* these three are numbered by the volume's axis that they cut */
  CONIFER_PANE_XZ,
  CONIFER_PANE_XY,
  CONIFER_PANE_3D,
  CONIFER_PANE_ALL,
} ConiferPane;

/* See scene.h. */
#define CONIFER_TYPE_SCENE (conifer_scene_get_type ())
G_DECLARE_FINAL_TYPE (ConiferScene, conifer_scene, CONIFER, SCENE, GObject)

#define CONIFER_TYPE_VIEWER (conifer_viewer_get_type ())
G_DECLARE_FINAL_TYPE (ConiferViewer, conifer_viewer, CONIFER, VIEWER, GtkWidget)

ConiferScene *conifer_viewer_get_scene (ConiferViewer *self);
/* Adds a page to the side panel, and to the tool bar a button for it whose widget's name is NAME_tab. */
void conifer_viewer_add_panel (ConiferViewer *self, const char *name, const char *title, GtkWidget *page);

/* Both take a reference, and accept NULL. The reference is the pinned result to compare with; its grid may
 * differ. A slice that a snapshot lacks is cut from its preview, and marked so. */
void conifer_viewer_set_snapshot (ConiferViewer *self, ConiferSnapshot *snapshot);
void conifer_viewer_set_reference (ConiferViewer *self, ConiferSnapshot *snapshot);

/* For a new scan: forgets the crosshair, zoom and locked levels, and copies the worksheet, which may be NULL.
 */
void conifer_viewer_reset (ConiferViewer *self, const ConiferWorksheet *worksheet);

/* The slices that are on show, and the previews that this display draws well. */
ConiferSnapshotRequest conifer_viewer_get_request (ConiferViewer *self);

ConiferVec3 conifer_viewer_get_crosshair_mm (ConiferViewer *self);
void conifer_viewer_set_crosshair_mm (ConiferViewer *self, ConiferVec3 point_mm);

/* The region to reconstruct. It is drawn while it is edited, and whenever it is not the whole picture. */
void conifer_viewer_set_region (ConiferViewer *self, ConiferVec3 centre_mm, ConiferVec3 extent_mm);
void conifer_viewer_get_region (ConiferViewer *self, ConiferVec3 *centre_mm, ConiferVec3 *extent_mm);

/* Gives the keys to a slice, and shows the slices if the 3D view hides them. */
void conifer_viewer_focus_slices (ConiferViewer *self);
/* A ConiferImagePane for a slice; the four together for CONIFER_PANE_ALL. */
GtkWidget *conifer_viewer_get_pane (ConiferViewer *self, ConiferPane pane);
/* Where a point appears in a pane's coordinates. Side by side, in the current picture. */
graphene_point_t conifer_viewer_locate (ConiferViewer *self, ConiferPane pane, ConiferVec3 point_mm);

/* The latest readings, to be freed. */
char *conifer_viewer_measurements_csv (ConiferViewer *self);

gboolean conifer_viewer_has_3d (ConiferViewer *self);
/* Whether slices and readings are up to date, and the 3D view is at full quality or need not be. Grabbing
 * before that holds up the main loop for as long as a sharp picture takes. */
gboolean conifer_viewer_is_sharp (ConiferViewer *self);
/* A pane as it would look now, at full quality and without buttons; NULL while it is not on screen. */
GdkTexture *conifer_viewer_grab (ConiferViewer *self, ConiferPane pane);
