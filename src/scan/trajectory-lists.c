/* Which of the settings, the user's files and the scanner's tables gives the angles, shifts and vectors. */
#include "scan/trajectory.h"

#include "base/setting-error.h"
#include "io/input-limits.h"
#include "io/text/view-lists.h"
#include "settings/options.h"

#include <glib/gi18n-lib.h>

static const char *given_path (const ConiferSettings *settings, ConiferKey key) {
  const char *text = conifer_settings_text (settings, key);
  return text && g_path_is_absolute (text) ? text : NULL;
}

static gboolean is_users (const ConiferSettings *settings, ConiferKey key) {
  return conifer_settings_origin (settings, key) > CONIFER_ORIGIN_SCANNER;
}

static GArray *load_list (const ConiferSettings *settings, ConiferKey key, GError **error) {
  const char *path = given_path (settings, key),
             *column = conifer_settings_text (settings, CONIFER_KEY_ANGLES_COLUMN);
  g_autoptr (GError) cause = NULL;
  GArray *list = key == CONIFER_KEY_ANGLES    ? conifer_view_list_load_angles (path, column, &cause)
                 : key == CONIFER_KEY_VECTORS ? conifer_view_list_load_vectors (path, &cause)
                                              : conifer_view_list_load_shifts (path, &cause);
  if (!list)
    conifer_set_setting_error (error, conifer_setting_info (key)->name, "%s", cause->message);
  return list;
}

static GArray *load_for_views (const ConiferSettings *settings, ConiferKey key, int n_views, GError **error) {
  g_autoptr (GArray) list = load_list (settings, key, error);
  guint count = list ? list->len / (key == CONIFER_KEY_SHIFTS ? 2 : 1) : 0;
  if (!list || count == (guint) n_views)
    return g_steal_pointer (&list);
  g_autofree char *name = g_filename_display_name (given_path (settings, key));
  conifer_set_setting_error (error, conifer_setting_info (key)->name,
                             _ ("%s lists %u views, but the scan has %d"), name, count, n_views);
  return NULL;
}

static GArray *copy_table (const void *table, size_t element_bytes, int count) {
  return g_array_append_vals (g_array_new (FALSE, FALSE, (guint) element_bytes), table, (guint) count);
}

gboolean conifer_stored_scan_imagine (ConiferStoredScan *stored, const ConiferSettings *settings,
                                      const ConiferStoredScan *otherwise, GError **error) {
  *stored = otherwise ? *otherwise : (ConiferStoredScan){ 0 };
  double detector[2] = { stored->columns, stored->rows };
  conifer_settings_numbers (settings, CONIFER_KEY_DETECTOR, detector);
  ConiferKey list_key = given_path (settings, CONIFER_KEY_VECTORS) ? CONIFER_KEY_VECTORS : CONIFER_KEY_ANGLES;
  if (given_path (settings, list_key)) {
    g_autoptr (GArray) list = load_list (settings, list_key, error);
    if (!list)
      return FALSE;
    stored->n_views = (int) list->len;
  }
  stored->columns = (int) detector[0];
  stored->rows = (int) detector[1];
  stored->n_views = (int) conifer_settings_number (settings, CONIFER_KEY_VIEWS, stored->n_views);
  if (stored->columns == 0)
    return conifer_set_setting_error (error, "detector", _ ("give the detector’s size, as COLUMNS,ROWS"));
  if (detector[0] * detector[1] > CONIFER_MAX_IMAGE_PIXELS)
    return conifer_set_setting_error (error, "detector", _ ("an image may have up to %d pixels"),
                                      CONIFER_MAX_IMAGE_PIXELS);
  return stored->n_views > 0 || conifer_set_setting_error (error, "views", _ ("give the number of views"));
}

static void warn_of_unused (ConiferTrajectory *self, const ConiferSettings *settings, ConiferKey key,
                            ConiferKey winner) {
  if (conifer_settings_origin (settings, key)
      >= MAX (conifer_settings_origin (settings, winner), CONIFER_ORIGIN_PROJECT))
    g_ptr_array_add (self->warnings,
                     g_strdup_printf (_ ("“%s” has no effect, because “%s” replaces it."),
                                      conifer_setting_info (key)->name, conifer_setting_info (winner)->name));
}

