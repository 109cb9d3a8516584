/* The main loop of a reconstruction, one piece of work at a time: what is wanted, what has been done, and the
 * record that repeats it. It knows no locks; a run's thread owns it, and may read its members. */
#pragma once

#include "run/run.h"
#include "run/workspace.h"
#include "setup/setup.h"
#include "volume/output.h"

typedef enum {
  CONIFER_RUN_PHASE_SETUP, /* to resolve the settings, plan, and read the projections */
  CONIFER_RUN_PHASE_START, /* to make the first image, which for FDK is the result */
  CONIFER_RUN_PHASE_ITERATE,
} ConiferRunPhase;

typedef struct ConiferSpareState ConiferSpareState;

typedef struct {
  /* Borrowed. */
  ConiferDataset *dataset;
  const ConiferProject *project; /* with the edits to replay */
  const ConiferRunOptions *options;
  const ConiferMonitor *monitor;

  ConiferRunPhase phase;
  ConiferSettings *wanted;  /* the user's settings, after any edits */
  ConiferSettings *applied; /* those that made the image */
  guint next_edit;
  gboolean replays;         /* the project, as nobody has steered yet */
  ConiferResult *start;     /* NULL, or what the next first image will be */
  gboolean sought_shifts;   /* the scan has been searched for movement */
  gboolean carries_over;    /* that is this loop's own image, moving to a larger plan */
  gboolean needs_full_plan; /* one for the likely prior has proved too small */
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
  ConiferProject *record; /* without its length: see conifer_run_loop_dup_project () */

  gboolean may_resume;
  int resumed_at, checkpoint_at;
  gint64 checkpoint_us;
  GVariant *fingerprint;    /* of the projections; NULL until a checkpoint needs it */
  ConiferSpareState *spare; /* NULL, or the state before the iteration in hand */
} ConiferRunLoop;

void conifer_run_loop_init (ConiferRunLoop *self, ConiferDataset *dataset, const ConiferProject *project,
                            const ConiferRunOptions *options, const ConiferMonitor *monitor);
void conifer_run_loop_clear (ConiferRunLoop *self);

/* Takes edits of at most CONIFER_STALE_STEP, and ends any replay. A refusal changes nothing. */
gboolean conifer_run_loop_steer (ConiferRunLoop *self, const ConiferSettings *settings, GError **error);
/* With NULL, runs the project again as it was given. */
void conifer_run_loop_restart (ConiferRunLoop *self, const ConiferSettings *settings);

/* Does the work of the phase, or one iteration. After a failure it may be called again. */
gboolean conifer_run_loop_advance (ConiferRunLoop *self, GError **error);
gboolean conifer_run_loop_at_end (const ConiferRunLoop *self);
gboolean conifer_run_loop_can_iterate (const ConiferRunLoop *self);
/* Whether the next advance is an iteration. */
gboolean conifer_run_loop_will_iterate (const ConiferRunLoop *self);
/* Whether it is one so short that Stop should let it finish. */
gboolean conifer_run_loop_will_iterate_briefly (const ConiferRunLoop *self);
/* Saves the checkpoint, and to the options' output if there is one. */
gboolean conifer_run_loop_finish (ConiferRunLoop *self, GError **error);

ConiferProject *conifer_run_loop_dup_project (const ConiferRunLoop *self);

/* Between run-loop.c and run-loop-edits.c. */

/* Takes the project's edits that were made after fewer than this many iterations. */
void conifer_run_loop_replay (ConiferRunLoop *self, int before_iteration);
/* Adds what is wanted but not yet applied to the record, and any interruption that is being replayed. Returns
 * whether there was an edit. */
gboolean conifer_run_loop_record_edits (ConiferRunLoop *self);
/* Starts the history and the record afresh, from the wanted settings. */
void conifer_run_loop_forget (ConiferRunLoop *self);
