/* A trial: reconstruct three views in four of a miniature, and see how well that predicts the rest.
 *
 * It runs on the CPU, so that every device and every rank reaches the same verdict. Any thread. */
#pragma once

#include "prepare/survey/miniature.h"

#include <math.h>

enum { CONIFER_SCORE_GROUPS = 64, CONIFER_FEWEST_SCORED_VIEWS = 8, CONIFER_TALL_ROWS = 64 };

/* Of how the views differ; see ConiferScore. */
#define CONIFER_HALF_EXPLAINED 0.5
#define CONIFER_FAIRLY_EXPLAINED 0.65
#define CONIFER_WELL_EXPLAINED 0.85
#define CONIFER_WELL_AHEAD_OF_COPYING 0.7 /* as an excess */

/* What a rival must gain to be clearly better; see conifer_score_beats (). */
#define CONIFER_CLEAR_GAIN 0.15
#define CONIFER_SLIGHT_GAIN 0.03

/* All are of the held-back views. */
typedef struct {
  double residual; /* the RMS of prediction less measurement */
  double misfit;   /* that over the measurement's RMS about its mean */

  /* The mean square of the same difference's slopes along the rows, which tells geometries apart more
   * sharply: in all, in parts of the views, and what the noise alone would give. */
  double slope_error, slope_errors[CONIFER_SCORE_GROUPS], slope_noise;

  /* Whether the pictures change with the angle by more than noise, movement and flicker account for; and if
   * so, how much of that change was predicted, from 0 to 1. */
  gboolean has_signal;
  /* So far above the noise, and in such small steps, that a right reading predicts nearly all of it. */
  gboolean is_clear;
  double explained;
  /* The prediction's squared error, over that of merely copying one of the likest views. Noise and wide steps
   * spoil both alike, so a right reading stays near 1 or below. 0 among too few views to tell. */
  double excess;
  /* Whether the mean picture's shifts are most of what changes, as with a round body beside the axis, and
   * were predicted. `explained` leaves them out, as they may be jitter. */
  gboolean follows_wobble;
  gboolean misses_wobble; /* they are most of what it misses */
  gboolean is_disordered; /* views are much more like some others than like those at the nearest angle */
  /* Set by the caller: rays that should recur under this reading do. The streaks of a round body in few views
   * can hide that from a trial. */
  gboolean is_confirmed;
} ConiferScore;

/* Of a reading that cannot be tried. */
#define CONIFER_WORST_SCORE ((ConiferScore){ INFINITY, INFINITY, INFINITY })

typedef struct {
  gboolean is_cut;    /* the sample is, so the volume is made wider */
  gboolean is_inside; /* of the sample, whose level is taken off: wider still, and voxels may be negative */
  gboolean is_tall; /* a taller band of rows, for the source's row. It keeps a round body, which suits any */
  gboolean is_thorough; /* as many iterations as a short arc needs, to be compared with one */
  /* A round body stays in, and no voxel is negative. Only that tells arcs of under half a turn apart. */
  gboolean keeps_body;
} ConiferTrialShape;

/* The geometry is that of the prepared projections. */
gboolean conifer_score_reading (const ConiferMiniature *miniature, const ConiferGeometry *geometry,
                                ConiferTrialShape shape, ConiferScore *score, GCancellable *cancellable,
                                GError **error);

/* What a search makes least. Slopes part geometries most sharply, but in a short arc of a plain sample only
 * the values show the centre. */
static inline double conifer_score_blame (const ConiferScore *score) {
  return sqrt (score->slope_error) * score->residual;
}

/* For two readings of one miniature: whether one leaves less unexplained by this share, and not by chance. */
gboolean conifer_score_beats (const ConiferScore *one, const ConiferScore *other, double margin);

/* Whether one is well explained, and hardly less so than the other. */
gboolean conifer_score_fits_as_well (const ConiferScore *one, const ConiferScore *other);

/* Whether even what all views share could not be predicted, though noise is not to blame. */
gboolean conifer_score_is_no_shadow (const ConiferScore *score);
/* Whether the views seem to be in another order than the reading's. */
gboolean conifer_score_is_shuffled (const ConiferScore *score);
/* Whether the reading is plainly wrong, and not just short of photons or of views. */
gboolean conifer_score_is_unexplained (const ConiferScore *score);
/* Whether it misses most of how the views differ, and copying a like view would do better. */
gboolean conifer_score_is_poor (const ConiferScore *score);
/* Whether copying a like view would do better, and no rays that recur speak for the reading. */
gboolean conifer_score_is_outdone_by_copying (const ConiferScore *score);
/* Whether they do, and copying would not. What it misses is then detail that the miniature cannot hold. */
gboolean conifer_score_is_vouched_for (const ConiferScore *score);
/* Whether it sees nothing turn, or little but the beats of a sharp rim, or noise that a scintillator has
 * blurred. It takes the wobble of a plain, round body for jitter. */
gboolean conifer_score_misses_turning (const ConiferScore *score);
/* Of steadied views: whether they still fit together no better than views out of order would. */
gboolean conifer_score_is_aligned_in_vain (const ConiferScore *score);
/* Whether it leaves enough unexplained that the views may have moved. */
gboolean conifer_score_hints_at_movement (const ConiferScore *score);
