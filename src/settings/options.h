/* Between settings and the option structures of the layers below. Pure functions. */
#pragma once

#include "device/projector.h"
#include "prepare/preparation.h"
#include "settings/settings.h"
#include "solvers/options.h"

/* Drops the noise that arithmetic leaves in a number that people will read. */
double conifer_round_to_digits (double number, int significant_digits);
/* Sets a number that was worked out. One that is out of range leaves the key as it was. */
void conifer_settings_fill (ConiferSettings *settings, ConiferKey key, double number, ConiferOrigin origin);

/* missing_views may be NULL. The caller frees framing->skipped_views. */
gboolean conifer_options_framing (const ConiferSettings *settings, const GArray *missing_views, int n_views,
                                  ConiferFraming *framing, GError **error);

/* The mended scan is to be cleared. */
gboolean conifer_options_mend_scan (const ConiferSettings *settings, const ConiferRawScan *stored,
                                    ConiferRawScan *mended, GError **error);

ConiferPrepareOptions conifer_options_prepare (const ConiferSettings *settings,
                                               const ConiferFraming *framing);
/* Replaces each "auto" with what it came to. */
void conifer_options_note_calibration (ConiferSettings *settings, const ConiferCalibration *calibration);

/* Takes the user's settings, or complete ones: values of CONIFER_ORIGIN_DEFAULT are ignored. */
/* Whether the scan is a helix, or has vectors from the user that may describe one. */
gboolean conifer_options_may_climb (const ConiferSettings *settings);
ConiferProjectorKind conifer_options_projector (const ConiferSettings *settings);
ConiferSolverOptions conifer_options_solver (const ConiferSettings *settings);
/* For a command line: refuses the typed choices that conifer_options_solver () would pass over. */
gboolean conifer_options_check_typed (const ConiferSettings *settings, GError **error);
/* Fills in the defaults that depend on the method, and what the solver has chosen so far. */
void conifer_options_note_solver (ConiferSettings *settings, const ConiferSolverOptions *options);
