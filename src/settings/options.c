#include "settings/options.h"

#include "prepare/mended-scan.h"
#include "settings/index-list.h"

double conifer_round_to_digits (double number, int significant_digits) {
  char format[16], text[G_ASCII_DTOSTR_BUF_SIZE];
  g_snprintf (format, sizeof format, "%%.%dg", significant_digits);
  return g_ascii_strtod (g_ascii_formatd (text, sizeof text, format, number), NULL);
}

void conifer_settings_fill (ConiferSettings *settings, ConiferKey key, double number, ConiferOrigin origin) {
  conifer_settings_set_numbers (settings, key, &number, 1, origin, NULL);
}

static gboolean list_skipped_views (const ConiferSettings *settings, const GArray *missing_views, int n_views,
                                    ConiferFraming *framing, GError **error) {
  g_autofree guint8 *skipped = conifer_index_list_parse (settings, CONIFER_KEY_SKIP_VIEWS, n_views, error);
  if (!skipped)
    return FALSE;
  for (guint i = 0; missing_views && i < missing_views->len; i++)
    skipped[g_array_index (missing_views, int, i)] = TRUE;
  int *views = g_new (int, (size_t) n_views + 1);
  for (int view = 0; view < n_views; view++)
    if (skipped[view])
      views[framing->n_skipped_views++] = view;
  framing->skipped_views = views;
  return TRUE;
}

static ConiferRegion region_of (const ConiferSettings *settings, ConiferKey key) {
  double numbers[4] = { 0 };
  conifer_settings_numbers (settings, key, numbers);
  return (ConiferRegion){ { (int) numbers[0], (int) numbers[2] }, { (int) numbers[1], (int) numbers[3] } };
}

gboolean conifer_options_framing (const ConiferSettings *settings, const GArray *missing_views, int n_views,
                                  ConiferFraming *framing, GError **error) {
  ConiferRegion crop = region_of (settings, CONIFER_KEY_CROP);
  gboolean flip_both = conifer_settings_is (settings, CONIFER_KEY_FLIP, "both");
  *framing = (ConiferFraming){
    .crop_columns = crop.columns,
    .crop_rows = crop.rows,
    .flip_columns = flip_both || conifer_settings_is (settings, CONIFER_KEY_FLIP, "horizontal"),
    .flip_rows = flip_both || conifer_settings_is (settings, CONIFER_KEY_FLIP, "vertical"),
    .quarter_turns = conifer_settings_choice (settings, CONIFER_KEY_TURN),
    .bin = (int) conifer_settings_number (settings, CONIFER_KEY_BIN, 1),
    .view_stride = (int) conifer_settings_number (settings, CONIFER_KEY_VIEW_STRIDE, 1),
  };
  double pitch_mm[2];
  int n_pitches = conifer_settings_numbers (settings, CONIFER_KEY_PIXEL, pitch_mm);
  if (conifer_settings_is (settings, CONIFER_KEY_DETECTOR_SHAPE, "cylinder") && n_pitches > 0) {
    framing->cylinder_radius = conifer_settings_number (settings, CONIFER_KEY_SOURCE_DETECTOR, 0)
                               / pitch_mm[n_pitches == 2 && framing->quarter_turns % 2 == 1];
    framing->cylinder_row = conifer_settings_number (settings, CONIFER_KEY_CENTRE_ROW, NAN);
  }
  return list_skipped_views (settings, missing_views, n_views, framing, error);
}

gboolean conifer_options_mend_scan (const ConiferSettings *settings, const ConiferRawScan *stored,
                                    ConiferRawScan *mended, GError **error) {
  ConiferReferences references = conifer_settings_choice (settings, CONIFER_KEY_REFERENCES);
  int n_flats = references == CONIFER_REFERENCES_SWAPPED ? stored->n_darks : stored->n_flats;
  g_autofree guint8 *flats = conifer_index_list_parse (settings, CONIFER_KEY_SKIP_FLATS, n_flats, error);
  g_autofree guint8 *columns =
      flats ? conifer_index_list_parse (settings, CONIFER_KEY_DEAD_COLUMNS, stored->columns, error) : NULL;
  g_autofree guint8 *rows =
      columns ? conifer_index_list_parse (settings, CONIFER_KEY_DEAD_ROWS, stored->rows, error) : NULL;
  gboolean inverted = conifer_settings_is (settings, CONIFER_KEY_VALUES, "inverted");
  double origin = inverted ? MAX (stored->full_scale, 1) : 0;
  if (conifer_settings_applies (settings, CONIFER_KEY_DARK_LEVEL))
    origin = conifer_settings_number (settings, CONIFER_KEY_DARK_LEVEL, origin);
  ConiferMending mending = { inverted, origin, references, flats, { columns, rows } };
  if (rows)
    *mended = conifer_mended_scan_new (stored, &mending);
  return rows != NULL;
}

