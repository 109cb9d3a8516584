#include "setup/self-check/findings.h"

#include "io/text/text.h"

#include <glib/gi18n-lib.h>

typedef struct {
  ConiferKey key;
  const char *value; /* NULL for any */
  const char *fault; /* for scripts; these never change */
  const char *sentence;
} Saying;

/* clang-format off */
static const Saying SAYINGS[] = {
  { CONIFER_KEY_LAYOUT, "sinograms", "wrong-layout", N_ ("Each image is a sinogram.") },
  { CONIFER_KEY_LAYOUT, NULL, "wrong-layout", N_ ("Each image is a projection.") },
  { CONIFER_KEY_VALUES, "attenuation", "wrong-values", N_ ("The images hold line integrals.") },
  { CONIFER_KEY_VALUES, "inverted", "wrong-values", N_ ("The images hold counts with black and white exchanged.") },
  { CONIFER_KEY_VALUES, NULL, "wrong-values", N_ ("The images hold counts.") },
  { CONIFER_KEY_DARK_LEVEL, NULL, "wrong-values", N_ ("The counts start from another number than usual.") },
  { CONIFER_KEY_TURN, "0", "sideways", N_ ("The axis stands upright in the images.") },
  { CONIFER_KEY_TURN, NULL, "sideways",
    N_ ("The axis lies sideways in the images. They cannot show which of its ends is the top.") },
  { CONIFER_KEY_REFERENCES, "swapped", "wrong-references", N_ ("The flats and the darks have each other’s names.") },
  { CONIFER_KEY_REFERENCES, NULL, "wrong-references", N_ ("The flats and darks do not belong to these images.") },
  { CONIFER_KEY_SKIP_FLATS, NULL, "false-flats", N_ ("Some flats are no pictures of the open beam.") },
  { CONIFER_KEY_ANGLE_STEP, NULL, "wrong-step", N_ ("The views are not spread over the arc that was assumed.") },
  { CONIFER_KEY_HELIX_PITCH, NULL, "wrong-path", N_ ("The helix has another pitch.") },
  { CONIFER_KEY_LAMINOGRAPHY, NULL, "wrong-path", N_ ("The beam points down by another angle.") },
  { CONIFER_KEY_DIRECTION, NULL, "wrong-direction", N_ ("The sample turned the other way.") },
  { CONIFER_KEY_CENTRE, NULL, "off-centre", N_ ("The axis lies at another column.") },
  { CONIFER_KEY_SKIP_VIEWS, NULL, "blank-frames", N_ ("Some views are blank, or were taken before or after the turning.") },
  { CONIFER_KEY_CROP, NULL, "borders", N_ ("The images have borders that do not see the beam.") },
  { CONIFER_KEY_FLAT_EXPOSURE, NULL, "flat-exposure", N_ ("The flats have another exposure than the views.") },
  { CONIFER_KEY_WHITE_LEVEL, NULL, "white-level", N_ ("The air is not as bright as the white level.") },
  { CONIFER_KEY_DEAD_COLUMNS, NULL, "dead-lines", N_ ("Some columns are dead.") },
  { CONIFER_KEY_DEAD_ROWS, NULL, "dead-lines", N_ ("Some rows are dead.") },
  { CONIFER_KEY_TILT, "0", "tilted", N_ ("The axis stands upright in the images.") },
  { CONIFER_KEY_TILT, NULL, "tilted", N_ ("The axis leans.") },
  { CONIFER_KEY_CENTRE_ROW, NULL, "centre-row", N_ ("The source is not level with the middle row.") },
  { CONIFER_KEY_DRIFT, NULL, "drift", N_ ("The air’s brightness is not the same in every view.") },
  { CONIFER_KEY_SHADING, NULL, "shading", N_ ("The beam does not light the images evenly.") },
  { CONIFER_KEY_ZINGERS, NULL, "zingers", N_ ("Single views have bright specks.") },
  { CONIFER_KEY_DEAD_PIXELS, NULL, "dead-pixels", N_ ("Some pixels are dead or stuck.") },
  { CONIFER_KEY_RINGS, NULL, "rings", N_ ("The pixels’ gains differ, which would draw rings.") },
};
/* clang-format on */

gboolean conifer_is_contested (ConiferKey key) {
  for (size_t i = 0; i < G_N_ELEMENTS (SAYINGS); i++)
    if (SAYINGS[i].key == key)
      return TRUE;
  return FALSE;
}

