/* Assesses the current result and the pins in the background, one at a time, and remembers what it found.
 * Main thread only.
 *
 * Signal "changed" (). */
#pragma once

#include "app/model/models.h"
#include "run/assessment.h"

/* Borrows from the models, so it is valid only until they change. */
typedef struct {
  const ConiferPin *pin; /* NULL for the current result */
  guint run_number;
  int iteration;
  const ConiferSettings *settings; /* complete */
  gboolean of_open_scan;           /* else the scan has since been read in another way */
  ConiferAssessment found;
} ConiferEntrant;

#define CONIFER_TYPE_JUDGE (conifer_judge_get_type ())
G_DECLARE_FINAL_TYPE (ConiferJudge, conifer_judge, CONIFER, JUDGE, GObject)

ConiferJudge *conifer_judge_new (const ConiferModels *models);

/* Of ConiferEntrant: the current result first, if there is one, and then the pins. */
GArray *conifer_judge_dup_entrants (ConiferJudge *self);

/* Goes on until that is known of every entrant. */
void conifer_judge_start (ConiferJudge *self, ConiferAssess wanted);
void conifer_judge_cancel (ConiferJudge *self);
/* What it is doing, translated; NULL at rest. */
const char *conifer_judge_get_stage (ConiferJudge *self);
/* Why it last gave up, or NULL. */
const GError *conifer_judge_get_problem (ConiferJudge *self);
