#include "setup/cautions.h"

#include "engine/host-cap.h"
#include "scan/field-of-view.h"
#include "settings/setting-value.h"
#include "setup/setup.h"

#include <glib/gi18n-lib.h>

static void check_pixel (ConiferSetup *setup) {
  if (conifer_settings_origin (setup->settings, CONIFER_KEY_PIXEL) <= CONIFER_ORIGIN_SCANNER
      || !conifer_setting_value_may_be_decimal (conifer_settings_text (setup->settings, CONIFER_KEY_PIXEL)))
    return;
  double pitch_mm[2];
  conifer_settings_numbers (setup->settings, CONIFER_KEY_PIXEL, pitch_mm);
  conifer_setup_warn (setup, "pixel",
                      _ ("“pixel” was read as %.0f mm wide and %.0f mm high. If its comma is a decimal one, "
                         "write a point instead; if not, write %.0f.0,%.0f.0."),
                      pitch_mm[0], pitch_mm[1], pitch_mm[0], pitch_mm[1]);
}

static void check_volume_is_in_view (ConiferSetup *setup) {
  const ConiferGrid *grid = &setup->grid;
  double gap_mm = hypot (fmax (fabs (grid->centre_mm.x) - grid->size[0] * grid->voxel_mm / 2, 0),
                         fmax (fabs (grid->centre_mm.y) - grid->size[1] * grid->voxel_mm / 2, 0));
  /* Vectors need not circle the z axis. */
  const char *vectors = conifer_settings_text (setup->settings, CONIFER_KEY_VECTORS);
  if (gap_mm == 0 || (vectors && g_path_is_absolute (vectors)))
    return;
  double radius_mm = conifer_field_of_view (setup->geometry).radius_mm;
  if (gap_mm > radius_mm)
    conifer_setup_warn (setup, "volume-centre",
                        _ ("The volume lies wholly outside the field of view, which reaches %.4g %s from the "
                           "axis. Check “volume-centre”."),
                        radius_mm, conifer_setup_unit_label (setup, "mm"));
}

static void check_host_memory (ConiferSetup *setup, gboolean with_card) {
  size_t least_bytes = conifer_host_least_cap (with_card);
  if (conifer_settings_number (setup->settings, CONIFER_KEY_HOST_MEMORY, INFINITY) < (double) least_bytes)
    conifer_setup_warn (setup, "host-memory",
                        _ ("“host-memory” is below %dM, so it caps only the data: the program itself may "
                           "take the process above it."),
                        (int) (least_bytes >> 20));
}

static void check_projector (ConiferSetup *setup) {
  if (!conifer_settings_applies (setup->settings, CONIFER_KEY_PROJECTOR)
      && conifer_settings_origin (setup->settings, CONIFER_KEY_PROJECTOR) == CONIFER_ORIGIN_TYPED)
    conifer_setup_warn (setup, "projector", _ ("“%s” has no effect, because “%s” replaces it."), "projector",
                        "interpolation");
}

void conifer_setup_add_cautions (ConiferSetup *setup, gboolean with_card) {
  check_projector (setup);
  check_pixel (setup);
  check_volume_is_in_view (setup);
  check_host_memory (setup, with_card);
}