gboolean conifer_options_may_climb (const ConiferSettings *settings) {
  return conifer_settings_number (settings, CONIFER_KEY_HELIX_PITCH, 0) != 0
         || !conifer_settings_applies (settings, CONIFER_KEY_HELIX_PITCH);
}

ConiferProjectorKind conifer_options_projector (const ConiferSettings *settings) {
  if (conifer_settings_applies (settings, CONIFER_KEY_PROJECTOR))
    return conifer_settings_choice (settings, CONIFER_KEY_PROJECTOR);
  return CONIFER_PROJECTOR_NEAREST + conifer_settings_choice (settings, CONIFER_KEY_INTERPOLATION);
}

static ConiferAmount amount_of (const ConiferSettings *settings, ConiferKey key) {
  if (conifer_settings_is (settings, key, "off"))
    return (ConiferAmount){ CONIFER_AMOUNT_OFF };
  if (conifer_settings_choice (settings, key) >= 0)
    return (ConiferAmount){ CONIFER_AMOUNT_AUTO };
  return (ConiferAmount){ CONIFER_AMOUNT_GIVEN, conifer_settings_number (settings, key, 0) };
}

ConiferPrepareOptions conifer_options_prepare (const ConiferSettings *settings,
                                               const ConiferFraming *framing) {
  return (ConiferPrepareOptions){
    .framing = *framing,
    .attenuation = conifer_settings_is (settings, CONIFER_KEY_VALUES, "attenuation"),
    .white_level = conifer_settings_number (settings, CONIFER_KEY_WHITE_LEVEL, 0),
    .flat_exposure = conifer_settings_number (settings, CONIFER_KEY_FLAT_EXPOSURE, 1),
    .drift = conifer_settings_is (settings, CONIFER_KEY_DRIFT, "auto"),
    .air_region = region_of (settings, CONIFER_KEY_AIR_REGION),
    .shading = conifer_settings_is (settings, CONIFER_KEY_SHADING, "auto"),
    .dead_pixels = !conifer_settings_is (settings, CONIFER_KEY_DEAD_PIXELS, "off"),
    .isolated_dead_pixels = conifer_settings_is (settings, CONIFER_KEY_DEAD_PIXELS, "isolated"),
    .zingers = amount_of (settings, CONIFER_KEY_ZINGERS),
    .isolated_zingers = conifer_settings_is (settings, CONIFER_KEY_ZINGERS, "isolated"),
    .rings = amount_of (settings, CONIFER_KEY_RINGS),
    .rings_as_in_0_1 = conifer_settings_is (settings, CONIFER_KEY_READING, "0.1.0"),
    .beam_hardening = amount_of (settings, CONIFER_KEY_BEAM_HARDENING),
    .delta_over_beta = conifer_settings_number (settings, CONIFER_KEY_DELTA_BETA, 0),
    .energy_kev = conifer_settings_number (settings, CONIFER_KEY_ENERGY, 0),
    .propagation_mm = conifer_settings_number (settings, CONIFER_KEY_PROPAGATION, 0),
  };
}

static void replace_auto (ConiferSettings *settings, ConiferKey key, double found) {
  if (!conifer_settings_is (settings, key, "auto"))
    return;
  if (found != 0)
    conifer_settings_fill (settings, key, found, CONIFER_ORIGIN_MEASURED);
  else if (key == CONIFER_KEY_WHITE_LEVEL) /* line integrals have an open beam of 1 */
    conifer_settings_fill (settings, key, 1, CONIFER_ORIGIN_DEFAULT);
  else
    conifer_settings_set (settings, key, "off", CONIFER_ORIGIN_MEASURED, NULL);
}

