/* Runs the real window in this process on an X server of its own, and drives it with real pointer and key
 * events through xdotool. Every wait turns the main loop. */
#pragma once

#include "app/window.h"

typedef struct {
  ConiferWindow *window;
  const ConiferModels *models;
  ConiferViewer *viewer;
  char *folder; /* empty at first, and removed at the end */
} Fixture;

/* Before driver_init (): starts a bus of the test's own, where there is dbus-daemon. Else there is none. */
void driver_use_a_session_bus (void);
/* In place of g_test_init (). */
void driver_init (int *argc, char ***argv);
/* Each test gets a window of 1280 x 720, and skips where there is no Xvfb or xdotool. */
void driver_add_test (const char *path, void (*test) (Fixture *fixture));
int driver_run (void);

/* Waits for the window to close, and opens another. */
void driver_replace_window (Fixture *fixture);

#define WAIT_UNTIL(condition)                                                                                \
  for (gint64 deadline_us = driver_deadline (); !(condition);)                                               \
  driver_turn (deadline_us, #condition)

gint64 driver_deadline (void);
void driver_turn (gint64 deadline_us, const char *awaited);
/* Until the window has been laid out and painted anew. */
void driver_settle (Fixture *fixture);

/* By a template's id or a widget's name, with slashes between ancestors: "trial_page/after". A step that
 * begins with "=" is a button's label or tooltip. Fails the test if there is none. */
GtkWidget *driver_find (gpointer root, const char *path);
/* The first descendant of a type that is on screen, or NULL. */
GtkWidget *driver_find_type (gpointer root, GType type);
/* Whether some label on screen holds this text. */
gboolean driver_shows_text (gpointer root, const char *part);
/* Another window on screen, or NULL. */
GtkWidget *driver_find_dialog (GType type);

/* Points are in the widget's coordinates. */
void driver_move (GtkWidget *widget, graphene_point_t point);
void driver_drag (GtkWidget *widget, graphene_point_t from, graphene_point_t to);
void driver_click (GtkWidget *widget);
graphene_point_t driver_point_in (GtkWidget *widget, double x_fraction, double y_fraction);
/* As xdotool names them, with spaces between: "ctrl+z F5". */
void driver_press (const char *keys);
void driver_type (const char *text);
/* Gives the keys to a window, as a window manager would. */
void driver_focus (GtkWidget *window);
void driver_resize (GtkWidget *window, int width, int height);

/* The mean of red, green and blue as drawn, from 0 to 1, over a small square. */
double driver_brightness (GtkWidget *widget, graphene_point_t point);
/* The widget's pixels as drawn. */
GBytes *driver_pixels (GtkWidget *widget);
