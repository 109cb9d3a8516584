/* What a user does in the window, and what the tests ask of it. */
#pragma once

#include "driver.h"

/* The geometry of the beads, on a grid of 48^3 voxels of 1 mm. */
#define BEADS_FLAGS                                                                                          \
  "--source-axis 300 --source-detector 750 --pixel 1.3 --centre 49.25 --centre-row 43 --tilt 1.5 "           \
  "--angle-start 20 --angle-step 3 --white-level 50000 --size 48,48,48 --voxel 1 --devices cpu "

#define SMALL_FLAGS "--beam parallel --values attenuation --angle-step 6 --devices cpu "

/* Flags as on the command line. */
ConiferSettings *steps_settings (const char *flags);

/* Open, and wait until the scan has been examined. Without the shared scans, FALSE and the test is skipped.
 */
gboolean steps_open_shared (Fixture *fixture, const char *scan, const char *flags);
void steps_open_demonstration (Fixture *fixture, const char *flags);
void steps_await_outlook (Fixture *fixture);

/* Clicks on a setting's field, replaces its text and presses Enter. */
void steps_type_setting (Fixture *fixture, const char *name, const char *text);
GtkWidget *steps_find_row (Fixture *fixture, const char *name);
/* Unfolds it too. */
GtkWidget *steps_show_setting (Fixture *fixture, const char *name);
/* Types a path into the file chooser that is coming up, agrees if it asks about replacing, then gives the
 * keys back to the fixture, if any. */
void steps_choose_path (Fixture *fixture, const char *path);
/* Clicks a button of the question that is coming up, named as for driver_find (). */
void steps_answer (const char *button);

/* Until a question holds this text. */
void steps_await_question (const char *part);

/* Presses F5 and waits for the last picture, and for FDK's pin. */
void steps_reconstruct (Fixture *fixture);
/* Until the run is in this state and the viewer has its last picture. */
void steps_await_state (Fixture *fixture, ConiferRunState state);

ConiferRunStatus steps_status (Fixture *fixture);
const ConiferSnapshot *steps_shown (Fixture *fixture);
/* The user's own value. */
const char *steps_setting (Fixture *fixture, ConiferKey key);
/* Whether an image pane's title holds this text. */
gboolean steps_has_title (GtkWidget *pane, const char *part);

/* Simulates a scan of 48 x 8 pixels that SMALL_FLAGS describe, with its axis on this column. To be freed. */
char *steps_make_scan (Fixture *fixture, const char *name, double centre);
/* Makes one called "scan" with its axis in the middle, and opens it with SMALL_FLAGS and these. */
void steps_open_small_scan (Fixture *fixture, const char *flags);

/* In the fixture's folder; to be freed. */
char *steps_path (Fixture *fixture, const char *name);
int steps_count_files (const char *folder);
/* As BEADS_FLAGS reconstruct them. */
void steps_assert_beads (const ConiferResult *volume);