void conifer_options_note_calibration (ConiferSettings *settings, const ConiferCalibration *calibration) {
  replace_auto (settings, CONIFER_KEY_WHITE_LEVEL, calibration->white_level);
  replace_auto (settings, CONIFER_KEY_ZINGERS, calibration->zinger_threshold);
  replace_auto (settings, CONIFER_KEY_RINGS, calibration->ring_width);
  replace_auto (settings, CONIFER_KEY_BEAM_HARDENING, calibration->beam_hardening);
  ConiferRegion air = calibration->air_region;
  if (conifer_settings_is (settings, CONIFER_KEY_DRIFT, "auto") && air.columns.count > 0
      && !conifer_settings_text (settings, CONIFER_KEY_AIR_REGION))
    conifer_settings_set_numbers (
        settings, CONIFER_KEY_AIR_REGION,
        (double[]){ air.columns.first, air.rows.first, air.columns.count, air.rows.count }, 4,
        CONIFER_ORIGIN_MEASURED, NULL);
}

/* Under mbir it is the default, unless a project's own defaults have a number. */
static gboolean strength_is_auto (const ConiferSettings *settings) {
  if (conifer_settings_origin (settings, CONIFER_KEY_STRENGTH) != CONIFER_ORIGIN_DEFAULT)
    return conifer_settings_is (settings, CONIFER_KEY_STRENGTH, "auto");
  return conifer_settings_is (settings, CONIFER_KEY_METHOD, "mbir")
         && isnan (conifer_settings_number_or (settings, CONIFER_KEY_STRENGTH, NAN));
}

ConiferSolverOptions conifer_options_solver (const ConiferSettings *settings) {
  ConiferSolverOptions options =
      conifer_solver_options_default (conifer_settings_choice (settings, CONIFER_KEY_METHOD));
  options.filter = conifer_settings_choice_or (settings, CONIFER_KEY_FILTER, (int) options.filter);
  /* A choice made for another method, earlier in a project or in the window, does not stand in the way. */
  ConiferPrior prior = conifer_settings_choice_or (settings, CONIFER_KEY_PRIOR, CONIFER_N_PRIORS);
  gboolean prior_is_older = conifer_settings_origin (settings, CONIFER_KEY_PRIOR)
                            < conifer_settings_origin (settings, CONIFER_KEY_METHOD);
  if (prior < CONIFER_N_PRIORS && conifer_settings_applies (settings, CONIFER_KEY_PRIOR)
      && !(prior_is_older && conifer_method_prior_obstacle (options.method, prior)))
    options.prior = prior;
  if (conifer_settings_applies (settings, CONIFER_KEY_NON_NEGATIVE))
    options.non_negative =
        conifer_settings_choice_or (settings, CONIFER_KEY_NON_NEGATIVE, options.non_negative);
  if (conifer_settings_origin (settings, CONIFER_KEY_LAMBDA)
      >= conifer_settings_origin (settings, CONIFER_KEY_STRENGTH))
    options.lambda = conifer_settings_number_or (settings, CONIFER_KEY_LAMBDA, options.lambda);
  options.strength = conifer_settings_number_or (settings, CONIFER_KEY_STRENGTH, options.strength);
  options.auto_strength =
      options.lambda < 0 && options.prior != CONIFER_PRIOR_NONE && strength_is_auto (settings);
  /* A threshold that is given with no prior is meant for huber, as a strength is. */
  options.auto_prior = options.auto_strength && prior == CONIFER_N_PRIORS
                       && options.method == CONIFER_METHOD_MBIR
                       && (conifer_settings_origin (settings, CONIFER_KEY_PRIOR)
                           || !conifer_settings_origin (settings, CONIFER_KEY_HUBER_THRESHOLD));
  options.searches_as_0_1 = conifer_settings_is (settings, CONIFER_KEY_SEARCH, "0.1.0");
  options.stops_in_noise = !options.searches_as_0_1;
  options.huber_threshold =
      conifer_settings_number_or (settings, CONIFER_KEY_HUBER_THRESHOLD, options.huber_threshold);
  options.subsets = (int) conifer_settings_number_or (settings, CONIFER_KEY_SUBSETS, options.subsets);
  options.start = conifer_settings_choice_or (settings, CONIFER_KEY_START, (int) options.start);
  options.outside = conifer_settings_choice_or (settings, CONIFER_KEY_OUTSIDE, (int) options.outside);
  options.scanner = conifer_settings_choice_or (settings, CONIFER_KEY_SCANNER_MODEL, (int) options.scanner);
  if (conifer_settings_applies (settings, CONIFER_KEY_DETECTOR_BLUR))
    options.detector_blur = conifer_settings_number (settings, CONIFER_KEY_DETECTOR_BLUR, 0)
                            / conifer_settings_number (settings, CONIFER_KEY_BIN, 1);
  return options;
}

