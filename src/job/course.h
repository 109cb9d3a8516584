/* The course of a reconstruction, one piece of work at a time: what is wanted, what has been done, and the
 * record that repeats it. It knows no locks; a run's thread owns it, and may read its members. */
#pragma once

#include "job/output.h"
#include "job/run.h"
#include "job/workspace.h"

typedef enum {
  CONIFER_PHASE_SETUP, /* to resolve the settings, plan, and read the projections */
  CONIFER_PHASE_START, /* to make the first image, which for FDK is the result */
  CONIFER_PHASE_ITERATE,
} ConiferPhase;

typedef struct ConiferSpareState ConiferSpareState;

typedef struct {
  /* Borrowed. */
  ConiferSession *session;
  const ConiferProject *project; /* with the edits to replay */
  const ConiferRunOptions *options;
  const ConiferMonitor *monitor;

  ConiferPhase phase;
  ConiferSettings *wanted;  /* the user's settings, after any edits */
  ConiferSettings *applied; /* those that made the image */
  guint next_edit;
  gboolean replays;      /* the project, as nobody has steered yet */
  ConiferResult *start;  /* NULL, or what the next first image will be */
  gboolean carries_over; /* that is this course's own image, moving to a larger plan */
  ConiferWorkspace *workspace;
  ConiferOutput *output;

  guint run_number;
  guint image_number; /* changes whenever the image does */
  gboolean has_volume, is_fdk, converged, saved;
  gboolean mid_step; /* the solver is not as the last whole iteration left it */
  gboolean overran;  /* iterated past its end */
  int limit;         /* of iterations; negative for "until converged" */
  double earlier_passes;
  GArray *history;        /* of ConiferIteration */
  ConiferSetup *setup;    /* with the settings as they were used */
  ConiferProject *record; /* without its length: see conifer_course_dup_project () */

  gboolean may_resume;
  int resumed_at, checkpoint_at;
  gint64 checkpoint_us;
  GVariant *fingerprint;    /* of the projections; NULL until a checkpoint needs it */
  ConiferSpareState *spare; /* NULL, or the state before the iteration in hand */
} ConiferCourse;

void conifer_course_init (ConiferCourse *self, ConiferSession *session, const ConiferProject *project,
                          const ConiferRunOptions *options, const ConiferMonitor *monitor);
void conifer_course_clear (ConiferCourse *self);

/* Takes edits of at most CONIFER_STALE_STEP, and ends any replay. A refusal changes nothing. */
gboolean conifer_course_steer (ConiferCourse *self, const ConiferSettings *settings, GError **error);
/* With NULL, runs the project again as it was given. */
void conifer_course_restart (ConiferCourse *self, const ConiferSettings *settings);

/* Does the work of the phase, or one iteration. After a failure it may be called again. */
gboolean conifer_course_advance (ConiferCourse *self, GError **error);
gboolean conifer_course_at_end (const ConiferCourse *self);
gboolean conifer_course_can_iterate (const ConiferCourse *self);
/* Whether the next advance is an iteration. */
gboolean conifer_course_will_iterate (const ConiferCourse *self);
/* Whether it is one so short that Stop should let it finish. */
gboolean conifer_course_will_iterate_briefly (const ConiferCourse *self);
/* Saves the checkpoint, and to the options' output if there is one. */
gboolean conifer_course_finish (ConiferCourse *self, GError **error);

ConiferProject *conifer_course_dup_project (const ConiferCourse *self);

/* Between course.c and course-edits.c. */

/* Takes the project's edits that were made after fewer than this many iterations. */
void conifer_course_replay (ConiferCourse *self, int before_iteration);
/* Adds what is wanted but not yet applied to the record, and any interruption that is being replayed. Returns
 * whether there was an edit. */
gboolean conifer_course_record_edits (ConiferCourse *self);
/* Starts the history and the record afresh, from the wanted settings. */
void conifer_course_forget (ConiferCourse *self);
