/* What the images hold: counts, line integrals, or inverted counts. */
#include "setup/self-check/rivals.h"

#include "base/error.h"
#include "base/setting-error.h"

#include <glib/gi18n-lib.h>

/* Of the integers' range: a fainter shadow is the same either way, but for its scale. */
#define DEEP_SHARE 0.4
#define NEAR_ZERO 0.01
#define MOST_REPAIRED 0.5
#define NOTABLY_UNLIT 0.03 /* of the pixels */
#define BARELY_EXPLAINED 0.2
#define CLEAR_GROWTH 0.2 /* see ConiferNoiseGrowth */
#define FAINT_GROWTH 0.08
#define MOST_LOGARITHM 20     /* of a count */
#define PLAINLY_POROUS (-0.1) /* see conifer_miniature_graininess () */

gboolean conifer_forgive_rival (GError *failure, GError **error) {
  if (failure && failure->domain != CONIFER_SETTING_ERROR
      && !g_error_matches (failure, CONIFER_ERROR, CONIFER_ERROR_INPUT)) {
    g_propagate_error (error, failure);
    return FALSE;
  }
  g_clear_error (&failure);
  return TRUE;
}

static ConiferCandidate *read_as (const ConiferCandidate *start, const char *values, GError **error) {
  g_autoptr (ConiferCandidate) self = conifer_candidate_new (start->dataset, start->settings, start->monitor);
  conifer_candidate_set (self, CONIFER_KEY_VALUES, values);
  self->spares_shading = start->spares_shading;
  if (!conifer_candidate_find_pixel_faults (self, error))
    return NULL;
  self->is_hasty = start->is_hasty && conifer_candidate_seems_to_lie_otherwise (self);
  return g_steal_pointer (&self);
}

static ConiferCandidate *work_out_once (const ConiferCandidate *start, const char *values, GError **error) {
  g_autoptr (ConiferCandidate) self = read_as (start, values, error);
  return self && conifer_candidate_find_geometry (self, error)
                 && conifer_candidate_question_drift (self, error)
             ? g_steal_pointer (&self)
             : NULL;
}

/* An offset detector shows a tube with air on one side, as a beam that fades from there would. Only one of
 * the two turns about an axis. */
static gboolean question_shading (const ConiferCandidate *start, const char *values, ConiferCandidate **best,
                                  GError **error) {
  if (!conifer_settings_differ ((*best)->settings, start->settings, CONIFER_KEY_SHADING)
      || (*best)->score.misfit
             < ((*best)->is_shading_doubtful ? CONIFER_LOPSIDED_MISFIT : CONIFER_POOR_MISFIT))
    return TRUE;
  ConiferCandidate sparing = *start;
  sparing.spares_shading = TRUE;
  g_autoptr (ConiferCandidate) spared = work_out_once (&sparing, values, error);
  if (spared && spared->score.residual < CONIFER_BETTER * (*best)->score.residual)
    conifer_candidate_swap (best, &spared);
  return spared != NULL;
}

static ConiferCandidate *work_out_as (const ConiferCandidate *start, const char *values, GError **error) {
  g_autoptr (ConiferCandidate) self = work_out_once (start, values, error);
  return self && question_shading (start, values, &self, error) ? g_steal_pointer (&self) : NULL;
}

/* Its score under the other's geometry; the worst where it cannot be read so. */
static gboolean try_values (const ConiferCandidate *start, const char *values, const ConiferCandidate *other,
                            ConiferScore *score, GError **error) {
  GError *failure = NULL;
  g_autoptr (ConiferCandidate) self = read_as (start, values, &failure);
  if (self && self->repaired_share < MOST_REPAIRED)
    conifer_candidate_score (self, other->settings, other->air.is_cut, &failure);
  *score = self ? self->score : CONIFER_WORST_SCORE;
  return conifer_forgive_rival (failure, error);
}

static double full_scale_of (const ConiferCandidate *self) {
  return conifer_frame_store_raw (self->dataset->frames)->full_scale;
}