gboolean conifer_options_check_typed (const ConiferSettings *settings, GError **error) {
  ConiferSolverOptions options = conifer_options_solver (settings);
  if (conifer_settings_origin (settings, CONIFER_KEY_PRIOR) == CONIFER_ORIGIN_TYPED
      && !conifer_settings_is (settings, CONIFER_KEY_PRIOR, "auto"))
    options.prior = conifer_settings_choice (settings, CONIFER_KEY_PRIOR);
  if (conifer_settings_origin (settings, CONIFER_KEY_NON_NEGATIVE) == CONIFER_ORIGIN_TYPED)
    options.non_negative = conifer_settings_choice (settings, CONIFER_KEY_NON_NEGATIVE);
  if (conifer_settings_origin (settings, CONIFER_KEY_STRENGTH) == CONIFER_ORIGIN_TYPED && options.lambda < 0)
    options.auto_strength = conifer_settings_is (settings, CONIFER_KEY_STRENGTH, "auto");
  if (conifer_settings_origin (settings, CONIFER_KEY_DETECTOR_BLUR) == CONIFER_ORIGIN_TYPED)
    options.detector_blur = conifer_settings_number (settings, CONIFER_KEY_DETECTOR_BLUR, 0);
  return conifer_solver_options_check (&options, NULL, error);
}

/* What the user gave keeps its origin. Anything else is a default, so that it follows later edits. */
static void note_choice (ConiferSettings *settings, ConiferKey key, int choice) {
  if (conifer_settings_choice (settings, key) != choice)
    conifer_settings_set (settings, key, conifer_setting_info (key)->words[choice], CONIFER_ORIGIN_DEFAULT,
                          NULL);
}

static void note_number (ConiferSettings *settings, ConiferKey key, double number) {
  if (conifer_settings_number (settings, key, -1) != number)
    conifer_settings_fill (settings, key, number, CONIFER_ORIGIN_DEFAULT);
}

/* What is to be searched for stays "auto" until the options have the answer. */
static void note_prior (ConiferSettings *settings, const ConiferSolverOptions *options) {
  ConiferSolverOptions asked = conifer_options_solver (settings);
  if (asked.auto_prior && !options->auto_strength)
    conifer_settings_set (settings, CONIFER_KEY_PRIOR, conifer_prior_names[options->prior],
                          CONIFER_ORIGIN_MEASURED, NULL);
  else
    note_choice (settings, CONIFER_KEY_PRIOR, asked.auto_prior ? CONIFER_N_PRIORS : (int) options->prior);
  if (options->auto_strength)
    note_choice (settings, CONIFER_KEY_STRENGTH, 0);
  else if (asked.auto_strength)
    conifer_settings_fill (settings, CONIFER_KEY_STRENGTH, options->strength, CONIFER_ORIGIN_MEASURED);
  else if (options->prior != CONIFER_PRIOR_NONE || !conifer_settings_text (settings, CONIFER_KEY_STRENGTH))
    note_number (settings, CONIFER_KEY_STRENGTH,
                 options->prior != CONIFER_PRIOR_NONE ? options->strength : 1);
}

void conifer_options_note_solver (ConiferSettings *settings, const ConiferSolverOptions *options) {
  note_prior (settings, options);
  note_choice (settings, CONIFER_KEY_NON_NEGATIVE, options->non_negative);
  note_choice (settings, CONIFER_KEY_START, (int) options->start);
  note_choice (settings, CONIFER_KEY_OUTSIDE, (int) options->outside);
  if (options->subsets > 0)
    note_number (settings, CONIFER_KEY_SUBSETS, options->subsets);
  if (options->lambda >= 0)
    note_number (settings, CONIFER_KEY_LAMBDA, options->lambda);
}
