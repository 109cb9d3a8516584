#include "setup/alignment.h"

#include "base/error.h"
#include "base/parallel.h"
#include "base/rounding.h"
#include "base/setting-error.h"
#include "geometry/course.h"
#include "geometry/picture-shift.h"
#include "settings/options.h"
#include "setup/measure.h"
#include "setup/planning.h"
#include "solvers/scanner/matching.h"

#include <glib/gi18n-lib.h>

enum { FEWEST_VIEWS = 12, FEWEST_COLUMNS = 24, GLANCE_VIEWS = 72, GLANCE_COLUMNS = 96 };
enum { FINEST_COLUMNS = 512, MOST_VALUES = 1 << 26, BATCH_VALUES = 1 << 23 };

/* In pixels, for a glance to find. */
static const double LEAST_MOVEMENT = 0.1;
/* The shifts must then leave less than this share of their error. */
static const double HELPFUL = 0.97, HARMLESS = 1;

typedef struct {
  const ConiferSetup *setup;
  GCancellable *cancellable;
  size_t room_bytes; /* see ConiferRawScan */
} Alignment;

static ConiferEngine *engine_new (const ConiferGeometry *geometry, const ConiferGrid *grid,
                                  ConiferNeeds needs, void *data, GError **error) {
  const Alignment *self = data;
  g_autoptr (ConiferSetup) small = conifer_setup_new (conifer_settings_copy (self->setup->settings));
  conifer_settings_reset (small->settings, CONIFER_KEY_PROJECTOR);
  conifer_settings_reset (small->settings, CONIFER_KEY_INTERPOLATION);
  conifer_settings_reset (small->settings, CONIFER_KEY_PRECISION);
  small->geometry = conifer_geometry_ref (geometry);
  small->grid = *grid;
  ConiferPurpose purpose = { .needs = needs, .must_fit = TRUE, .one_device = TRUE };
  return conifer_setup_plan (small, &purpose, error)
             ? conifer_setup_make_engine (small, (ConiferEngineOptions){ self->cancellable }, error)
             : NULL;
}

/* Under a cap, each of the few copies that are held at once gets an eighth of the room. */
static size_t values_allowed (const Alignment *self, size_t most) {
  return self->room_bytes ? MIN (most, self->room_bytes / 8 / sizeof (float)) : most;
}

typedef struct {
  const Alignment *alignment;
  const ConiferSmallScan *scan;
  int first, stride;
  float *frames;
  GError **errors;
} Batch;

static void read_view (size_t place, void *context) {
  const Batch *batch = context;
  const ConiferSetup *setup = batch->alignment->setup;
  int columns = setup->geometry->columns, rows = setup->geometry->rows, view = batch->first + (int) place;
  float *frame = batch->frames + place * (size_t) columns * (size_t) rows;
  if (conifer_preparation_read (setup->preparation, CONIFER_STAGE_CORRECTED,
                                (ConiferRange){ view * batch->stride, 1 }, (ConiferRange){ 0, rows }, frame,
                                batch->alignment->cancellable, &batch->errors[place]))
    conifer_small_scan_set_view (batch->scan, view, frame, columns, rows);
}

static gboolean read_scan (const Alignment *self, ConiferSmallScan *scan, int bin, int stride,
                           GError **error) {
  const ConiferGeometry *whole = self->setup->geometry;
  size_t area = (size_t) whole->columns * (size_t) whole->rows;
  int at_once =
      (int) CLAMP (values_allowed (self, BATCH_VALUES) / area, 1, (size_t) conifer_parallel_threads ());
  g_autofree float *frames = conifer_allocate (area * (size_t) at_once, sizeof (float), error);
  g_autofree GError **errors = g_new0 (GError *, at_once);
  gboolean done = frames && conifer_small_scan_init (scan, whole, bin, stride, error);
  for (int first = 0; done && first < scan->geometry->n_views; first += at_once) {
    conifer_parallel_for ((size_t) MIN (at_once, scan->geometry->n_views - first), read_view,
                          &(Batch){ self, scan, first, stride, frames, errors });
    for (int i = 0; i < at_once; i++) {
      if (errors[i])
        g_propagate_error (done ? error : NULL, errors[i]);
      done &= !errors[i];
    }
  }
  return done;
}

/* The least from `bin` on at which so many views fit. */
static int bin_to_fit (const Alignment *self, int bin, int n_views) {
  const ConiferGeometry *whole = self->setup->geometry;
  while (whole->columns / (bin + 1) >= FEWEST_COLUMNS / 2
         && (size_t) (whole->columns / bin) * (size_t) MAX (whole->rows / bin, 1) * (size_t) n_views
                > values_allowed (self, MOST_VALUES))
    bin++;
  return bin;
}

