/* The axis that makes opposite rays agree best, for one direction of rotation. Private to this folder. */
#pragma once

#include "prepare/alignment/opposite-rays.h"

typedef struct {
  ConiferTrialAxis axis;
  ConiferTrialAxis error; /* standard errors; infinite for what the data do not hold */
  double distinctness;    /* 0 to 1: how clearly one centre stood out from chance and from the others */
  ConiferMismatch mismatch;
  ConiferMismatch near_plane; /* cone beam only */
} ConiferAxisFit;

/* A confidence: 0.5 where the value meets the bar. */
static inline double conifer_grade (double value, double bar) {
  return value > 0 ? value * value / (value * value + bar * bar) : 0;
}

/* What is not sought stays as the stack's orbit has it. Returns early once cancelled. */
ConiferAxisFit conifer_fit_axis (const ConiferViewStack *stack, const ConiferAxisSearch *search,
                                 int direction, GCancellable *cancellable);
