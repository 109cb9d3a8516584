/* What the image pane shares with its input handling and with the slice pane. */
#pragma once

#include "app/viewer/panes/image-pane.h"
#include "view/raster.h"
#include "view/viewport.h"
#include "view/volume-view.h"

typedef struct {
  ConiferImage *image;
  GdkTexture *texture; /* of the image, as last drawn */
  ConiferRect window;  /* the part of the plane that the texture shows */
} ConiferPaneLayer;

typedef struct {
  ConiferPaneLayer layers[CONIFER_N_PICTURES];
  ConiferCompare compare; /* side by side and wipe show both layers */
  double wipe;
  ConiferShading shading;
  gboolean levels_fixed;
  ConiferViewport viewport; /* read it through conifer_image_pane_viewport () */

  char *title, *unit;
  const GdkRGBA *title_ink;
  gboolean interactive, shows_colour_bar, hides_readout;
  double print_scale; /* in a figure, its pixels for each of the widget's; else 0 */
  gboolean has_guide;
  ConiferVec2 guide[2];

  gboolean hovered, keyed; /* which of the pointer and the keys has the read-out */
  ConiferVec2 pointer;
  gboolean has_marker; /* a point for the keys, other than the middle */
  ConiferVec2 marker;

  gboolean primary_pans, panning, levelling;
  ConiferLevels start_levels;
  ConiferVec2 dragged;
  double scrolled, pinch_start_zoom;
} ConiferImagePanePrivate;

ConiferImagePanePrivate *conifer_image_pane_private (ConiferImagePane *self);
/* Of one picture: half the widget when they are side by side. */
ConiferViewport *conifer_image_pane_viewport (ConiferImagePane *self);

void conifer_image_pane_set_layer (ConiferImagePane *self, ConiferWhich which, const ConiferImage *image);
void conifer_image_pane_set_shading (ConiferImagePane *self, ConiferShading shading);
/* Colours the pixels anew. */
void conifer_image_pane_repaint (ConiferImagePane *self);
/* After a change to the viewport; emits "moved". */
void conifer_image_pane_moved (ConiferImagePane *self);
/* As the user asks it; emits "zoomed". */
void conifer_image_pane_zoom (ConiferImagePane *self, double zoom, ConiferVec2 fixed_in_plane);

/* The point of the plane that the keys zoom about and read out. */
ConiferVec2 conifer_image_pane_key_point (ConiferImagePane *self);
/* Takes the read-out from the pointer, and tells a screen reader. */
void conifer_image_pane_read_out (ConiferImagePane *self);

void conifer_image_pane_draw (ConiferImagePane *self, GtkSnapshot *snapshot);
void conifer_image_pane_add_input (ConiferImagePane *self);