/* The shifts, which are empty where they would not help. */
static GBytes *measure (const Alignment *self, gboolean asked, const ConiferMonitor *monitor,
                        GError **error) {
  const ConiferGeometry *whole = self->setup->geometry;
  const ConiferEngineMaker maker = { engine_new, (void *) self };
  int stride = CONIFER_DIVIDE_UP (whole->n_views, GLANCE_VIEWS);
  int bin =
      MAX (CONIFER_DIVIDE_UP (whole->columns, GLANCE_COLUMNS), CLAMP (whole->columns / FEWEST_COLUMNS, 1, 4));
  g_auto (ConiferSmallScan) glance = { 0 }, scan = { 0 };
  ConiferSteadiness before, after;
  if (!conifer_monitor_update (monitor, _ ("Looking for movement"), -1, error)
      || !read_scan (self, &glance, bin_to_fit (self, bin, GLANCE_VIEWS), stride, error)
      || !conifer_measure_steadiness (&glance, NULL, &maker, &before, error))
    return NULL;
  if (!asked && before.movement < LEAST_MOVEMENT)
    return g_bytes_new (NULL, 0);

  bin = MAX (CONIFER_DIVIDE_UP (whole->columns, FINEST_COLUMNS), MIN (whole->columns / FEWEST_COLUMNS, 2));
  g_autofree double *shifts = g_new0 (double, 2 * (size_t) whole->n_views),
                    *glanced = g_new (double, 2 * GLANCE_VIEWS);
  if (!read_scan (self, &scan, bin_to_fit (self, bin, whole->n_views), 1, error)
      || !conifer_match_projections (&scan, &maker, shifts, monitor, error))
    return NULL;
  for (int i = 0; i < 2 * glance.geometry->n_views; i++)
    glanced[i] = shifts[i / 2 * 2 * stride + i % 2];
  if (!conifer_measure_steadiness (&glance, glanced, &maker, &after, error))
    return NULL;
  /* Undoing a movement hardly parts neighbouring views. Shifts that only suit a poor image do, such as that
   * of a round sample that is wider than the detector, and that counts against them. */
  double parting = fmax (conifer_measure_unrest (&scan, shifts) / conifer_measure_unrest (&scan, NULL), 1);
  gboolean helps = parting * after.error < (asked ? HARMLESS : HELPFUL) * before.error;
  return g_bytes_new (shifts, helps ? 2 * (size_t) whole->n_views * sizeof (double) : 0);
}

static void apply (ConiferSetup *setup, GBytes *found) {
  g_autoptr (ConiferGeometry) still = setup->geometry;
  setup->geometry = conifer_geometry_follow_pictures (still, g_bytes_get_data (found, NULL), 1);
  setup->shifts = g_bytes_ref (found);
  if (!conifer_settings_text (setup->settings, CONIFER_KEY_SHIFTS))
    conifer_settings_set (setup->settings, CONIFER_KEY_SHIFTS, "auto", CONIFER_ORIGIN_MEASURED, NULL);
  if (conifer_settings_origin (setup->settings, CONIFER_KEY_SHIFTS) == CONIFER_ORIGIN_MEASURED)
    conifer_setup_add_finding (setup, &(ConiferWarning){ _ ("The pictures moved during the scan."), "shifts",
                                                         "movement", (char *) "auto", (char *) "none" });
}

void conifer_alignment_copy (ConiferSetup *setup, const ConiferSetup *earlier) {
  conifer_geometry_unref (setup->geometry);
  setup->geometry = conifer_geometry_ref (earlier->geometry);
  g_bytes_unref (setup->shifts);
  setup->shifts = earlier->shifts ? g_bytes_ref (earlier->shifts) : NULL;
  conifer_settings_assign (setup->settings, earlier->settings, CONIFER_KEY_SHIFTS);
}

gboolean conifer_alignment_is_wanted (const ConiferSettings *settings) {
  ConiferSolverOptions options = conifer_options_solver (settings);
  return conifer_settings_text (settings, CONIFER_KEY_SHIFTS)
             ? conifer_settings_is (settings, CONIFER_KEY_SHIFTS, "auto")
             : conifer_solver_options_model_scanner (&options)
                   && conifer_settings_is (settings, CONIFER_KEY_SELF_CHECK, "on");
}

gboolean conifer_align_views (ConiferDataset *dataset, ConiferSetup *setup, gboolean may_read,
                              const ConiferMonitor *monitor, GError **error) {
  gboolean is_hinted = setup->may_have_moved && !conifer_settings_text (setup->settings, CONIFER_KEY_SHIFTS);
  if (!setup->preparation || !setup->geometry
      || !(is_hinted || conifer_alignment_is_wanted (setup->settings)))
    return TRUE;
  gboolean asked = conifer_settings_is (setup->settings, CONIFER_KEY_SHIFTS, "auto");
  /* There the matching finds many rows of movement in a still scan. */
  if (asked && conifer_course_of (setup->geometry).kind == CONIFER_COURSE_HELIX) {
    conifer_set_setting_error (error, "shifts",
                               _ ("movement cannot be measured on a helix. Give a table of shifts, or none"));
    return FALSE;
  }
  if (!asked && !conifer_course_is_circle (setup->geometry))
    return TRUE;
  if (setup->geometry->n_views < FEWEST_VIEWS || setup->geometry->columns < FEWEST_COLUMNS) {
    if (asked)
      conifer_setup_warn (setup, "shifts",
                          _ ("“shifts auto” needs %d views of %d columns, so no view is moved."),
                          FEWEST_VIEWS, FEWEST_COLUMNS);
    return TRUE;
  }
  g_autofree char *values = conifer_cache_signature (setup->settings, CONIFER_SCAN_GROUPS);
  g_autofree char *signature = g_strconcat (values, "alignment", NULL);
  g_autoptr (GBytes) found = conifer_cache_find (dataset->axes, signature);
  if (!found && may_read) {
    g_autoptr (GError) cause = NULL;
    Alignment alignment = { setup, conifer_monitor_cancellable (monitor),
                            conifer_frame_store_raw (dataset->frames)->room_bytes };
    found = measure (&alignment, asked, monitor, &cause);
    if (!found && (asked || g_error_matches (cause, G_IO_ERROR, G_IO_ERROR_CANCELLED))) {
      g_propagate_error (error, g_steal_pointer (&cause));
      return FALSE;
    }
    if (!found) { /* which must not stop a run that would have gone ahead */
      conifer_setup_warn (setup, "shifts", _ ("The scan could not be searched for movement: %s"),
                          cause->message);
      return TRUE;
    }
    conifer_cache_keep (dataset->axes, signature, found);
  }
  if (found && g_bytes_get_size (found) > 0)
    apply (setup, found);
  return TRUE;
}
