/* Which settings matter, given the others. */
#include "settings/settings.h"

#include "solvers/options.h"

static gboolean method_key_applies (const ConiferSettings *settings, ConiferKey key) {
  ConiferMethod method = conifer_settings_choice (settings, CONIFER_KEY_METHOD);
  int prior = conifer_settings_choice (settings, CONIFER_KEY_PRIOR);
  if (prior < 0)
    prior = conifer_settings_choice_or (settings, CONIFER_KEY_PRIOR,
                                        (int) conifer_solver_options_default (method).prior);
  if (prior == CONIFER_N_PRIORS)
    prior = (int) conifer_solver_options_default (method).prior;
  if (key == CONIFER_KEY_METHOD || key == CONIFER_KEY_FILTER)
    return key == CONIFER_KEY_METHOD || method == CONIFER_METHOD_FDK;
  if (method == CONIFER_METHOD_FDK)
    return FALSE;
  switch (key) {
  case CONIFER_KEY_PRIOR:
    return !conifer_method_prior_obstacle (method, CONIFER_PRIOR_QUADRATIC);
  case CONIFER_KEY_STRENGTH:
  case CONIFER_KEY_LAMBDA:
  case CONIFER_KEY_SEARCH:
    return prior != CONIFER_PRIOR_NONE;
  case CONIFER_KEY_HUBER_THRESHOLD:
    return prior == CONIFER_PRIOR_HUBER || prior == CONIFER_PRIOR_DIRECTIONAL;
  case CONIFER_KEY_NON_NEGATIVE:
    return !conifer_method_non_negative_obstacle (method);
  case CONIFER_KEY_SUBSETS:
    return method == CONIFER_METHOD_OS_SART || method == CONIFER_METHOD_MLEM || method == CONIFER_METHOD_MBIR;
  default:
    return TRUE;
  }
}

static gboolean geometry_key_applies (const ConiferSettings *settings, ConiferKey key) {
  const char *vectors = conifer_settings_text (settings, CONIFER_KEY_VECTORS);
  if (vectors && g_path_is_absolute (vectors))
    return key == CONIFER_KEY_VECTORS || key == CONIFER_KEY_BEAM || key == CONIFER_KEY_SHIFTS;
  if (key == CONIFER_KEY_SOURCE_AXIS || key == CONIFER_KEY_SOURCE_DETECTOR)
    return conifer_settings_is (settings, CONIFER_KEY_BEAM, "cone");
  return key != CONIFER_KEY_ANGLES_COLUMN || conifer_settings_text (settings, CONIFER_KEY_ANGLES) != NULL;
}

gboolean conifer_settings_applies (const ConiferSettings *settings, ConiferKey key) {
  ConiferGroup group = conifer_setting_info (key)->group;
  if (group == CONIFER_GROUP_METHOD || key == CONIFER_KEY_OUTSIDE)
    return method_key_applies (settings, key);
  if (group == CONIFER_GROUP_GEOMETRY)
    return geometry_key_applies (settings, key);
  switch (key) {
  case CONIFER_KEY_FLAT:
  case CONIFER_KEY_DARK:
  case CONIFER_KEY_REFERENCES:
  case CONIFER_KEY_SKIP_FLATS:
  case CONIFER_KEY_FLAT_EXPOSURE:
  case CONIFER_KEY_WHITE_LEVEL:
  case CONIFER_KEY_DARK_LEVEL:
    return !conifer_settings_is (settings, CONIFER_KEY_VALUES, "attenuation");
  case CONIFER_KEY_RAW_TYPE:
  case CONIFER_KEY_RAW_HEADER:
    return conifer_settings_text (settings, CONIFER_KEY_RAW_SIZE) != NULL;
  case CONIFER_KEY_AIR_REGION:
    return !conifer_settings_is (settings, CONIFER_KEY_DRIFT, "off");
  case CONIFER_KEY_ENERGY:
  case CONIFER_KEY_PROPAGATION:
    return conifer_settings_number (settings, CONIFER_KEY_DELTA_BETA, 0) > 0;
  case CONIFER_KEY_PROJECTOR:
    return conifer_settings_is (settings, CONIFER_KEY_INTERPOLATION, "auto");
  case CONIFER_KEY_CHECKPOINT_SECONDS:
    return conifer_settings_text (settings, CONIFER_KEY_CHECKPOINT) != NULL;
  case CONIFER_KEY_GREY_RANGE:
    return !conifer_settings_is (settings, CONIFER_KEY_OUTPUT_TYPE, "float32");
  default:
    return TRUE;
  }
}
