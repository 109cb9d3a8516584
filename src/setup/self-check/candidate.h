/* One way to read a scan, as it is being worked out. Private to this folder; one thread at a time. */
#pragma once

#include "prepare/survey/air.h"
#include "prepare/survey/line-survey.h"
#include "prepare/survey/mass.h"
#include "prepare/survey/noise-growth.h"
#include "scan/dataset-private.h"
#include "setup/self-check/score.h"

#define CONIFER_CLEAR_RECURRENCE 10 /* see `recurrence` */

typedef struct {
  ConiferDataset *dataset; /* borrowed; laid out as the settings say */
  const ConiferMonitor *monitor;
  /* The scanner's values and the user's, under whatever seems better, which is CONIFER_ORIGIN_MEASURED. */
  ConiferSettings *settings;

  ConiferLineSurvey lines; /* before any was bridged */
  ConiferPreparation *preparation;
  ConiferMiniature miniature;
  ConiferAir air;
  ConiferNoiseGrowth noise;     /* only of floats without flats, and with air; else NAN */
  gboolean is_drift_doubtful;   /* the sample may pass through the air that showed it */
  gboolean is_shading_doubtful; /* on one side it may rest on a round sample */
  gboolean spares_shading;      /* set by the caller: none is corrected */
  int n_returns;                /* see ConiferLostViews */
  ConiferBlank blank;           /* against the flats as they are */
  double repaired_share;        /* of the pixels */

  ConiferScore score; /* the worst, without a geometry */
  gboolean is_hasty;  /* tries only the usual arc, as the images may well lie another way */
  gboolean has_geometry, shows_handedness;
  gboolean is_arc_rough;      /* only trials showed it */
  gboolean is_arc_in_moments; /* the slices' moments bear it out */
  gboolean is_symmetric;      /* the sample is, so another arc could show the same pictures */
  gboolean is_confirmed;      /* see ConiferScore */
  double recurrence; /* how well rays recur under its whole or half turns, over what chance gives; or 0 */
  double centre_confidence, tilt_confidence;
  gboolean is_path_questioned;
  double recurring_centre;    /* the stored column about which what moves surely recurs, or NAN */
  double other_path_explains; /* see ConiferScore; 0 unless a helix or a laminography is far better */
  gboolean may_be_movement;   /* the tie falls if aligning the views explains them */
  GError *tie;                /* NULL, or which other reading fits as well and gives another volume */
} ConiferCandidate;

/* Copies the settings. */
ConiferCandidate *conifer_candidate_new (ConiferDataset *dataset, const ConiferSettings *settings,
                                         const ConiferMonitor *monitor);
void conifer_candidate_free (ConiferCandidate *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (ConiferCandidate, conifer_candidate_free)

/* NULL changes nothing. Returns whether the value has changed. */
gboolean conifer_candidate_set (ConiferCandidate *self, ConiferKey key, const char *text);

/* Whether nothing but a step, which the scanner did not record, says where the views were taken. */
gboolean conifer_candidate_has_even_steps (const ConiferCandidate *self);

/* The steps of working one out, in order. */

/* Surveys the lines, and settles which frames are flats and darks. */
gboolean conifer_candidate_find_references (ConiferCandidate *self, GError **error);
/* Under its `values`: blank views, borders, dead pixels, zingers, exposure, drift and shading. Makes the
 * miniature. */
gboolean conifer_candidate_find_pixel_faults (ConiferCandidate *self, GError **error);
/* The arc, the axis and the direction. Sets the score. */
gboolean conifer_candidate_find_geometry (ConiferCandidate *self, GError **error);
/* Takes back a drift that was measured in doubtful air, unless a trial shows that it helps. */
gboolean conifer_candidate_question_drift (ConiferCandidate *self, GError **error);
/* Where another `helix-pitch` or `laminography` explains a poorly explained scan, makes that its tie. */
gboolean conifer_candidate_question_path (ConiferCandidate *self, const ConiferSettings *given,
                                          GError **error);
/* What only the axis tells from the sample: weak lines, which start again from those given, and rings. */
gboolean conifer_candidate_find_rings (ConiferCandidate *self, const ConiferSettings *given, GError **error);

/* Sets the score under the geometry of other settings, which need not be its own. */
gboolean conifer_candidate_score (ConiferCandidate *self, const ConiferSettings *geometry, gboolean is_cut,
                                  GError **error);