static gboolean looks_negative (const ConiferCandidate *self) {
  return self->lines.flats->n_frames == 0 && conifer_line_survey_relief (&self->lines) > 0;
}

/* Rays that recur clear the angles. That leaves the values to blame, or what lies outside the trial's volume.
 */
gboolean conifer_candidate_is_puzzling (const ConiferCandidate *self) {
  return self->is_confirmed && conifer_score_is_unexplained (&self->score);
}

/* The outside costs a trial less than wrong values do. */
static gboolean has_puzzling_values (const ConiferCandidate *self) {
  return conifer_candidate_is_puzzling (self)
         && (!self->air.is_cut || self->score.excess > CONIFER_WELL_AHEAD_OF_COPYING);
}

static gboolean may_not_be_counts (const ConiferCandidate *self) {
  gboolean are_floats = full_scale_of (self) == 0;
  return has_puzzling_values (self)
         || ((are_floats || !self->air.is_air) && isfinite (self->score.misfit)
             && self->score.misfit
                    > (conifer_score_is_outdone_by_copying (&self->score) ? 0.5 : 1) * CONIFER_POOR_MISFIT);
}

gboolean conifer_candidate_is_scaled (const ConiferCandidate *self) {
  return conifer_line_survey_unit (&self->lines) > 1;
}

static ConiferCandidate *as_counts (const ConiferCandidate *start, ConiferCandidate **known, GError **error) {
  return *known ? g_steal_pointer (known) : work_out_as (start, "counts", error);
}

/* In what turns, which a misfit may hardly notice. */
static gboolean outdoes (const ConiferScore *one, const ConiferScore *other) {
  return one->has_signal && other->excess > 2 * one->excess;
}

/* The fewer photons, the noisier are line integrals, but the calmer is one less the transmission. */
static gboolean is_calmer_within (const ConiferCandidate *linear) {
  return linear->noise.growth < -MAX (CLEAR_GROWTH, 4 * linear->noise.error);
}

/* Of a scan that is read as counts. Their logarithms make a faint sample, with the noise of a dense one. */
static gboolean has_noise_of_logarithms (const ConiferCandidate *self) {
  double white = conifer_line_means_quantile (self->lines.views, -1,
                                              (ConiferRange){ 0, self->lines.views->lines }, 0.97),
         growth = white * (1 - exp (-self->noise.rise)) + 2 * self->noise.rise;
  return white < MOST_LOGARITHM && growth > 4 * self->noise.rise + CLEAR_GROWTH
         && fabs (self->noise.growth / growth - 1) < 0.35;
}

/* The least stored value, over the type's range or the sample's depth. */
static double air_share_of (const ConiferCandidate *start, const ConiferCandidate *linear) {
  return fabsf (conifer_line_means_quantile (start->lines.views, -1,
                                             (ConiferRange){ 0, start->lines.views->lines }, 0.01))
         / MAX (linear->air.depth, full_scale_of (start));
}

static gboolean is_air_at_zero (const ConiferCandidate *start, const ConiferCandidate *linear) {
  return linear->air.is_even && air_share_of (start, linear) < NEAR_ZERO;
}

/* The variance of counts is in proportion to them. A beam with dim sides mimics under half of that. */
static gboolean has_inverted_noise (const ConiferShades *shades, double full_scale) {
  double share = shades->growth / log ((full_scale - shades->bright) / (full_scale - shades->dark));
  return shades->growth < -MAX (FAINT_GROWTH, 4 * shades->error) && fabs (share - 1) < 0.4;
}

static gboolean fits_as_counts (const ConiferScore *counts, const ConiferScore *linear,
                                const ConiferScore *inverted, gboolean like_counts, gboolean is_at_zero,
                                gboolean is_uninverted) {
  gboolean is_outdone = !is_uninverted && (outdoes (linear, counts) || outdoes (inverted, counts));
  /* As counts, air at 0 is a black border, and to crop it spares a trial the sharpest edges. */
  double bar =
      like_counts && !is_outdone ? 1.3 : pow (CONIFER_FAR_BETTER, is_at_zero && !like_counts ? 3 : 1);
  return counts->misfit < bar * fmin (linear->misfit, inverted->misfit)
         || (like_counts && counts->misfit < 3 * linear->misfit
             && counts->explained > fmax (linear->explained, inverted->explained) + 0.05);
}

