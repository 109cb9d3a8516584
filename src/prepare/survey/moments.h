/* How far a scan turned, from the moments of its slices. All of the sample's width must be in sight.
 *
 * Along parallel rays, a slice's moment of order k about the axis varies with the angle only in the harmonics
 * k, k - 2 and so on (Helgason and Ludwig). That binds all the views, even where few rays recur, and needs no
 * reconstruction. Of a cone only the source's plane will do. Pure functions, for any thread. */
#pragma once

#include "prepare/survey/miniature.h"

typedef struct ConiferMoments ConiferMoments;

/* The rows that hold the source's plane of a prepared orbit. */
ConiferRange conifer_moments_plane (const ConiferOrbit *orbit);

/* The miniature has just those rows of a cone, and all of a parallel beam. `places` has the stored index of
 * each prepared view. */
ConiferMoments *conifer_moments_new (const ConiferMiniature *miniature, const int *places,
                                     const ConiferOrbit *orbit);
void conifer_moments_free (ConiferMoments *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (ConiferMoments, conifer_moments_free)

typedef struct {
  double step_deg; /* from one stored view to the next; negative where the sample turns clockwise */
  double centre;   /* a prepared column */
  /* What those harmonics leave, for each of so many degrees of freedom; infinite where there are none. */
  double variance, freedom;
} ConiferMomentFit;

/* Moves the centre from near there to where it suits the step. */
ConiferMomentFit conifer_moments_fit_centre (const ConiferMoments *self, double step_deg, double centre);
/* The best of the steps from the least to the most, either way round in a cone. */
ConiferMomentFit conifer_moments_fit_step (const ConiferMoments *self, double least_deg, double most_deg);

/* The chi-square by which one fit is worse, if the other leaves only noise. */
static inline double conifer_moment_fit_lag (ConiferMomentFit one, ConiferMomentFit other) {
  return (one.variance / other.variance - 1) * other.freedom;
}
