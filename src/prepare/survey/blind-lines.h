/* Columns and rows that do not see the sample: borders, and dead or weak lines. Each begins and ends in a
 * step that is abrupt, and the same in every view and all along the line. Pure functions. */
#pragma once

#include "prepare/survey/line-survey.h"

/* The survey's region without its dark or bright borders. */
ConiferRegion conifer_find_borders (const ConiferLineSurvey *survey, gboolean attenuation);

/* Of counts: the line integral of air beside the sample, however narrow, which should be 0. NAN without any.
 * Its lines are level up to a sudden fall, as those of a wider sample are not. */
double conifer_find_level_of_sides (const ConiferLineSurvey *survey, int axis);

typedef struct {
  int axis; /* 0 for stored columns, 1 for rows */
  gboolean attenuation;
  /* What else could draw a faint line. A sample that looks the same from all sides draws them in pairs about
   * this stored line, which is NAN for lines that cross the axis of rotation. */
  double mirror;
  gboolean only_stuck; /* as the sample may draw any other */
} ConiferLineSearch;

/* Marks dead lines among the stored ones. Returns whether there are others, too faint to give up. */
gboolean conifer_find_dead_lines (const ConiferLineSurvey *survey, const ConiferLineSearch *search,
                                  guint8 *marks);

/* Where the gain steps from one module of the detector to the next. Gives what that adds to the line
 * integrals of each of the survey's lines, which is 0 on average, and returns whether there is any. */
gboolean conifer_find_gain_steps (const ConiferLineSurvey *survey, int axis, gboolean attenuation,
                                  float *offsets);
