/* A viewer in a real window, driven by real pointer and key events through xdotool. */
#pragma once

#include "app/viewer/viewer.h"
#include "view/colour-map.h"

typedef struct {
  GtkWindow *window;
  ConiferViewer *viewer;
} TestScreen;

/* Initialises GLib's tests and GTK. */
void test_screen_init (int *argc, char ***argv);
/* Runs a test on a new window that shows the beads, with the crosshair at the origin. */
void test_screen_add (const char *path, void (*test) (TestScreen *screen, gconstpointer unused));

/* Lets all events be handled and drawn. */
void test_settle (TestScreen *screen);
/* The same, until oblique slices and readings have come in. */
void test_catch_up (TestScreen *screen);
/* The same, until the 3D view has been refined, which takes as long as the machine needs. */
void test_sharpen (TestScreen *screen);
/* Runs xdotool with these arguments, and settles. */
void test_send (TestScreen *screen, const char *format, ...) G_GNUC_PRINTF (2, 3);

/* By its id in a template. */
GtkWidget *test_find (TestScreen *screen, const char *id);
void test_point_at (TestScreen *screen, GtkWidget *widget, graphene_point_t point);
void test_click (TestScreen *screen, const char *id);
void test_drag (TestScreen *screen, GtkWidget *widget, int button, graphene_point_t from,
                graphene_point_t to);

void test_point_at_mm (TestScreen *screen, ConiferPane pane, ConiferVec3 point_mm);
void test_drag_mm (TestScreen *screen, ConiferPane pane, ConiferVec3 from_mm, ConiferVec3 to_mm);
double test_pixels_per_mm (TestScreen *screen, ConiferPane slice);

/* At a point in logical pixels of a picture grabbed from this screen. */
ConiferColour test_colour_in (TestScreen *screen, GdkTexture *picture, graphene_point_t point);
/* As last drawn. */
ConiferColour test_colour_at (TestScreen *screen, ConiferPane pane, graphene_point_t point);
ConiferColour test_colour_at_mm (TestScreen *screen, ConiferPane pane, ConiferVec3 point_mm);

void test_assert_property (TestScreen *screen, const char *name, const char *expected);
void test_assert_readout (TestScreen *screen, ConiferPane pane, const char *expected);
/* The value in the first row of the measurements' CSV that starts so, or NaN. */
double test_measurement (TestScreen *screen, const char *row_start);
gboolean test_has_gl (void);
