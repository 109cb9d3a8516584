/* Circles, spheres and cylinders that fit points or edges by least squares. Any thread. */
#pragma once

#include "analysis/field.h"

typedef enum { CONIFER_ROUND_CIRCLE, CONIFER_ROUND_SPHERE, CONIFER_ROUND_CYLINDER } ConiferRoundKind;

typedef struct {
  ConiferRoundKind kind;
  ConiferVec3 centre_mm;
  ConiferVec3 axis; /* a unit vector: a circle's normal, which a fit keeps, or a cylinder's direction */
  double radius_mm;
  double length_mm; /* of a cylinder, about its centre: where its edges are sought */
} ConiferRound;

typedef struct {
  ConiferRound round;
  int n_points;   /* those used; 0 if there is no fit, and the round is then the guess */
  int n_left_out; /* rays that met no edge, and points that lay far off the others */
  /* The points' distances from it, positive outward: their root mean square, and the extremes. */
  double rms_mm, least_mm, most_mm;
} ConiferFit;

/* To the edges near the guess, in a field that is in memory. */
ConiferFit conifer_fit_edges (const ConiferRound *guess, const ConiferField *field);
