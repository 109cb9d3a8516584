/* The scanner's part in a statistical model: the flaws that a scan shows, and the unknowns that stand for
 * them. Private to src/solvers; uses the engine's thread. */
#pragma once

#include "solvers/method.h"

/* The arrays are in this order. Gains and levels are what they add to a line integral. */
extern const ConiferUnknowns conifer_scanner_unknowns;
enum { CONIFER_GAINS, CONIFER_LEVELS, CONIFER_PIXEL_SUMS, CONIFER_VIEW_SUMS };

static inline gboolean conifer_scanner_has_unknowns (const ConiferScannerModel *scanner) {
  return scanner->gains || scanner->levels || scanner->robust;
}

/* Sets model.scanner from what the scan shows. Flaws that an image would take up too readily to give back are
 * mended at once: in the model's data, which must be the measured data so far, and in an image from FDK. */
gboolean conifer_scanner_examine (ConiferProblem *problem, GError **error);

/* The rest are its steps. */

#define CONIFER_MEDIAN_SIZE 0.6745 /* of a normal deviate */

/* What a few views show of single rays. */
typedef struct {
  double noise;          /* as the survey's, but of the rays that are not saturated */
  double wild_shares[2]; /* of the rays: far brighter than all that surround them, and far darker */
  double saturation;     /* the line integral at which many rays stop short, or -INFINITY */
  double starvation;     /* the one that stands for a photon or less, if many rays have it; or INFINITY */
} ConiferRayCensus;

gboolean conifer_ray_census_take (const ConiferModel *model, ConiferRayCensus *census, GError **error);

/* Replaces the spikes that the other views do not bear out, if those are many, and notes their share. Takes
 * two spare projection sets and a volume. */
gboolean conifer_mend_wild_rays (ConiferModel *model, const ConiferRayCensus *census, GError **error);

/* Where dense grains harden the beam, corrects the data, of which `fdk` is the image. Takes the same. */
gboolean conifer_mend_hardening (ConiferModel *model, ConiferArray *fdk, GError **error);
