/* Shows one image, with zoom, pan and the value under the pointer. Needs no GL. Main thread only.
 *
 * Properties:
 *   "title"        text in the top left corner, and the accessible name
 *   "unit"         of the values, such as "1/mm"
 *   "interactive"  FALSE for a thumbnail: always fitted, no read-out, and events pass to its parent
 * Signals:
 *   "step" (int steps)  the wheel, Page Up or Page Down asks for another image of the series
 *   "zoomed" ()         the user has changed the zoom
 *   "levels-wanted" (double low, double high)  the user asks the owner for another grey range */
#pragma once

#include "view/colour-map.h"
#include "view/image.h"
#include "view/levels.h"

#include <gtk/gtk.h>

#define CONIFER_TYPE_IMAGE_PANE (conifer_image_pane_get_type ())
G_DECLARE_DERIVABLE_TYPE (ConiferImagePane, conifer_image_pane, CONIFER, IMAGE_PANE, GtkWidget)

struct _ConiferImagePaneClass {
  GtkWidgetClass parent_class;

  /* Draws over a picture, in its viewport's coordinates. Side by side, it is called for each. */
  void (*annotate) (ConiferImagePane *self, GtkSnapshot *snapshot, gboolean pinned);
  /* Optional. Changes the pixels that show this part of the current picture. */
  void (*paint) (ConiferImagePane *self, ConiferRect window, int width, int height, ConiferColour *pixels);
  /* The read-out for a point of the plane, to be freed. */
  char *(*describe) (ConiferImagePane *self, ConiferVec2 point);
};

GtkWidget *conifer_image_pane_new (void);

/* Takes a reference; NULL empties the pane. Zoom and pan are kept from one image to the next. */
void conifer_image_pane_set_image (ConiferImagePane *self, const ConiferImage *image);
const ConiferImage *conifer_image_pane_get_image (ConiferImagePane *self);
/* A sinogram's rows are views, so it is stretched to fill the pane. */
void conifer_image_pane_set_sinogram (ConiferImagePane *self, gboolean sinogram);

/* NULL, the default, finds levels for each image. */
void conifer_image_pane_set_levels (ConiferImagePane *self, const ConiferLevels *levels);
ConiferLevels conifer_image_pane_get_levels (ConiferImagePane *self);
void conifer_image_pane_set_colour_map (ConiferImagePane *self, ConiferColourMap map);
/* FALSE shows enlarged pixels as squares. */
void conifer_image_pane_set_smooth (ConiferImagePane *self, gboolean smooth);

/* A dashed line between two points of the image's plane, such as the rotation axis; NULL removes it. */
void conifer_image_pane_set_guide (ConiferImagePane *self, const ConiferVec2 ends[2]);

/* The position and value under the pointer as they are shown, to be freed; NULL when there are none. */
char *conifer_image_pane_get_readout (ConiferImagePane *self);

/* From now on the two zoom and pan together. */
void conifer_image_pane_link (ConiferImagePane *self, ConiferImagePane *other);

/* Shows the whole image. */
void conifer_image_pane_fit (ConiferImagePane *self);

/* Between the widget's coordinates and the image's plane. */
ConiferVec2 conifer_image_pane_to_plane (ConiferImagePane *self, ConiferVec2 in_widget);
ConiferVec2 conifer_image_pane_to_widget (ConiferImagePane *self, ConiferVec2 in_plane);