/* Line integrals are 0 in the air, and inverted counts seldom are. A wrong grey scale leaves a round body
 * consistent, but not what turns within it. */
static gboolean fits_as_inverted (const ConiferCandidate *start, const ConiferCandidate *linear,
                                  const ConiferScore *inverted) {
  gboolean can_tell = linear->air.flicker < 0.005 * linear->air.depth
                      && linear->air.depth > DEEP_SHARE * full_scale_of (start);
  double bar = air_share_of (start, linear) > 0.05 ? 1 : CONIFER_FAR_BETTER * can_tell;
  return inverted->has_signal && linear->air.is_air
         && 1 - inverted->explained < bar * (1 - linear->score.explained);
}

/* Line integrals, inverted counts, or counts of a hollow, wide sample, which may be `known` already. */
static ConiferCandidate *work_out_negative (const ConiferCandidate *start, ConiferCandidate **known,
                                            GError **error) {
  g_autoptr (ConiferCandidate) linear = read_as (start, "attenuation", error);
  if (!linear)
    return NULL;
  gboolean are_floats = full_scale_of (start) == 0;
  ConiferShades shades = { NAN, NAN, NAN, NAN };
  /* Logarithms are 0 in the air, and as noisy as inverted counts where the beam was dim. */
  if (!are_floats && air_share_of (start, linear) > NEAR_ZERO
      && !conifer_compare_shades (linear->preparation, &shades, conifer_monitor_cancellable (start->monitor),
                                  error))
    return NULL;
  if (has_inverted_noise (&shades, full_scale_of (start)))
    return work_out_as (start, "inverted", error);
  gboolean like_counts = !are_floats || conifer_candidate_is_scaled (linear) || *known;
  if (like_counts && !linear->air.is_air) {
    *known = as_counts (start, known, error);
    if (!*known || !has_puzzling_values (*known))
      return g_steal_pointer (known);
  }
  if (is_calmer_within (linear) && is_air_at_zero (start, linear) && linear->air.depth < 1)
    return work_out_as (start, "inverted", error);
  gboolean is_uninverted = shades.growth > MAX (FAINT_GROWTH, 3 * shades.error);
  ConiferScore counts, inverted = CONIFER_WORST_SCORE;
  if (!conifer_candidate_find_geometry (linear, error)
      || !question_shading (start, "attenuation", &linear, error)
      || !try_values (start, "counts", linear, &counts, error)
      || (!are_floats && !is_uninverted && !try_values (start, "inverted", linear, &inverted, error)))
    return NULL;
  gboolean is_at_zero = is_air_at_zero (start, linear);
  if (fits_as_counts (&counts, &linear->score, &inverted, like_counts, is_at_zero, is_uninverted)) {
    g_autoptr (ConiferCandidate) hollow = as_counts (start, known, error);
    /* Under the other's geometry it may have seemed better than it is. */
    if (!hollow || !is_at_zero || hollow->score.has_signal || hollow->score.misfit < 3 * linear->score.misfit)
      return g_steal_pointer (&hollow);
  }
  return fits_as_inverted (start, linear, &inverted) ? work_out_as (start, "inverted", error)
                                                     : g_steal_pointer (&linear);
}