static void summarise_angles (const GArray *angles, ConiferSettings *settings, ConiferOrigin origin) {
  const double *angles_deg = &g_array_index (angles, double, 0);
  double turned_deg = 0;
  for (guint i = 1; i < angles->len; i++)
    turned_deg += remainder (angles_deg[i] - angles_deg[i - 1], 360);
  conifer_settings_fill (settings, CONIFER_KEY_ANGLE_START, angles_deg[0], origin);
  conifer_settings_fill (settings, CONIFER_KEY_ANGLE_STEP,
                         conifer_round_to_digits (turned_deg / MAX (angles->len - 1, 1), 9), origin);
}

static void take_scanners_angles (ConiferTrajectory *self, ConiferSettings *settings) {
  self->angles_deg = copy_table (self->stored.scan->angles_deg, sizeof (double), self->stored.n_views);
  g_autoptr (ConiferSettings) given = conifer_settings_copy (settings);
  summarise_angles (self->angles_deg, settings, CONIFER_ORIGIN_SCANNER);
  if (!is_users (given, CONIFER_KEY_ANGLE_START))
    return;
  conifer_settings_assign (settings, given, CONIFER_KEY_ANGLE_START);
  double offset_deg =
      conifer_settings_number (given, CONIFER_KEY_ANGLE_START, 0) - self->stored.scan->angles_deg[0];
  for (guint i = 0; i < self->angles_deg->len; i++)
    g_array_index (self->angles_deg, double, i) += offset_deg;
}

static void spread_angles (ConiferTrajectory *self, ConiferSettings *settings) {
  int n_views = self->stored.n_views;
  ConiferOrbit orbit = conifer_trajectory_orbit (self, settings);
  double arc_deg = conifer_orbit_usual_arc_deg (&orbit);
  if (!conifer_settings_text (settings, CONIFER_KEY_ANGLE_STEP) && n_views > 0)
    conifer_settings_fill (settings, CONIFER_KEY_ANGLE_STEP, arc_deg / n_views, CONIFER_ORIGIN_DEFAULT);
  double start_deg = conifer_settings_number (settings, CONIFER_KEY_ANGLE_START, 0);
  double step_deg = conifer_settings_number (settings, CONIFER_KEY_ANGLE_STEP, 0);
  self->angles_deg = g_array_sized_new (FALSE, FALSE, sizeof (double), (guint) n_views);
  for (int view = 0; view < n_views; view++)
    g_array_append_vals (self->angles_deg, &(double){ start_deg + view * step_deg }, 1);
}

static gboolean read_angles (ConiferTrajectory *self, ConiferSettings *settings, GError **error) {
  if (conifer_settings_origin (settings, CONIFER_KEY_ANGLE_STEP)
      > conifer_settings_origin (settings, CONIFER_KEY_ANGLES))
    conifer_settings_reset (settings, CONIFER_KEY_ANGLES);
  if (given_path (settings, CONIFER_KEY_ANGLES)) {
    self->angles_deg = load_for_views (settings, CONIFER_KEY_ANGLES, self->stored.n_views, error);
    if (!self->angles_deg)
      return FALSE;
    warn_of_unused (self, settings, CONIFER_KEY_ANGLE_START, CONIFER_KEY_ANGLES);
    warn_of_unused (self, settings, CONIFER_KEY_ANGLE_STEP, CONIFER_KEY_ANGLES);
    summarise_angles (self->angles_deg, settings, CONIFER_ORIGIN_DEFAULT);
  } else if (self->stored.scan && self->stored.scan->angles_deg
             && !is_users (settings, CONIFER_KEY_ANGLE_STEP))
    take_scanners_angles (self, settings);
  else
    spread_angles (self, settings);
  return TRUE;
}