static gboolean was_given (const ConiferSettings *given, ConiferKey key) {
  return conifer_settings_origin (given, key) > CONIFER_ORIGIN_SCANNER
         && !conifer_settings_is (given, key, "auto");
}

gboolean conifer_is_users_value (const ConiferSettings *given, ConiferKey key) {
  if (key == CONIFER_KEY_DIRECTION && !conifer_settings_is (given, key, "auto")
      && (was_given (given, CONIFER_KEY_ANGLE_STEP) || was_given (given, CONIFER_KEY_ANGLES)))
    return TRUE;
  return was_given (given, key);
}

/* The first saying for the key's value, where that is not what was given. */
static gboolean applies (const Saying *saying, const ConiferSettings *given, const ConiferSettings *found) {
  ConiferKey key = saying->key;
  if (conifer_settings_origin (found, key) != CONIFER_ORIGIN_MEASURED
      || !conifer_settings_differ (given, found, key))
    return FALSE;
  const Saying *first = SAYINGS;
  while (first->key != key || (first->value && !conifer_settings_is (found, key, first->value)))
    first++;
  return first == saying;
}

/* What would have been used, for settings that have the geometry's defaults. To be freed. */
static char *usual_text (const ConiferSettings *complete, const ConiferTrajectory *trajectory,
                         ConiferKey key) {
  const char *text = conifer_settings_text (complete, key);
  char number[G_ASCII_DTOSTR_BUF_SIZE];
  if (text && !g_str_equal (text, "auto"))
    return g_strdup (text);
  switch (key) {
  case CONIFER_KEY_CROP:
    return g_strdup_printf ("0,0,%d,%d", trajectory->stored.columns, trajectory->stored.rows);
  case CONIFER_KEY_CENTRE:
  case CONIFER_KEY_TILT:
    return g_strdup (conifer_text_from_number (
        number, key == CONIFER_KEY_TILT ? trajectory->usual.tilt_deg : trajectory->usual.centre_column));
  default:
    return g_strdup (key == CONIFER_KEY_VALUES ? "counts" : key == CONIFER_KEY_DIRECTION ? "given" : "none");
  }
}

void conifer_setup_list_findings (ConiferSetup *setup, const ConiferSettings *given,
                                  const ConiferStoredScan *stored) {
  const ConiferSettings *found = setup->settings;
  g_autoptr (ConiferSettings) complete = conifer_settings_copy (given);
  g_auto (ConiferTrajectory) trajectory = { 0 };
  conifer_settings_assign (complete, conifer_settings_origin (found, CONIFER_KEY_TURN) ? found : given,
                           CONIFER_KEY_TURN);
  conifer_trajectory_read (&trajectory, stored, complete, NULL);
  conifer_settings_assign (complete, given, CONIFER_KEY_TURN);
  for (const Saying *saying = SAYINGS; saying < SAYINGS + G_N_ELEMENTS (SAYINGS); saying++) {
    const char *value = conifer_settings_text (found, saying->key);
    g_autofree char *earlier = usual_text (complete, &trajectory, saying->key);
    /* The white level is measured in any case. */
    gboolean is_news =
        g_strcmp0 (value, earlier) != 0
        && !(saying->key == CONIFER_KEY_WHITE_LEVEL && conifer_settings_is (given, saying->key, "auto"));
    if (applies (saying, given, found) && is_news)
      conifer_setup_add_finding (setup, &(ConiferWarning){ _ (saying->sentence),
                                                           conifer_setting_info (saying->key)->name,
                                                           saying->fault, (char *) value, earlier });
  }
}

void conifer_setup_advise_on_typed (ConiferSetup *setup, const ConiferSettings *given,
                                    const ConiferSettings *better) {
  for (const Saying *saying = SAYINGS; saying < SAYINGS + G_N_ELEMENTS (SAYINGS); saying++) {
    const char *name = conifer_setting_info (saying->key)->name,
               *value = conifer_settings_text (better, saying->key);
    if (applies (saying, given, better) && conifer_is_users_value (given, saying->key))
      conifer_setup_advise (setup, saying->fault, name, value,
                            _ ("%s What was given is used, but “%s %s” fits the scan clearly better."),
                            _ (saying->sentence), name, value);
  }
}