ConiferCandidate *conifer_candidate_work_out (const ConiferCandidate *start, GError **error) {
  if (!conifer_settings_is (start->settings, CONIFER_KEY_VALUES, "auto"))
    return work_out_as (start, NULL, error);
  g_autoptr (ConiferCandidate) counts = NULL;
  if (!looks_negative (start)) {
    GError *failure = NULL;
    gboolean has_flats = start->lines.flats->n_frames > 0;
    counts = work_out_as (start, "counts", has_flats ? error : &failure);
    /* Borders or a holder can hide that the sample is the brighter. */
    if (has_flats || (counts && !may_not_be_counts (counts)))
      return g_steal_pointer (&counts);
    if (failure && g_strcmp0 (conifer_setting_error_get_key (failure), "values") != 0) {
      g_propagate_error (error, failure);
      return NULL;
    }
    g_clear_error (&failure);
  }
  return work_out_negative (start, &counts, error);
}

gboolean conifer_search_contest_values (const ConiferSearch *search, ConiferCandidate **best,
                                        GError **error) {
  gboolean is_attenuation = conifer_settings_is ((*best)->settings, CONIFER_KEY_VALUES, "attenuation");
  g_autoptr (ConiferCandidate) rival = NULL;
  if (conifer_settings_is (search->given, CONIFER_KEY_VALUES, "auto")
      || looks_negative (*best) == is_attenuation)
    return TRUE;
  if (!conifer_search_work_out_rival (search, CONIFER_KEY_VALUES, "auto", &rival, error))
    return FALSE;
  if (rival && rival->air.is_even
      && conifer_settings_differ (rival->settings, (*best)->settings, CONIFER_KEY_VALUES)
      && rival->score.misfit < (*best)->score.misfit)
    conifer_candidate_swap (best, &rival);
  return TRUE;
}

/* Of a scan that is read as counts. A wide sample that is brightest in its middle is hollow, and then what
 * turns within it is grains. Pores there are the grains of a negative. */
static gboolean may_be_negative (const ConiferCandidate *self) {
  if (self->lines.flats->n_frames > 0 || !conifer_settings_is (self->settings, CONIFER_KEY_VALUES, "counts"))
    return FALSE;
  if (looks_negative (self))
    return has_puzzling_values (self)
           || (conifer_air_is_absent (&self->air) && self->score.misfit > CONIFER_LOPSIDED_MISFIT
               && conifer_miniature_graininess (&self->miniature) < PLAINLY_POROUS);
  /* The corners outside an aperture glare in a negative, and hide that the sample is the brighter. */
  return self->score.misfit > CONIFER_POOR_MISFIT && self->score.explained < BARELY_EXPLAINED
         && (has_puzzling_values (self) || self->lines.unlit_share > NOTABLY_UNLIT)
         && conifer_line_survey_inner_relief (&self->lines) > 0;
}

gboolean conifer_candidate_doubts_values (const ConiferCandidate *best, const ConiferSettings *given,
                                          GError **refusal) {
  gboolean are_values_open = conifer_settings_is (given, CONIFER_KEY_VALUES, "auto"),
           is_linear = conifer_settings_is (best->settings, CONIFER_KEY_VALUES, "attenuation");
  if (best->repaired_share > MOST_REPAIRED)
    conifer_set_setting_error (
        refusal, "values",
        _ ("%.0f %% of the pixels are dead, not finite or not above the dark, so most of the scan would be "
           "made up. Check values and the darks, or set self-check to off"),
        100 * best->repaired_share);
  else if (are_values_open && (is_linear ? conifer_candidate_is_scaled (best) : may_be_negative (best)))
    conifer_set_setting_error (
        refusal, "values",
        _ ("the sample is bright on a dark ground, so the images hold logarithms times an unknown factor, or "
           "inverted counts, and the scan cannot tell which. "
           "Set values to attenuation, which keeps that factor, or to inverted. If the sample is hollow and "
           "wider than the detector, set it to counts"));
  else if (are_values_open && (is_linear ? is_calmer_within (best) : has_noise_of_logarithms (best)))
    conifer_set_setting_error (refusal, "values",
                               _ ("the noise in the images suits neither counts nor line integrals. If they "
                                  "are inverted, set values to inverted and dark-level to the number that "
                                  "they were taken from. If they are logarithms of counts, negate them and "
                                  "set values to attenuation. Otherwise set values to what they hold"));
  return *refusal != NULL;
}