static gboolean read_shifts (ConiferTrajectory *self, const ConiferSettings *settings, GError **error) {
  const ConiferScan *scan = self->stored.scan;
  if (given_path (settings, CONIFER_KEY_SHIFTS)) {
    self->shifts = load_for_views (settings, CONIFER_KEY_SHIFTS, self->stored.n_views, error);
    return self->shifts != NULL;
  }
  if (scan && scan->shifts && !conifer_settings_text (settings, CONIFER_KEY_SHIFTS))
    self->shifts = copy_table (scan->shifts, sizeof (double), 2 * scan->n_views);
  return TRUE;
}

/* To pass over one of these, as over a distance, would give a wrong volume. */
static gboolean check_vectors_stand_alone (const ConiferSettings *settings, GError **error) {
  static const ConiferKey SHAPING[] = { CONIFER_KEY_DETECTOR_SHAPE, CONIFER_KEY_HELIX_PITCH,
                                        CONIFER_KEY_LAMINOGRAPHY };
  for (size_t i = 0; i < G_N_ELEMENTS (SHAPING); i++) {
    const ConiferSettingInfo *info = conifer_setting_info (SHAPING[i]);
    if (conifer_settings_origin (settings, SHAPING[i])
            >= conifer_settings_origin (settings, CONIFER_KEY_VECTORS)
        && g_strcmp0 (conifer_settings_text (settings, SHAPING[i]), info->default_text) != 0)
      return conifer_set_setting_error (
          error, info->name,
          _ ("“vectors” already says where a flat detector is in every view. Give only one of the two"));
  }
  return TRUE;
}

static gboolean read_given_vectors (ConiferTrajectory *self, ConiferSettings *settings, GError **error) {
  if (!check_vectors_stand_alone (settings, error))
    return FALSE;
  self->framing.cylinder_radius = 0;
  self->vectors = load_for_views (settings, CONIFER_KEY_VECTORS, self->stored.n_views, error);
  if (!self->vectors)
    return FALSE;
  self->vectors_given = TRUE;
  for (ConiferKey key = 0; key < CONIFER_N_KEYS; key++)
    if (conifer_setting_info (key)->group == CONIFER_GROUP_GEOMETRY
        && !conifer_settings_applies (settings, key)) {
      warn_of_unused (self, settings, key, CONIFER_KEY_VECTORS);
      conifer_settings_reset (settings, key);
    }
  const ConiferView *first = &g_array_index (self->vectors, ConiferView, 0);
  double pitch_mm[] = { conifer_round_to_digits (conifer_vec3_length (first->column_step_mm), 6),
                        conifer_round_to_digits (conifer_vec3_length (first->row_step_mm), 6) };
  conifer_settings_set_numbers (settings, CONIFER_KEY_PIXEL, pitch_mm, 2, CONIFER_ORIGIN_DEFAULT, NULL);
  return TRUE;
}

/* Another axis or pitch adjusts the scanner's vectors. Other changes leave only their summary as an orbit. */
static void keep_vectors_unless_overridden (ConiferTrajectory *self, const ConiferSettings *settings) {
  static const ConiferKey OVERRIDING[] = {
    CONIFER_KEY_BEAM,       CONIFER_KEY_SOURCE_AXIS, CONIFER_KEY_SOURCE_DETECTOR, CONIFER_KEY_ANGLE_START,
    CONIFER_KEY_ANGLE_STEP, CONIFER_KEY_ANGLES,      CONIFER_KEY_HELIX_PITCH,     CONIFER_KEY_LAMINOGRAPHY
  };
  if (conifer_settings_text (settings, CONIFER_KEY_VECTORS))
    g_clear_pointer (&self->vectors, g_array_unref);
  for (size_t i = 0; self->vectors && i < G_N_ELEMENTS (OVERRIDING); i++) {
    ConiferKey key = OVERRIDING[i];
    if (!is_users (settings, key) || !conifer_settings_differ (settings, self->stored.scanner, key))
      continue;
    g_ptr_array_add (self->warnings, g_strdup_printf (_ ("“%s” was given, so a circular orbit stands in "
                                                         "for the positions that the scanner recorded."),
                                                      conifer_setting_info (key)->name));
    g_clear_pointer (&self->vectors, g_array_unref);
  }
}

