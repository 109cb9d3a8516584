/* The air in a miniature, which shows the exposure, the drift and the shading. */
#pragma once

#include "prepare/survey/miniature.h"
#include "prepare/survey/shading-fit.h"

/* What the thinnest part of the pictures says. All are line integrals. */
typedef struct {
  gboolean is_steady; /* nothing passes through it as the sample turns */
  gboolean is_even;   /* and it is level, as air is and the rim of a wide sample is not */
  gboolean is_air;    /* it is even, or would be but for ribs or a holder that pass now and then */
  double level;       /* in a typical view */
  double least_level; /* in the views that are brightest there */
  double flicker;     /* how much that varies from view to view, beyond its noise */
  double depth;       /* of the sample's thickest part beneath it */
  gboolean is_cut;    /* the sample reaches both sides */
  gboolean is_grazed; /* it passes a side in some views, as a wide plate does while it is face on */
  ConiferBeamShading shading;
} ConiferAir;

/* Whether the pictures show only the inside of a wider sample, as a region of interest does. */
static inline gboolean conifer_air_is_absent (const ConiferAir *self) {
  return self->is_cut && !self->is_air;
}

ConiferAir conifer_miniature_find_air (const ConiferMiniature *self);

/* A plate that is wider than the detector leaves air only where it turns edge on. Its level there, or NAN. */
double conifer_miniature_level_beside_plate (const ConiferMiniature *self);
