#pragma once

#include "app/viewer/panes/volume-pane.h"

struct _ConiferVolumePane {
  GtkGLArea parent_instance;

  ConiferScene *scene;
  ConiferVolumeRenderer *renderer; /* while realised, and GL works */
  GCancellable *interop_search;
  char *fault;
  ConiferSceneChange pending; /* what the renderer has yet to hear of */
  gboolean complete;          /* the next frame must be sharp */
  int unseen_bands;
  ConiferCuboid shown_mm;
  gboolean holds_pinned;
  gint64 loaded_us;
  guint refine_source, status_source;

  guint turn_tick;
  gint64 turned_us;

  enum { CONIFER_HOLD_NOTHING, CONIFER_HOLD_ORBIT, CONIFER_HOLD_PAN, CONIFER_HOLD_WIPE } hold;
  ConiferVec2 dragged;
  double pinched;
};

/* The width of one picture: half the widget's when they are side by side. */
double conifer_volume_pane_cell_width (ConiferVolumePane *self);
void conifer_volume_pane_add_input (ConiferVolumePane *self);
void conifer_volume_pane_draw_marks (ConiferVolumePane *self, GtkSnapshot *snapshot);
void conifer_volume_pane_draw_fault (ConiferVolumePane *self, GtkSnapshot *snapshot);
