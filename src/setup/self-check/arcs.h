/* The arcs that views at even steps may cover, and the parts of the search for it. Private to this folder. */
#pragma once

#include "prepare/survey/fine-detail.h"
#include "prepare/survey/recurrence.h"
#include "prepare/survey/seam.h"
#include "setup/self-check/orbits.h"

#define CONIFER_LONG_ARC_DEG 250 /* well past half a turn */

typedef struct {
  const ConiferOrbits *orbits;
  ConiferMiniature *wide; /* the caller's, and empty until it is needed */
  int span;               /* the stored steps from the first view in use to the last */
  ConiferEnds ends;
  gboolean is_stated; /* the step is */
} ConiferArcs;

/* arcs.c: whole and half turns. */

gboolean conifer_arcs_init (ConiferArcs *self, const ConiferOrbits *orbits, ConiferMiniature *wide,
                            GError **error);
/* Read when it is first needed; NULL on failure. */
const ConiferMiniature *conifer_arcs_wide_miniature (const ConiferArcs *self, GError **error);
double conifer_arcs_span_deg (const ConiferArcs *self, double step_deg);
/* The stated step, or that of a turn; in a parallel beam whose ends do not meet, of half a turn. */
double conifer_arcs_usual_step (const ConiferArcs *self);
/* The step that makes this many degrees, a multiple of 180, with the sign of `like_deg`. The last view stands
 * at their end or one step short: in the likelier of those places, or in the other. */
double conifer_arcs_step_for (const ConiferArcs *self, double arc_deg, double like_deg, gboolean is_likelier);
/* The same, for the multiple that is nearest. */
double conifer_arcs_round_step (const ConiferArcs *self, double step_deg, gboolean is_likelier);
gboolean conifer_arcs_is_round (const ConiferArcs *self, double step_deg);

/* Makes the other the candidate's tie, if it fits as well and gives another volume. */
void conifer_arcs_look_for_tie (const ConiferArcs *self, const ConiferGuess *taken,
                                const ConiferGuess *other);

/* To within what a refinement would mend, whichever the direction. */
static inline gboolean conifer_is_same_step (double step_deg, double other_deg) {
  return fabs (fabs (step_deg / other_deg) - 1) < 0.03;
}

/* propose-arcs.c: what the rays that recur say. */

typedef struct {
  ConiferGuess guess;
  ConiferRecurrence rays;
} ConiferProposal;

enum { CONIFER_MOST_PROPOSALS = 1 + CONIFER_MOST_RECURRENCES };

/* The usual guess, and then its rivals, of which it has none if the rays agree best with it. Returns how
 * many. */
int conifer_arcs_propose (const ConiferArcs *self, const ConiferGuess *usual,
                          ConiferProposal proposals[CONIFER_MOST_PROPOSALS]);
/* A guess that has its axis, with how well the rays agree under it. */
ConiferProposal conifer_arcs_trace (const ConiferArcs *self, const ConiferGuess *guess);
/* Whether its rays agree too well to be doubted; and whether plainly better than another's. */
gboolean conifer_proposal_is_sure (const ConiferProposal *self);
gboolean conifer_proposal_outshines (const ConiferProposal *self, const ConiferProposal *other);
/* Whether its rays recur closely under a guess's arc in a cone, and are of detail that a trial sees turn.
 * Beam hardening then misleads the moments and the trials, which favour a shorter arc, but not the rays. */
gboolean conifer_arcs_is_traced (const ConiferArcs *self, const ConiferProposal *proposal,
                                 const ConiferGuess *guess);
/* Measures the step of a guess that has its axis again, on more views and columns. */
gboolean conifer_arcs_refine_step (const ConiferArcs *self, ConiferGuess *guess, GError **error);
/* Replaces the step of a whole turn whose ends do not bear it out, if the rays plainly recur under another.
 */
gboolean conifer_arcs_question_turn (const ConiferArcs *self, ConiferGuess *guess, GError **error);
/* For a parallel scan of about half a turn. The centre is a stored column. */
gboolean conifer_arcs_fit_seam (const ConiferArcs *self, const ConiferGuess *guess, ConiferSeam *seam,
                                GError **error);
/* How much better the rays agree with a guess that has its axis than were it to turn the other way, over what
 * noise might give. 0 where they agree with neither. */
double conifer_arcs_lead_of_direction (const ConiferArcs *self, const ConiferGuess *guess);
/* How well the pictures repeat within half a turn of the guess's, as those of a symmetric sample do; see
 * ConiferRecurrence. */
double conifer_arcs_symmetry (const ConiferArcs *self, const ConiferGuess *guess);

/* half-turns.c: in half a parallel turn no rays recur, but its ends meet. */

/* Tries half a turn against a guess that has its axis, and measures an arc that is near one. */
gboolean conifer_arcs_settle_half_turn (const ConiferArcs *self, ConiferGuess *guess, GError **error);

/* short-arcs.c: where few rays recur or noise hides them, only trials can tell how far the scan went. */

/* Replaces the guess by the best arc of under a turn if that is clearly better, and says so in `is_replaced`.
 */
gboolean conifer_arcs_try_short (const ConiferArcs *self, ConiferGuess *guess, gboolean *is_replaced,
                                 GError **error);

/* arc-moments.c: what the slices' moments say of a guess that has its axis. */

gboolean conifer_arcs_has_moments (const ConiferArcs *self);
/* Whether they clearly speak for another step, very near the guess's. */
gboolean conifer_arcs_prefers_step (const ConiferArcs *self, const ConiferGuess *guess, double other_deg,
                                    gboolean *prefers, GError **error);
/* Whether they clearly show its arc. */
gboolean conifer_arcs_second (const ConiferArcs *self, const ConiferGuess *guess, gboolean *is_seconded,
                              GError **error);
/* Gives it the arc that they clearly show, if any, unless a trial speaks against that. It settles a tie. */
gboolean conifer_arcs_heed_moments (const ConiferArcs *self, ConiferGuess *guess, GError **error);