static void fill_axis (const ConiferTrajectory *self, ConiferSettings *settings) {
  gboolean recorded = self->stored.scan && self->stored.scan->vectors;
  ConiferOrigin origin = recorded ? CONIFER_ORIGIN_SCANNER : CONIFER_ORIGIN_DEFAULT;
  if (!conifer_settings_text (settings, CONIFER_KEY_CENTRE))
    conifer_settings_fill (settings, CONIFER_KEY_CENTRE, self->usual.centre_column, origin);
  if (!conifer_settings_text (settings, CONIFER_KEY_CENTRE_ROW))
    conifer_settings_fill (settings, CONIFER_KEY_CENTRE_ROW, self->usual.centre_row, origin);
  if (recorded && conifer_settings_origin (settings, CONIFER_KEY_TILT) == CONIFER_ORIGIN_DEFAULT)
    conifer_settings_fill (settings, CONIFER_KEY_TILT, self->usual.tilt_deg, origin);
}

static void fill_defaults (ConiferTrajectory *self, ConiferSettings *settings) {
  const ConiferScan *scan = self->stored.scan;
  ConiferOrbit orbit = conifer_trajectory_orbit (self, settings);
  if (orbit.columns > 0)
    fill_axis (self, settings);
  if (!conifer_settings_text (settings, CONIFER_KEY_PIXEL) && orbit.beam == CONIFER_BEAM_PARALLEL) {
    conifer_settings_fill (settings, CONIFER_KEY_PIXEL, 1, CONIFER_ORIGIN_DEFAULT);
    g_ptr_array_add (self->warnings, g_strdup (_ ("The pixel pitch is unknown, so lengths are in pixels and "
                                                  "values in 1/pixel. Give “pixel” for millimetres.")));
  }
  gboolean doubtful = scan && (scan->doubts & CONIFER_DOUBT_DIRECTION) && !self->vectors
                      && orbit.beam == CONIFER_BEAM_CONE && !is_users (settings, CONIFER_KEY_ANGLE_STEP)
                      && !is_users (settings, CONIFER_KEY_ANGLES);
  if (!conifer_settings_text (settings, CONIFER_KEY_DIRECTION))
    conifer_settings_set (settings, CONIFER_KEY_DIRECTION, doubtful ? "auto" : "given",
                          CONIFER_ORIGIN_DEFAULT, NULL);
}

gboolean conifer_trajectory_read (ConiferTrajectory *trajectory, const ConiferStoredScan *stored,
                                  ConiferSettings *settings, GError **error) {
  *trajectory = (ConiferTrajectory){ .stored = *stored, .warnings = g_ptr_array_new_with_free_func (g_free) };
  const ConiferScan *scan = stored->scan;
  if (!conifer_options_framing (settings, scan ? scan->missing_views : NULL, stored->n_views,
                                &trajectory->framing, error)
      || !read_shifts (trajectory, settings, error))
    return FALSE;
  gboolean sideways = trajectory->framing.quarter_turns % 2 == 1;
  trajectory->usual.centre_column = ((sideways ? stored->rows : stored->columns) - 1) / 2.0;
  trajectory->usual.centre_row = ((sideways ? stored->columns : stored->rows) - 1) / 2.0;
  if (scan && !sideways)
    trajectory->usual.centre_column += scan->centre_guess;
  if (given_path (settings, CONIFER_KEY_VECTORS))
    return read_given_vectors (trajectory, settings, error);
  if (scan && scan->vectors) {
    conifer_trajectory_take_scanners_vectors (trajectory, settings);
    keep_vectors_unless_overridden (trajectory, settings);
  }
  fill_defaults (trajectory, settings);
  return read_angles (trajectory, settings, error);
}

void conifer_trajectory_clear (ConiferTrajectory *trajectory) {
  g_free ((int *) trajectory->framing.skipped_views);
  g_clear_pointer (&trajectory->angles_deg, g_array_unref);
  g_clear_pointer (&trajectory->shifts, g_array_unref);
  g_clear_pointer (&trajectory->vectors, g_array_unref);
  g_clear_pointer (&trajectory->warnings, g_ptr_array_unref);
}
